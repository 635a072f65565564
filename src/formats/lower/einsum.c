/* Einstein summation, as transposes, sums and a matrix product for each further operand. */
#include "formats/lower/dense.h"
#include "formats/lower/equation.h"
#include "formats/lower/maps.h"

enum { MAX_OPERANDS = 16, MAX_TEXT = 64 };

/* x with its axes in the order of `wanted`, which has the same labels. */
static fv_id arranged(fv_graph *graph, const fv_einsum_term *x, const fv_einsum_term *wanted)
{
    fv_attrs attrs = {.transpose.rank = x->rank};
    for (int32_t axis = 0; axis < x->rank; axis++)
        for (int32_t from = 0; from < x->rank; from++)
            if (x->labels[from] == wanted->labels[axis]) attrs.transpose.axes[axis] = from;
    return x->rank < 2 ? x->value : FV_NODE(graph, FV_OP_TRANSPOSE, &attrs, x->value);
}

/* Two axes of one label become a last one: every (n + 1)th of their n * n elements. */
static void take_diagonal(fv_graph *graph, fv_einsum_term *x, int32_t first, int32_t second)
{
    const int32_t last = x->rank - 1;
    fv_id value = fv_lower_move_axis(graph, x->value, x->rank, second, last);
    value = fv_lower_move_axis(graph, value, x->rank, first, last);
    const fv_id side = fv_lower_dimensions(graph, value, last, FV_TO_THE_END);
    const fv_id outer = fv_lower_dimensions(graph, value, 0, last - 1);
    const fv_id square = fv_graph_binary(graph, FV_MULTIPLY, side, side);
    const fv_id step = fv_graph_binary(graph, FV_ADD, side, fv_lower_int(graph, 1));
    value = fv_lower_reshape(graph, value, FV_JOIN(graph, outer, square));
    fv_einsum_term diagonal = {FV_NODE(graph, FV_OP_SLICE, NULL, value, fv_lower_int(graph, 0),
                                       square, step, fv_lower_int(graph, -1)),
                               0,
                               {0}};
    for (int32_t axis = 0; axis <= last; axis++)
        if (axis != first && axis != second) fv_term_append(&diagonal, x->labels[axis]);
    fv_term_append(&diagonal, x->labels[first]);
    *x = diagonal;
}

/* Leaves one axis for each label that is needed, and sums over the others. */
static void reduce(fv_graph *graph, fv_einsum_term *x, fv_labels needed)
{
    while (__builtin_popcountll(fv_labels_of(x)) < x->rank)
        for (int32_t second = 1; second < x->rank; second++)
            for (int32_t first = 0; first < second && second < x->rank; first++)
                if (x->labels[first] == x->labels[second]) take_diagonal(graph, x, first, second);
    int64_t summed[FV_MAX_RANK];
    int32_t count = 0;
    for (int32_t axis = 0; axis < x->rank; axis++)
        if (!(needed >> x->labels[axis] & 1)) summed[count++] = axis;
    if (!count) return;
    const fv_id axes = fv_graph_ints(graph, summed, count);
    fv_einsum_term rest = {.value = fv_graph_reduce(graph, FV_REDUCE_SUM, x->value, axes, false)};
    fv_term_append_among(&rest, x, needed);
    *x = rest;
}

/* The first `batch` axes stay, the next `rows` become one, and so do the rest. */
static fv_id as_matrices(fv_graph *graph, fv_id x, int32_t batch, int32_t rows)
{
    const fv_id outer = fv_lower_dimensions(graph, x, 0, batch);
    const fv_id height = fv_lower_size(graph, x, batch, batch + rows);
    const fv_id width = fv_lower_size(graph, x, batch + rows, FV_TO_THE_END);
    return fv_lower_reshape(graph, x, FV_JOIN(graph, outer, height, width));
}

