/* The three matrices of a Winograd convolution follow from its points, as in Toom and Cook's
 * multiplication (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"). */
#include "core/arith.h"
#include "ops/conv/cuda/winograd.h"
#include "ops/weights.h"

#include <math.h>

enum { MAX_SIDE = FV_WINOGRAD_MAX_SIDE, BAND = 16 /* output channels in one task */ };

/* What a polynomial with `terms` terms has from that one at a point. */
static double term_at(const fv_winograd_form *form, int point, int term, int terms)
{
    return point == form->side - 1 ? term == terms - 1 : pow(form->points[point], term);
}

/* A point's row is the polynomial whose roots are all the other finite points. */
fv_winograd_matrix fv_winograd_input_matrix(const fv_winograd_form *form)
{
    fv_winograd_matrix matrix = {0};
    for (int point = 0; point < form->side; point++) {
        float *terms = matrix.at[point];
        terms[0] = 1;
        for (int root = 0; root < form->side - 1; root++)
            for (int i = form->side - 1; i >= 0 && root != point; i--)
                terms[i] = (i ? terms[i - 1] : 0) - (float)form->points[root] * terms[i];
    }
    return matrix;
}

fv_winograd_matrix fv_winograd_product_matrix(const fv_winograd_form *form)
{
    fv_winograd_matrix matrix = {0};
    for (int pixel = 0; pixel < form->tile; pixel++)
        for (int point = 0; point < form->side; point++)
            matrix.at[pixel][point] = (float)term_at(form, point, pixel, form->tile);
    return matrix;
}

typedef struct packing_work {
    const fv_winograd_form *form;
    fv_conv_geometry geometry;
    const float *weights;
    float *packed;
    double matrix[MAX_SIDE][MAX_SIDE];
} packing_work;

static void set_filter_matrix(packing_work *work)
{
    const fv_winograd_form *form = work->form;
    for (int point = 0; point < form->side; point++) {
        double distances = 1;
        for (int other = 0; other < form->side - 1 && point < form->side - 1; other++)
            if (other != point) distances *= form->points[point] - form->points[other];
        for (int tap = 0; tap < form->taps; tap++)
            work->matrix[point][tap] = term_at(form, point, tap, form->taps) / distances;
    }
}

typedef struct band_square {
    double at[MAX_SIDE][MAX_SIDE][BAND];
} band_square;

/* The transpose of matrix * from. */
static void turn(const packing_work *work, const band_square *from, int columns, band_square *to)
{
    for (int column = 0; column < columns; column++)
        for (int point = 0; point < work->form->side; point++) {
            double sums[BAND] = {0};
            for (int tap = 0; tap < work->form->taps; tap++)
                for (int o = 0; o < BAND; o++)
                    sums[o] += work->matrix[point][tap] * from->at[tap][column][o];
            for (int o = 0; o < BAND; o++) to->at[column][point][o] = sums[o];
        }
}

static void pack_band(const void *context, int64_t band, int worker)
{
    (void)worker;
    const packing_work *work = context;
    const fv_conv_geometry *g = &work->geometry;
    const int taps = work->form->taps, side = work->form->side;
    const int64_t first = band * BAND, count = fv_min(BAND, g->out_channels - first);
    const int64_t pitch = fv_round_up(g->out_channels, FV_CORES_QUAD);
    band_square square = {0}, turned;
    for (int64_t i = 0; i < g->in_channels; i++) {
        const float *from = work->weights + first * g->filter_strides.o + i * g->filter_strides.i;
        for (int y = 0; y < taps; y++)
            for (int x = 0; x < taps; x++)
                for (int64_t o = 0; o < count; o++)
                    square.at[y][x][o] = from[o * g->filter_strides.o + y * g->filter_strides.y +
                                              x * g->filter_strides.x];
        turn(work, &square, taps, &turned);
        turn(work, &turned, side, &square);
        float *to = work->packed + i * side * side * pitch + first;
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++, to += pitch)
                for (int64_t o = 0; o < count; o++) to[o] = (float)square.at[y][x][o];
    }
}

static void fill(void *packed, const void *context, fv_threads *threads)
{
    packing_work work = *(const packing_work *)context;
    work.packed = packed;
    set_filter_matrix(&work);
    fv_parallel_for(threads, fv_ceil_div(work.geometry.out_channels, BAND), pack_band, &work);
}

fv_status fv_winograd_pack_filter(const fv_planner *planner, const fv_call *call,
                                  const fv_winograd_form *form, const void **packed, fv_error *err)
{
    const fv_view *filter = &call->inputs[FV_CONV_FILTER];
    const packing_work work = {
        .form = form, .geometry = fv_conv_geometry_of(call), .weights = filter->data};
    const int64_t floats = fv_round_up(work.geometry.in_channels, FV_CORES_QUAD) * form->side *
                           form->side * fv_round_up(work.geometry.out_channels, FV_CORES_QUAD);
    const fv_packing packing = {
        .source = filter,
        .form = "Winograd's points for CUDA cores",
        .parameters = {call->attrs->conv.layout, call->attrs->conv.depthwise_hwcm},
        .bytes = (size_t)floats * sizeof(float),
        .fill = fill,
        .work = &work};
    return fv_pack(planner, &packing, packed, err);
}
