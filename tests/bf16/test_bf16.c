/* Products in bfloat16 against the reference: on the stand-in's instructions everywhere, and on the
 * real ones where the processor has them. */
#include "device/bf16.h"
#include "device/cpu.h"
#include "ops/conv/cpu/variants.h"
#include "support/networks.h"
#include "support/product_cases.h"

#include <string.h>

extern const fv_dot_kernels fv_dot_kernels_portable;
static const fv_window same = {{1, 1}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};
static const fv_window strided = {{2, 2}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};

/* What the library is told that the processor has. */
typedef struct processor {
    fv_bf16_unit unit;
    bool is_real;
} processor;

static processor told;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
fv_bf16_unit __real_fv_cpu_claim_bf16(fv_cpu_level level);
const fv_dot_kernels *__real_fv_dots_for(const fv_planner *planner, const fv_conv_kernels *kernels,
                                         int64_t depth);

fv_bf16_unit __wrap_fv_cpu_claim_bf16(fv_cpu_level level)
{
    return told.unit ? told.unit : __real_fv_cpu_claim_bf16(level);
}

const fv_dot_kernels *__wrap_fv_dots_for(const fv_planner *planner, const fv_conv_kernels *kernels,
                                         int64_t depth)
{
    if (told.is_real || told.unit != FV_BF16_DOTS || planner->precision != FV_PRECISION_BF16)
        return __real_fv_dots_for(planner, kernels, depth);
    return &fv_dot_kernels_portable;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static fv_context *cpu(int threads)
{
    return fv_test_cpu(told.is_real ? FV_CPU_AVX512 : FV_CPU_PORTABLE, threads);
}

static const char *run_case(fv_case test, int threads, uint64_t *digest)
{
    fv_context *context = cpu(threads);
    test.precision = FV_PRECISION_BF16;
    test.digest = digest;
    const char *name = fv_case_check(context, &test);
    fv_context_free(context);
    return name;
}

/* Threads change how the work is cut up, and must not change a byte. */
static void check(fv_case test, const char *kernel)
{
    uint64_t alone, together;
    assert_string_equal(run_case(test, 1, &alone), kernel);
    run_case(test, 2 + (int)(test.seed % 6), &together);
    assert_int_equal(alone, together);
}

static fv_case layer_case(fv_random *random, fv_layer l, fv_plan_fn *plan)
{
    fv_case test = fv_layer_case(random, l);
    test.plan = plan;
    if (!test.inputs[FV_CONV_SLOPES].dtype && fv_random_int(random, 0, 1))
        test.attrs.conv.activation = fv_random_epilogue(random);
    return test;
}

static void check_direct_dots(void)
{
    fv_random random = fv_random_seeded(1);
    for (int64_t i = 9; i <= 70; i++) {
        const fv_layer l = {1, 1, 1 + i * 7 % 23, 1, 16 + i * 37 % 131, i, {1, 1}, same};
        check(layer_case(&random, l, fv_conv_plan_direct), "bf16 pointwise");
    }
    const struct {
        fv_layer layer;
        const char *kernel;
    } cases[] = {{{2, 5, 7, 1, 3, 20, {7, 7}, strided}, "bf16 direct"},
                 {{1, 4, 5, 2, 10, 17, {3, 2}, strided}, "bf16 direct"},
                 {{1, 1, 9, 1, 2101, 9, {1, 1}, same}, "pointwise"}, /* odd, in several passes */
                 {{1, 1, 9, 1, 2102, 9, {1, 1}, same}, "bf16 pointwise"},
                 {{1, 3, 3, 1, 66, 21, {3, 3}, same}, "bf16 runs"}};
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++)
        check(layer_case(&random, cases[i].layer, fv_conv_plan_direct), cases[i].kernel);
}

static void check_winograd_dots(void)
{
    fv_random random = fv_random_seeded(2);
    for (int64_t i = 0; i < 8; i++) {
        const fv_layer grouped = {1, 6, 9, 2, 16, 16, {3, 3}, same};
        const fv_layer l = {1 + i % 2, 2 + i, 9, 1, 16 + 3 * i, 9 + 10 * i, {3, 3}, same};
        fv_case test = layer_case(&random, i ? l : grouped, fv_conv_plan_winograd);
        test.tolerance = 6e-2;
        check(test, "bf16 winograd");
    }
}

static void check_networks(void)
{
    fv_context *context = cpu(3);
    fv_check_random_networks(context, FV_PRECISION_BF16, 25);
    fv_context_free(context);
}

static void check_dots(bool is_real)
{
    told = (processor){FV_BF16_DOTS, is_real};
    check_direct_dots();
    check_winograd_dots();
    check_networks();
}

static void dots_on_the_stand_in(void **state)
{
    (void)state;
    check_dots(false);
}

static void dots_on_the_processor(void **state)
{
    (void)state;
    if (!__real_fv_cpu_claim_bf16(fv_cpu_best_level()))
        fv_test_skip("the processor has no AVX-512 BF16");
    check_dots(true);
}

static void is_refused_without_the_instructions(void **state)
{
    (void)state;
    told = (processor){0};
    fv_context *context = cpu(1);
    fv_precision chosen;
    fv_error err;
    assert_int_equal(
        fv_context_precision(context, FV_PRECISION_BF16, FV_PRECISION_FLOAT32, &chosen, &err),
        FV_ERR_UNSUPPORTED);
    assert_non_null(strstr(err.message, "Use float32"));
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(dots_on_the_stand_in), cmocka_unit_test(dots_on_the_processor),
             cmocka_unit_test(is_refused_without_the_instructions))
