/* Every operator but convolution on CUDA, against its reference. */
#include "core/arith.h"
#include "support/gpu_cases.h"
#include "support/operator_checks.h"

static const fv_checker on_gpu = {fv_case_check_on_gpu};

static void concatenation_may_need_several_launches(void **state)
{
    (void)state;
    fv_case test = {.op = FV_OP_CONCAT, .attrs.concat_axis = -1};
    for (int i = 0; i < FV_CASE_OPERANDS; i++)
        test.inputs[i] = (fv_case_operand){.dtype = FV_FLOAT32, .shape = FV_SHAPE(90, 16 - 2 * i)};
    fv_case_check_on_gpu(&test);
}

static void large_transposes_have_tiles_of_every_shape(void **state)
{
    (void)state;
    const int64_t sides[] = {3, 7, 13, 70, 300, 600, 1400};
    for (size_t i = 0; i < FV_COUNT_OF(sides); i++) {
        fv_case test = {
            .op = FV_OP_TRANSPOSE,
            .attrs.transpose = {.rank = 3, .axes = {0, 2, 1}},
            .inputs = {{FV_FLOAT32, FV_SHAPE(2, sides[i], sides[FV_COUNT_OF(sides) - 1 - i]),
                        .gap = i % 2}},
            .output_gap = i % 3};
        fv_case_check_on_gpu(&test);
        test.precision = FV_PRECISION_FLOAT16;
        test.inputs[0].dtype = i % 2 ? FV_FLOAT16 : FV_FLOAT32;
        test.output_dtype = i % 2 ? FV_FLOAT32 : FV_FLOAT16;
        fv_case_check(fv_test_kept_cuda(), &test);
    }
}

static void wide_pools_share_a_window_among_threads(void **state)
{
    (void)state;
    for (int32_t side = 4; side <= 70; side += 11)
        fv_case_check_on_gpu(&(fv_case){
            .op = FV_OP_POOL,
            .attrs.pool = {.window = {{3, side}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}},
                           .size = {3, side},
                           .average = side % 2},
            .inputs = {{.dtype = FV_FLOAT32, .shape = FV_SHAPE(2, 3, side, side % 3 ? 24 : 5)}},
            .seed = (uint64_t)side});
}

static void normalize_pools_many_chunks(void **state)
{
    (void)state;
    const fv_case_operand vector = {.dtype = FV_FLOAT32, .shape = FV_SHAPE(8, 1, 1), .gap = 2};
    fv_case_check_on_gpu(&(fv_case){
        .op = FV_OP_NORMALIZE,
        .attrs.normalize.epsilon = 1e-5f,
        .inputs = {{.dtype = FV_FLOAT32, .shape = FV_SHAPE(1, 131, 127, 8)}, vector, vector}});
}

/* The CPU leaves these to the references. */
static void lines_may_be_of_any_type_and_shape(void **state)
{
    (void)state;
    const int32_t axes[] = {0, 2};
    const fv_case_operand two_axes = {FV_INT32, FV_SHAPE(2), .data = axes};
    for (fv_dtype dtype = FV_FLOAT32; dtype <= FV_BOOL; dtype++) {
        if (dtype == FV_FLOAT16) continue; /* which plans widen */
        const fv_case_operand x = {dtype, FV_SHAPE(dtype % 3 ? 3 : 0, 2, 70), .gap = 1,
                                   .spread = 3};
        for (int kind = 0; kind <= (dtype % 3 ? FV_REDUCE_ARG_MINIMUM : FV_REDUCE_PRODUCT); kind++)
            fv_case_check(fv_test_kept_cuda(), &(fv_case){.op = FV_OP_REDUCE,
                                                          .attrs.reduce.kind = (fv_reduction)kind,
                                                          .inputs = {x, two_axes}});
        fv_case_check(fv_test_kept_cuda(),
                      &(fv_case){.op = FV_OP_SCAN,
                                 .attrs.scan = {dtype & 1, dtype & 2, dtype & 4},
                                 .inputs = {{dtype, FV_SHAPE(5, 3, 7), .spread = 3},
                                            {FV_INT32, FV_SHAPE(1), .data = &axes[dtype % 2]}}});
    }
    const fv_case_operand x = {FV_FLOAT32, FV_SHAPE(3, 5, 30), .gap = 1};
    for (fv_softmax_kind kind = FV_SOFTMAX; kind <= FV_HARDMAX; kind++)
        fv_case_check_on_gpu(
            &(fv_case){.op = FV_OP_SOFTMAX, .attrs.softmax = {kind, 1, true}, .inputs = {x}});
    fv_case_check_on_gpu(
        &(fv_case){.op = FV_OP_LAYER_NORM, .attrs.layer_norm = {1, 0.1f}, .inputs = {x}});
}

static void every_kernel_reports_an_overflow(void **state)
{
    (void)state;
    const int32_t sides[] = {3, 3};
    const fv_case_operand x = {FV_FLOAT32, FV_SHAPE(1, 2, 2, 8), .spread = 1e6f};
    const fv_case_operand vector = {FV_FLOAT32, FV_SHAPE(8), .spread = 1e6f};
    const fv_window window = {{1, 1}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};
    fv_case cases[] = {
        {.op = FV_OP_UNARY, .inputs = {x}},
        {.op = FV_OP_BINARY, .inputs = {x, x}},
        {.op = FV_OP_UNARY, .attrs.unary.kind = FV_ACT_FLOOR, .inputs = {x}},
        {.op = FV_OP_REDUCE, .attrs.reduce.kind = FV_REDUCE_L1, .inputs = {x}},
        {.op = FV_OP_LAYER_NORM, .attrs.layer_norm.axis = -1, .inputs = {x, vector}},
        {.op = FV_OP_TRANSPOSE, .inputs = {x}},
        {.op = FV_OP_IDENTITY, .inputs = {x}},
        {.op = FV_OP_POOL, .attrs.pool = {.window = window, .size = {2, 2}}, .inputs = {x}},
        {.op = FV_OP_RESIZE, .inputs = {x, {FV_INT32, FV_SHAPE(2), .data = sides}}},
        {.op = FV_OP_NORMALIZE, .inputs = {x, vector, vector}}};
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++) {
        cases[i].precision = FV_PRECISION_FLOAT16;
        cases[i].overflows = true;
        fv_case_check(fv_test_kept_cuda(), &cases[i]);
    }
}

FV_TEST_MAIN(FV_OPERATOR_TESTS(on_gpu) cmocka_unit_test(concatenation_may_need_several_launches),
             cmocka_unit_test(large_transposes_have_tiles_of_every_shape),
             cmocka_unit_test(wide_pools_share_a_window_among_threads),
             cmocka_unit_test(normalize_pools_many_chunks),
             cmocka_unit_test(lines_may_be_of_any_type_and_shape),
             cmocka_unit_test(every_kernel_reports_an_overflow))
