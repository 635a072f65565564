/* GELU, Swish, hard swish and Mish are each x times a gate, which is a function of x. Exporters
 * put their constants in every place and order, so the arithmetic round the gate's one function is
 * read as polynomials, whose coefficients are compared. */
#include "graph/plan/patterns.h"

enum { TERMS = 4, MOST_DEPTH = 6, MOST_SCALINGS = 3 };

#define ROOT_OF_HALF 0.7071067811865476
#define TANH_GELU_SLOPE 0.7978845608028654

/* The constant first. NaN marks what is no cubic. */
typedef struct cubic {
    double c[TERMS];
} cubic;

static const cubic no_cubic = {{NAN}};

static cubic sum(cubic a, cubic b, double weight)
{
    for (int i = 0; i < TERMS; i++) a.c[i] += weight * b.c[i];
    return a;
}

static cubic product(cubic a, cubic b)
{
    cubic result = {{0}};
    for (int i = 0; i < TERMS; i++)
        for (int j = 0; j < TERMS; j++) {
            if (i + j < TERMS)
                result.c[i + j] += a.c[i] * b.c[j];
            else if (a.c[i] * b.c[j] != 0)
                return no_cubic;
        }
    return result;
}

static cubic cubic_in(const fv_draft *draft, fv_id x, fv_id id, int depth)
{
    double number;
    if (id == x) return (cubic){{0, 1}};
    if (fv_match_number(draft, id, &number)) return (cubic){{number}};
    const fv_node *node = fv_match_op(draft, id, FV_OP_UNARY);
    if (!node) node = fv_match_op(draft, id, FV_OP_BINARY);
    if (!node || depth == MOST_DEPTH) return no_cubic;
    const cubic a = cubic_in(draft, x, node->inputs[0], depth + 1);
    if (isnan(a.c[0])) return a;
    if (node->op == FV_OP_UNARY) {
        const fv_activation_kind kind = node->attrs.unary.kind;
        if (kind == FV_ACT_NEGATE) return product(a, (cubic){{-1}});
        if (kind == FV_ACT_SQUARE) return product(a, a);
        return kind == FV_ACT_CUBE ? product(a, product(a, a)) : no_cubic;
    }
    if (fv_match_number(draft, fv_match_binary(draft, id, FV_DIVIDE)[1], &number))
        return product(a, (cubic){{1 / number}});
    const cubic b = cubic_in(draft, x, node->inputs[1], depth + 1);
    switch (node->attrs.binary.activation.kind ? FV_DIVIDE : node->attrs.binary.kind) {
    case FV_ADD: return sum(a, b, 1);
    case FV_SUBTRACT: return sum(a, b, -1);
    case FV_MULTIPLY: return product(a, b);
    default: return no_cubic;
    }
}

/* As near as constants in float32 can be. */
static bool is_close(cubic found, cubic wanted)
{
    bool close = true;
    for (int i = 0; i < TERMS; i++)
        close &= fabs(found.c[i] - wanted.c[i]) <= 3e-7 * fabs(wanted.c[i]);
    return close;
}

/* The operand of arithmetic with a number, or FV_NO_VALUE. */
static fv_id inside(const fv_draft *draft, fv_id id)
{
    const fv_node *node = fv_match_op(draft, id, FV_OP_BINARY);
    double number;
    for (int side = 0; node && side < 2; side++)
        if (fv_match_number(draft, node->inputs[side], &number)) return node->inputs[!side];
    return FV_NO_VALUE;
}

static fv_id innermost(const fv_draft *draft, fv_id id)
{
    for (int i = 0; i < MOST_SCALINGS && inside(draft, id) != FV_NO_VALUE; i++)
        id = inside(draft, id);
    return id;
}

/* The activation that x times a gate is, where the gate is `outer` of `function`. */
static fv_activation gated(const fv_draft *draft, fv_id x, const fv_node *function, cubic outer)
{
    const fv_activation f = function->attrs.unary;
    const cubic inner = cubic_in(draft, x, function->inputs[0], 0), sixth = {{0.5, 1.0 / 6}};
    const bool as_it_is = is_close(outer, (cubic){{0, 1}}),
               raised = is_close(outer, (cubic){{0.5, 0.5}});
    fv_activation_kind kind = FV_ACT_NONE;
    if (f.kind == FV_ACT_SIGMOID && as_it_is && is_close(inner, (cubic){{0, inner.c[1]}}))
        return (fv_activation){FV_ACT_SWISH, (float)inner.c[1], 0};
    if ((f.kind == FV_ACT_ERF && raised && is_close(inner, (cubic){{0, ROOT_OF_HALF}})) ||
        (f.kind == FV_ACT_ERFC && is_close(outer, (cubic){{0, 0.5}}) &&
         is_close(inner, (cubic){{0, -ROOT_OF_HALF}})))
        kind = FV_ACT_GELU;
    if (f.kind == FV_ACT_TANH && raised &&
        is_close(inner, (cubic){{0, TANH_GELU_SLOPE, 0, 0.044715 * TANH_GELU_SLOPE}}))
        kind = FV_ACT_GELU_TANH;
    if (f.kind == FV_ACT_TANH && as_it_is &&
        fv_match_unary(draft, function->inputs[0], FV_ACT_SOFTPLUS) == x)
        kind = FV_ACT_MISH;
    if ((f.kind == FV_ACT_HARD_SIGMOID && as_it_is &&
         is_close(sum((cubic){{f.beta}}, inner, f.alpha), sixth)) ||
        (f.kind == FV_ACT_CLIP && f.alpha == 0 && f.beta > 0 &&
         is_close(outer, (cubic){{0, 1.0 / f.beta}}) &&
         is_close(product(inner, (cubic){{1.0 / f.beta}}), sixth)))
        kind = FV_ACT_HARD_SWISH;
    return (fv_activation){.kind = kind};
}

/* The factor, if that is all that the cubic does; otherwise NaN. */
static double factor_of(cubic found)
{
    return is_close(found, (cubic){{0, found.c[1]}}) ? found.c[1] : NAN;
}

static bool replace(fv_draft *draft, fv_node *node, double factor, fv_id scaled, fv_id gate)
{
    const fv_id core = innermost(draft, gate);
    const fv_node *function = fv_match_op(draft, core, FV_OP_UNARY);
    fv_id x = scaled;
    for (int i = 0; function && x != FV_NO_VALUE && i < MOST_SCALINGS; i++, x = inside(draft, x)) {
        const cubic all_factors = {{factor * factor_of(cubic_in(draft, x, scaled, 0))}};
        const fv_activation found =
            gated(draft, x, function, product(cubic_in(draft, core, gate, 0), all_factors));
        if (!found.kind || !fv_shape_equal(&node->view.shape, &draft->nodes[x].view.shape))
            continue;
        node->op = FV_OP_UNARY;
        node->attrs.unary = found;
        node->inputs[0] = x;
        node->input_count = 1;
        return true;
    }
    return false;
}

void fv_recognise_gate(fv_draft *draft, fv_id id)
{
    const fv_id core = innermost(draft, id), *pair = fv_match_binary(draft, core, FV_MULTIPLY);
    if (pair[0] == FV_NO_VALUE) return;
    const double factor = factor_of(cubic_in(draft, core, id, 0));
    if (!replace(draft, &draft->nodes[id], factor, pair[0], pair[1]))
        replace(draft, &draft->nodes[id], factor, pair[1], pair[0]);
}
