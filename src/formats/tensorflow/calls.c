/* TensorFlow 2's control flow: operators that call functions. */
#include "formats/tensorflow/body.h"

static fv_bytes function_of(const fv_file_node *node, const char *attribute)
{
    const fv_wire value = fv_tf_attribute(fv_tf_message(node), attribute);
    return fv_wire_bytes(fv_wire_child(value, FV_TF_FUNCTION), FV_TF_NAME);
}

/* Behind a Switch, even the parts of a function that use no argument must die with them. */
static void follow_inputs(fv_file_node *node)
{
    if (fv_tf_entry_of(node)->body->has_switches)
        node->graph->after =
            fv_graph_node(node->graph, FV_OP_GROUP, NULL, node->inputs, node->input_count);
}

/* Calls `function` on the inputs from `first` on. Its results wait for its effects, and so does the
 * token that this gives. */
static fv_id run_function(fv_file_node *node, fv_bytes function, int32_t first, fv_id *results)
{
    fv_graph *graph = node->graph;
    const fv_id effects = fv_tf_inline(node, function, node->inputs + first,
                                       node->input_count - first, results, node->output_count);
    for (int32_t i = 0; i < node->output_count; i++)
        if (results[i] != FV_NO_VALUE) results[i] = fv_tf_copy_after(graph, results[i], effects);
    return effects != FV_NO_VALUE ? effects : fv_graph_node(graph, FV_OP_GROUP, NULL, NULL, 0);
}

/* A node without results is its own token, so that it can be a target. */
static fv_id finish(fv_file_node *node, fv_id done)
{
    if (!node->refusal[0]) fv_tf_entry_of(node)->done = done;
    return node->outputs[0] != FV_NO_VALUE ? node->outputs[0] : done;
}

static fv_id call(fv_file_node *node)
{
    follow_inputs(node);
    const fv_bytes function = *node->rule->name ? function_of(node, "f") : node->type;
    return finish(node, run_function(node, function, 0, node->outputs));
}

const fv_rule *fv_tf_function_rule(const fv_tf_model *model, fv_bytes type)
{
    static const fv_rule by_name = {"", .lower = call};
    return fv_names_get(&model->function_names, fv_bytes_start(type), type.size) < 0 ? NULL
                                                                                     : &by_name;
}

typedef struct alternative {
    fv_bytes function;
    fv_id taken, done, *results;
} alternative;

static fv_id choose(fv_file_node *node, alternative *all, int32_t count)
{
    fv_graph *graph = node->graph;
    const fv_id outer = graph->after;
    fv_id *parts = fv_import_alloc(node->import, (size_t)count, sizeof *parts);
    for (int32_t i = 0; i < count; i++) {
        all[i].results = fv_import_alloc(node->import, (size_t)node->output_count, sizeof(fv_id));
        if (!parts || !all[i].results) return FV_NO_VALUE;
        graph->after = all[i].taken;
        all[i].done = run_function(node, all[i].function, 1, all[i].results);
        graph->after = outer;
    }
    for (int32_t port = 0; port < node->output_count; port++) {
        bool whole = true;
        for (int32_t i = 0; i < count; i++)
            whole &= (parts[i] = all[i].results[port]) != FV_NO_VALUE;
        if (whole) node->outputs[port] = fv_graph_node(graph, FV_OP_MERGE, NULL, parts, count);
    }
    for (int32_t i = 0; i < count; i++) parts[i] = all[i].done;
    return finish(node, fv_graph_node(graph, FV_OP_MERGE, NULL, parts, count));
}

static fv_id if_else(fv_file_node *node)
{
    if (!node->input_count) return fv_node_decline(node, "without a condition");
    follow_inputs(node);
    alternative sides[2] = {{.function = function_of(node, "then_branch")},
                            {.function = function_of(node, "else_branch")}};
    for (int i = 0; i < 2; i++) sides[i].taken = fv_graph_when(node->graph, node->inputs[0], !i);
    return choose(node, sides, 2);
}

