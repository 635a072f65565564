/* Top-k keeps the best so far in a heap, which most elements never enter. Suppression takes boxes
 * from a heap until it has enough, and holds each against those that it has kept. */
#include "ops/order/order_cpu.h"

#include "ops/cpu/plan.h"
#include "ops/cpu/tasks.h"
#include "ops/order/order.h"

typedef struct entry {
    uint64_t key;
    int32_t index;
    int32_t seen; /* by how many of the kept boxes a score has been lowered */
} entry;

static bool is_above(entry a, entry b)
{
    return a.key != b.key ? a.key > b.key : a.index > b.index;
}

/* Puts `item` at or below `at`, in a heap with the greatest on top. */
static void sift(entry *heap, int64_t count, int64_t at, entry item)
{
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_above(heap[child + 1], heap[child]);
        if (!is_above(heap[child], item)) break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static void make_heap(entry *heap, int64_t count)
{
    for (int64_t at = count / 2 - 1; at >= 0; at--) sift(heap, count, at, heap[at]);
}

typedef struct order_plan order_plan;
struct order_plan {
    void (*visit)(const order_plan *plan, const fv_call *call, fv_span lanes, void *scratch);
    fv_is_covered_fn *is_covered;
    int64_t lanes, tasks;
};

typedef struct order_work {
    const fv_call *call;
    const fv_step *step;
} order_work;

/* The first of adjacent floats, from `i` on, that may be better than the one at `rival`. */
static int32_t skip_worse(const float *x, int32_t i, int32_t length, int32_t rival, bool smallest)
{
    const float bar = x[rival];
    if (smallest)
        while (i < length && x[i] >= bar) i++;
    else
        while (i < length && x[i] <= bar) i++;
    return i;
}

static void top_k_lanes(const order_plan *plan, const fv_call *call, fv_span lanes, void *scratch)
{
    (void)plan;
    const fv_ranking ranking = fv_top_k_ranking(call);
    const fv_lanes in = ranking.lanes, out = fv_top_k_results(call);
    entry *heap = scratch;
    for (int32_t lane = (int32_t)lanes.first; lane < lanes.end; lane++) {
        const int64_t first = fv_lane_start(&in, lane);
        for (int32_t i = 0; i < out.length; i++)
            heap[i] = (entry){fv_ranking_key(&ranking, first + i * in.step), i, 0};
        make_heap(heap, out.length);
        for (int32_t i = out.length; i < in.length; i++) {
            if (in.type == FV_FLOAT32 && in.step == 1)
                i = skip_worse((const float *)in.data + first, i, in.length, heap[0].index,
                               ranking.smallest);
            if (i == in.length) break;
            const uint64_t key = fv_ranking_key(&ranking, first + i * in.step);
            if (key < heap[0].key) sift(heap, out.length, 0, (entry){key, i, 0});
        }
        const int64_t start = fv_lane_start(&out, lane);
        for (int32_t last = out.length - 1; last >= 0; last--) {
            fv_element_set_integer(out.data, out.type, start + last * out.step, heap[0].index);
            sift(heap, last, 0, heap[last]);
        }
    }
}

/* Of equal scores, the lowest index is on top. */
static entry candidate(float score, int32_t index, int32_t seen)
{
    return (entry){fv_float_key(score), ~index, seen};
}

static float score_in(entry item)
{
    const uint32_t key = (uint32_t)item.key, bits = key >> 31 ? key & INT32_MAX : ~key;
    float score;
    memcpy(&score, &bits, sizeof score);
    return score;
}

static float decayed(const fv_suppression *rules, const fv_box_columns *kept, fv_corners box,
                     entry item)
{
    float score = score_in(item);
    for (int32_t i = item.seen; i < kept->count; i++) {
        const float overlap = fv_overlap(
            box, (fv_corners){kept->top[i], kept->left[i], kept->bottom[i], kept->right[i]});
        if (overlap > rules->overlap) return NAN;
        if (overlap > 0) score *= expf(rules->decay * overlap * overlap);
    }
    return score;
}

static void suppress_lane(const order_plan *plan, const fv_call *call, const fv_suppression *rules,
                          int32_t lane, entry *heap)
{
    const int64_t most = rules->most, start = lane * call->output->pitch;
    const bool gives_scores = call->attrs->suppress.gives_scores;
    float *sides = (float *)(heap + rules->scores.lanes.length);
    fv_box_columns kept = {sides, sides + most, sides + 2 * most, sides + 3 * most, 0};
    int64_t waiting = 0;
    for (int32_t i = 0; i < rules->scores.lanes.length; i++) {
        const float score = fv_score_of(rules, lane, i);
        if (fv_score_counts(rules, score)) heap[waiting++] = candidate(score, i, 0);
    }
    make_heap(heap, waiting);
    while (waiting && kept.count < most) {
        const entry best = heap[0];
        const fv_corners box = fv_corners_of(rules, lane, ~best.index);
        const float score = rules->decay != 0 ? decayed(rules, &kept, box, best)
                            : plan->is_covered(&kept, box, rules->overlap) ? NAN
                                                                           : score_in(best);
        if (score != score_in(best) && fv_score_counts(rules, score)) {
            sift(heap, waiting, 0, candidate(score, ~best.index, kept.count));
            continue;
        }
        waiting--;
        sift(heap, waiting, 0, heap[waiting]);
        if (score != score_in(best)) continue;
        fv_element_set_real(call->output->data, call->output->dtype, start + kept.count,
                            gives_scores ? (double)score : (double)~best.index);
        kept.top[kept.count] = box.top;
        kept.left[kept.count] = box.left;
        kept.bottom[kept.count] = box.bottom;
        kept.right[kept.count++] = box.right;
    }
    memset((int32_t *)call->output->data + start + kept.count, gives_scores ? 0 : -1,
           (size_t)(most - kept.count) * sizeof(int32_t));
}

static void suppress_lanes(const order_plan *plan, const fv_call *call, fv_span lanes,
                           void *scratch)
{
    const fv_suppression rules = fv_suppression_of(call);
    for (int32_t lane = (int32_t)lanes.first; lane < lanes.end; lane++)
        suppress_lane(plan, call, &rules, lane, scratch);
}

static void visit_part(const void *argument, int64_t task, int worker)
{
    const order_work *work = argument;
    const order_plan *plan = work->step->state;
    void *scratch = plan->tasks > 1 ? fv_thread_scratch(work->step, worker) : work->step->scratch;
    plan->visit(plan, work->call, fv_span_of(plan->lanes, plan->tasks, task), scratch);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const order_plan *plan = step->state;
    fv_parallel_for(step->threads, plan->tasks, visit_part, &(order_work){call, step});
    return FV_OK;
}

static fv_status keep(const fv_planner *planner, const char *name, order_plan plan,
                      const fv_lanes *lanes, int64_t bytes, fv_kernel *kernel, fv_error *err)
{
    const fv_threads *threads = planner->context->threads;
    plan.lanes = lanes->count;
    plan.tasks = fv_task_count(threads, lanes->count, 8.0 * lanes->count * lanes->length);
    bytes = fv_round_up(bytes, 64) * (plan.tasks > 1 ? fv_threads_count(threads) : 1);
    return fv_kernel_keep(planner, (fv_kernel){name, run, &plan, (size_t)bytes}, sizeof plan,
                          kernel, err);
}

fv_status fv_top_k_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    const fv_ranking ranking = fv_top_k_ranking(call);
    return keep(planner, "top_k", (order_plan){.visit = top_k_lanes}, &ranking.lanes,
                fv_top_k_results(call).length * (int64_t)sizeof(entry), kernel, err);
}

fv_status fv_suppress_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                               fv_error *err)
{
    const fv_suppression rules = fv_suppression_of(call);
    const order_plan plan = {.visit = suppress_lanes,
                             .is_covered =
                                 FV_SIMD_PICK(planner->context->cpu_level, fv_is_covered)};
    const int64_t bytes = rules.scores.lanes.length * (int64_t)sizeof(entry) +
                          rules.most * (int64_t)sizeof(fv_corners);
    return keep(planner, "suppress", plan, &rules.scores.lanes, bytes, kernel, err);
}
