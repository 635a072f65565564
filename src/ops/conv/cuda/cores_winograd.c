/* A Winograd convolution in three launches: tiles of the input to points, a matrix product for each
 * point, and the products to tiles of the output. It needs a quarter of the multiplications for
 * 3x3, and a third for 7x7. The products are a 1x1 convolution with a group for each point.
 * Large pictures take several passes, which bounds the scratch memory. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/conv/cuda/cores_launch.h"
#include "ops/conv/cuda/winograd.h"
#include "ops/cuda/launch.h"

extern const fv_cuda_module fv_module_cores_winograd;

enum {
    FEWEST_TILES = 32,      /* fewer would not be worth the memory of the larger filter */
    MOST_WEIGHTS = 1 << 28, /* at all points */
};

#define NAMES(size) "winograd_" size, "fv_winograd_" size "_inputs", "fv_winograd_" size "_products"

/* The CPU's points, which lose least to rounding. */
static const fv_winograd_form forms[] = {
    {3, 4, 6, {0, 0.625, -0.625, 1.5, -1.5}, NAMES("3x3")},
    {7, 2, 8, {0, 0.5, -0.5, 1, -1, 2, -2}, NAMES("7x7")},
};

typedef struct plan {
    const fv_winograd_form *form;
    fv_conv_geometry geometry;
    int64_t tiles, pass_tiles;
    int variant; /* of the product */
    const void *filter;
    fv_winograd_matrix to_points, to_pixels;
} plan;

static bool is_plain(const fv_sweep *sweep, int32_t taps)
{
    return sweep->taps == taps && sweep->stride == 1 && sweep->dilation == 1;
}

static bool is_all_float32(const fv_call *call)
{
    for (int32_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].dtype && call->inputs[i].dtype != FV_FLOAT32) return false;
    return call->output->dtype == FV_FLOAT32;
}

static const fv_winograd_form *form_for(const fv_planner *planner, const fv_call *call)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    const fv_view *filter = &call->inputs[FV_CONV_FILTER];
    if (planner->precision != FV_PRECISION_FLOAT32 || !filter->constant || g.groups != 1 ||
        !g.in_channels || !is_all_float32(call) || !fv_cores_can_end(call))
        return NULL;
    for (const fv_winograd_form *form = forms; form < forms + FV_COUNT_OF(forms); form++)
        if (is_plain(&g.y, form->taps) && is_plain(&g.x, form->taps) &&
            (double)(g.in_channels + FV_CORES_QUAD) * (g.out_channels + FV_CORES_QUAD) *
                    form->side * form->side <=
                MOST_WEIGHTS)
            return form;
    return NULL;
}

static int64_t tiles_of(const fv_winograd_form *form, const fv_conv_geometry *g)
{
    return g->batch * fv_ceil_div(g->y.out, form->tile) * fv_ceil_div(g->x.out, form->tile);
}

static fv_conv_geometry product_of(const fv_winograd_form *form, const fv_conv_geometry *g,
                                   int64_t tiles)
{
    const int32_t points = form->side * form->side;
    const fv_sweep one = {.in = 1, .out = 1, .taps = 1, .stride = 1, .dilation = 1};
    return (fv_conv_geometry){.batch = (int32_t)tiles,
                              .groups = points,
                              .in_channels = points * g->in_channels,
                              .out_channels = points * g->out_channels,
                              .y = one,
                              .x = one};
}

static int64_t tile_bytes(const fv_conv_geometry *product)
{
    return ((int64_t)product->in_channels + product->out_channels) * (int64_t)sizeof(float);
}

bool fv_winograd_pays_on_cuda(const fv_planner *planner, const fv_call *call)
{
    const double launches_ns = 4000, multiprocessor_bytes_per_ns = 12;
    const fv_winograd_form *form = form_for(planner, call);
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    if (!form || tiles_of(form, &g) < FEWEST_TILES) return false;
    const fv_cuda_info *card = fv_cuda_describe(planner->context->cuda);
    const fv_conv_geometry product = product_of(form, &g, tiles_of(form, &g));
    const double transforms_ns = (double)(product.batch * tile_bytes(&product)) /
                                 (multiprocessor_bytes_per_ns * card->multiprocessors);
    return fv_cores_product_ns(&product, card) + transforms_ns + launches_ns <
           fv_cores_product_ns(&g, card);
}

