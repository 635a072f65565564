/* Pooling, resizing and normalization, against the references. */
#include "support/operator_checks.h"

/* Every tenth image is large enough for several threads. */
static fv_case image_case(fv_random *random, fv_op_kind op, int index, int32_t least_side)
{
    fv_shape shape = FV_SHAPE(1 + index % 2, 0, 0, 1 + index % 50);
    for (int axis = 1; axis <= 2; axis++)
        shape.dims[axis] = least_side + (index % 10 == 9 ? 20 : fv_random_int(random, 0, 6));
    fv_case test = {
        .op = op, .seed = (uint64_t)index, .inputs = {fv_random_operand(random, shape)}};
    test.output_gap = fv_random_gap(random);
    return test;
}

void pool_takes_any_window(void **state)
{
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 100; i++) {
        fv_case test = image_case(&random, FV_OP_POOL, i, 7);
        fv_pool_attrs *attrs = &test.attrs.pool;
        attrs->window = fv_random_window(&random, 3);
        for (int axis = 0; axis < 2; axis++) attrs->size[axis] = fv_random_int(&random, 1, 3);
        attrs->average = fv_random_int(&random, 0, 1);
        attrs->round_up = fv_random_int(&random, 0, 1);
        attrs->counts_padding = fv_random_int(&random, 0, 1);
        fv_check(state, &test);
    }
}

void resize_has_every_sampling_and_interpolation(void **state)
{
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < 100; i++) {
        fv_case test = image_case(&random, FV_OP_RESIZE, i, 1);
        int32_t sides[2];
        for (int axis = 0; axis < 2; axis++)
            sides[axis] = fv_random_int(&random, 1, 3 * (int32_t)test.inputs[0].shape.dims[1]);
        test.inputs[1] = (fv_case_operand){.dtype = FV_INT32, .shape = FV_SHAPE(2), .data = sides};
        test.attrs.resize.sampling = i % (FV_SAMPLE_ALIGN_CORNERS + 1);
        if (fv_random_int(&random, 0, 1))
            test.attrs.resize.interpolation =
                fv_random_int(&random, FV_NEAREST_FLOOR, FV_NEAREST_HALF_UP);
        fv_check(state, &test);
    }
}

static void add_scale_and_bias(fv_random *random, fv_case *test)
{
    for (int k = 1; k <= 2; k++)
        test->inputs[k] = fv_random_operand(random, FV_SHAPE(test->inputs[0].shape.dims[3]));
}

void normalize_measures_images_or_the_batch(void **state)
{
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < 50; i++) {
        fv_case test = image_case(&random, FV_OP_NORMALIZE, i, 1);
        if (i % 20 == 9) test.inputs[0].shape.dims[3] += 64;
        add_scale_and_bias(&random, &test);
        test.attrs.normalize = (fv_normalize_attrs){1e-3f, i % 3, fv_random_fusable(&random)};
        fv_check(state, &test);
    }
}

/* The mean of squares less the squared mean would lose every digit here. */
void normalize_is_accurate_far_from_zero(void **state)
{
    fv_random random = fv_random_seeded(4);
    float values[20 * 20 * 3];
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        values[i] = fv_random_float(&random, 4000, 4001);
    fv_case test = {
        .op = FV_OP_NORMALIZE,
        .attrs.normalize.epsilon = 1e-5f,
        .inputs = {{.dtype = FV_FLOAT32, .shape = FV_SHAPE(1, 20, 20, 3), .data = values}},
        .tolerance = 2e-3};
    add_scale_and_bias(&random, &test);
    fv_check(state, &test);
}
