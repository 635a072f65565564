/* A filter's gradient: the sum, over the pixels of dy, of the outer product of each with its patch
 * of x. Patches are read in place, from a padded copy of x where there is padding.
 *
 * A small filter has too few rows for many threads, so the pixels are cut into chunks, each with
 * sums of its own. The shapes alone decide the chunks, and with them the rounding. */
#include "ops/cpu/plan.h"
#include "ops/gradient/gradient_cpu.h"

#include <string.h>

/* A block's strip of dy stays in the first-level cache. */
enum { BLOCK_PIXELS = 96, CHUNK_PIXELS = 8 * BLOCK_PIXELS, MOST_CHUNKS = 16, MOST_SUMS = 1 << 18 };

typedef struct filter_plan {
    fv_outer_products_fn *add;
    fv_gradient_geometry geometry;
    int64_t height, width, pitch; /* of the image that is read */
    int64_t padded_floats;        /* 0: that image is x itself */
    const int64_t *offsets;       /* of each row's element, from the corner of a patch */
    int64_t chunks, parts;        /* a task is one part of the rows, for one chunk */
    int64_t pad_tasks, gather_tasks;
} filter_plan;

typedef struct filter_work {
    const filter_plan *plan;
    const fv_call *call;
    float *padded, *sums;
} filter_work;

static void pad_lines(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const filter_work *work = argument;
    const filter_plan *plan = work->plan;
    const fv_sweep *down = &plan->geometry.down, *across = &plan->geometry.across;
    const fv_view *x = &work->call->inputs[FV_GRADIENT_X];
    const fv_span lines = fv_span_of(plan->geometry.batch * plan->height, plan->pad_tasks, task);
    const int64_t runs = x->pitch == plan->pitch ? 1 : across->in;
    for (int64_t line = lines.first; line < lines.end; line++) {
        float *to = work->padded + line * plan->width * plan->pitch;
        memset(to, 0, (size_t)(plan->width * plan->pitch) * sizeof *to);
        const int64_t y = line % plan->height - down->before;
        if (y < 0 || y >= down->in) continue;
        const int64_t first = (line / plan->height * down->in + y) * across->in;
        for (int64_t run = 0; run < runs; run++)
            memcpy(to + (across->before + run) * plan->pitch,
                   (const float *)x->data + (first + run) * x->pitch,
                   (size_t)(across->in / runs * plan->pitch) * sizeof *to);
    }
}

static void find_patches(const filter_plan *plan, int64_t first, int64_t count, int64_t *origins)
{
    const fv_sweep *down = &plan->geometry.down, *across = &plan->geometry.across;
    for (int64_t i = 0; i < count;) {
        const int64_t line = (first + i) / across->out;
        const int64_t y = line / down->out * plan->height + line % down->out * down->stride;
        for (int64_t x = (first + i) % across->out; x < across->out && i < count; x++)
            origins[i++] = (y * plan->width + x * across->stride) * plan->pitch;
    }
}

static void sum_chunk(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const filter_work *work = argument;
    const filter_plan *plan = work->plan;
    const fv_gradient_geometry *g = &plan->geometry;
    const fv_view *dy = &work->call->inputs[FV_GRADIENT_DY];
    const float *x = plan->padded_floats ? work->padded : work->call->inputs[FV_GRADIENT_X].data;
    const int64_t chunk = task / plan->parts;
    const fv_span pixels = fv_span_of(g->pixels, plan->chunks, chunk);
    const fv_span tiles =
        fv_span_of(fv_ceil_div(g->rows, FV_GRADIENT_TILE_ROWS), plan->parts, task % plan->parts);
    const int64_t row = tiles.first * FV_GRADIENT_TILE_ROWS;
    const bool depthwise = g->groups > 1 && g->group_in == 1 && g->group_out == 1;
    int64_t origins[BLOCK_PIXELS];
    fv_outer_products block = {.origins = origins,
                               .offsets = plan->offsets + row,
                               .rows = fv_min(tiles.end * FV_GRADIENT_TILE_ROWS, g->rows) - row,
                               .columns = depthwise ? g->columns : g->group_out,
                               .dy_pitch = dy->pitch,
                               .sums_pitch = g->columns,
                               .depthwise = depthwise};
    float *sums = work->sums + (chunk * g->rows + row) * g->columns;
    memset(sums, 0, (size_t)(block.rows * g->columns) * sizeof *sums);
    for (int64_t first = pixels.first; first < pixels.end; first += BLOCK_PIXELS) {
        block.pixels = fv_min(BLOCK_PIXELS, pixels.end - first);
        find_patches(plan, first, block.pixels, origins);
        for (int64_t group = 0; group * block.columns < g->columns; group++) {
            block.x = x + group * g->group_in;
            block.dy = (const float *)dy->data + first * dy->pitch + group * block.columns;
            block.sums = sums + group * block.columns;
            plan->add(&block);
        }
    }
}

