#include "support/operator_checks.h"

#include "ops/window.h"

static fv_case_operand list_of(const int64_t *numbers, int64_t count)
{
    return (fv_case_operand){FV_INT64, FV_SHAPE(count), .data = numbers};
}

/* Sets the operands from the shapes of x and of the result, for a window that fits any image. */
static void set_operands(fv_random *random, fv_case *test, const fv_shape *x, const int64_t *taps,
                         int64_t channels)
{
    fv_window *window = &test->attrs.gradient.window;
    fv_shape y = FV_SHAPE(x->dims[0], 0, 0, channels);
    if (fv_window_check(window, x, taps, false, NULL) != FV_OK) window->padding = FV_PAD_SAME_LOWER;
    for (int axis = 0; axis < 2; axis++)
        y.dims[1 + axis] = fv_window_sweep(window, axis, x->dims[1 + axis], taps[axis], false).out;
    test->inputs[0] = fv_random_operand(random, y);
    test->inputs[2] = fv_random_operand(random, *x);
    test->output_gap = fv_random_gap(random);
    test->seed = fv_random_next(random);
}

void filter_gradients_take_any_convolution(void **state)
{
    /* The image's side, the groups, and the channels of one group before and after. */
    static const int64_t layers[][4] = {
        {5, 1, 1, 1}, {7, 1, 3, 17}, {4, 1, 25, 70}, {3, 1, 2, 115}, {6, 19, 1, 1},
        {5, 3, 1, 2}, {5, 2, 9, 33}, {41, 1, 2, 3},  {41, 5, 1, 1},  {15, 1, 32, 8}};
    fv_random random = fv_random_seeded(1);
    for (int round = 0; round < 30; round++) {
        const int64_t *layer = layers[round % 10], groups = layer[1];
        const fv_shape x = FV_SHAPE(1 + round % 2, layer[0], layer[0] + 1, groups * layer[2]);
        const bool depthwise = layer[2] == 1 && round < 20;
        const int64_t filter[] = {fv_random_int(&random, 1, 3), fv_random_int(&random, 1, 4),
                                  depthwise ? groups : layer[2],
                                  depthwise ? layer[3] : groups * layer[3]};
        fv_case test = {.op = FV_OP_FILTER_GRADIENT,
                        .attrs.gradient = {.window = fv_random_window(&random, 1 + round / 10),
                                           .depthwise_hwcm = depthwise},
                        .inputs[1] = list_of(filter, 4)};
        set_operands(&random, &test, &x, filter, groups * layer[3]);
        fv_check(state, &test);
    }
}

void pool_gradients_take_any_window(void **state)
{
    fv_random random = fv_random_seeded(2);
    for (int round = 0; round < 40; round++) {
        const fv_shape x = FV_SHAPE(1 + round % 3, fv_random_int(&random, 1, 9),
                                    fv_random_int(&random, 1, 9), 1 + round);
        const int64_t taps[] = {fv_random_int(&random, 1, 4), fv_random_int(&random, 1, 4)};
        fv_case test = {.op = FV_OP_POOL_GRADIENT,
                        .attrs.gradient = {.window = fv_random_window(&random, 3),
                                           .size = {(int32_t)taps[0], (int32_t)taps[1]}},
                        .inputs[1] = list_of(x.dims, 4)};
        test.attrs.gradient.window.dilations[0] = test.attrs.gradient.window.dilations[1] = 1;
        set_operands(&random, &test, &x, taps, x.dims[3]);
        float few_values[3 * 9 * 9 * 40]; /* so that windows have ties */
        for (int64_t i = 0; i < fv_shape_elements(&x); i++)
            few_values[i] = (float)fv_random_int(&random, -2, 2);
        test.inputs[2].data = few_values;
        if (round % 2) test.inputs[2] = (fv_case_operand){0};
        fv_check(state, &test);
    }
}

void random_numbers_are_the_same_for_any_split(void **state)
{
    const int64_t shape[] = {61, 39}, key = 7, counter[] = {-100, 3}; /* which carries */
    for (fv_distribution kind = FV_UNIFORM; kind <= FV_TRUNCATED_NORMAL; kind++)
        fv_check(state,
                 &(fv_case){.op = FV_OP_RANDOM,
                            .attrs.random = {kind, FV_FLOAT32},
                            .inputs = {list_of(shape, 2), list_of(&key, 1), list_of(counter, 2)},
                            .output_gap = (int32_t)kind});
}
