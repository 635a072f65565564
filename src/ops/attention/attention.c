/* Attention: its geometry and reference. Only the planner makes it, from calls that it has checked,
 * so there is no shape rule. */
#include "ops/attention/attention.h"

static fv_head_steps steps_of(const fv_view *view, bool tokens_first, int64_t heads, int64_t tokens,
                              int64_t depth)
{
    if (!tokens_first)
        return (fv_head_steps){heads * tokens * view->pitch, tokens * view->pitch, view->pitch};
    if (fv_shape_row_length(&view->shape) == depth)
        return (fv_head_steps){tokens * heads * view->pitch, view->pitch, heads * view->pitch};
    return (fv_head_steps){tokens * view->pitch, depth, view->pitch};
}

static fv_head_steps mask_steps(const fv_view *mask)
{
    int64_t steps[3] = {0}, step = mask->pitch;
    for (int i = 2, axis = mask->shape.rank - 2; i >= 0 && axis >= 0; i--, axis--) {
        steps[i] = mask->shape.dims[axis] == 1 ? 0 : step;
        step *= mask->shape.dims[axis];
    }
    return (fv_head_steps){steps[0], steps[1], steps[2]};
}

fv_attention_geometry fv_attention_geometry_of(const fv_call *call)
{
    const fv_attention_attrs *a = &call->attrs->attention;
    const fv_view *in = call->inputs;
    const bool *turned = a->tokens_first;
    return (fv_attention_geometry){
        a->batch,
        a->heads,
        a->queries,
        a->keys,
        a->depth,
        a->value_depth,
        steps_of(&in[FV_ATTENTION_Q], turned[FV_ATTENTION_Q], a->heads, a->queries, a->depth),
        steps_of(&in[FV_ATTENTION_K], turned[FV_ATTENTION_K], a->heads, a->keys, a->depth),
        steps_of(&in[FV_ATTENTION_V], turned[FV_ATTENTION_V], a->heads, a->keys, a->value_depth),
        steps_of(call->output, a->result_tokens_first, a->heads, a->queries, a->value_depth),
        mask_steps(&in[FV_ATTENTION_MASK])};
}

static double work(const fv_call *call)
{
    const fv_attention_attrs *a = &call->attrs->attention;
    return (double)a->batch * a->heads * a->queries * a->keys * (a->depth + a->value_depth);
}

typedef struct place {
    int64_t item, head, token;
} place;

/* A token's numbers, as a vector. */
static fv_view token_of(const fv_view *view, fv_head_steps steps, place at, int64_t length)
{
    const int64_t offset = at.item * steps.item + at.head * steps.head + at.token * steps.token;
    return fv_view_dense(view->dtype, &FV_SHAPE(length),
                         (char *)view->data + (size_t)offset * fv_dtype_size(view->dtype));
}

static double score(const fv_call *call, const fv_attention_geometry *g, place query, int64_t key)
{
    const fv_view *in = call->inputs;
    const fv_view q = token_of(&in[FV_ATTENTION_Q], g->q, query, g->depth);
    const fv_view k =
        token_of(&in[FV_ATTENTION_K], g->k, (place){query.item, query.head, key}, g->depth);
    double sum = 0;
    for (int64_t i = 0; i < g->depth; i++) sum += fv_view_get(&q, i) * fv_view_get(&k, i);
    sum *= call->attrs->attention.scale;
    if (!in[FV_ATTENTION_MASK].dtype) return sum;
    const fv_view mask = token_of(&in[FV_ATTENTION_MASK], g->mask, query, g->keys);
    return (float)(sum + fv_view_get(&mask, key)); /* a huge mask swallows the score */
}

static void attend(const fv_call *call, const fv_attention_geometry *g, place query)
{
    enum { AT_ONCE = 64 };
    const fv_view y = token_of(call->output, g->y, query, g->value_depth);
    double best = -INFINITY;
    for (int64_t key = 0; key < g->keys; key++) best = fmax(best, score(call, g, query, key));
    for (int64_t first = 0; first < g->value_depth; first += AT_ONCE) {
        const int64_t count = g->value_depth - first < AT_ONCE ? g->value_depth - first : AT_ONCE;
        double sums[AT_ONCE] = {0}, total = 0;
        for (int64_t key = 0; key < g->keys; key++) {
            const double weight = exp(score(call, g, query, key) - best);
            const fv_view v = token_of(&call->inputs[FV_ATTENTION_V], g->v,
                                       (place){query.item, query.head, key}, g->value_depth);
            total += weight;
            for (int64_t i = 0; i < count; i++) sums[i] += weight * fv_view_get(&v, first + i);
        }
        const bool is_zero = isnan(total) && call->attrs->attention.zeroes_masked_rows;
        for (int64_t i = 0; i < count; i++)
            fv_view_set(&y, first + i, is_zero ? 0 : sums[i] / total);
    }
}

static void reference(const fv_call *call)
{
    const fv_attention_geometry g = fv_attention_geometry_of(call);
    for (int64_t item = 0; item < g.batch; item++)
        for (int64_t head = 0; head < g.heads; head++)
            for (int64_t token = 0; token < g.queries; token++)
                attend(call, &g, (place){item, head, token});
}

const fv_op fv_op_attention = {
    .name = "attention",
    .required = 3,
    .operands = FV_ATTENTION_OPERANDS,
    .work = work,
    .reference = reference,
    .plan_cpu = fv_attention_plan_cpu,
    .plan_cuda = fv_attention_plan_cuda,
};
