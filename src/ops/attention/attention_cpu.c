/* Attention on the kernels of convolution. A task packs the keys and values of one head, and takes
 * its queries through both products a block at a time, so that scores never leave the cache. */
#include "ops/attention/attention_cpu.h"
#include "ops/attention/attention.h"
#include "ops/conv/cpu/variants.h"

enum { BLOCK_QUERIES = 24, LEAST_TASK_QUERIES = 48 };

typedef struct attention_plan {
    const fv_conv_kernels *kernels;
    fv_weigh_scores_fn *weigh;
    fv_attention_geometry geometry;
    fv_panels keys, values;
    int64_t parts; /* of each head's queries */
    int64_t values_offset, scores_offset, scores_pitch;
} attention_plan;

typedef struct attention_work {
    const attention_plan *plan;
    const fv_call *call;
    const fv_step *step;
} attention_work;

static float *head_of(const fv_view *view, fv_head_steps steps, int64_t item, int64_t head)
{
    return view->dtype ? (float *)view->data + item * steps.item + head * steps.head : NULL;
}

static void pack_panels(const fv_conv_kernels *kernels, const fv_panels *panels, fv_matrix whole,
                        float *to)
{
    for (int64_t p = 0; p < panels->count; p++) {
        const fv_panel panel = fv_panel_at(kernels, panels, p);
        fv_matrix part = whole;
        part.data += panel.first * whole.column_step;
        part.columns = panel.channels;
        kernels->pack(&part, to + panel.first * whole.rows, panel.padded_channels);
    }
}

/* `gemm` is that of all the panels. */
static void multiply(const fv_conv_kernels *kernels, const fv_panels *panels, fv_gemm gemm)
{
    gemm.next_a = gemm.a;
    gemm.next_b = gemm.b;
    for (int64_t p = 0; p < panels->count; p++) {
        const fv_panel panel = fv_panel_at(kernels, panels, p);
        gemm.columns = panel.channels;
        kernels->gemm[panel.vectors](&gemm);
        gemm.b += panel.padded_channels * gemm.depth;
        gemm.c += panel.channels;
    }
}

static void divide(float *row, int64_t count, float total, bool zeroes_masked)
{
    const float factor = 1 / total;
    if (zeroes_masked && isnan(total))
        for (int64_t i = 0; i < count; i++) row[i] = 0;
    else
        for (int64_t i = 0; i < count; i++) row[i] *= factor;
}

static void attend(const void *argument, int64_t task, int worker)
{
    const attention_work *work = argument;
    const attention_plan *plan = work->plan;
    const fv_attention_geometry *g = &plan->geometry;
    const fv_attention_attrs *attrs = &work->call->attrs->attention;
    const fv_view *in = work->call->inputs;
    const int64_t item = task / plan->parts / g->heads, head = task / plan->parts % g->heads;
    float *keys = fv_thread_scratch(work->step, worker);
    float *values = keys + plan->values_offset, *scores = keys + plan->scores_offset;
    const float *k = head_of(&in[FV_ATTENTION_K], g->k, item, head);
    const float *v = head_of(&in[FV_ATTENTION_V], g->v, item, head);
    pack_panels(plan->kernels, &plan->keys, (fv_matrix){k, g->depth, 0, 1, g->k.token}, keys);
    pack_panels(plan->kernels, &plan->values, (fv_matrix){v, g->keys, 0, g->v.token, 1}, values);

    const float *q = head_of(&in[FV_ATTENTION_Q], g->q, item, head);
    const float *mask = head_of(&in[FV_ATTENTION_MASK], g->mask, item, head);
    const fv_span queries = fv_span_of(g->queries, plan->parts, task % plan->parts);
    for (int64_t first = queries.first; first < queries.end; first += BLOCK_QUERIES) {
        const int64_t rows = fv_min(BLOCK_QUERIES, queries.end - first), pitch = plan->scores_pitch;
        float *y = head_of(work->call->output, g->y, item, head) + first * g->y.token;
        float totals[BLOCK_QUERIES];
        multiply(plan->kernels, &plan->keys,
                 (fv_gemm){.a = q + first * g->q.token,
                           .b = keys,
                           .c = scores,
                           .a_pitch = g->q.token,
                           .c_pitch = pitch,
                           .rows = rows,
                           .depth = g->depth});
        for (int64_t r = 0; r < rows; r++)
            totals[r] = plan->weigh(scores + r * pitch, g->keys, attrs->scale,
                                    mask ? mask + (first + r) * g->mask.token : NULL);
        multiply(plan->kernels, &plan->values,
                 (fv_gemm){.a = scores,
                           .b = values,
                           .c = y,
                           .a_pitch = pitch,
                           .c_pitch = g->y.token,
                           .rows = rows,
                           .depth = g->keys});
        for (int64_t r = 0; r < rows; r++)
            divide(y + r * g->y.token, g->value_depth, totals[r], attrs->zeroes_masked_rows);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const attention_plan *plan = step->state;
    const attention_work work = {plan, call, step};
    fv_parallel_for(step->threads, plan->geometry.batch * plan->geometry.heads * plan->parts,
                    attend, &work);
    return FV_OK;
}

fv_status fv_attention_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                fv_error *err)
{
    const fv_cpu_level level = planner->context->cpu_level;
    const int threads = fv_threads_count(planner->context->threads);
    const fv_attention_geometry g = fv_attention_geometry_of(call);
    attention_plan plan = {FV_SIMD_PICK(level, fv_conv_kernels),
                           FV_SIMD_PICK(level, fv_weigh_scores), .geometry = g};
    plan.keys = fv_panels_of(plan.kernels, g.keys);
    plan.values = fv_panels_of(plan.kernels, g.value_depth);
    plan.parts = fv_min(fv_ceil_div(3 * threads - 2, g.batch * g.heads),
                        fv_ceil_div(g.queries, LEAST_TASK_QUERIES));
    plan.values_offset = fv_round_up(plan.keys.padded_channels * g.depth, 16);
    plan.scores_offset = plan.values_offset + fv_round_up(plan.values.padded_channels * g.keys, 16);
    plan.scores_pitch = fv_round_up(g.keys, 16) | 16; /* an odd number of cache lines */
    const int64_t floats = plan.scores_offset + BLOCK_QUERIES * plan.scores_pitch;
    const fv_kernel chosen = {"blocks", run, &plan, (size_t)(threads * floats) * sizeof(float)};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