static void gather_chunks(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const filter_work *work = argument;
    const fv_view *out = work->call->output;
    const int64_t length = fv_shape_row_length(&out->shape), count = fv_shape_rows(&out->shape);
    const fv_span rows = fv_span_of(count, work->plan->gather_tasks, task);
    for (int64_t row = rows.first; row < rows.end; row++) {
        float *restrict to = (float *)out->data + row * out->pitch;
        memcpy(to, work->sums + row * length, (size_t)length * sizeof *to);
        for (int64_t chunk = 1; chunk < work->plan->chunks; chunk++)
            for (int64_t i = 0; i < length; i++)
                to[i] += work->sums[(chunk * count + row) * length + i];
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const filter_plan *plan = step->state;
    const filter_work work = {plan, call, step->scratch,
                              (float *)step->scratch + plan->padded_floats};
    if (plan->padded_floats) fv_parallel_for(step->threads, plan->pad_tasks, pad_lines, &work);
    fv_parallel_for(step->threads, plan->chunks * plan->parts, sum_chunk, &work);
    fv_parallel_for(step->threads, plan->gather_tasks, gather_chunks, &work);
    return FV_OK;
}

static const int64_t *offsets_of(fv_region *memory, const filter_plan *plan)
{
    const fv_gradient_geometry *g = &plan->geometry;
    int64_t *offsets = fv_region_alloc(memory, (size_t)g->rows, sizeof *offsets);
    for (int64_t row = 0; offsets && row < g->rows; row++) {
        const int64_t tap = row / g->group_in;
        const int64_t y = tap / g->across.taps * g->down.dilation;
        const int64_t x = tap % g->across.taps * g->across.dilation;
        offsets[row] = (y * plan->width + x) * plan->pitch + row % g->group_in;
    }
    return offsets;
}

fv_status fv_filter_gradient_plan_cpu(const fv_planner *planner, const fv_call *call,
                                      fv_kernel *kernel, fv_error *err)
{
    const fv_threads *threads = planner->context->threads;
    const fv_view *x = &call->inputs[FV_GRADIENT_X];
    const fv_gradient_geometry g = fv_gradient_geometry_of(call);
    const int64_t weights = (int64_t)g.rows * g.columns;
    filter_plan plan = {
        .add = FV_SIMD_PICK(fv_level_for_rows(planner, g.columns), fv_add_outer_products),
        .geometry = g,
        .height = g.down.before + g.down.in + g.down.after,
        .width = g.across.before + g.across.in + g.across.after,
        .pitch = x->pitch,
        .chunks = fv_clamp(fv_min(g.pixels / CHUNK_PIXELS, MOST_SUMS / weights), 1, MOST_CHUNKS)};
    if (plan.height != g.down.in || plan.width != g.across.in) {
        const fv_shape padded = FV_SHAPE(g.batch, plan.height, plan.width, x->shape.dims[3]);
        if (!fv_shape_is_valid(&padded)) return FV_OK;
        plan.pitch = x->shape.dims[3];
        plan.padded_floats = fv_round_up(fv_shape_elements(&padded), 16);
    }
    const int64_t tiles = fv_ceil_div(g.rows, FV_GRADIENT_TILE_ROWS);
    const int64_t tasks =
        fv_task_count(threads, plan.chunks * tiles, fv_filter_gradient_work(call) / 16);
    plan.parts = fv_ceil_div(tasks, plan.chunks);
    plan.pad_tasks = fv_task_count(threads, g.batch * plan.height, (double)plan.padded_floats / 2);
    plan.gather_tasks = fv_task_count(threads, g.rows, (double)(plan.chunks * weights) / 2);
    plan.offsets = offsets_of(planner->memory, &plan);
    if (!plan.offsets) return fv_fail_memory(err);
    const size_t scratch = (size_t)(plan.padded_floats + plan.chunks * weights) * sizeof(float);
    return fv_kernel_keep(planner, (fv_kernel){"filter_gradient", run, &plan, scratch}, sizeof plan,
                          kernel, err);
}
