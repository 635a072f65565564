/* Transposed convolution by an ordinary one, so that it has the same tuned kernels on any device.
 *
 * With a stride of s, outputs s apart are made by the same taps, which are also s apart. Each of
 * these s phases is a convolution of x, with a stride of 1, by its own taps in reverse. One
 * convolution makes all the phases, as further channels, and they are then interleaved and cropped.
 * For a stored filter, all that is done to it is folded when the model is prepared. */
#include "formats/lower/dense.h"

enum { MAX_SPREAD = 32 }; /* the work grows with it, along each side */

/* Values that are vectors with a number for each side. */
typedef struct phases {
    fv_graph *graph;
    int32_t sides;
    fv_id zeros, ones, strides;
    fv_id spread; /* the dilation along strided sides, which is written out in the filter */
    fv_id taps;   /* of one phase */
} phases;

static fv_id plus(const phases *p, fv_id a, fv_id b)
{
    return fv_graph_binary(p->graph, FV_ADD, a, b);
}

static fv_id minus(const phases *p, fv_id a, fv_id b)
{
    return fv_graph_binary(p->graph, FV_SUBTRACT, a, b);
}

static fv_id times(const phases *p, fv_id a, fv_id b)
{
    return fv_graph_binary(p->graph, FV_MULTIPLY, a, b);
}

static fv_id whole_strides(const phases *p, fv_id length)
{
    const fv_id raised = plus(p, length, minus(p, p->strides, p->ones));
    return fv_graph_binary(p->graph, FV_DIVIDE, raised, p->strides);
}

/* a[0], b[0], a[1], b[1] and so on. */
static fv_id zipped(const phases *p, fv_id a, fv_id b)
{
    const fv_id rows = fv_lower_reshape(p->graph, FV_JOIN(p->graph, a, b),
                                        fv_graph_ints(p->graph, (const int64_t[]){2, p->sides}, 2));
    return fv_lower_reshape(p->graph, FV_NODE(p->graph, FV_OP_TRANSPOSE, NULL, rows),
                            fv_lower_int(p->graph, -1));
}

/* Zeros after each axis but the last. */
static fv_id lengthened(const phases *p, fv_id x, fv_id amounts)
{
    const fv_id after = FV_JOIN(p->graph, amounts, fv_lower_int(p->graph, 0));
    return FV_NODE(p->graph, FV_OP_PAD, NULL, x, FV_JOIN(p->graph, minus(p, after, after), after));
}

/* From taps, I, O to taps of a phase, O of one group, and then groups, phases and I as one. */
static fv_id filter_of_phases(const phases *p, fv_id filter, fv_id groups)
{
    fv_graph *graph = p->graph;
    const int32_t n = p->sides;
    const fv_id rest = fv_lower_int(graph, -1), size = fv_lower_dimensions(graph, filter, 0, n);
    const fv_id outputs = fv_lower_dimensions(graph, filter, n, n + 1);
    const fv_id inputs =
        fv_graph_binary(graph, FV_DIVIDE, fv_lower_dimensions(graph, filter, n + 1, n + 2), groups);
    const fv_id length = times(p, size, p->spread);
    fv_id w = fv_lower_reshape(graph, filter, FV_JOIN(graph, zipped(p, size, p->ones), rest));
    w = lengthened(p, w, zipped(p, p->zeros, minus(p, p->spread, p->ones)));
    w = fv_lower_reshape(graph, w, FV_JOIN(graph, length, rest));
    w = lengthened(p, w, minus(p, times(p, p->taps, p->strides), length));
    w = fv_lower_reshape(graph, w, FV_JOIN(graph, zipped(p, p->taps, p->strides), rest));
    for (int32_t side = 1; side < n; side++)
        w = fv_lower_move_axis(graph, w, 2 * n + 1, 2 * side, side);
    const fv_id backwards = minus(p, p->zeros, p->ones);
    const fv_attrs whole = {.slice = {.begin_mask = ~0u, .end_mask = ~0u}};
    w = FV_NODE(graph, FV_OP_SLICE, &whole, w, p->zeros, p->zeros, backwards);
    w = fv_lower_reshape(graph, w, FV_JOIN(graph, p->taps, rest, outputs, groups, inputs));
    w = fv_lower_move_axis(graph, fv_lower_move_axis(graph, w, n + 4, n + 2, n), n + 4, n + 3, n);
    return fv_lower_reshape(graph, w, FV_JOIN(graph, p->taps, inputs, rest));
}

/* The batch and the first side count as one axis, which leaves room for three sides. */
static fv_id interleaved(const phases *p, fv_id y, fv_id groups, fv_id channels)
{
    fv_graph *graph = p->graph;
    const int32_t n = p->sides;
    const fv_id outer = fv_lower_size(graph, y, 0, 2),
                inner = fv_lower_dimensions(graph, y, 2, n + 1);
    fv_attrs order = {.transpose.rank = 2 * n + 2};
    for (int32_t side = 0; side < n; side++) {
        order.transpose.axes[2 * side] = side;
        order.transpose.axes[2 * side + 1] = n + 1 + side;
    }
    order.transpose.axes[2 * n] = n;
    order.transpose.axes[2 * n + 1] = 2 * n + 1;
    const fv_id parts =
        fv_lower_reshape(graph, y, FV_JOIN(graph, outer, inner, groups, p->strides, channels));
    const fv_id batch = fv_lower_dimensions(graph, y, 0, 1);
    const fv_id sides = times(p, fv_lower_dimensions(graph, y, 1, n + 1), p->strides);
    return fv_lower_reshape(graph, FV_NODE(graph, FV_OP_TRANSPOSE, &order, parts),
                            FV_JOIN(graph, batch, sides, times(p, groups, channels)));
}

