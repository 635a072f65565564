/* The shape rules and references. Those that rank take time for each pair of input and result. */
#include "ops/order/order.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/move/rules.h"

enum { MOST = FV_SUPPRESS_SCORES + 1, OVERLAP, FLOOR, SIGMA };

static fv_lanes lanes_of(const fv_view *view, int32_t axis)
{
    const int32_t last = view->shape.rank - 1;
    const int64_t *dims = view->shape.dims;
    int64_t strides[FV_MAX_RANK], count = 1, rows = 1;
    fv_view_strides(view, strides);
    if (axis < 0) axis += view->shape.rank;
    for (int i = 0; i <= last; i++) {
        if (i != axis) count *= dims[i];
        if (i > axis && i < last) rows *= dims[i];
    }
    return (fv_lanes){.data = view->data,
                      .type = view->dtype,
                      .count = (int32_t)count,
                      .length = (int32_t)dims[axis],
                      .rows = (int32_t)rows,
                      .columns = axis < last ? (int32_t)dims[last] : 1,
                      .step = strides[axis],
                      .pitch = view->pitch,
                      .outer_step = axis ? strides[axis - 1] : 0};
}

fv_ranking fv_top_k_ranking(const fv_call *call)
{
    const fv_top_k_attrs *attrs = &call->attrs->top_k;
    return (fv_ranking){lanes_of(&call->inputs[0], attrs->axis), attrs->smallest};
}

fv_lanes fv_top_k_results(const fv_call *call)
{
    return lanes_of(call->output, call->attrs->top_k.axis);
}

static fv_status infer_top_k(const fv_call *call, fv_error *err)
{
    const fv_top_k_attrs *attrs = &call->attrs->top_k;
    fv_view *out = call->output;
    int32_t axis;
    FV_TRY(fv_axis_resolve(attrs->axis, out->shape.rank, &axis, err));
    FV_TRY(fv_one_number_check(&call->inputs[1], "k", err));
    const int64_t k = fv_view_get_int(&call->inputs[1], 0);
    if (k < 0 || k > out->shape.dims[axis])
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "it cannot take %lld from axis %d of %s. Check the input's shape.",
                       (long long)k, axis, fv_shape_text(&out->shape).text);
    out->shape.dims[axis] = k;
    out->dtype = attrs->index_type ? attrs->index_type : FV_INT64;
    if (!fv_dtype_is_float(out->dtype)) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "its indices cannot be floats.");
}

static bool is_before(const fv_ranking *ranking, int64_t start, int64_t a, int64_t b)
{
    const uint64_t first = fv_ranking_key(ranking, start + a * ranking->lanes.step);
    const uint64_t second = fv_ranking_key(ranking, start + b * ranking->lanes.step);
    return first < second || (first == second && a < b);
}

static void top_k_reference(const fv_call *call)
{
    const fv_ranking ranking = fv_top_k_ranking(call);
    const fv_lanes out = fv_top_k_results(call);
    for (int32_t lane = 0; lane < out.count; lane++) {
        const int64_t start = fv_lane_start(&ranking.lanes, lane);
        for (int64_t taken = 0, previous = -1; taken < out.length; taken++) {
            int64_t best = -1;
            for (int64_t i = 0; i < ranking.lanes.length; i++)
                if ((previous < 0 || is_before(&ranking, start, previous, i)) &&
                    (best < 0 || is_before(&ranking, start, i, best)))
                    best = i;
            fv_element_set_integer(out.data, out.type, fv_lane_start(&out, lane) + taken * out.step,
                                   previous = best);
        }
    }
}

static fv_status infer_nonzero(const fv_call *call, fv_error *err)
{
    (void)err;
    call->output->dtype = FV_INT32;
    call->output->shape = FV_SHAPE(fv_shape_elements(&call->inputs[0].shape) + 1);
    return FV_OK;
}

/* Quick enough to be the CPU's kernel too. */
static void nonzero_reference(const fv_call *call)
{
    const fv_view x = call->inputs[0];
    const int64_t rows = fv_shape_rows(&x.shape), length = fv_shape_row_length(&x.shape);
    int32_t *places = call->output->data, count = 0;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0, at = row * x.pitch; i < length; i++, at++) {
            places[count] = (int32_t)(row * length + i);
            count += x.dtype == FV_BOOL ? ((const uint8_t *)x.data)[at] != 0
                                        : fv_element_real(x.data, x.dtype, at) != 0;
        }
    memset(places + count, 0, (size_t)(rows * length - count) * sizeof *places);
    places[rows * length] = count;
}

static float number_or(const fv_view *operand, float fallback)
{
    return operand->dtype ? (float)fv_view_get(operand, 0) : fallback;
}

