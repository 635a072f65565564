/* Element-wise operators, against the reference. */
#include "core/arith.h"
#include "support/operator_checks.h"

static const fv_activation functions[] = {{FV_ACT_CLIP, -1, 6},
                                          {FV_ACT_LEAKY_RELU, 0.1f, 0},
                                          {FV_ACT_SIGMOID, 0, 0},
                                          {FV_ACT_TANH, 0, 0},
                                          {FV_ACT_HARD_SIGMOID, 0.2f, 0.5f},
                                          {FV_ACT_HARD_SWISH, 0, 0},
                                          {FV_ACT_RSQRT, 0, 0},
                                          {FV_ACT_SWISH, 1.7f, 0},
                                          {FV_ACT_GELU, 0, 0},
                                          {FV_ACT_GELU_TANH, 0, 0},
                                          {FV_ACT_ELU, 1.5f, 2},
                                          {FV_ACT_SOFTPLUS, 0, 0},
                                          {FV_ACT_MISH, 0, 0},
                                          {FV_ACT_ERF, 0, 0},
                                          {FV_ACT_EXP, 0, 0},
                                          {FV_ACT_LOG, 0, 0},
                                          {FV_ACT_SQRT, 0, 0},
                                          {FV_ACT_RECIPROCAL, 0, 0},
                                          {FV_ACT_NEGATE, 0, 0},
                                          {FV_ACT_ABS, 0, 0},
                                          {FV_ACT_SQUARE, 0, 0},
                                          {FV_ACT_CUBE, 0, 0}};
_Static_assert(FV_COUNT_OF(functions) == FV_ACT_LAST_QUICK, "every quick function is tested");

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

/* Far below zero, these are x times next to nothing, and only their absolute error is small. */
static bool is_gated(fv_activation_kind kind)
{
    return (kind >= FV_ACT_SWISH && kind <= FV_ACT_GELU_TANH) || kind == FV_ACT_MISH;
}

/* One value at a time, so that the tolerance is relative to that value's own result. */
void unary_is_accurate_at_the_extremes(void **state)
{
    const float values[] = {0,     1e-15f, -1e-6f, 0.3f,     1.001f,    -20, -80,
                            88.5f, 100,    -1e30f, INFINITY, -INFINITY, NAN};
    for (size_t f = 0; f < FV_COUNT_OF(functions); f++)
        for (size_t i = 0; i < FV_COUNT_OF(values); i++) {
            if (values[i] < -1 && is_gated(functions[f].kind)) continue;
            fv_check(state, &(fv_case){.op = FV_OP_UNARY,
                                       .attrs.unary = functions[f],
                                       .inputs = {{.dtype = FV_FLOAT32,
                                                   .shape = FV_SHAPE(1),
                                                   .data = &values[i]}},
                                       .tolerance = 1e-6});
        }
}

void waves_are_accurate_at_any_distance(void **state)
{
    for (int i = 0; i < 12; i++)
        fv_check(state, &(fv_case){.op = FV_OP_UNARY,
                                   .attrs.unary.kind = i % 2 ? FV_ACT_SIN : FV_ACT_COS,
                                   .inputs = {{FV_FLOAT32, FV_SHAPE(9, 20 + i), .gap = i % 3,
                                               .spread = powf(4, (float)i - 3)}},
                                   .tolerance = 3e-7});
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
        test.attrs.binary =
            (fv_binary_attrs){i % (FV_LAST_QUICK_BINARY + 1), fv_random_fusable(&random)};
        for (int k = 0; k < 2; k++)
            test.inputs[k] = fv_random_operand(&random, broadcast_from(&random, shape));
        test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}

void binary_keeps_nan_from_either_side(void **state)
{
    const float values[] = {NAN, -1, 2, INFINITY};
    for (fv_binary_kind kind = FV_ADD; kind <= FV_GREATER_EQUAL; kind++)
        if (kind < FV_AND || kind >= FV_EQUAL)
            fv_check(
                state,
                &(fv_case){
                    .op = FV_OP_BINARY,
                    .attrs.binary = {kind, FV_RELU},
                    .inputs = {{.dtype = FV_FLOAT32, .shape = FV_SHAPE(4), .data = values},
                               {.dtype = FV_FLOAT32, .shape = FV_SHAPE(4, 1), .data = values}}});
}

