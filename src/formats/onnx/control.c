/* If, Loop and Scan. */
#include "formats/lower/loops.h"
#include "formats/onnx/onnx.h"

static fv_id *new_ids(fv_file_node *node, int32_t count)
{
    return fv_import_alloc(node->import, (size_t)count, sizeof(fv_id));
}

static fv_id branch(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int32_t count = node->output_count;
    fv_id *yes = new_ids(node, 2 * count);
    if (!yes) return FV_NO_VALUE;
    fv_id *no = yes + count;
    const fv_id outer = graph->after, predicate = fv_node_input(node, 0);
    const fv_id otherwise = fv_graph_when(graph, predicate, false);
    graph->after = fv_graph_when(graph, predicate, true);
    bool fits = fv_onnx_run(node, "then_branch", NULL, 0, yes, count);
    graph->after = otherwise;
    fits = fits && fv_onnx_run(node, "else_branch", NULL, 0, no, count);
    graph->after = outer;
    for (int32_t i = 0; fits && i < count; i++) {
        node->outputs[i] = FV_NODE(graph, FV_OP_MERGE, NULL, yes[i], no[i]);
        if (fv_node_rank(node, yes[i]) == fv_node_rank(node, no[i]))
            fv_node_set_rank(node, node->outputs[i], fv_node_rank(node, yes[i]));
    }
    return node->outputs[0];
}

/* The body of a Loop or Scan. Each of the node's outputs has a state: first those that the body
 * carries from pass to pass, then lists that collect its other results. */
typedef struct body {
    fv_file_node *node;
    fv_counted_loop loop;
    int32_t carried;
    fv_id *states;
} body;

/* What a loop of no passes collects: no rows, of the type and shape that the body declares. */
static fv_id no_rows(fv_file_node *node, int32_t result)
{
    const fv_stored item = fv_onnx_declared_result(node, "body", result);
    fv_stored rows = {item.name, item.dtype == FV_DTYPE_NONE ? FV_FLOAT32 : item.dtype, {1, {0}}};
    for (int32_t axis = 0; axis < item.shape.rank && axis + 1 < FV_MAX_RANK; axis++)
        rows.shape.dims[rows.shape.rank++] = fv_max(item.shape.dims[axis], 0);
    return fv_import_constant(node->import, &rows, (fv_bytes){0});
}

/* `first_result` is the place of the first carried value among the body's results. */
static bool begin(body *b, const fv_id *initial, int32_t first_result)
{
    fv_file_node *node = b->node;
    if (b->carried < 0 || b->carried > node->output_count) {
        fv_node_decline(node, "with outputs that do not fit its inputs");
        return false;
    }
    if (!(b->states = new_ids(node, node->output_count))) return false;
    b->loop = fv_loop_begin(node->graph);
    fv_node_set_rank(node, b->loop.index, 0);
    for (int32_t i = 0; i < node->output_count; i++) {
        const fv_id first = i < b->carried
                                ? initial[i]
                                : fv_lower_empty_list(node->graph, no_rows(node, first_result + i));
        b->states[i] = fv_loop_state(&b->loop, first);
    }
    return true;
}

static void collect(const body *b, int32_t output, fv_id place, fv_id item)
{
    fv_graph *graph = b->node->graph;
    const fv_id row = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, item, fv_lower_int(graph, 0));
    const fv_id list = b->states[output];
    fv_graph_loop_next(graph, list, FV_NODE(graph, FV_OP_LIST_PUT, NULL, list, place, row));
}

static void finish(body *b, const fv_id *results)
{
    fv_file_node *node = b->node;
    for (int32_t i = 0; i < b->carried; i++)
        fv_graph_loop_next(node->graph, b->states[i], results[i]);
    fv_loop_leave(&b->loop);
    for (int32_t i = 0; i < node->output_count; i++) {
        fv_id *output = &node->outputs[i];
        const int32_t rank = fv_node_rank(node, results[i]);
        *output = fv_loop_result(&b->loop, b->states[i]);
        if (i >= b->carried)
            *output =
                FV_NODE(node->graph, FV_OP_LIST_TAKE, &(fv_attrs){.take_joins = true}, *output);
        if (rank >= 0) fv_node_set_rank(node, *output, rank + (i >= b->carried));
    }
}

