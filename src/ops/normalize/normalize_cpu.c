/* Rows are measured in chunks of a fixed size, which are then merged in order and in double
 * precision (Chan, Golub and LeVeque), so that the threads decide nothing. A group is the rows that
 * share statistics: an image or the batch. */
#include "ops/normalize/normalize_cpu.h"

#include "ops/cpu/plan.h"

enum { CHUNK_ROWS = 128, MERGED_CHANNELS = 64 };

typedef struct normalize_plan {
    fv_moments_fn *moments;
    fv_rescale_fn *rescale;
    int64_t channels, groups, group_rows, group_chunks, tasks;
} normalize_plan;

typedef struct normalize_work {
    const normalize_plan *plan;
    const fv_call *call;
    /* For each chunk its means, then its squares. Merging leaves a group's means and factors in the
     * place of its first chunk. */
    float *statistics;
} normalize_work;

static fv_span rows_of_chunk(const normalize_plan *plan, int64_t chunk)
{
    const int64_t start = chunk / plan->group_chunks * plan->group_rows;
    const int64_t first = chunk % plan->group_chunks * CHUNK_ROWS;
    return (fv_span){start + first, start + fv_min(first + CHUNK_ROWS, plan->group_rows)};
}

static float *statistics_of(const normalize_work *work, int64_t chunk)
{
    return work->statistics + chunk * 2 * work->plan->channels;
}

static void measure(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const normalize_work *work = argument;
    const normalize_plan *plan = work->plan;
    const fv_span chunks = fv_span_of(plan->groups * plan->group_chunks, plan->tasks, task);
    for (int64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        float *means = statistics_of(work, chunk);
        plan->moments(&work->call->inputs[0], rows_of_chunk(plan, chunk), means,
                      means + plan->channels);
    }
}

static void merge(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const normalize_work *work = argument;
    const normalize_plan *plan = work->plan;
    const int64_t first = task / plan->groups * MERGED_CHANNELS, channels = plan->channels;
    const int64_t count = fv_min(MERGED_CHANNELS, channels - first);
    float *const group = statistics_of(work, task % plan->groups * plan->group_chunks) + first;
    double means[MERGED_CHANNELS] = {0}, squares[MERGED_CHANNELS] = {0};
    for (int64_t chunk = 0; chunk < plan->group_chunks; chunk++) {
        const fv_span rows = rows_of_chunk(plan, chunk);
        const double share = (double)(rows.end - rows.first) / (double)rows.end;
        const float *part = group + chunk * 2 * channels;
        for (int64_t c = 0; c < count; c++) {
            const double step = part[c] - means[c];
            means[c] += step * share;
            squares[c] += part[channels + c] + step * step * (double)rows.first * share;
        }
    }
    const float *scales = (const float *)work->call->inputs[1].data + first;
    const double epsilon = work->call->attrs->normalize.epsilon;
    for (int64_t c = 0; c < count; c++) {
        group[c] = (float)means[c];
        group[channels + c] =
            (float)(scales[c] / sqrt(squares[c] / (double)plan->group_rows + epsilon));
    }
}

static void rescale(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const normalize_work *work = argument;
    const normalize_plan *plan = work->plan;
    const fv_span chunks = fv_span_of(plan->groups * plan->group_chunks, plan->tasks, task);
    for (int64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        const float *means = statistics_of(work, chunk - chunk % plan->group_chunks);
        plan->rescale(work->call, rows_of_chunk(plan, chunk), means, means + plan->channels);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const normalize_plan *plan = step->state;
    const normalize_work work = {plan, call, step->scratch};
    fv_parallel_for(step->threads, plan->tasks, measure, &work);
    fv_parallel_for(plan->tasks > 1 ? step->threads : NULL,
                    plan->groups * fv_ceil_div(plan->channels, MERGED_CHANNELS), merge, &work);
    fv_parallel_for(step->threads, plan->tasks, rescale, &work);
    return FV_OK;
}

fv_status fv_normalize_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                fv_error *err)
{
    if (call->output->dtype != FV_FLOAT32 ||
        !fv_activation_is_fusable(call->attrs->normalize.activation))
        return FV_OK;
    const fv_shape *shape = &call->output->shape;
    const fv_cpu_level level = planner->context->cpu_level;
    normalize_plan plan = {.moments = FV_SIMD_PICK(level, fv_moments),
                           .rescale = FV_SIMD_PICK(level, fv_rescale),
                           .channels = fv_shape_row_length(shape),
                           .groups = call->attrs->normalize.per_image ? shape->dims[0] : 1};
    plan.group_rows = fv_shape_rows(shape) / plan.groups;
    plan.group_chunks = fv_ceil_div(plan.group_rows, CHUNK_ROWS);
    const int64_t chunks = plan.groups * plan.group_chunks;
    plan.tasks =
        fv_task_count(planner->context->threads, chunks, (double)fv_shape_elements(shape) / 2);
    const fv_kernel chosen = {"normalize", run, &plan,
                              (size_t)(chunks * 2 * plan.channels) * sizeof(float)};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
