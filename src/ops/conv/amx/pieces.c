/* Rounding the input of one task, in either of the ways of plan.h. */
#include "ops/conv/amx/plan.h"

typedef struct rounding {
    const fv_amx_plan *plan;
    const float *images; /* from the group's first channel */
    int64_t pitch;
    fv_span depth;  /* the part of a rounded row that is wanted */
    int64_t padded; /* and where its zeros end */
} rounding;

/* Pixels along a row of the image, any of which may be off it. */
typedef struct pixel_run {
    int64_t image, y, x, stride, count;
} pixel_run;

/* Those of a run for which `taps` pixels, from theirs on, are on the image. */
static fv_span inside_of(const fv_conv_geometry *g, const pixel_run *run, int64_t taps)
{
    if (run->y < 0 || run->y >= g->y.in) return (fv_span){0, 0};
    const int64_t first = fv_min(fv_ceil_div(fv_max(-run->x, 0), run->stride), run->count);
    const int64_t end = fv_ceil_div(fv_max(g->x.in - taps + 1 - run->x, 0), run->stride);
    return (fv_span){first, fv_clamp(end, first, run->count)};
}

/* Puts `taps` neighbouring pixels from each of a run at `place` along the depth. */
static void round_run(const rounding *r, const pixel_run *run, int64_t taps, int64_t place,
                      uint16_t *to)
{
    const fv_amx_plan *plan = r->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int64_t first = fv_max(place, r->depth.first);
    const int64_t end = fv_min(place + taps * plan->inputs, r->depth.end);
    if (first >= end || !run->count) return;
    const fv_span inside = inside_of(g, run, taps);
    const fv_span parts[] = {{0, inside.first}, inside, {inside.end, run->count}};
    for (int i = 0; i < 3; i++) {
        fv_amx_rows rows = {.from = r->images,
                            .to = to + parts[i].first * plan->pitch + first - r->depth.first,
                            .to_pitch = plan->pitch,
                            .rows = parts[i].end - parts[i].first,
                            .width = (end == r->depth.end ? r->padded : end) - first};
        if (!rows.rows) continue;
        if (i == 1) {
            const int64_t x = run->x + inside.first * run->stride;
            rows.from += ((run->image * g->y.in + run->y) * g->x.in + x) * r->pitch + first - place;
            rows.from_pitch = run->stride * r->pitch;
            rows.count = end - first;
        }
        plan->kernels->round(&rows);
    }
}

static void round_rectangle(const rounding *r, const fv_amx_piece *piece, uint16_t *to)
{
    const fv_amx_plan *plan = r->plan;
    for (int64_t image = 0; image < piece->size.images; image++)
        for (int64_t y = 0; y < piece->size.rows + plan->halo_rows; y++) {
            const pixel_run run = {piece->first.images + image,
                                   piece->first.rows + y - plan->geometry.y.before,
                                   piece->first.columns - plan->geometry.x.before, 1,
                                   piece->size.columns + plan->halo_columns};
            const int64_t row = image * fv_amx_image_step(plan) + y * fv_amx_row_step(plan);
            round_run(r, &run, 1, 0, to + row * plan->pitch);
        }
}

/* One row of the filter for a run of outputs. Where its taps are next to each other in memory, and
 * all on the image, they go as one. */
static void gather_taps(const rounding *r, const pixel_run *run, int64_t place, uint16_t *to)
{
    const fv_amx_plan *plan = r->plan;
    const fv_sweep *x = &plan->geometry.x;
    const bool joins = x->dilation == 1 && r->pitch == plan->inputs;
    const fv_span joined = joins ? inside_of(&plan->geometry, run, x->taps) : (fv_span){0, 0};
    const fv_span parts[] = {{0, joined.first}, joined, {joined.end, run->count}};
    for (int i = 0; i < 3; i++) {
        const int64_t together = i == 1 ? x->taps : 1;
        pixel_run part = *run;
        part.count = parts[i].end - parts[i].first;
        for (int64_t tap = 0; part.count && tap < x->taps; tap += together) {
            part.x = run->x + parts[i].first * run->stride + tap * x->dilation;
            round_run(r, &part, together, place + tap * plan->inputs,
                      to + parts[i].first * plan->pitch);
        }
    }
}

static void gather_patches(const rounding *r, fv_span pixels, uint16_t *to)
{
    const fv_amx_plan *plan = r->plan;
    const fv_conv_geometry *g = &plan->geometry;
    if (fv_sweep_is_identity(&g->y) && fv_sweep_is_identity(&g->x)) {
        plan->kernels->round(&(fv_amx_rows){
            r->images + pixels.first * r->pitch + r->depth.first, to, r->pitch, plan->pitch,
            pixels.end - pixels.first, r->depth.end - r->depth.first, r->padded - r->depth.first});
        return;
    }
    for (int64_t pixel = pixels.first, count; pixel < pixels.end; pixel += count) {
        const int64_t row = pixel / g->x.out, column = pixel % g->x.out;
        count = fv_min(g->x.out - column, pixels.end - pixel);
        for (int64_t tap = 0; tap < g->y.taps; tap++) {
            const pixel_run run = {row / g->y.out, fv_sweep_position(&g->y, row % g->y.out, tap),
                                   fv_sweep_position(&g->x, column, 0), g->x.stride, count};
            gather_taps(r, &run, tap * g->x.taps * plan->inputs,
                        to + (pixel - pixels.first) * plan->pitch);
        }
    }
}

void fv_amx_round_piece(const fv_amx_plan *plan, const fv_patches *x, const fv_amx_piece *piece,
                        fv_span chunks, uint16_t *to)
{
    const int64_t padded = chunks.end * FV_AMX_SIDE, first = piece->first.columns;
    const rounding r = {plan,
                        x->images + piece->group * plan->inputs,
                        x->pitch,
                        {chunks.first * FV_AMX_SIDE, fv_min(padded, plan->depth)},
                        padded};
    if (plan->shifts)
        round_rectangle(&r, piece, to);
    else
        gather_patches(&r, (fv_span){first, first + piece->size.columns}, to);
}