/* Leaves a whole loop behind, which nothing uses. */
static fv_id abandon(body *b)
{
    for (int32_t i = 0; i < b->node->output_count; i++)
        fv_graph_loop_next(b->node->graph, b->states[i], b->states[i]);
    fv_loop_leave(&b->loop);
    return FV_NO_VALUE;
}

/* As in ONNX Runtime, the body's condition counts even where the node starts with none. */
static fv_id loop(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    body b = {node, .carried = (int32_t)fv_max(node->input_count - 2, 0)};
    fv_id *arguments = new_ids(node, b.carried + 2 + node->output_count + 1);
    fv_id start = fv_node_input(node, 1);
    if (start == FV_NO_VALUE) start = fv_lower_cast(graph, fv_lower_index(graph, 1), FV_BOOL);
    if (!arguments || !begin(&b, node->inputs + node->input_count - b.carried, 1))
        return FV_NO_VALUE;
    fv_id *results = arguments + b.carried + 2;
    arguments[0] = b.loop.index;
    arguments[1] = fv_loop_state(&b.loop, start);
    memcpy(arguments + 2, b.states, (size_t)b.carried * sizeof(fv_id));
    fv_loop_enter(&b.loop, fv_node_input(node, 0), arguments[1]);
    const bool fits =
        fv_onnx_run(node, "body", arguments, b.carried + 2, results, node->output_count + 1);
    fv_graph_loop_next(graph, arguments[1], fits ? results[0] : arguments[1]);
    if (!fits) return abandon(&b);
    for (int32_t i = b.carried; i < node->output_count; i++)
        collect(&b, i, b.loop.index, results[i + 1]);
    finish(&b, results + 1);
    return node->outputs[0];
}

/* An attribute with a number for each of Scan's sequences; zeros where it is absent. */
static const int64_t *per_sequence(fv_file_node *node, const char *name, int32_t count)
{
    int64_t *values = fv_import_alloc(node->import, (size_t)count + 1, sizeof *values);
    if (values) fv_onnx_ints(node, name, values, count);
    return values;
}

static fv_id scan(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int64_t read = fv_onnx_int(node, "num_scan_inputs", 0);
    if (((fv_onnx_node *)node->details)->model->opset < 9)
        return fv_node_decline(node, "of opset 8");
    if (read < 1 || read > node->input_count) return fv_node_decline(node, "with nothing to scan");
    body b = {node, .carried = node->input_count - (int32_t)read};
    if (!begin(&b, node->inputs, 0)) return FV_NO_VALUE;
    const int32_t written = node->output_count - b.carried;
    const int64_t *read_axes = per_sequence(node, "scan_input_axes", (int32_t)read),
                  *reads_back = per_sequence(node, "scan_input_directions", (int32_t)read),
                  *write_axes = per_sequence(node, "scan_output_axes", written),
                  *writes_back = per_sequence(node, "scan_output_directions", written);
    fv_id *arguments = new_ids(node, node->input_count + node->output_count);
    if (!fv_import_ok(node->import)) return FV_NO_VALUE;
    fv_id *results = arguments + node->input_count;

    const fv_id length = fv_lower_length(graph, node->inputs[b.carried], read_axes[0]);
    const fv_id last = fv_graph_binary(graph, FV_SUBTRACT, length, fv_lower_index(graph, 1));
    fv_loop_enter(&b.loop, length, FV_NO_VALUE);
    const fv_id forward = b.loop.index, back = fv_graph_binary(graph, FV_SUBTRACT, last, forward);
    memcpy(arguments, b.states, (size_t)b.carried * sizeof(fv_id));
    for (int32_t i = 0; i < read; i++)
        arguments[b.carried + i] = fv_lower_take(node, node->inputs[b.carried + i],
                                                 reads_back[i] ? back : forward, read_axes[i]);
    if (!fv_onnx_run(node, "body", arguments, node->input_count, results, node->output_count))
        return abandon(&b);
    for (int32_t i = 0; i < written; i++)
        collect(&b, b.carried + i, writes_back[i] ? back : forward, results[b.carried + i]);
    finish(&b, results);
    fv_id *stacks = node->outputs + b.carried;
    for (int32_t i = 0; i < written; i++)
        stacks[i] = fv_lower_front_to_axis(graph, stacks[i], write_axes[i]);
    return node->outputs[0];
}

const fv_rule fv_onnx_control_rules[] = {
    {"If", branch, .known = "then_branch else_branch"},
    {"Loop", loop, .known = "body"},
    {"Scan", scan,
     .known = "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
              "scan_output_directions"},
    {0},
};
