#include "formats/lower/loops.h"

#include "formats/lower/maps.h"

fv_counted_loop fv_loop_begin(fv_graph *graph)
{
    const fv_id zero = fv_lower_index(graph, 0);
    fv_counted_loop loop = {.graph = graph, .outer = graph->after, .token = fv_graph_loop(graph)};
    loop.index = fv_loop_state(&loop, zero);
    return loop;
}

fv_id fv_loop_state(const fv_counted_loop *loop, fv_id initial)
{
    return fv_graph_loop_state(loop->graph, loop->token, initial);
}

void fv_loop_enter(fv_counted_loop *loop, fv_id count, fv_id condition)
{
    fv_graph *graph = loop->graph;
    if (count != FV_NO_VALUE) {
        const fv_id below = fv_graph_binary(graph, FV_LESS, loop->index, count);
        condition =
            condition == FV_NO_VALUE ? below : fv_graph_binary(graph, FV_AND, below, condition);
    }
    loop->condition = condition;
    graph->after = fv_graph_when(graph, condition, true);
    fv_graph_loop_next(graph, loop->index,
                       fv_graph_binary(graph, FV_ADD, loop->index, fv_lower_index(graph, 1)));
}

void fv_loop_leave(fv_counted_loop *loop)
{
    loop->graph->after = loop->outer;
    loop->end = fv_graph_loop_end(loop->graph, loop->token, loop->condition, FV_NO_VALUE);
}

fv_id fv_loop_result(const fv_counted_loop *loop, fv_id state)
{
    return fv_graph_loop_result(loop->graph, loop->end, state);
}

fv_id fv_lower_index(fv_graph *graph, int64_t value)
{
    fv_id id;
    int64_t *data = fv_graph_new_constant(graph, FV_INT64, &(fv_shape){0}, &id);
    if (data) *data = value;
    return id;
}

fv_id fv_lower_as_index(fv_graph *graph, fv_id x)
{
    const fv_id wide = fv_lower_cast(graph, x, FV_INT64);
    return FV_NODE(graph, FV_OP_RESHAPE, NULL, wide, fv_graph_ints(graph, &(int64_t){0}, 0));
}

static int64_t after(int64_t axis)
{
    return axis == -1 || axis == FV_TO_THE_END ? FV_TO_THE_END : axis + 1;
}

fv_id fv_lower_length(fv_graph *graph, fv_id x, int64_t axis)
{
    return fv_lower_as_index(graph, fv_lower_dimensions(graph, x, axis, after(axis)));
}

fv_id fv_lower_take(fv_file_node *node, fv_id x, fv_id indices, int64_t axis)
{
    const fv_attrs attrs = {.index.axis = fv_node_narrow(node, axis)};
    return FV_NODE(node->graph, FV_OP_GATHER, &attrs, x, indices);
}

fv_id fv_lower_empty_list(fv_graph *graph, fv_id blank)
{
    return FV_NODE(graph, FV_OP_LIST, NULL, fv_lower_index(graph, 0), blank);
}

fv_id fv_lower_list_size(fv_graph *graph, fv_id list)
{
    return fv_lower_cast(graph, FV_NODE(graph, FV_OP_LIST_SIZE, NULL, list), FV_INT64);
}

/* Swaps x's axes before `middle` with those from there up to `end`. */
static fv_id swap_axes(fv_graph *graph, fv_id x, int64_t middle, int64_t end)
{
    const int64_t bounds[] = {0, middle, end, FV_TO_THE_END};
    fv_id groups[3], sizes[3];
    for (int i = 0; i < 3; i++) {
        groups[i] = fv_lower_dimensions(graph, x, bounds[i], bounds[i + 1]);
        sizes[i] = fv_graph_reduce(graph, FV_REDUCE_PRODUCT, groups[i], FV_NO_VALUE, true);
    }
    const fv_attrs exactly = {.reshape_keeps_zeros = true}, swap = {.transpose = {3, {1, 0, 2}}};
    const fv_id blocks = FV_NODE(graph, FV_OP_RESHAPE, &exactly, x,
                                 fv_graph_node(graph, FV_OP_CONCAT, NULL, sizes, 3));
    const fv_id swapped = FV_NODE(graph, FV_OP_TRANSPOSE, &swap, blocks);
    return FV_NODE(graph, FV_OP_RESHAPE, &exactly, swapped,
                   FV_NODE(graph, FV_OP_CONCAT, NULL, groups[1], groups[0], groups[2]));
}

/* Slices of a shape forgive an axis that is not there, and this does not. */
static fv_id with_axis(fv_graph *graph, fv_id x, int64_t axis)
{
    return fv_lower_range(graph, x, axis, 0, FV_TO_THE_END);
}

fv_id fv_lower_axis_to_front(fv_graph *graph, fv_id x, int64_t axis)
{
    return axis ? swap_axes(graph, with_axis(graph, x, axis), axis, after(axis)) : x;
}

fv_id fv_lower_front_to_axis(fv_graph *graph, fv_id x, int64_t axis)
{
    return axis ? swap_axes(graph, with_axis(graph, x, axis), 1, after(axis)) : x;
}