void formulas_take_terms_in_any_order(void **state)
{
    static const fv_binary_kind gentle[] = {FV_ADD, FV_SUBTRACT, FV_MULTIPLY, FV_MAXIMUM, FV_PRELU};
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < 40; i++) {
        const fv_shape shape = FV_SHAPE(2, fv_random_int(&random, 1, 9),
                                        i % 2 ? 8 * (i % 19 + 1) : fv_random_int(&random, 1, 150));
        const int32_t operands = 1 + i % FV_FORMULA_OPERANDS;
        fv_case test = {.op = FV_OP_FORMULA, .seed = (uint64_t)i};
        for (int k = 0; k < operands; k++)
            test.inputs[k] = fv_random_operand(
                &random, k == i % operands ? shape : broadcast_from(&random, shape));
        test.attrs.formula.count = fv_random_int(&random, 1, FV_FORMULA_TERMS);
        for (int k = 0; k < FV_FORMULA_TERMS; k++) {
            const int8_t operand = (int8_t)fv_random_int(&random, FV_TERM_NUMBER, operands - 1);
            const int kind =
                operand == FV_TERM_UNARY ? FV_ACT_TANH : (int)gentle[fv_random_int(&random, 0, 4)];
            test.attrs.formula.terms[k] =
                (fv_term){operand, (uint8_t)kind, fv_random_int(&random, 0, 1), 0.7f, 0};
        }
        test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}

void every_type_can_be_combined_and_selected(void **state)
{
    static const fv_binary_kind kinds[] = {FV_MODULO, FV_LESS, FV_MINIMUM, FV_FLOOR_DIVIDE};
    for (fv_dtype dtype = FV_FLOAT32; dtype <= FV_BOOL; dtype++) {
        if (dtype == FV_FLOAT16) continue; /* which plans widen */
        const fv_case_operand a = {dtype, FV_SHAPE(3, 1, 9), .gap = 2, .spread = 100};
        const fv_case_operand b = {dtype, FV_SHAPE(4, 1), .gap = 1, .spread = 9};
        fv_check(state, &(fv_case){.op = FV_OP_BINARY,
                                   .attrs.binary.kind = kinds[dtype % 4],
                                   .inputs = {a, b}});
        fv_check(state,
                 &(fv_case){.op = FV_OP_UNARY, .attrs.unary.kind = FV_ACT_SIGN, .inputs = {a}});
        fv_check(
            state,
            &(fv_case){
                .op = FV_OP_SELECT,
                .attrs.select_picks_rows = true,
                .inputs = {{FV_BOOL, FV_SHAPE(3), .data = (const bool[]){true, false, true}}, a, a},
                .output_gap = 3});
    }
}

void casts_join_every_pair_of_types(void **state)
{
    for (fv_dtype from = FV_FLOAT32; from <= FV_BOOL; from++)
        for (fv_dtype to = FV_FLOAT32; to <= FV_BOOL; to++)
            fv_check(state,
                     &(fv_case){.op = FV_OP_CAST,
                                .attrs.cast = to,
                                .inputs = {{from, FV_SHAPE(5, 12), .gap = 1, .spread = 1e5f}},
                                .tolerance = 1e-30});
}

void casts_to_integers_saturate(void **state)
{
    const float values[] = {NAN, INFINITY, -INFINITY, 1e30f, -1e30f, -0.9f};
    for (fv_dtype to = FV_INT8; to <= FV_BOOL; to++)
        fv_check(state, &(fv_case){.op = FV_OP_CAST,
                                   .attrs.cast = to,
                                   .inputs = {{FV_FLOAT32, FV_SHAPE(6), .data = values}},
                                   .tolerance = 1e-30});
}
