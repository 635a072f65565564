/* Variables. A resource is the variable's token itself. A reference is a read of it, with the token
 * kept beside it for the operators that assign. */
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/body.h"

#include <stdio.h>

static fv_id variable_of(const fv_file_node *node, int32_t index)
{
    const fv_id referred = fv_tf_reference(fv_tf_entry_of(node), (size_t)index);
    return referred != FV_NO_VALUE ? referred : fv_node_input(node, index);
}

fv_id fv_tf_read_for_update(fv_file_node *node, int32_t index)
{
    const fv_attrs attrs = {.read_for_update = true};
    return FV_NODE(node->graph, FV_OP_READ, &attrs, variable_of(node, index));
}

fv_id fv_tf_assign(fv_file_node *node, int32_t index, fv_id x)
{
    const fv_attrs attrs = {.assign_keeps_shape = true};
    return FV_NODE(node->graph, FV_OP_ASSIGN, &attrs, variable_of(node, index), x);
}

static fv_id handle(fv_file_node *node)
{
    static const char anonymous[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"; /* TensorFlow's mark */
    fv_graph *graph = node->graph;
    const fv_tf_entry *entry = fv_tf_entry_of(node);
    fv_names *known = &entry->body->model->variables;
    const fv_stored stored = fv_tf_declared(node, "dtype", "shape");
    if (stored.dtype == FV_DTYPE_NONE) return FV_NO_VALUE;
    fv_bytes name = fv_tf_string(entry->message, "shared_name", "");
    if (!name.size || fv_bytes_are(name, anonymous)) name = fv_tf_full_name(entry);
    const fv_bytes key =
        fv_tf_joined(node->import, fv_tf_string(entry->message, "container", ""), name);

    fv_id token = fv_names_get(known, fv_bytes_start(key), key.size);
    if (token != FV_NO_VALUE) return token;
    const fv_id turn = graph->after;
    graph->after = FV_NO_VALUE;
    token = fv_graph_variable(graph, fv_bytes_start(name), name.size, stored.dtype, &stored.shape);
    graph->after = turn;
    if (!fv_names_set(known, fv_bytes_start(key), key.size, token))
        return fv_import_out_of_memory(node->import);
    return turn == FV_NO_VALUE ? token : FV_NODE(graph, FV_OP_IDENTITY, NULL, token);
}

static fv_id reference(fv_file_node *node)
{
    fv_tf_entry *entry = fv_tf_entry_of(node);
    const fv_id token = handle(node);
    if (token == FV_NO_VALUE) return token;
    entry->done = entry->references[0] = token;
    const fv_id value = FV_NODE(node->graph, FV_OP_READ, NULL, token);
    const fv_stored stored = fv_tf_declared(node, "dtype", "shape");
    fv_import_declare(node->import, value, stored.dtype, &stored.shape);
    return value;
}

static fv_id on_variable(fv_file_node *node)
{
    return FV_NODE(node->graph, node->rule->op, NULL, variable_of(node, 0));
}

static fv_id variable_shape(fv_file_node *node)
{
    const fv_attrs attrs = {.cast = fv_tf_dtype(fv_tf_message(node), "out_type", FV_INT32)};
    if (attrs.cast == FV_DTYPE_NONE) return fv_node_decline(node, "of that type");
    return FV_NODE(node->graph, FV_OP_SHAPE, &attrs, on_variable(node));
}

static fv_id assign(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.assign_keeps_shape =
        fv_tf_flag(fv_tf_message(node), "validate_shape", attrs.assign_keeps_shape);
    return FV_NODE(node->graph, FV_OP_ASSIGN, &attrs, variable_of(node, 0), fv_node_input(node, 1));
}

static fv_id update(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 1), old = fv_tf_read_for_update(node, 0);
    return fv_tf_assign(node, 0, fv_graph_binary(graph, node->rule->attrs.binary.kind, old, x));
}

static fv_id gather(fv_file_node *node)
{
    const int64_t axis = fv_tf_int(fv_tf_message(node), "batch_dims", 0);
    fv_id inputs[] = {on_variable(node), fv_node_input(node, 1),
                      fv_tf_int32(node->graph, fv_node_narrow(node, axis))};
    return strstr(node->rule->name, "Nd") ? fv_tf_apply(node, "GatherNd", inputs, 2)
                                          : fv_tf_apply(node, "GatherV2", inputs, 3);
}

