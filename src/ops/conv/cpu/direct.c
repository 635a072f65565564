/* Runs a direct convolution: for a block of pixels at a time, each pass over the depth, and in that
 * each panel of the filter. While one panel is multiplied, the next is fetched. */
#include "ops/conv/cpu/direct.h"
#include "ops/conv/chain.h"
#include "ops/conv/cpu/indirect.h"

typedef struct direct_work {
    const fv_direct_plan *plan;
    const float *filter;
    fv_patches in;
    fv_conv_output out;
    const fv_step *step;
    const fv_view *scales;
} direct_work;

/* Some pixels, for some panels of one group. */
typedef struct block {
    int64_t group;
    fv_span pixels, panels;
    int64_t next_panel;  /* that the thread is likely to start on afterwards */
    fv_fetcher *fetcher; /* if instead it is likely to go on to the next layer */
} block;

typedef struct pass {
    int64_t index, first, depth; /* first: within the filter's depth */
    fv_span filter_rows;
    int64_t column, channel; /* of a pass within one tap */
} pass;

static pass pass_at(const fv_direct_plan *plan, int64_t index)
{
    const fv_conv_geometry *g = &plan->geometry;
    if (plan->pass_rows) {
        const int64_t y = index * plan->pass_rows, end = fv_min(y + plan->pass_rows, g->y.taps);
        const int64_t row_depth = g->x.taps * plan->inputs;
        return (pass){index, y * row_depth, (end - y) * row_depth, {y, end}, 0, 0};
    }
    if (!index) return (pass){0, 0, plan->pass_channels, {0, 1}, 0, 0};
    const int64_t pieces = fv_ceil_div(plan->inputs, plan->pass_channels), tap = index / pieces;
    const int64_t channel = index % pieces * plan->pass_channels, y = tap / g->x.taps;
    return (pass){index,
                  tap * plan->inputs + channel,
                  fv_min(plan->pass_channels, plan->inputs - channel),
                  {y, y + 1},
                  tap % g->x.taps,
                  channel};
}

/* The image and the window as one pass sees them. */
static fv_patches patches_of(const direct_work *work, int64_t group, const pass *at)
{
    fv_patches in = work->in;
    in.channels = (int32_t)(work->plan->pass_rows ? work->plan->inputs : at->depth);
    in.images += group * work->plan->inputs + at->channel;
    if (work->plan->pass_rows) return in;
    in.x.taps = 1;
    in.x.before -= (int32_t)at->column * in.x.dilation;
    return in;
}

static const float *weights_of(const direct_work *work, int64_t group, const fv_panel *panel,
                               const pass *at)
{
    const fv_direct_plan *plan = work->plan;
    return work->filter +
           (group * plan->panels.padded_channels + panel->first) *
               fv_panel_rows(plan->dots, plan->depth) +
           fv_panel_rows(plan->dots, at->first) * panel->padded_channels;
}

static void look_ahead(const direct_work *work, const block *b, const pass *at, int64_t p,
                       fv_gemm *gemm)
{
    const fv_direct_plan *plan = work->plan;
    const bool pass_ends = p + 1 == b->panels.end, block_ends = at->index + 1 == plan->passes;
    const int64_t next = !pass_ends ? p + 1 : block_ends ? b->next_panel : b->panels.first;
    gemm->next_a = gemm->a;
    gemm->next_b = gemm->b;
    gemm->next_b_floats = 0;
    if (b->fetcher && (plan->passes == 1 || (pass_ends && block_ends))) {
        fv_fetcher_advance(b->fetcher, gemm, plan->kernels->lanes);
        return;
    }
    if (plan->panels.count * plan->passes == 1) return;
    const pass then = !pass_ends ? *at : pass_at(plan, block_ends ? 0 : at->index + 1);
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, next);
    gemm->next_b = weights_of(work, b->group, &panel, &then);
    gemm->next_b_floats =
        panel.padded_channels * fv_panel_rows(plan->dots, fv_min(then.depth, plan->piece_depth));
}

static void aim(const direct_work *work, int64_t group, int64_t pixel, const fv_panel *panel,
                bool is_first, bool is_last, fv_gemm *gemm)
{
    const int64_t channel = group * work->plan->panels.channels + panel->first;
    const fv_conv_output out = fv_conv_output_from(&work->out, pixel, channel);
    gemm->c_pitch = out.pitch;
    fv_gemm_aim(gemm, &out, panel->channels, is_first, is_last);
}

