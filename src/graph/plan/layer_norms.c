/* Layer normalisation, as PyTorch wrote it before ONNX had the operator, and as Keras writes it. */
#include "core/error.h"
#include "graph/plan/patterns.h"
#include "ops/reduce/reduce.h"

typedef struct statistics {
    fv_id x;
    uint32_t axes;
    float epsilon;
} statistics;

/* The operand of a mean that keeps its axes, or FV_NO_VALUE. */
static fv_id averaged(fv_draft *draft, fv_id id, uint32_t *axes)
{
    const fv_node *node = fv_match_op(draft, id, FV_OP_REDUCE);
    if (!node || node->attrs.reduce.kind != FV_REDUCE_MEAN || !node->attrs.reduce.keeps_axes)
        return FV_NO_VALUE;
    const fv_call call = fv_draft_call(draft, &draft->nodes[id]);
    *axes = fv_call_axes(&call);
    return node->inputs[0];
}

static bool is_mean(fv_draft *draft, fv_id id, const statistics *of)
{
    uint32_t axes = 0;
    return of->x != FV_NO_VALUE && averaged(draft, id, &axes) == of->x && axes == of->axes;
}

/* Whether this is epsilon plus the variance of something, over its last axes. */
static bool is_padded_variance(fv_draft *draft, fv_id id, statistics *found)
{
    const fv_id *sum = fv_match_binary(draft, id, FV_ADD);
    double epsilon;
    const int side = fv_match_number(draft, sum[0], &epsilon);
    if (!fv_match_number(draft, sum[!side], &epsilon)) return false;
    const fv_id squares = averaged(draft, sum[side], &found->axes);
    const fv_id *pair = fv_match_binary(draft, squares, FV_SQUARED_DIFFERENCE);
    if (pair[0] == FV_NO_VALUE)
        pair = fv_match_binary(draft, fv_match_unary(draft, squares, FV_ACT_SQUARE), FV_SUBTRACT);
    found->x = pair[0];
    found->epsilon = (float)epsilon;
    if (!is_mean(draft, pair[1], found) || !found->axes) return false;
    return found->axes ==
           fv_axis_set(__builtin_ctz(found->axes), draft->nodes[found->x].view.shape.rank, true);
}

static bool is_inverse_deviation(fv_draft *draft, fv_id id, statistics *found)
{
    fv_id padded = fv_match_unary(draft, id, FV_ACT_RSQRT);
    if (padded == FV_NO_VALUE)
        padded = fv_match_unary(draft, fv_match_unary(draft, id, FV_ACT_RECIPROCAL), FV_ACT_SQRT);
    return is_padded_variance(draft, padded, found);
}

static bool is_centred(fv_draft *draft, fv_id id, const statistics *of)
{
    const fv_id *pair = fv_match_binary(draft, id, FV_SUBTRACT);
    return pair[0] == of->x && is_mean(draft, pair[1], of);
}

/* (x - mean) / deviation */
static bool is_standardised(fv_draft *draft, fv_id id, statistics *found)
{
    const fv_id *pair = fv_match_binary(draft, id, FV_DIVIDE);
    if (is_padded_variance(draft, fv_match_unary(draft, pair[1], FV_ACT_SQRT), found))
        return is_centred(draft, pair[0], found);
    pair = fv_match_binary(draft, id, FV_MULTIPLY);
    for (int side = 0; side < 2; side++)
        if (is_inverse_deviation(draft, pair[side], found))
            return is_centred(draft, pair[!side], found);
    return false;
}

static bool is_vector_for(const fv_draft *draft, fv_id id, const fv_shape *x)
{
    const fv_view *view = id == FV_NO_VALUE ? NULL : &draft->nodes[id].view;
    return view && view->dtype == FV_FLOAT32 && fv_shape_rows(&view->shape) == 1 &&
           view->shape.rank <= x->rank &&
           fv_shape_row_length(&view->shape) == fv_shape_row_length(x);
}

/* The bias in bias - mean * factor, or FV_NO_VALUE. */
static fv_id bias_in(fv_draft *draft, fv_id offset, fv_id factor, const statistics *of)
{
    const fv_id *pair = fv_match_binary(draft, offset, FV_SUBTRACT);
    if (is_mean(draft, fv_match_other(draft, pair[1], FV_MULTIPLY, factor), of)) return pair[0];
    pair = fv_match_binary(draft, offset, FV_ADD);
    const fv_id negated = fv_match_other(draft, pair[0], FV_MULTIPLY, factor);
    return is_mean(draft, fv_match_unary(draft, negated, FV_ACT_NEGATE), of) ? pair[1]
                                                                             : FV_NO_VALUE;
}

/* x * factor + (bias - mean * factor), where the factor is the scale over the deviation. */
static bool is_scaled_then_shifted(fv_draft *draft, fv_id id, statistics *found, fv_id vectors[2])
{
    const fv_id *sum = fv_match_binary(draft, id, FV_ADD);
    const fv_id *scaled = fv_match_binary(draft, sum[0], FV_MULTIPLY);
    const fv_id *factor = fv_match_binary(draft, scaled[1], FV_MULTIPLY);
    if (!is_inverse_deviation(draft, factor[0], found) || found->x != scaled[0]) return false;
    const fv_shape *shape = &draft->nodes[found->x].view.shape;
    vectors[0] = factor[1];
    vectors[1] = bias_in(draft, sum[1], scaled[1], found);
    return found->axes == 1u << (shape->rank - 1) && is_vector_for(draft, vectors[0], shape) &&
           is_vector_for(draft, vectors[1], shape);
}

fv_status fv_recognise_layer_norm(fv_draft *draft, fv_id id, fv_error *err)
{
    fv_node *node = &draft->nodes[id];
    statistics found = {0};
    fv_id inputs[] = {FV_NO_VALUE, FV_NO_VALUE, FV_NO_VALUE};
    if ((!is_standardised(draft, id, &found) &&
         !is_scaled_then_shifted(draft, id, &found, inputs + 1)) ||
        !fv_shape_equal(&node->view.shape, &draft->nodes[found.x].view.shape))
        return FV_OK;
    inputs[0] = found.x;
    node->op = FV_OP_LAYER_NORM;
    node->attrs.layer_norm = (fv_layer_norm_attrs){__builtin_ctz(found.axes), found.epsilon};
    node->inputs = fv_region_copy(&draft->passing, inputs, sizeof inputs);
    node->input_count = 3;
    return node->inputs ? FV_OK : fv_fail_memory(err);
}

void fv_join_layer_norm(fv_draft *draft, fv_id id)
{
    fv_node *node = &draft->nodes[id];
    const fv_id *pair = fv_match_binary(draft, id, FV_MULTIPLY);
    const int operand = pair[0] == FV_NO_VALUE ? 2 : 1;
    if (operand == 2) pair = fv_match_binary(draft, id, FV_ADD);
    for (int side = 0; side < 2; side++) {
        fv_node *norm = fv_draft_sole_producer(draft, pair[side], FV_OP_LAYER_NORM);
        if (!norm || norm->inputs[operand] != FV_NO_VALUE || norm->inputs[2] != FV_NO_VALUE ||
            (norm->attrs.layer_norm.axis + 1) % norm->view.shape.rank ||
            !is_vector_for(draft, pair[!side], &norm->view.shape))
            continue;
        norm->inputs[operand] = pair[!side];
        fv_node_become(node, norm);
        return;
    }
}
