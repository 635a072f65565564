#include "support/product_cases.h"

#include "core/arith.h"

static bool coin(fv_random *random)
{
    return fv_random_int(random, 0, 1);
}

fv_activation fv_random_epilogue(fv_random *random)
{
    static const fv_activation gates[] = {
        {FV_ACT_SIGMOID, 0, 0},  {FV_ACT_HARD_SIGMOID, 0.2f, 0.4f}, {FV_ACT_HARD_SWISH, 0, 0},
        {FV_ACT_SWISH, 1.7f, 0}, {FV_ACT_GELU_TANH, 0, 0},          {FV_ACT_GELU, 0, 0}};
    return coin(random) ? fv_random_fusable(random)
                        : gates[fv_random_int(random, 0, FV_COUNT_OF(gates) - 1)];
}

static fv_shape with_matrix(fv_shape batch, int64_t rows, int64_t columns, bool turned)
{
    batch.dims[batch.rank++] = turned ? columns : rows;
    batch.dims[batch.rank++] = turned ? rows : columns;
    return batch;
}

fv_case fv_matmul_case(fv_random *random, int64_t rows, int64_t depth, int64_t columns)
{
    /* Of a, b and the result. */
    const fv_shape batches[][3] = {{{0}, {0}, {0}},
                                   {FV_SHAPE(2), {0}, FV_SHAPE(2)},
                                   {{0}, FV_SHAPE(2), FV_SHAPE(2)},
                                   {FV_SHAPE(1, 2), FV_SHAPE(1, 2), FV_SHAPE(1, 2)},
                                   {FV_SHAPE(2, 1), FV_SHAPE(3), FV_SHAPE(2, 3)}};
    const fv_shape *batch = batches[fv_random_int(random, 0, FV_COUNT_OF(batches) - 1)];
    fv_case test = {.op = FV_OP_MATMUL, .seed = fv_random_next(random)};
    fv_matmul_attrs *attrs = &test.attrs.matmul;
    fv_case_operand *in = test.inputs;
    test.output_gap = fv_random_gap(random);
    attrs->activation = fv_random_epilogue(random);
    for (int i = 0; i < 2; i++) attrs->transposes[i] = coin(random);
    in[0] = fv_random_operand(random, with_matrix(batch[0], rows, depth, attrs->transposes[0]));
    in[1] = fv_random_operand(random, with_matrix(batch[1], depth, columns, attrs->transposes[1]));
    in[0].constant = !fv_random_int(random, 0, 7);
    in[1].computed = coin(random);
    in[1].spread = 4 / sqrtf((float)depth);
    if (coin(random)) in[FV_MATMUL_BIAS] = fv_random_operand(random, FV_SHAPE(columns));
    in[FV_MATMUL_BIAS].constant = true;
    if (coin(random))
        in[FV_MATMUL_RESIDUAL] =
            fv_random_operand(random, with_matrix(batch[2], rows, columns, false));
    return test;
}

static fv_shape random_heads(fv_random *random, const fv_attention_attrs *a, int64_t tokens,
                             int64_t depth, bool *tokens_first)
{
    *tokens_first = fv_random_int(random, 0, 2);
    if (!*tokens_first) return FV_SHAPE(a->batch, a->heads, tokens, depth);
    return coin(random) ? FV_SHAPE(a->batch, tokens, a->heads, depth)
                        : FV_SHAPE(a->batch, tokens, a->heads * depth);
}

fv_case fv_attention_case(fv_random *random, fv_attention_attrs sizes)
{
    fv_case test = {.op = FV_OP_ATTENTION, .attrs.attention = sizes};
    fv_attention_attrs *a = &test.attrs.attention;
    test.seed = fv_random_next(random);
    test.output_gap = fv_random_gap(random);
    test.result = random_heads(random, a, a->queries, a->value_depth, &a->result_tokens_first);
    a->scale = 6 / sqrtf((float)a->depth);
    const int64_t tokens[] = {a->queries, a->keys, a->keys};
    const int64_t depths[] = {a->depth, a->depth, a->value_depth};
    for (int i = FV_ATTENTION_Q; i <= FV_ATTENTION_V; i++)
        test.inputs[i] = fv_random_operand(
            random, random_heads(random, a, tokens[i], depths[i], &a->tokens_first[i]));
    if (coin(random)) return test;
    fv_shape mask = FV_SHAPE(a->batch, a->heads, a->queries, a->keys);
    for (int axis = 0; axis < 3; axis++)
        if (coin(random)) mask.dims[axis] = 1;
    test.inputs[FV_ATTENTION_MASK] = fv_random_operand(random, mask);
    test.inputs[FV_ATTENTION_MASK].spread = 3;
    return test;
}