/* `gemm` has the rows of `a`, from the start of the pass. */
static void multiply_panel(const direct_work *work, const block *b, const pass *at, int64_t p,
                           fv_gemm gemm)
{
    const fv_direct_plan *plan = work->plan;
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
    const float *a = gemm.a;
    gemm.b = weights_of(work, b->group, &panel, at);
    for (int64_t done = 0; done < at->depth; done += gemm.depth) {
        gemm.depth = fv_min(plan->piece_depth, at->depth - done);
        const int64_t floats = fv_panel_rows(plan->dots, gemm.depth) * panel.padded_channels;
        const bool ends = done + gemm.depth == at->depth;
        aim(work, b->group, b->pixels.first, &panel, !at->index && !done,
            ends && at->index + 1 == plan->passes, &gemm);
        gemm.next_b = gemm.b + floats;
        gemm.next_b_floats = floats;
        if (ends || (b->fetcher && plan->passes == 1)) look_ahead(work, b, at, p, &gemm);
        gemm.next_a = ends || gemm.runs ? a : gemm.a + gemm.depth;
        gemm.is_far = !done && work->step && plan->is_large;
        fv_multiply_panel(plan->kernels, plan->dots, panel.vectors, &gemm);
        gemm.a = gemm.next_a;
        if (gemm.runs) gemm.runs += gemm.depth / gemm.run_depth * gemm.rows;
        gemm.b += floats;
    }
}

static void multiply(const direct_work *work, const block *b, const pass *at, float *matrix)
{
    const fv_direct_plan *plan = work->plan;
    const fv_patches in = patches_of(work, b->group, at);
    const bool copies = fv_direct_reads_a_copy(plan);
    if (work->scales)
        plan->kernels->scale(&in, b->pixels, (const float *)work->scales->data + at->channel,
                             work->scales->pitch, matrix);
    else if (copies)
        plan->kernels->gather(&in, b->pixels, at->filter_rows, matrix);
    fv_gemm gemm = {.a = copies ? matrix : in.images + b->pixels.first * in.pitch,
                    .a_pitch = copies ? at->depth : in.pitch,
                    .rows = b->pixels.end - b->pixels.first};
    if (plan->reading == FV_READ_INDIRECTLY) {
        const float **runs = (const float **)matrix;
        gemm.runs = runs;
        gemm.run_depth = plan->run_taps * in.channels;
        gemm.a_pitch *= in.x.stride;
        fv_point_at_patches(&in, b->pixels, at->filter_rows, plan->run_taps, runs,
                            (float *)(runs + at->depth / gemm.run_depth * gemm.rows));
    }
    for (int64_t p = b->panels.first; p < b->panels.end; p++) multiply_panel(work, b, at, p, gemm);
}

/* Adds one tap to the outputs for which it falls on the image: a run of them in each row. */
static void multiply_runs(const direct_work *work, const block *b, const pass *at, int64_t p)
{
    const fv_direct_plan *plan = work->plan;
    const fv_patches in = patches_of(work, b->group, at);
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
    const int64_t left = fv_ceil_div(fv_max(in.x.before, 0), in.x.stride);
    const int64_t right =
        fv_min(fv_ceil_div(fv_max(in.x.in + in.x.before, 0), in.x.stride), in.x.out);
    fv_gemm gemm = {.b = weights_of(work, b->group, &panel, at),
                    .a_pitch = in.x.stride * in.pitch,
                    .rows = b->pixels.end - b->pixels.first,
                    .columns = panel.channels,
                    .depth = at->depth};
    look_ahead(work, b, at, p, &gemm);
    const float *next = gemm.next_b;
    const int64_t next_floats = gemm.next_b_floats, pixels = b->pixels.end - b->pixels.first;
    /* Whole rows join into one run, as far as the image goes. */
    const bool joins =
        !left && right == in.x.out && (int64_t)in.x.in * in.y.stride == in.x.out * in.x.stride;
    for (int64_t row = b->pixels.first / in.x.out, rows; row * in.x.out < b->pixels.end;
         row += rows) {
        const int64_t y = fv_sweep_position(&in.y, row % in.y.out, at->filter_rows.first);
        const bool is_inside = y >= 0 && y < in.y.in;
        rows = joins && is_inside
                   ? fv_min(fv_ceil_div(in.y.in - y, in.y.stride), in.y.out - row % in.y.out)
                   : 1;
        const int64_t first = fv_max(row * in.x.out + left, b->pixels.first);
        gemm.rows = fv_min((row + rows - 1) * in.x.out + right, b->pixels.end) - first;
        if (!is_inside || gemm.rows <= 0) continue;
        const int64_t x = fv_sweep_position(&in.x, first - row * in.x.out, 0);
        gemm.a = in.images + ((row / in.y.out * in.y.in + y) * in.x.in + x) * in.pitch;
        gemm.next_a = gemm.a;
        aim(work, b->group, first, &panel, false, false, &gemm);
        const int64_t share = next_floats * (first + gemm.rows - b->pixels.first) / pixels;
        gemm.next_b_floats = next + share - gemm.next_b;
        fv_multiply_panel(plan->kernels, plan->dots, panel.vectors, &gemm);
        gemm.next_b = next + share;
    }
}

/* Products of no depth start the sums of runs, and finish them. */
static void start_or_finish(const direct_work *work, const block *b, bool starts)
{
    const fv_direct_plan *plan = work->plan;
    fv_gemm gemm = {.a = work->filter, .b = work->filter, .rows = b->pixels.end - b->pixels.first};
    for (int64_t p = b->panels.first; p < b->panels.end; p++) {
        const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
        aim(work, b->group, b->pixels.first, &panel, starts, !starts, &gemm);
        plan->kernels->gemm[panel.vectors](&gemm);
    }
}

