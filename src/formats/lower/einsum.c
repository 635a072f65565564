/* Einstein summation, as transposes, sums and a matrix product for each further operand. */
#include "formats/lower/dense.h"
#include "formats/lower/maps.h"

/* Axes are labelled 0 to 63, in the order of an implicit result: those of an ellipsis, then the
 * capital letters, then the small ones. */
enum { CAPITALS = FV_MAX_RANK, SMALL_LETTERS = CAPITALS + 26, LABELS = SMALL_LETTERS + 26 };
enum { MAX_OPERANDS = 16, MAX_TEXT = 64 };

typedef uint64_t label_set;

typedef struct term {
    fv_id value;
    int32_t rank;
    int32_t labels[FV_MAX_RANK];
} term;

static label_set labels_of(const term *x)
{
    label_set set = 0;
    for (int32_t axis = 0; axis < x->rank; axis++) set |= (label_set)1 << x->labels[axis];
    return set;
}

static bool append(term *x, int32_t label)
{
    if (x->rank == FV_MAX_RANK) return false;
    x->labels[x->rank++] = label;
    return true;
}

/* Gives how many labels were added, or -1 if there is no room. */
static int32_t append_among(term *to, const term *from, label_set set)
{
    const int32_t before = to->rank;
    for (int32_t axis = 0; axis < from->rank; axis++)
        if (set >> from->labels[axis] & 1 && !append(to, from->labels[axis])) return -1;
    return to->rank - before;
}

/* Reads labels up to a comma, an arrow or the end. An ellipsis stands for what `rank` leaves over,
 * or with a negative rank for the labels in `dots`. */
static bool read_term(fv_bytes *text, int32_t rank, label_set dots, term *x)
{
    int32_t letters[FV_MAX_RANK], count = 0, ellipsis = -1;
    for (; text->size && *text->data != ',' && *text->data != '-'; text->data++, text->size--) {
        const char c = *text->data;
        if (c == '.' && ellipsis < 0 && text->size >= 3 && !memcmp(text->data, "...", 3)) {
            ellipsis = count;
            text->data += 2;
            text->size -= 2;
        } else if ((c | 0x20) >= 'a' && (c | 0x20) <= 'z' && count < FV_MAX_RANK) {
            letters[count++] = c >= 'a' ? SMALL_LETTERS + c - 'a' : CAPITALS + c - 'A';
        } else if (c != ' ') {
            return false;
        }
    }
    const int32_t spare = rank < 0 ? __builtin_popcountll(dots) : rank - count;
    if (ellipsis < 0 ? rank >= 0 && spare : spare < 0 || (rank < 0 && x->value != FV_NO_VALUE))
        return false;
    for (int32_t i = 0; i <= count; i++) {
        for (int32_t dot = 0; i == ellipsis && dot < spare; dot++)
            if (!append(x, CAPITALS - spare + dot)) return false;
        if (i < count && !append(x, letters[i])) return false;
    }
    return true;
}

static bool skip(fv_bytes *text, const char *word)
{
    const size_t length = strlen(word);
    if (text->size < length || memcmp(text->data, word, length) != 0) return false;
    *text = (fv_bytes){text->data + length, text->size - length};
    return true;
}

static bool read_equation(const fv_file_node *node, fv_bytes text, term *operands, term *result)
{
    const label_set dots = ((label_set)1 << CAPITALS) - 1;
    label_set seen = 0, repeated = 0;
    for (int32_t i = 0; i < node->input_count; i++) {
        term *x = &operands[i];
        *x = (term){.value = node->inputs[i]};
        if ((i && !skip(&text, ",")) || !read_term(&text, fv_node_rank(node, x->value), 0, x))
            return false;
        for (int32_t axis = 0; axis < x->rank; axis++) {
            repeated |= seen & (label_set)1 << x->labels[axis];
            seen |= (label_set)1 << x->labels[axis];
        }
    }
    *result = (term){.value = FV_NO_VALUE};
    if (skip(&text, "->"))
        return read_term(&text, -1, seen & dots, result) && !text.size &&
               !(labels_of(result) & ~seen) &&
               __builtin_popcountll(labels_of(result)) == result->rank;
    for (int32_t label = 0; label < LABELS; label++)
        if ((seen & (dots | ~repeated)) >> label & 1 && !append(result, label)) return false;
    return !text.size;
}