fv_suppression fv_suppression_of(const fv_call *call)
{
    const fv_view *in = call->inputs, *boxes = &in[FV_SUPPRESS_BOXES];
    const float sigma = number_or(&in[SIGMA], 0);
    float overlap = number_or(&in[OVERLAP], 0);
    if (call->attrs->suppress.strict)
        overlap = nextafterf(overlap, -1);
    else if (sigma > 0)
        overlap = INFINITY;
    return (fv_suppression){.scores.lanes = lanes_of(&in[FV_SUPPRESS_SCORES], 2),
                            .boxes = boxes->data,
                            .box_type = boxes->dtype,
                            .box_pitch = boxes->pitch,
                            .centred = call->attrs->suppress.centred,
                            .classes = (int32_t)call->output->shape.dims[1],
                            .most = (int32_t)call->output->shape.dims[2],
                            .overlap = overlap,
                            .floor = number_or(&in[FLOOR], NAN),
                            .decay = sigma > 0 ? -0.5f / sigma : 0};
}

static fv_status infer_suppress(const fv_call *call, fv_error *err)
{
    static const char *const names[] = {"limit", "overlap threshold", "score threshold", "sigma"};
    const fv_view *in = call->inputs;
    const fv_shape *boxes = &in[FV_SUPPRESS_BOXES].shape, *scores = &in[FV_SUPPRESS_SCORES].shape;
    if (scores->rank != 3 || !fv_shape_equal(boxes, &FV_SHAPE(scores->dims[0], scores->dims[2], 4)))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "boxes of %s do not go with scores of %s. Check the input's shape.",
                       fv_shape_text(boxes).text, fv_shape_text(scores).text);
    for (int i = MOST; i <= SIGMA; i++) FV_TRY(fv_one_number_check(&in[i], names[i - MOST], err));
    const float overlap = number_or(&in[OVERLAP], 0), sigma = number_or(&in[SIGMA], 0);
    if (!(overlap >= 0 && overlap <= 1 && sigma >= 0))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "its overlap threshold of %g must be from 0 to 1, and its sigma of %g not "
                       "negative.",
                       overlap, sigma);
    call->output->dtype = call->attrs->suppress.gives_scores ? FV_FLOAT32 : FV_INT32;
    call->output->shape = *scores;
    call->output->shape.dims[2] = fv_clamp(fv_view_get_int(&in[MOST], 0), 0, scores->dims[2]);
    return FV_OK;
}

/* What is left of a box's score after the first `count` that were kept: NaN if it is gone. */
static float score_after(const fv_suppression *rules, int32_t lane, int32_t index,
                         const int32_t *kept, int32_t count)
{
    float score = fv_score_of(rules, lane, index);
    for (int32_t i = 0; i < count && fv_score_counts(rules, score); i++) {
        const int32_t other = kept[i];
        const float overlap =
            fv_overlap(fv_corners_of(rules, lane, index), fv_corners_of(rules, lane, other));
        if (other == index || overlap > rules->overlap) return NAN;
        score *= expf(rules->decay * overlap * overlap);
    }
    return score;
}

static void suppress_reference(const fv_call *call)
{
    const fv_suppression rules = fv_suppression_of(call);
    for (int32_t lane = 0; lane < rules.scores.lanes.count; lane++) {
        int32_t *kept = (int32_t *)call->output->data + lane * call->output->pitch, count = 0;
        for (int32_t slot = 0; slot < rules.most; slot++) {
            float best = 0;
            kept[slot] = -1;
            for (int32_t i = 0; slot == count && i < rules.scores.lanes.length; i++) {
                const float score = score_after(&rules, lane, i, kept, count);
                if (!fv_score_counts(&rules, score) || (kept[slot] >= 0 && score <= best)) continue;
                kept[slot] = i;
                best = score;
            }
            count += kept[slot] >= 0;
        }
        /* Scores take the indices' place from the end, as each needs only those before it. */
        for (int32_t slot = rules.most - 1; call->attrs->suppress.gives_scores && slot >= 0;
             slot--) {
            const float score =
                slot < count ? score_after(&rules, lane, kept[slot], kept, slot) : 0;
            memcpy(&kept[slot], &score, sizeof score);
        }
    }
}

const fv_op fv_op_top_k = {
    .name = "top k",
    .required = 2,
    .operands = 2,
    .static_operands = 1 << 1,
    .any_type = true,
    .infer = infer_top_k,
    .reference = top_k_reference,
    .plan_cpu = fv_top_k_plan_cpu,
    .plan_cuda = fv_top_k_plan_cuda,
};

const fv_op fv_op_nonzero = {
    .name = "non-zero",
    .required = 1,
    .operands = 1,
    .any_type = true,
    .infer = infer_nonzero,
    .reference = nonzero_reference,
    .plan_cuda = fv_nonzero_plan_cuda,
};

const fv_op fv_op_suppress = {
    .name = "non-maximum suppression",
    .required = 3,
    .operands = 6,
    .static_operands = ~0u << MOST,
    .any_type = true,
    .infer = infer_suppress,
    .reference = suppress_reference,
    .plan_cpu = fv_suppress_plan_cpu,
    .plan_cuda = fv_suppress_plan_cuda,
};
