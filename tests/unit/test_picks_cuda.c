/* The operators that pick, rank and sample on CUDA, against their references. */
#include "core/arith.h"
#include "support/gpu_cases.h"
#include "support/pick_checks.h"

static const fv_checker on_gpu = {fv_case_check_on_gpu};

/* Past 1024 blocks' worth, which only a real GPU is quick enough for, each takes several turns. */
static void nonzero_lists_places_across_blocks(void **state)
{
    (void)state;
    const int64_t lengths[] = {0, 1, 85, 256, 900, 200000};
    const size_t count = FV_COUNT_OF(lengths) - fv_test_is_standin(fv_test_kept_cuda());
    for (size_t i = 0; i < count; i++)
        fv_case_check_on_gpu(&(fv_case){
            .op = FV_OP_NONZERO,
            .inputs = {{i == 2 ? FV_FLOAT32 : FV_INT8, FV_SHAPE(3, lengths[i]), 1, .spread = 2}}});
}

static void ranges_count_in_every_type(void **state)
{
    (void)state;
    const float reals[] = {5, -70, -0.25f};
    const int64_t wholes[] = {INT64_C(1) << 40, -5, -(INT64_C(1) << 31)};
    for (int real = 0; real < 2; real++) {
        fv_case test = {.op = FV_OP_RANGE, .tolerance = 1e-30};
        for (int i = 0; i < 3; i++)
            test.inputs[i] = real ? fv_listed(FV_FLOAT32, FV_SHAPE(1), &reals[i])
                                  : fv_listed(FV_INT64, FV_SHAPE(1), &wholes[i]);
        fv_case_check_on_gpu(&test);
    }
}

static void maxima_are_numbered_in_every_way(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 8; i++) {
        const fv_pool_attrs depth = {{{2, 1}, {1, 1}, FV_PAD_SAME_LOWER, {{0}}}, .size = {2, 1}};
        const fv_pool_attrs plane = {fv_random_window(&random, 2), .size = {2, 3}};
        const fv_shape shape = i % 2 ? FV_SHAPE(2, 6, 7, 5) : FV_SHAPE(2, 3, 6, 7, 3);
        fv_case_check_on_gpu(&(fv_case){.op = FV_OP_POOL_INDEX,
                                        .attrs.pool_index = {plane, depth, i / 2},
                                        .inputs = {fv_random_operand(&random, shape)},
                                        .output_gap = i % 3});
    }
}

static void an_index_out_of_range_is_a_fault(void **state)
{
    (void)state;
    const int64_t beyond[] = {2, -1, INT64_MAX, INT64_MIN};
    const int32_t size[] = {2, 2};
    const fv_case_operand x = {.dtype = FV_FLOAT32, .shape = FV_SHAPE(2, 3, 3, 8)};
    const fv_case_operand boxes = {.dtype = FV_FLOAT32, .shape = FV_SHAPE(2, 4)};
    for (size_t i = 0; i < FV_COUNT_OF(beyond); i++) {
        const int64_t pair[] = {0, beyond[i]};
        const fv_case_operand indices = fv_listed(FV_INT64, FV_SHAPE(2), pair);
        const fv_case cases[] = {
            {.op = FV_OP_GATHER, .inputs = {x, indices}, .overflows = true},
            {.op = FV_OP_SCATTER, .inputs = {x, indices, x}, .overflows = true},
            {.op = FV_OP_CROP,
             .inputs = {x, boxes, indices, fv_listed(FV_INT32, FV_SHAPE(2), size)},
             .overflows = true}};
        for (size_t j = 0; j < FV_COUNT_OF(cases); j++)
            fv_case_check(fv_test_kept_cuda(), &cases[j]);
    }
}

FV_TEST_MAIN(FV_PICK_TESTS(on_gpu) cmocka_unit_test(nonzero_lists_places_across_blocks),
             cmocka_unit_test(ranges_count_in_every_type),
             cmocka_unit_test(maxima_are_numbered_in_every_way),
             cmocka_unit_test(an_index_out_of_range_is_a_fault))
