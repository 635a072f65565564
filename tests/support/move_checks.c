/* Strided copies, against the reference. */
#include "support/operator_checks.h"

enum { CASES = 60, RANK = 4 };

/* Mostly float32, which has vector kernels; every fifteenth is large enough for several threads. */
static fv_case move_case(fv_random *random, fv_op_kind op, int index)
{
    const fv_dtype others[] = {FV_UINT8, FV_FLOAT16, FV_INT32, FV_INT64};
    fv_shape shape = {.rank = RANK};
    for (int axis = 0; axis < RANK; axis++) shape.dims[axis] = fv_random_int(random, 1, 3);
    for (int i = 0; i < 2; i++)
        shape.dims[fv_random_int(random, 1, 3)] = fv_random_int(random, 1, 35);
    if (index % 15 == 1) shape = FV_SHAPE(2, 9, 50, 70);
    fv_case test = {.op = op, .seed = (uint64_t)index, .tolerance = 1e-30};
    test.inputs[0] = fv_random_operand(random, shape);
    test.inputs[0].spread = 100;
    if (index % 3 == 0) test.inputs[0].dtype = others[index / 3 % 4];
    test.output_gap = fv_random_gap(random);
    return test;
}

static fv_case_operand integers(const int32_t *values, int64_t count)
{
    return (fv_case_operand){.dtype = FV_INT32, .shape = FV_SHAPE(count), .data = values};
}

void transpose_takes_any_order(void **state)
{
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 2 * CASES; i++) {
        fv_case test = move_case(&random, FV_OP_TRANSPOSE, i);
        int32_t *axes = test.attrs.transpose.axes;
        test.attrs.transpose.rank = RANK;
        for (int32_t axis = 0; axis < RANK; axis++) {
            const int32_t other = fv_random_int(&random, 0, axis);
            axes[axis] = axes[other];
            axes[other] = axis;
        }
        fv_check(state, &test);
    }
}

void concatenation_joins_along_any_axis(void **state)
{
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < CASES; i++) {
        fv_case test = move_case(&random, FV_OP_CONCAT, i);
        test.attrs.concat_axis = i % RANK;
        for (int k = 1; k < 3; k++) {
            test.inputs[k] = test.inputs[0];
            test.inputs[k].shape.dims[i % RANK] = fv_random_int(&random, 1, 5);
            test.inputs[k].gap = fv_random_gap(&random);
        }
        fv_check(state, &test);
    }
}

void pad_fills_every_side(void **state)
{
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < CASES; i++) {
        fv_case test = move_case(&random, FV_OP_PAD, i);
        int32_t amounts[2 * RANK];
        for (int k = 0; k < 2 * RANK; k++)
            amounts[k] =
                fv_random_int(&random, 0, 2) ? 0 : fv_random_int(&random, 1, 1 + k % RANK * 6);
        test.inputs[1] = integers(amounts, 2 * RANK);
        test.inputs[2] = (fv_case_operand){.dtype = test.inputs[0].dtype, .spread = 100};
        fv_check(state, &test);
    }
}

void slice_steps_both_ways(void **state)
{
    fv_random random = fv_random_seeded(4);
    for (int i = 0; i < CASES; i++) {
        fv_case test = move_case(&random, FV_OP_SLICE, i);
        int32_t starts[RANK], ends[RANK], steps[RANK];
        for (int axis = 0; axis < RANK; axis++) {
            starts[axis] = fv_random_int(&random, 0, (int32_t)test.inputs[0].shape.dims[axis] - 1);
            steps[axis] = (int32_t[]){1, 1, 1, 2, -1, -3}[fv_random_int(&random, 0, 5)];
            ends[axis] = steps[axis] > 0 ? INT32_MAX : INT32_MIN;
        }
        test.inputs[1] = integers(starts, RANK);
        test.inputs[2] = integers(ends, RANK);
        test.inputs[3] = integers(steps, RANK);
        fv_check(state, &test);
    }
}

void depth_to_space_has_both_orders(void **state)
{
    fv_random random = fv_random_seeded(5);
    for (int i = 0; i < CASES / 2; i++) {
        fv_case test = move_case(&random, FV_OP_DEPTH_TO_SPACE, i);
        const int32_t block = fv_random_int(&random, 2, 3);
        test.attrs.depth_to_space = (fv_depth_to_space_attrs){block, i % 2};
        test.inputs[0].shape.dims[3] = block * block * fv_random_int(&random, 1, 20);
        fv_check(state, &test);
    }
}

void cast_widens_bytes_and_halves(void **state)
{
    fv_random random = fv_random_seeded(6);
    for (int i = 0; i < CASES / 4; i++) {
        fv_case test = move_case(&random, FV_OP_CAST, i);
        test.inputs[0].dtype = i % 2 ? FV_UINT8 : FV_FLOAT16;
        test.attrs.cast = FV_FLOAT32;
        fv_check(state, &test);
    }
}
