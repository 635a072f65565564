/* A chain of convolutions, a band of rows at a time. The wide tensors between them, which are most
 * of what a mobile network reads and writes, then never leave a core's own cache.
 *
 * A stage asks the one before for the rows that it needs. Rows that two bands share are kept, so
 * they are computed twice only where one thread's share of the image meets another's. The kernels
 * are those of the separate layers, and so are the bytes that come out. */
#include "ops/conv/amx/amx.h"
#include "ops/conv/cpu/chains.h"

#include <stdalign.h>
#include <string.h>

enum {
    BAND_BYTES =
        256 << 10,         /* of new rows in the widest tensor; a band needs about 2.5 times that */
    LEAST_BAND_PIXELS = 24 /* with fewer, reading the filters takes longer than using them */
};

typedef struct stage {
    fv_conv_geometry geometry;
    fv_conv_stage_fn *convolve;
    const void *state;
    int64_t rows_offset; /* of the rows that it has made, in holdings.memory */
} stage;

typedef struct chain_plan {
    stage stages[FV_CHAIN_STAGES];
    int32_t count;
    int64_t rows, tasks; /* rows: of the output, counted through the batch */
    int64_t stage_scratch_offset;
} chain_plan;

/* Each thread's scratch memory starts with this. */
typedef struct holdings {
    fv_span rows[FV_CHAIN_STAGES]; /* of each stage's output, counted through the batch */
    int worker;
    alignas(64) float memory[];
} holdings;

typedef struct chain_work {
    const chain_plan *plan;
    fv_patches in;
    fv_conv_output outputs[FV_CHAIN_STAGES];
    const fv_step *step;
} chain_work;

static int64_t row_floats(const fv_conv_geometry *g)
{
    return (int64_t)g->x.out * g->out_channels;
}

static int64_t rows_read(const fv_sweep *y, int64_t outputs)
{
    return (outputs - 1) * y->stride + (y->taps - 1) * y->dilation + 1;
}

static void make_rows(const chain_work *work, holdings *own, int32_t index, fv_span rows,
                      float *to);

/* Makes the thread hold `rows` of a stage's output, and gives the first of them. */
static const float *hold_rows(const chain_work *work, holdings *own, int32_t index, fv_span rows)
{
    const stage *maker = &work->plan->stages[index];
    const int64_t line = row_floats(&maker->geometry);
    float *memory = own->memory + maker->rows_offset;
    fv_span *held = &own->rows[index];
    const int64_t kept =
        rows.first < held->first ? 0 : fv_max(fv_min(held->end, rows.end) - rows.first, 0);
    if (kept)
        memmove(memory, memory + (rows.first - held->first) * line,
                (size_t)(kept * line) * sizeof(float));
    if (rows.first + kept < rows.end)
        make_rows(work, own, index, (fv_span){rows.first + kept, rows.end}, memory + kept * line);
    *held = rows;
    return memory;
}

/* For rows of one image. Without `to`, they go to their place in the chain's output. */
static void make_rows(const chain_work *work, holdings *own, int32_t index, fv_span rows, float *to)
{
    const stage *maker = &work->plan->stages[index];
    const fv_conv_geometry *g = &maker->geometry;
    const int64_t image_top = rows.first / g->y.out * g->y.in;
    const int64_t top = fv_sweep_position(&g->y, rows.first % g->y.out, 0);
    const int64_t bottom = top + rows_read(&g->y, rows.end - rows.first);
    const fv_span read = {image_top + fv_clamp(top, 0, g->y.in),
                          image_top + fv_clamp(bottom, 0, g->y.in)};

    fv_patches in = {NULL, index ? g->in_channels : work->in.pitch, g->in_channels, g->y, g->x};
    in.images = index ? hold_rows(work, own, index - 1, read)
                      : work->in.images + read.first * g->x.in * in.pitch;
    in.y.in = (int32_t)(read.end - read.first);
    in.y.out = (int32_t)(rows.end - rows.first);
    in.y.before = (int32_t)(read.first - image_top - top);
    fv_conv_output out = fv_conv_output_from(&work->outputs[index], rows.first * g->x.out, 0);
    if (to) out.images = to;
    maker->convolve(maker->state, &in, &out, own->memory + work->plan->stage_scratch_offset,
                    own->worker);
}

