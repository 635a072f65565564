/* Unary and binary operators, against the reference. */
#include "core/arith.h"
#include "support/operator_checks.h"

static const fv_activation functions[] = {
    {FV_ACT_CLIP, -1, 6}, {FV_ACT_LEAKY_RELU, 0.1f, 0},      {FV_ACT_SIGMOID, 0, 0},
    {FV_ACT_TANH, 0, 0},  {FV_ACT_HARD_SIGMOID, 0.2f, 0.5f}, {FV_ACT_HARD_SWISH, 0, 0},
    {FV_ACT_RSQRT, 0, 0}};

void unary_has_every_tail(void **state)
{
    fv_random random = fv_random_seeded(1);
    for (int64_t length = 1; length <= 70; length++) {
        fv_case test = {.op = FV_OP_UNARY, .seed = (uint64_t)length};
        test.attrs.unary = functions[(size_t)length % FV_COUNT_OF(functions)];
        test.inputs[0] = fv_random_operand(&random, FV_SHAPE(length % 10 ? 3 : 900, length));
        test.inputs[0].spread = 8;
        test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}

/* One value at a time, so that the tolerance is relative to that value's own result. */
void unary_is_accurate_at_the_extremes(void **state)
{
    const float values[] = {0,   1e-20f, -1e-6f,   0.3f,      -20, -80,
                            100, -1e30f, INFINITY, -INFINITY, NAN};
    for (size_t f = 0; f < FV_COUNT_OF(functions); f++)
        for (size_t i = 0; i < FV_COUNT_OF(values); i++)
            fv_check(state, &(fv_case){.op = FV_OP_UNARY,
                                       .attrs.unary = functions[f],
                                       .inputs = {{.dtype = FV_FLOAT32,
                                                   .shape = FV_SHAPE(1),
                                                   .data = &values[i]}},
                                       .tolerance = 1e-6});
}

/* Without some leading axes, and with others shrunk to 1. */
static fv_shape broadcast_from(fv_random *random, fv_shape whole)
{
    if (fv_random_int(random, 0, 1)) return whole;
    fv_shape shape = {.rank = fv_random_int(random, 0, whole.rank)};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = fv_random_int(random, 0, 2) ? whole.dims[whole.rank - shape.rank + i] : 1;
    return shape;
}

void binary_broadcasts_either_side(void **state)
{
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < 200; i++) {
        fv_shape shape = {.rank = fv_random_int(&random, 0, 5)};
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = fv_random_int(&random, 1, axis + 1 < shape.rank ? 4 : 40);
        if (i % 40 == 0) shape = FV_SHAPE(2, 20, 31, 45);
        fv_case test = {.op = FV_OP_BINARY, .seed = (uint64_t)i};
        test.attrs.binary = (fv_binary_attrs){i % (FV_PRELU + 1), fv_random_fusable(&random)};
        for (int k = 0; k < 2; k++)
            test.inputs[k] = fv_random_operand(&random, broadcast_from(&random, shape));
        test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}

void binary_keeps_nan_from_either_side(void **state)
{
    const float values[] = {NAN, -1, 2, INFINITY};
    for (fv_binary_kind kind = FV_ADD; kind <= FV_PRELU; kind++)
        fv_check(
            state,
            &(fv_case){.op = FV_OP_BINARY,
                       .attrs.binary = {kind, FV_RELU},
                       .inputs = {{.dtype = FV_FLOAT32, .shape = FV_SHAPE(4), .data = values},
                                  {.dtype = FV_FLOAT32, .shape = FV_SHAPE(4, 1), .data = values}}});
}
