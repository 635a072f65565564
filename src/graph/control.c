#include "graph/control.h"

fv_id fv_graph_when(fv_graph *graph, fv_id predicate, bool wanted)
{
    return FV_NODE(graph, FV_OP_WHEN, &(fv_attrs){.when = wanted}, predicate);
}

/* Loops are the one place where a value names a later one. */
static const fv_attrs open_ended = {.later = FV_NO_VALUE};

static void close_with(fv_graph *graph, fv_id value, fv_op_kind op, fv_id later)
{
    if (fv_graph_require(graph, value >= 0 && later >= 0 && graph->values[value].op == op,
                         FV_ERR_FORMAT))
        graph->values[value].attrs.later = later;
}

fv_id fv_graph_loop(fv_graph *graph)
{
    return fv_graph_node(graph, FV_OP_LOOP, &open_ended, NULL, 0);
}

fv_id fv_graph_loop_state(fv_graph *graph, fv_id loop, fv_id initial)
{
    return FV_NODE(graph, FV_OP_LOOP_STATE, &open_ended, loop, initial);
}

void fv_graph_loop_next(fv_graph *graph, fv_id state, fv_id next)
{
    close_with(graph, state, FV_OP_LOOP_STATE, next);
}

fv_id fv_graph_loop_end(fv_graph *graph, fv_id loop, fv_id condition, fv_id effects)
{
    const fv_id end = FV_NODE(graph, FV_OP_LOOP_END, NULL, loop, condition, effects);
    close_with(graph, loop, FV_OP_LOOP, end);
    return end;
}

fv_id fv_graph_loop_result(fv_graph *graph, fv_id end, fv_id x)
{
    return FV_NODE(graph, FV_OP_LOOP_RESULT, NULL, end, x);
}

fv_id fv_graph_variable(fv_graph *graph, const char *name, size_t length, fv_dtype dtype,
                        const fv_shape *shape)
{
    fv_variables *all = &graph->variables;
    const fv_variable variable = {fv_region_text(&graph->memory, name, length), dtype, *shape,
                                  FV_NO_VALUE};
    if (!fv_graph_require(graph,
                          variable.name &&
                              fv_grow(&all->items, &all->capacity, all->count + 1, sizeof variable),
                          FV_ERR_MEMORY))
        return FV_NO_VALUE;
    const fv_attrs attrs = {.variable = (int32_t)all->count};
    all->items[all->count++] = variable;
    return fv_graph_node(graph, FV_OP_VARIABLE, &attrs, NULL, 0);
}