/* x with its axes in the order of `wanted`, which has the same labels. */
static fv_id arranged(fv_graph *graph, const term *x, const term *wanted)
{
    fv_attrs attrs = {.transpose.rank = x->rank};
    for (int32_t axis = 0; axis < x->rank; axis++)
        for (int32_t from = 0; from < x->rank; from++)
            if (x->labels[from] == wanted->labels[axis]) attrs.transpose.axes[axis] = from;
    return x->rank < 2 ? x->value : FV_NODE(graph, FV_OP_TRANSPOSE, &attrs, x->value);
}

/* Two axes of one label become a last one: every (n + 1)th of their n * n elements. */
static void take_diagonal(fv_graph *graph, term *x, int32_t first, int32_t second)
{
    const int32_t last = x->rank - 1;
    fv_id value = fv_lower_move_axis(graph, x->value, x->rank, second, last);
    value = fv_lower_move_axis(graph, value, x->rank, first, last);
    const fv_id side = fv_lower_dimensions(graph, value, last, FV_TO_THE_END);
    const fv_id outer = fv_lower_dimensions(graph, value, 0, last - 1);
    const fv_id square = fv_graph_binary(graph, FV_MULTIPLY, side, side);
    const fv_id step = fv_graph_binary(graph, FV_ADD, side, fv_lower_int(graph, 1));
    value = fv_lower_reshape(graph, value, FV_JOIN(graph, outer, square));
    term diagonal = {FV_NODE(graph, FV_OP_SLICE, NULL, value, fv_lower_int(graph, 0), square, step,
                             fv_lower_int(graph, -1)),
                     0,
                     {0}};
    for (int32_t axis = 0; axis <= last; axis++)
        if (axis != first && axis != second) append(&diagonal, x->labels[axis]);
    append(&diagonal, x->labels[first]);
    *x = diagonal;
}

/* Leaves one axis for each label that is needed, and sums over the others. */
static void reduce(fv_graph *graph, term *x, label_set needed)
{
    while (__builtin_popcountll(labels_of(x)) < x->rank)
        for (int32_t second = 1; second < x->rank; second++)
            for (int32_t first = 0; first < second && second < x->rank; first++)
                if (x->labels[first] == x->labels[second]) take_diagonal(graph, x, first, second);
    int64_t summed[FV_MAX_RANK];
    int32_t count = 0;
    for (int32_t axis = 0; axis < x->rank; axis++)
        if (!(needed >> x->labels[axis] & 1)) summed[count++] = axis;
    if (!count) return;
    const fv_id axes = fv_graph_ints(graph, summed, count);
    term rest = {.value = fv_graph_reduce(graph, FV_REDUCE_SUM, x->value, axes, false)};
    append_among(&rest, x, needed);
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

static bool multiply(fv_file_node *node, term *a, const term *b, label_set needed)
{
    fv_graph *graph = node->graph;
    const label_set shared = labels_of(a) & labels_of(b);
    term left = {0};
    const int32_t batch = append_among(&left, a, shared & needed);
    term right = left;
    const int32_t rows = append_among(&left, a, ~shared);
    term product = left;
    append_among(&left, a, shared & ~needed);
    const int32_t depth = append_among(&right, a, shared & ~needed);
    append_among(&right, b, ~shared);
    if (batch > FV_MAX_RANK - 2 || append_among(&product, b, ~shared) < 0) return false;

    left.value = arranged(graph, a, &left);
    right.value = arranged(graph, b, &right);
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

fv_id fv_lower_einsum(fv_file_node *node, fv_bytes equation)
{
    const int32_t count = node->input_count;
    term operands[MAX_OPERANDS], result;
    if (count < 1 || count > MAX_OPERANDS) return fv_node_decline(node, "of %d inputs", count);
    bool fits = read_equation(node, equation, operands, &result);
    for (int32_t i = 0; fits && i < count; i++) {
        label_set later = labels_of(&result);
        for (int32_t j = i + 1; j < count; j++) later |= labels_of(&operands[j]);
        reduce(node->graph, &operands[i], later | (i ? labels_of(&operands[0]) : 0));
        if (i) fits = multiply(node, &operands[0], &operands[i], later);
    }
    if (!fits)
        return fv_node_decline(node, "with '%.*s', which does not fit its inputs' known ranks",
                               (int)fv_min((int64_t)equation.size, MAX_TEXT), equation.data);
    const fv_id value = arranged(node->graph, &operands[0], &result);
    fv_node_set_rank(node, value, result.rank);
    return value;
}