static void convolve_block(const direct_work *work, const block *b, float *matrix)
{
    const bool by_runs = work->plan->reading == FV_READ_BY_RUNS;
    if (by_runs) start_or_finish(work, b, true);
    for (int64_t i = 0; i < work->plan->passes; i++) {
        const pass at = pass_at(work->plan, i);
        if (!by_runs) multiply(work, b, &at, matrix);
        for (int64_t p = b->panels.first; by_runs && p < b->panels.end; p++)
            multiply_runs(work, b, &at, p);
    }
    if (by_runs) start_or_finish(work, b, false);
}

/* For a thread's last block. A small filter is in the cache after the first. */
static fv_fetcher fetcher_for(const direct_work *work, const block *b, bool is_first, int worker)
{
    const fv_direct_plan *plan = work->plan;
    const int64_t rows = fv_panel_rows(plan->dots, plan->depth), width = plan->panels.width;
    const float *filter = work->filter + b->group * plan->panels.padded_channels * rows;
    const int64_t first = b->panels.first * width * rows;
    const int64_t end = fv_min(b->panels.end * width, plan->panels.padded_channels) * rows;
    const int64_t begun =
        first + width * fv_min(fv_panel_rows(plan->dots, plan->piece_depth), rows);
    const bool is_cached = !is_first && end - first <= FV_CACHED_FILTER_FLOATS;
    const int64_t from = is_cached || plan->passes > 1 ? end : fv_min(begun, end);
    return fv_fetcher_from(filter + from, filter + end, plan->filter.next, worker);
}

/* What a thread does in one go. */
typedef struct part {
    fv_span pixels, panels; /* panels: of all groups */
    bool is_last;           /* of the thread's own in this layer */
    float *matrix;
    int worker;
} part;

/* In blocks of about the same size, and of whole tiles but for the last. */
static void convolve_group(const direct_work *work, const part *whole, int64_t group)
{
    const fv_direct_plan *plan = work->plan;
    const fv_span pixels = whole->pixels;
    const int64_t count = plan->panels.count, rows = plan->panels.rows;
    const int64_t tiles = fv_ceil_div(pixels.end - pixels.first, rows);
    const int64_t size = fv_ceil_div(tiles, fv_ceil_div(tiles * rows, plan->block_pixels)) * rows;
    const int64_t panels_left = whole->panels.end - group * count;
    block b = {
        .group = group,
        .panels = {fv_max(whole->panels.first - group * count, 0), fv_min(panels_left, count)}};
    for (int64_t first = pixels.first; first < pixels.end; first += size) {
        b.pixels = (fv_span){first, fv_min(first + size, pixels.end)};
        b.next_panel = b.pixels.end < pixels.end ? b.panels.first : b.panels.end % count;
        fv_fetcher fetcher;
        if (whole->is_last && b.pixels.end == pixels.end && panels_left <= count) {
            fetcher = fetcher_for(work, &b, first == pixels.first, whole->worker);
            b.fetcher = &fetcher;
        }
        convolve_block(work, &b, whole->matrix);
    }
}

static void convolve_part(const direct_work *work, const part *whole)
{
    const int64_t count = work->plan->panels.count;
    for (int64_t group = whole->panels.first / count; group * count < whole->panels.end; group++)
        convolve_group(work, whole, group);
}

static void convolve_cells(const void *argument, int64_t task, int worker)
{
    const direct_work *work = argument;
    const fv_direct_plan *plan = work->plan;
    const fv_cells cells = fv_grid_task(&plan->grid, task);
    const int64_t rows = plan->panels.rows;
    const fv_span pixels = {cells.rows.first * rows, fv_min(cells.rows.end * rows, plan->pixels)};
    convolve_part(work, &(part){pixels, cells.columns, cells.is_last,
                                fv_thread_scratch(work->step, worker), worker});
}

void fv_conv_stage_direct(const void *state, const fv_patches *in, const fv_conv_output *out,
                          float *scratch, int worker)
{
    const fv_direct_plan *plan = state;
    const fv_span pixels = {0, (int64_t)in->y.out * in->x.out};
    convolve_part(&(direct_work){plan, plan->filter.data, *in, *out, NULL, NULL},
                  &(part){pixels, {0, plan->grid.columns}, true, scratch, worker});
}

static void convolve(const fv_call *call, const fv_view *scales, const fv_step *step)
{
    const fv_direct_plan *plan = step->state;
    const direct_work work = {plan,
                              fv_conv_packed_filter(call, &plan->filter),
                              fv_conv_patches_of(call, &plan->geometry),
                              fv_conv_output_of(call),
                              step,
                              scales};
    fv_parallel_for(step->threads, fv_grid_tasks(&plan->grid), convolve_cells, &work);
}

fv_status fv_conv_run_direct(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    convolve(call, NULL, step);
    return FV_OK;
}

fv_status fv_conv_run_scaled(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    fv_conv_call stage;
    convolve(fv_chain_stage_at(call, 0, &stage), &call->inputs[FV_CHAIN_SCALES], step);
    return FV_OK;
}