static bool multiply(fv_file_node *node, fv_einsum_term *a, const fv_einsum_term *b,
                     fv_labels needed)
{
    fv_graph *graph = node->graph;
    const fv_labels shared = fv_labels_of(a) & fv_labels_of(b);
    fv_einsum_term left = {0};
    const int32_t batch = fv_term_append_among(&left, a, shared & needed);
    fv_einsum_term right = left;
    const int32_t rows = fv_term_append_among(&left, a, ~shared);
    fv_einsum_term product = left;
    fv_term_append_among(&left, a, shared & ~needed);
    const int32_t depth = fv_term_append_among(&right, a, shared & ~needed);
    fv_term_append_among(&right, b, ~shared);
    if (batch > FV_MAX_RANK - 2 || fv_term_append_among(&product, b, ~shared) < 0) return false;

    left.value = arranged(graph, a, &left);
    right.value = arranged(graph, b, &right);
    if (rows == 1 && depth == 1 && right.rank == batch + 2) {
        product.value = fv_lower_product(node, left.value, false, right.value, false);
        *a = product;
        return true;
    }
    const fv_id first = as_matrices(graph, left.value, batch, rows);
    const fv_id matrices =
        fv_lower_product(node, first, false, as_matrices(graph, right.value, batch, depth), false);
    const fv_id outer = fv_lower_dimensions(graph, matrices, 0, batch);
    const fv_id down = fv_lower_dimensions(graph, left.value, batch, batch + rows);
    const fv_id across = fv_lower_dimensions(graph, right.value, batch + depth, FV_TO_THE_END);
    product.value = fv_lower_reshape(graph, matrices, FV_JOIN(graph, outer, down, across));
    *a = product;
    return true;
}

static fv_id contract(fv_file_node *node, fv_bytes equation)
{
    const int32_t count = node->input_count;
    fv_einsum_term operands[MAX_OPERANDS], result;
    if (count < 1 || count > MAX_OPERANDS) return fv_node_decline(node, "of %d inputs", count);
    bool fits = fv_equation_read(node, equation, operands, &result);
    /* With the result's last axis on the right, a product often needs no transpose after it. */
    if (fits && count == 2 && result.rank &&
        !(fv_labels_of(&operands[1]) >> result.labels[result.rank - 1] & 1)) {
        const fv_einsum_term first = operands[0];
        operands[0] = operands[1];
        operands[1] = first;
    }
    for (int32_t i = 0; fits && i < count; i++) {
        fv_labels later = fv_labels_of(&result);
        for (int32_t j = i + 1; j < count; j++) later |= fv_labels_of(&operands[j]);
        reduce(node->graph, &operands[i], later | (i ? fv_labels_of(&operands[0]) : 0));
        if (i) fits = multiply(node, &operands[0], &operands[i], later);
    }
    if (!fits)
        return fv_node_decline(node, "with '%.*s', which does not fit its inputs' known ranks",
                               (int)fv_min((int64_t)equation.size, MAX_TEXT), equation.data);
    const fv_id value = arranged(node->graph, &operands[0], &result);
    fv_node_set_rank(node, value, result.rank);
    return value;
}

/* Where the file does not say how many axes such a batch has, they count as one. */
fv_id fv_lower_einsum(fv_file_node *node, fv_bytes equation)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0);
    const int32_t letters = fv_equation_letters_after_batch(equation);
    if (!letters || x == FV_NO_VALUE || fv_node_rank(node, x) >= 0) return contract(node, equation);
    const fv_id items = fv_lower_size(graph, x, 0, -letters);
    const fv_id inner = fv_lower_dimensions(graph, x, -letters, FV_TO_THE_END);
    node->inputs[0] = fv_lower_reshape(graph, x, FV_JOIN(graph, items, inner));
    fv_node_set_rank(node, node->inputs[0], letters + 1);
    const fv_id y = contract(node, equation), outer = fv_lower_dimensions(graph, x, 0, -letters);
    return fv_lower_reshape(graph, y,
                            FV_JOIN(graph, outer, fv_lower_dimensions(graph, y, 1, FV_TO_THE_END)));
}