/* Such as ResourceScatterNdAdd, which ends as TensorScatterAdd does. Without "Nd", an index names a
 * row, and one number may stand for all the updates. */
static fv_id scatter(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const char *how = strstr(node->rule->name, "Scatter") + strlen("Scatter");
    const bool by_tuples = !strncmp(how, "Nd", 2);
    char type[32];
    snprintf(type, sizeof type, "TensorScatter%s", by_tuples ? how + 2 : how);
    fv_id inputs[] = {fv_tf_read_for_update(node, 0), fv_node_input(node, 1),
                      fv_node_input(node, 2)};
    if (!by_tuples) {
        const fv_id rows = fv_lower_dimensions(graph, inputs[1], 0, FV_TO_THE_END);
        const fv_id row = fv_lower_dimensions(graph, inputs[0], 1, FV_TO_THE_END);
        const fv_id shape = FV_NODE(graph, FV_OP_CONCAT, NULL, rows, row);
        inputs[2] = FV_NODE(graph, FV_OP_EXPAND, NULL, inputs[2], shape);
        inputs[1] = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, inputs[1], fv_lower_int(graph, -1));
    }
    return fv_tf_assign(node, 0, fv_tf_apply(node, type, inputs, 3));
}

/* The slice of a tensor of places tells where each number goes. */
static fv_id assign_slice(fv_file_node *node)
{
    const fv_id old = fv_tf_read_for_update(node, 0), shape = SHAPE_OF(old);
    fv_id inputs[] = {RESHAPE(COUNT_TO(SIZE_OF(old)), shape), INPUT(1), INPUT(2), INPUT(3)};
    const fv_id places = fv_tf_apply(node, "StridedSlice", inputs, 4);
    const fv_id x = PLAIN(EXPAND, INPUT(4), SHAPE_OF(places));
    return fv_tf_assign(node, 0, RESHAPE(PLAIN(SCATTER, RESHAPE(old, LIST(-1)), places, x), shape));
}

#define MASKS "Index begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"
#define SCATTER scatter, .known = "use_locking dtype"
#define SCATTERS(how)                                                                       \
    {"Scatter" how, SCATTER}, {"ScatterNd" how, SCATTER}, {"ResourceScatter" how, SCATTER}, \
    {                                                                                       \
        "ResourceScatterNd" how, SCATTER                                                    \
    }
#define VARIABLE "container shared_name dtype shape"

const fv_rule fv_tf_variable_rules[] = {
    {"Variable", reference, .known = VARIABLE},
    {"VariableV2", reference, .known = VARIABLE},
    {"VarHandleOp", handle, .known = VARIABLE " debug_name allowed_devices"},
    {"ReadVariableOp", on_variable, FV_OP_READ, .known = "dtype"},
    {"VariableShape", variable_shape, FV_OP_READ, .known = "out_type"},
    {"ResourceGather", gather, FV_OP_READ, .known = "batch_dims validate_indices dtype"},
    {"ResourceGatherNd", gather, FV_OP_READ, .known = "dtype"},
    {"IsVariableInitialized", on_variable, FV_OP_IS_ASSIGNED, .known = "dtype"},
    {"VarIsInitializedOp", on_variable, .op = FV_OP_IS_ASSIGNED},
    {"Assign", assign, .attrs.assign_keeps_shape = true, .known = "validate_shape use_locking"},
    {"AssignVariableOp", assign, .known = "validate_shape dtype"},
    {"AssignAdd", update, FV_BINARY_RULE(FV_ADD), .known = "use_locking"},
    {"AssignSub", update, FV_BINARY_RULE(FV_SUBTRACT), .known = "use_locking"},
    {"AssignAddVariableOp", update, FV_BINARY_RULE(FV_ADD), .known = "dtype"},
    {"AssignSubVariableOp", update, FV_BINARY_RULE(FV_SUBTRACT), .known = "dtype"},
    {"StridedSliceAssign", assign_slice, .known = MASKS},
    {"ResourceStridedSliceAssign", assign_slice, .known = MASKS},
    SCATTERS("Update"),
    SCATTERS("Add"),
    SCATTERS("Sub"),
    SCATTERS("Max"),
    SCATTERS("Min"),
    {0},
};