/* Settles the result's sides, and gives how much of the whole product comes before them. */
static fv_id crop_of(const phases *p, const fv_convolution *conv, fv_id in, fv_id whole, fv_id *out)
{
    fv_graph *graph = p->graph;
    if (conv->padding == FV_PAD_EXPLICIT) {
        const fv_id before = fv_graph_ints(graph, conv->pads[0], p->sides);
        const fv_id after = fv_graph_ints(graph, conv->pads[1], p->sides);
        if (*out == FV_NO_VALUE) *out = minus(p, minus(p, whole, before), after);
        return before;
    }
    if (*out == FV_NO_VALUE) *out = times(p, in, p->strides);
    fv_id total = fv_graph_binary(graph, FV_MAXIMUM, minus(p, whole, *out), p->zeros);
    if (conv->padding == FV_PAD_SAME_LOWER) total = plus(p, total, p->ones);
    return fv_graph_binary(graph, FV_DIVIDE, total, fv_lower_int(graph, 2));
}

fv_id fv_lower_transposed_convolution(fv_file_node *node, const fv_convolution *conv, fv_id groups,
                                      fv_id sizes, const int64_t *extra)
{
    static const int64_t zeros[FV_MAX_SIDES] = {0}, ones[] = {1, 1, 1}, axes[] = {1, 2, 3};
    if (!fv_convolution_check(node, conv)) return FV_NO_VALUE;
    fv_graph *graph = node->graph;
    const int32_t n = conv->sides;
    fv_convolution plain = fv_convolution_of(node, n, FV_FILTER_HWIO);
    int64_t spread[FV_MAX_SIDES];
    bool is_strided = false;
    for (int32_t side = 0; side < n; side++) {
        is_strided |= conv->strides[side] > 1;
        spread[side] = conv->strides[side] > 1 ? conv->dilations[side] : 1;
        if (spread[side] > MAX_SPREAD)
            return fv_node_decline(node, "with both a stride and a dilation past %d", MAX_SPREAD);
        plain.dilations[side] = conv->dilations[side] / spread[side];
    }
    phases p = {.graph = graph, .sides = n};
    p.zeros = fv_graph_ints(graph, zeros, n);
    p.ones = fv_graph_ints(graph, ones, n);
    p.strides = fv_graph_ints(graph, conv->strides, n);
    p.spread = fv_graph_ints(graph, spread, n);
    const fv_id filter = fv_convolution_taps_first(graph, conv);
    const fv_id gaps = minus(&p, fv_lower_dimensions(graph, filter, 0, n), p.ones);
    p.taps = whole_strides(&p, plus(&p, times(&p, gaps, p.spread), p.ones));

    const fv_id x =
        conv->channels_first ? fv_lower_move_axis(graph, conv->x, n + 2, 1, n + 1) : conv->x;
    const fv_id in = fv_lower_dimensions(graph, x, 1, n + 1);
    const fv_id span = plus(&p, times(&p, gaps, fv_graph_ints(graph, conv->dilations, n)), p.ones);
    fv_id whole = plus(&p, times(&p, minus(&p, in, p.ones), p.strides), span);
    if (extra) whole = plus(&p, whole, fv_graph_ints(graph, extra, n));
    const fv_id crop = crop_of(&p, conv, in, whole, &sizes);

    /* Whole strides are cropped from x, by padding it less, and the rest from the result. */
    const fv_id skipped = fv_graph_binary(graph, FV_DIVIDE, crop, p.strides);
    const fv_id start = minus(&p, crop, times(&p, skipped, p.strides)),
                end = plus(&p, start, sizes);
    const fv_id reach =
        times(&p, minus(&p, p.taps, p.ones), fv_graph_ints(graph, plain.dilations, n));
    const fv_id before = minus(&p, reach, skipped);
    plain.x = fv_lower_pad_sides(graph, x, before,
                                 plus(&p, minus(&p, whole_strides(&p, end), in), skipped));
    plain.filter = filter_of_phases(&p, filter, groups);
    plain.bias = FV_NO_VALUE;
    plain.groups = conv->groups;
    fv_id y = fv_lower_convolution(node, &plain);
    if (is_strided) {
        y = interleaved(&p, y, groups, fv_lower_dimensions(graph, filter, n, n + 1));
        y = FV_NODE(graph, FV_OP_SLICE, NULL, y, start, end, FV_NO_VALUE,
                    fv_graph_ints(graph, axes, n));
    }
    if (conv->bias != FV_NO_VALUE) y = fv_graph_binary(graph, FV_ADD, y, conv->bias);
    fv_node_set_rank(node, y, n + 2);
    return conv->channels_first ? fv_lower_move_axis(graph, y, n + 2, n + 1, 1) : y;
}