/* The last branch also takes every index that is out of range. */
static fv_id cases(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    fv_wire list = fv_wire_child(fv_tf_attribute(fv_tf_message(node), "branches"), FV_TF_LIST);
    const int32_t count =
        fv_node_narrow(node, (int64_t)fv_wire_count_children(list, FV_TF_LISTED_FUNCTION));
    if (!node->input_count || !count) return fv_node_decline(node, "without an index or branches");
    alternative *all = fv_import_alloc(node->import, (size_t)count, sizeof *all);
    if (!all) return FV_NO_VALUE;
    follow_inputs(node);
    const fv_id raised =
        fv_graph_binary(graph, FV_MAXIMUM, node->inputs[0], fv_tf_int32(graph, -1));
    const fv_id index = fv_graph_binary(graph, FV_MINIMUM, raised, fv_tf_int32(graph, count - 1));
    fv_wire function;
    for (int32_t i = 0; i < count && fv_wire_next_child(&list, FV_TF_LISTED_FUNCTION, &function);
         i++) {
        fv_id miss = fv_graph_binary(graph, FV_SUBTRACT, fv_tf_int32(graph, i), index);
        if (i == count - 1)
            miss = fv_graph_binary(graph, FV_MINIMUM, miss,
                                   fv_graph_binary(graph, FV_ADD, index, fv_tf_int32(graph, 1)));
        all[i].function = fv_wire_bytes(function, FV_TF_NAME);
        all[i].taken = fv_graph_when(graph, miss, false);
    }
    return choose(node, all, count);
}

/* A loop is closed even if one of its functions is refused. */
static fv_id or_refused(fv_file_node *node, fv_id result)
{
    if (result != FV_NO_VALUE) return result;
    fv_node_decline(node, "with a function that returns too little");
    return fv_import_unsupported(node->import, NULL, 0, "While (%s)", node->refusal);
}

static fv_id while_loop(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int32_t count = node->input_count;
    fv_id *states = fv_import_alloc(node->import, 2 * (size_t)count, sizeof *states);
    if (!states) return FV_NO_VALUE;
    follow_inputs(node);
    const fv_id outer = graph->after, loop = fv_graph_loop(graph);
    fv_id *next = states + count, condition;
    for (int32_t i = 0; i < count; i++)
        states[i] = fv_graph_loop_state(graph, loop, node->inputs[i]);

    graph->after = loop;
    const fv_id tested =
        fv_tf_inline(node, function_of(node, "cond"), states, count, &condition, 1);
    condition = fv_tf_copy_after(graph, or_refused(node, condition), tested);
    graph->after = fv_graph_when(graph, condition, true);
    const fv_id effects = fv_tf_inline(node, function_of(node, "body"), states, count, next, count);
    for (int32_t i = 0; i < count; i++)
        fv_graph_loop_next(graph, states[i], or_refused(node, next[i]));

    graph->after = outer;
    const fv_id end = fv_graph_loop_end(graph, loop, condition, effects);
    for (int32_t i = 0; i < count && i < node->output_count; i++)
        node->outputs[i] = fv_graph_loop_result(graph, end, states[i]);
    return finish(node, end);
}

#define CALL call, .known = "f config config_proto executor_type"
#define IF if_else, .known = "then_branch else_branch output_shapes"
#define CASE cases, .known = "branches output_shapes"
#define WHILE while_loop, .known = "cond body output_shapes parallel_iterations"

const fv_rule fv_tf_call_rules[] = {
    {"PartitionedCall", CALL},
    {"StatefulPartitionedCall", CALL},
    {"If", IF},
    {"StatelessIf", IF},
    {"Case", CASE},
    {"StatelessCase", CASE},
    {"While", WHILE},
    {"StatelessWhile", WHILE},
    {0},
};
