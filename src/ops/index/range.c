/* Evenly spaced numbers: the shape rule and reference. */
#include "core/error.h"
#include "ops/index/index.h"
#include "ops/move/rules.h"

enum { START, LIMIT, STEP };

fv_progression fv_progression_of(const fv_call *call)
{
    const fv_view *in = call->inputs;
    return (fv_progression){fv_view_get(&in[START], 0), fv_view_get(&in[STEP], 0),
                            (uint64_t)fv_view_get_int(&in[START], 0),
                            (uint64_t)fv_view_get_int(&in[STEP], 0)};
}

/* Rounded up. Floats divide in their own precision, so that 0 to 0.3 by 0.1 has three. */
static double steps_to_limit(const fv_view *in)
{
    const double step = fv_view_get(&in[STEP], 0);
    const double distance = fv_view_get(&in[LIMIT], 0) - fv_view_get(&in[START], 0);
    if (in[START].dtype == FV_FLOAT64) return ceil(distance / step);
    if (fv_dtype_is_float(in[START].dtype)) return ceilf((float)distance / (float)step);
    const int64_t start = fv_view_get_int(&in[START], 0), limit = fv_view_get_int(&in[LIMIT], 0);
    const uint64_t span = (uint64_t)limit - (uint64_t)start;
    const uint64_t stride = (uint64_t)fv_view_get_int(&in[STEP], 0);
    if (!stride) return NAN;
    if (step > 0 ? limit <= start : limit >= start) return 0;
    const uint64_t whole = step > 0 ? (span - 1) / stride : (0 - span - 1) / (0 - stride);
    return (double)whole + 1;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    static const char *const names[] = {"start", "limit", "step"};
    const fv_view *in = call->inputs;
    for (int i = START; i <= STEP; i++) FV_TRY(fv_one_number_check(&in[i], names[i], err));
    const double count = steps_to_limit(in);
    if (!(count <= FV_MAX_ELEMENTS) || fv_view_get(&in[STEP], 0) == 0)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "from %g to %g by %g is endless, or past the limit of %d elements.",
                       fv_view_get(&in[START], 0), fv_view_get(&in[LIMIT], 0),
                       fv_view_get(&in[STEP], 0), FV_MAX_ELEMENTS);
    call->output->shape = FV_SHAPE(count > 0 ? (int64_t)count : 0);
    return FV_OK;
}

static void reference(const fv_call *call)
{
    const fv_progression range = fv_progression_of(call);
    for (int64_t i = 0; i < call->output->shape.dims[0]; i++)
        fv_progression_set(&range, call->output->data, call->output->dtype, i);
}

const fv_op fv_op_range = {
    .name = "range",
    .required = 3,
    .operands = 3,
    .static_operands = 1 << START | 1 << LIMIT | 1 << STEP,
    .any_type = true,
    .infer = infer,
    .reference = reference,
    .plan_cuda = fv_range_plan_cuda,
};
