/* Reductions, softmax and the normalisations of lines, against the references. */
#include "support/operator_checks.h"

/* One axis in four is long, and a last axis is often whole packs. */
static fv_shape random_shape(fv_random *random, int32_t rank)
{
    fv_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) shape.dims[axis] = fv_random_int(random, 1, 4);
    shape.dims[fv_random_int(random, 0, rank - 1)] = fv_random_int(random, 1, 90);
    if (fv_random_int(random, 0, 1))
        shape.dims[rank - 1] = 8 * (int64_t)fv_random_int(random, 1, 5);
    return shape;
}

void reduce_takes_any_axes(void **state)
{
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 72; i++) {
        fv_shape shape = random_shape(&random, 1 + i % 4);
        int32_t axes[FV_MAX_RANK] = {0}, count = 0;
        for (int axis = 0; axis < shape.rank; axis++)
            if (fv_random_int(&random, 0, 1)) axes[count++] = axis;
        if (i < 2) { /* longer than one sum takes */
            shape = i ? FV_SHAPE(1500, 24) : FV_SHAPE(20000);
            axes[0] = 0;
            count = 1;
        }
        fv_case test = {.op = FV_OP_REDUCE, .seed = (uint64_t)i, .tolerance = 1e-4};
        test.attrs.reduce.kind = (fv_reduction)(i % FV_REDUCE_LOG_SUM_EXP);
        test.attrs.reduce.keeps_axes = fv_random_int(&random, 0, 1);
        test.inputs[0] = fv_random_operand(&random, shape);
        if (test.attrs.reduce.kind == FV_REDUCE_PRODUCT && fv_shape_elements(&shape) > 60)
            test.inputs[0].shape.dims[axes[0]] = 5;
        test.inputs[1] = (fv_case_operand){FV_INT32, FV_SHAPE(count), .data = axes};
        test.output_gap = fv_random_gap(&random);
        const size_t elements = (size_t)fv_shape_elements(&shape);
        float *positive = fv_test_buffer(elements * sizeof *positive);
        for (size_t k = 0; k < elements; k++) positive[k] = fv_random_float(&random, 2, 3);
        if (test.attrs.reduce.kind == FV_REDUCE_LOG_SUM) test.inputs[0].data = positive;
        fv_check(state, &test);
        fv_test_buffer_free(positive, elements * sizeof *positive);
    }
}

void reduce_finds_the_first_or_last_of_equals(void **state)
{
    const float values[] = {1,         3,         3,         1,         NAN, 0,     NAN, 0,
                            -INFINITY, -INFINITY, -INFINITY, -INFINITY, 0,   -0.0f, 0,   -0.0f};
    for (int32_t i = 0; i < 8; i++)
        fv_check(state, &(fv_case){.op = FV_OP_REDUCE,
                                   .attrs.reduce = {.kind = i & 1 ? FV_REDUCE_ARG_MINIMUM
                                                                  : FV_REDUCE_ARG_MAXIMUM,
                                                    .last_of_equals = i & 2},
                                   .inputs = {{FV_FLOAT32, FV_SHAPE(4, 4), .data = values},
                                              {FV_INT32, FV_SHAPE(1), .data = &(int32_t){i / 4}}}});
}

void reduce_finds_extremes_along_any_axis(void **state)
{
    fv_random random = fv_random_seeded(5);
    for (int i = 0; i < 24; i++) {
        const int32_t axis = fv_random_int(&random, 0, 2);
        fv_case test = {.op = FV_OP_REDUCE, .seed = (uint64_t)i};
        test.attrs.reduce =
            (fv_reduce_attrs){FV_REDUCE_ARG_MAXIMUM + i % 2, .keeps_axes = i & 2,
                              .index_type = i & 4 ? FV_INT32 : FV_INT64, .last_of_equals = i & 8};
        test.inputs[0] = fv_random_operand(&random, random_shape(&random, 3));
        test.inputs[1] = (fv_case_operand){FV_INT32, FV_SHAPE(1), .data = &axis};
        test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}

void softmax_takes_any_axis(void **state)
{
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < 40; i++) {
        const fv_shape shape = i ? random_shape(&random, 1 + i % 3) : FV_SHAPE(20000);
        fv_case test = {.op = FV_OP_SOFTMAX, .seed = (uint64_t)i};
        test.attrs.softmax.kind = i % 2 ? FV_LOG_SOFTMAX : FV_SOFTMAX;
        test.attrs.softmax.axis = fv_random_int(&random, -1, shape.rank - 1);
        test.inputs[0] = fv_random_operand(&random, shape);
        test.inputs[0].spread = i % 5 ? 5 : 500;
        if (shape.dims[shape.rank - 1] > 1) test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}

void layer_norm_takes_its_vectors_or_none(void **state)
{
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < 24; i++) {
        const int64_t length = i % 3 ? 8 * i * (i % 7 + 1) : 2 + 5 * i;
        fv_case test = {
            .op = FV_OP_LAYER_NORM, .attrs.layer_norm = {-1, 1e-3f}, .seed = (uint64_t)i};
        test.inputs[0] = fv_random_operand(&random, FV_SHAPE(2, 5, length));
        for (int k = 1; k <= 2; k++)
            if (i & k) test.inputs[k] = fv_random_operand(&random, FV_SHAPE(length));
        test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}

void lrn_has_windows_of_any_reach(void **state)
{
    fv_random random = fv_random_seeded(4);
    for (int32_t i = 0; i < 9; i++)
        fv_check(state, &(fv_case){.op = FV_OP_LRN,
                                   .attrs.lrn = {-1, 4 * i, i, 1.5f, 0.3f, 0.75f},
                                   .inputs = {fv_random_operand(&random, FV_SHAPE(3, 3 + 70 * i))},
                                   .seed = (uint64_t)i});
}