static void make_band(const void *argument, int64_t task, int worker)
{
    const chain_work *work = argument;
    const int32_t last = work->plan->count - 1;
    const int64_t height = work->plan->stages[last].geometry.y.out;
    const fv_span band = fv_span_of(work->plan->rows, work->plan->tasks, task);
    holdings *own = (holdings *)fv_thread_scratch(work->step, worker);
    own->worker = worker;
    for (int64_t first = band.first, end; first < band.end; first = end) {
        end = fv_min(band.end, fv_round_up(first + 1, height));
        make_rows(work, own, last, (fv_span){first, end}, NULL);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    chain_work work = {.plan = step->state, .step = step};
    work.in = fv_conv_patches_of(call, &work.plan->stages[0].geometry);
    for (int i = 0; i < fv_threads_count(step->threads); i++)
        memset(fv_thread_scratch(step, i), 0, sizeof(holdings));
    fv_conv_call part;
    for (int32_t i = 0; i < work.plan->count; i++)
        work.outputs[i] = fv_conv_output_of(fv_chain_stage_at(call, i, &part));
    fv_parallel_for(step->threads, work.plan->tasks, make_band, &work);
    return FV_OK;
}

static chain_plan measure(const fv_call *call)
{
    chain_plan plan = {.count = call->attrs->chain.count};
    fv_conv_call part;
    for (int32_t i = 0; i < plan.count; i++)
        plan.stages[i].geometry = fv_conv_geometry_of(fv_chain_stage_at(call, i, &part));
    plan.rows = call->output->shape.dims[0] * call->output->shape.dims[1];
    return plan;
}

static double overwork(const chain_plan *plan, int threads)
{
    const int64_t height = plan->stages[plan->count - 1].geometry.y.out;
    int64_t rows = fv_ceil_div(plan->rows, threads);
    if (rows >= 2 * height) return 1;
    double busiest = 0, whole = 0;
    for (int32_t i = plan->count - 1; i >= 0; i--) {
        const fv_conv_geometry *g = &plan->stages[i].geometry;
        const double all_rows = (double)g->batch * g->y.out;
        busiest += fv_conv_work(g) * fmin((double)rows / all_rows, 1);
        whole += fv_conv_work(g);
        rows = rows_read(&g->y, rows);
    }
    return busiest * threads / whole;
}

double fv_bands_overwork(const fv_planner *planner, const fv_call *call)
{
    const chain_plan plan = measure(call);
    int depthwise = 0;
    for (int32_t i = 0; i < plan.count; i++) {
        if (fv_conv_winograd_pays(&plan.stages[i].geometry)) return INFINITY;
        depthwise += fv_conv_is_depthwise(&plan.stages[i].geometry);
    }
    const int threads = fv_threads_count(planner->context->threads);
    const int64_t *dims = call->output->shape.dims;
    const bool suits = depthwise == 1 &&
                       (plan.count == 2 || fv_conv_is_depthwise(&plan.stages[1].geometry)) &&
                       fv_min(dims[1], plan.rows / threads) * dims[2] >= LEAST_BAND_PIXELS;
    return suits ? overwork(&plan, threads) : INFINITY;
}

static void cut_into_bands(chain_plan *plan, const fv_shape *output, int threads)
{
    const int64_t batch = output->dims[0], height = output->dims[1], width = output->dims[2];
    int64_t widest = 1;
    for (int32_t i = 0; i + 1 < plan->count; i++) {
        const fv_conv_geometry *g = &plan->stages[i].geometry;
        widest = fv_max(widest, row_floats(g) * g->y.out / height * (int64_t)sizeof(float));
    }
    const int64_t band = fv_max(BAND_BYTES / widest, fv_ceil_div(2 * LEAST_BAND_PIXELS, width));
    plan->tasks = fv_min(fv_round_up(batch * fv_ceil_div(height, band), threads), plan->rows);

    int64_t rows = fv_ceil_div(plan->rows, plan->tasks);
    for (int32_t i = plan->count - 2; i >= 0; i--) {
        const fv_conv_geometry *g = &plan->stages[i].geometry;
        rows = fv_min(rows_read(&plan->stages[i + 1].geometry.y, rows), g->y.out);
        plan->stages[i].rows_offset = plan->stage_scratch_offset;
        plan->stage_scratch_offset += fv_round_up(rows * row_floats(g), 16);
    }
}

typedef struct stage_kind {
    fv_plan_fn *plan;
    fv_conv_stage_fn *convolve;
} stage_kind;

static stage_kind kind_for(const fv_planner *planner, const fv_call *conv,
                           const fv_conv_geometry *g)
{
    if (fv_conv_amx_pays(planner, conv))
        return (stage_kind){fv_conv_plan_amx_stage, fv_conv_stage_amx};
    if (fv_conv_is_depthwise(g))
        return (stage_kind){fv_conv_plan_depthwise, fv_conv_stage_depthwise};
    return (stage_kind){fv_conv_plan_direct_stage, fv_conv_stage_direct};
}

fv_status fv_conv_plan_bands(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    const int threads = fv_threads_count(planner->context->threads);
    chain_plan plan = measure(call);
    cut_into_bands(&plan, &call->output->shape, threads);
    size_t stage_scratch = 0;
    for (int32_t i = 0; i < plan.count; i++) {
        fv_conv_call part;
        const fv_call *conv = fv_chain_stage_at(call, i, &part);
        const stage_kind kind = kind_for(planner, conv, &plan.stages[i].geometry);
        fv_kernel alone;
        FV_TRY(kind.plan(planner, conv, &alone, err));
        plan.stages[i].convolve = kind.convolve;
        plan.stages[i].state = alone.state;
        if (alone.scratch_bytes > stage_scratch) stage_scratch = alone.scratch_bytes;
    }
    const size_t held = sizeof(holdings) + (size_t)plan.stage_scratch_offset * sizeof(float);
    const fv_kernel chosen = {"bands", run, &plan, (size_t)threads * held + stage_scratch};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