/* The tiles from `first`, and where they have their points. */
typedef struct pass {
    const plan *plan;
    const fv_step *step;
    int64_t first;
    fv_conv_geometry product;
    float *inputs, *products;
} pass;

static fv_status transform(const pass *part, const char *name, int32_t channels,
                           fv_winograd_args *args, fv_error *err)
{
    const fv_conv_geometry *g = &part->plan->geometry;
    const int32_t tile = part->plan->form->tile;
    args->layer.grid = fv_pixel_grid_of(g->batch, fv_ceil_div(g->y.out, tile),
                                        fv_ceil_div(g->x.out, tile), channels);
    args->layer.grid.count = (uint32_t)part->product.batch * (uint32_t)channels;
    args->first = (uint32_t)(part->first * channels);
    const fv_cuda_kernel kernel = {
        .module = &fv_module_cores_winograd,
        .name = name,
        .grid = {(uint32_t)fv_ceil_div(args->layer.grid.count, FV_WINOGRAD_THREADS)},
        .block = {FV_WINOGRAD_THREADS},
        .starts_early = true};
    return fv_cuda_launch(part->step->queue, &kernel, args, sizeof *args, err);
}

static fv_status multiply(const pass *part, fv_error *err)
{
    const fv_conv_geometry *g = &part->plan->geometry, *product = &part->product;
    fv_cores_args args = {.x = {part->inputs, product->in_channels, .aligned = true},
                          .out = {part->products, product->out_channels, .aligned = true},
                          .filter = part->plan->filter,
                          .ramp = fv_ramp_of((fv_activation){.kind = FV_ACT_NONE}),
                          .down = product->y,
                          .across = product->x,
                          .filter_pitch = product->groups *
                                          (int32_t)fv_round_up(g->out_channels, FV_CORES_QUAD),
                          .filter_rows = (int32_t)fv_round_up(g->in_channels, FV_CORES_QUAD),
                          .group_outputs = fv_divisor_of(g->out_channels)};
    const fv_cuda_kernel kernel = fv_cores_product.launch(part->plan->variant, product, &args);
    return fv_cuda_launch(part->step->queue, &kernel, &args, sizeof args, err);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const plan *p = step->state;
    const fv_conv_geometry *g = &p->geometry;
    fv_winograd_args args = {.pools = call->attrs->conv.max_pool};
    fv_cores_bind(call, step, g, &args.layer);
    for (int64_t first = 0; first < p->tiles; first += p->pass_tiles) {
        pass part = {p, step, first,
                     product_of(p->form, g, fv_min(p->pass_tiles, p->tiles - first)),
                     .inputs = step->scratch};
        part.products = part.inputs + p->pass_tiles * part.product.in_channels;
        args.points = part.inputs;
        args.matrix = p->to_points;
        FV_TRY(transform(&part, p->form->input_kernel, g->in_channels, &args, err));
        FV_TRY(multiply(&part, err));
        args.points = part.products;
        args.matrix = p->to_pixels;
        FV_TRY(transform(&part, p->form->product_kernel, g->out_channels, &args, err));
    }
    return FV_OK;
}

fv_status fv_winograd_plan_cuda(const fv_planner *planner, const fv_call *call,
                                size_t most_scratch_bytes, fv_kernel *kernel, fv_error *err)
{
    const fv_winograd_form *form = form_for(planner, call);
    if (!form) return FV_OK;
    plan *p = fv_region_alloc(planner->memory, 1, sizeof *p);
    if (!p) return fv_fail_memory(err);
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    *p = (plan){form, g, tiles_of(form, &g), .to_points = fv_winograd_input_matrix(form),
                .to_pixels = fv_winograd_product_matrix(form)};
    fv_conv_geometry product = product_of(form, &g, p->tiles);
    const int64_t fitting = fv_max((int64_t)most_scratch_bytes / tile_bytes(&product), 1);
    p->pass_tiles = fv_ceil_div(p->tiles, fv_ceil_div(p->tiles, fitting));
    product.batch = (int32_t)p->pass_tiles;
    p->variant = fv_cores_product.choose(&product, fv_cuda_describe(planner->context->cuda));
    FV_TRY(fv_winograd_pack_filter(planner, call, form, &p->filter, err));
    *kernel = (fv_kernel){form->name, run, p, (size_t)(p->pass_tiles * tile_bytes(&product))};
    return FV_OK;
}
