#include "support/gpu_cases.h"

#include "core/arith.h"
#include "ops/conv/cuda/cores.h"

#include <string.h>

fv_context *fv_test_kept_cuda(void)
{
    static fv_context *kept;
    if (!kept) kept = fv_test_cuda();
    return kept;
}

static fv_case with_aligned_gaps(fv_case test)
{
    for (int i = 0; i < FV_CASE_OPERANDS; i++)
        test.inputs[i].gap = (int32_t)fv_round_up(test.inputs[i].gap, 4);
    test.output_gap = (int32_t)fv_round_up(test.output_gap, 4);
    return test;
}

/* A float16 result that is not finite is an overflow, which has tests of its own. */
static bool gives_finite_halves(const fv_case *test)
{
    switch (test->op) {
    case FV_OP_UNARY:
        return test->attrs.unary.kind != FV_ACT_RSQRT &&
               (test->attrs.unary.kind < FV_ACT_LOG ||
                test->attrs.unary.kind > FV_ACT_RECIPROCAL) &&
               !test->inputs[0].data;
    case FV_OP_BINARY: return test->attrs.binary.kind != FV_DIVIDE && !test->inputs[0].data;
    case FV_OP_POOL:
        return test->attrs.pool.average || test->attrs.pool.window.padding != FV_PAD_EXPLICIT;
    default: return true;
    }
}

static bool may_be_half(const fv_case *test, int index)
{
    if (test->op == FV_OP_CONV) return index == FV_CONV_X || index == FV_CONV_RESIDUAL;
    return !fv_operand_in(fv_op_of(test->op)->static_operands, index) && !test->inputs[index].data;
}

static fv_case in_float16(fv_case test)
{
    fv_random random = fv_random_seeded(test.seed);
    test.precision = FV_PRECISION_FLOAT16;
    test.tolerance = 0;
    for (int i = 0; i < FV_CASE_OPERANDS; i++)
        if (test.inputs[i].dtype == FV_FLOAT32 && may_be_half(&test, i) &&
            fv_random_int(&random, 0, 3))
            test.inputs[i].dtype = FV_FLOAT16;
    if (!gives_finite_halves(&test) || !fv_random_int(&random, 0, 3))
        test.output_dtype = FV_FLOAT32;
    return test;
}

const char *fv_case_check_on_gpu(const fv_case *test)
{
    const fv_case aligned = with_aligned_gaps(*test), half = in_float16(*test);
    fv_case_check(fv_test_kept_cuda(), &aligned);
    if (test->op != FV_OP_CAST || test->attrs.cast != FV_FLOAT16) /* which may overflow */
        fv_case_check(fv_test_kept_cuda(), &half);
    return fv_case_check(fv_test_kept_cuda(), test);
}

static int forced_variant;

static fv_status plan_forced(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    return fv_cores_plan_variant(forced_variant, planner, call, kernel, err);
}

fv_plan_fn *fv_force_cores_variant(const char *name)
{
    for (forced_variant = 0; forced_variant < fv_cores_variant_count(); forced_variant++)
        if (!strcmp(fv_cores_variant_name(forced_variant), name)) return plan_forced;
    FV_TEST_FAIL("there is no variant %s", name);
}
