/* TensorArray and TensorList. An array's *flow* is the list. Its *handle* is only the size that it
 * may grow to. */
#include "formats/lower/loops.h"
#include "formats/tensorflow/body.h"

static fv_id size_of(fv_graph *graph, fv_id list)
{
    return FV_NODE(graph, FV_OP_LIST_SIZE, NULL, list);
}

/* `indices`, after a check that they are from 0 to below `limit`. */
static fv_id within(fv_graph *graph, fv_id indices, fv_id limit)
{
    const fv_id low = fv_graph_binary(graph, FV_GREATER_EQUAL, indices, fv_tf_int32(graph, 0));
    const fv_id high = fv_graph_binary(graph, FV_LESS, indices, limit);
    const fv_id both = fv_graph_binary(graph, FV_AND, low, high);
    const fv_id checked = FV_NODE(graph, FV_OP_ASSERT, NULL, both);
    if (checked != FV_NO_VALUE) graph->values[checked].name = "a list's index is in range";
    return fv_tf_copy_after(graph, indices, checked);
}

static fv_id unlimited(fv_graph *graph)
{
    return fv_tf_int32(graph, INT32_MAX);
}

static fv_id zeros(fv_graph *graph, fv_dtype dtype, fv_id shape)
{
    fv_id zero;
    fv_graph_new_constant(graph, dtype, &(fv_shape){0}, &zero);
    return fv_lower_cast(graph, FV_NODE(graph, FV_OP_EXPAND, NULL, zero, shape), dtype);
}

/* An item of zeros, if the attribute says all of its shape. */
static fv_id stated_blank(fv_file_node *node)
{
    const fv_stored item = fv_tf_declared(node, "dtype", "element_shape");
    if (node->refusal[0] || !fv_shape_is_valid(&item.shape)) return FV_NO_VALUE;
    return zeros(node->graph, item.dtype,
                 fv_graph_ints(node->graph, item.shape.dims, item.shape.rank));
}

/* The same from an input, where -1 is an unknown size or, alone, an unknown rank. */
static fv_id given_blank(fv_file_node *node, int32_t index)
{
    fv_graph *graph = node->graph;
    const fv_dtype dtype = fv_tf_dtype(fv_tf_message(node), "element_dtype", FV_DTYPE_NONE);
    const fv_id shape = fv_node_input(node, index);
    if (dtype == FV_DTYPE_NONE) return fv_node_decline(node, "of items that are not numbers");
    fv_view stored;
    if (!fv_node_stored(node, shape, &stored)) {
        const fv_id sizes = fv_lower_cast(graph, shape, FV_INT32);
        return zeros(graph, dtype,
                     fv_graph_binary(graph, FV_MAXIMUM, sizes, fv_tf_int32(graph, 0)));
    }
    if (stored.shape.rank != 1 || stored.shape.dims[0] > FV_MAX_RANK) return FV_NO_VALUE;
    for (int64_t i = 0; i < stored.shape.dims[0]; i++)
        if (fv_view_get_int(&stored, i) < 0) return FV_NO_VALUE;
    return zeros(graph, dtype, shape);
}

/* Often only the node that stacks a list knows its items' shape, which an empty stack needs. */
static fv_id stacked(fv_graph *graph, fv_id list, fv_id indices, fv_id blank)
{
    if (blank == FV_NO_VALUE) return FV_NODE(graph, FV_OP_LIST_TAKE, NULL, list, indices);
    const fv_id outer = graph->after, size = size_of(graph, list);
    const fv_id some = fv_graph_when(graph, size, true), none = fv_graph_when(graph, size, false);
    graph->after = some;
    const fv_id full = FV_NODE(graph, FV_OP_LIST_TAKE, NULL, list, indices);
    graph->after = none;
    const fv_id fresh = FV_NODE(graph, FV_OP_LIST, NULL, size, blank);
    const fv_id empty = FV_NODE(graph, FV_OP_LIST_TAKE, NULL, fresh, indices);
    graph->after = outer;
    return FV_NODE(graph, FV_OP_MERGE, NULL, full, empty);
}

static fv_id array(fv_file_node *node)
{
    const fv_id size = fv_node_input(node, 0), blank = stated_blank(node);
    node->outputs[1] = FV_NODE(node->graph, FV_OP_LIST, NULL, size, blank);
    return fv_tf_flag(fv_tf_message(node), "dynamic_size", false) ? unlimited(node->graph) : size;
}

static fv_id array_put(fv_file_node *node)
{
    const fv_id indices = within(node->graph, fv_node_input(node, 1), fv_node_input(node, 0));
    return FV_NODE(node->graph, FV_OP_LIST_PUT, NULL, fv_node_input(node, 3), indices,
                   fv_node_input(node, 2));
}

static fv_id take(fv_file_node *node, fv_id list, fv_id blank)
{
    const fv_id indices = within(node->graph, fv_node_input(node, 1), size_of(node->graph, list));
    return stacked(node->graph, list, indices, blank);
}

static fv_id array_take(fv_file_node *node)
{
    return take(node, fv_node_input(node, 2), stated_blank(node));
}

static fv_id on_flow(fv_file_node *node)
{
    return FV_NODE(node->graph, node->rule->op, &node->rule->attrs, fv_node_input(node, 1));
}

static fv_id reserve(fv_file_node *node)
{
    const fv_id blank = given_blank(node, 0);
    return FV_NODE(node->graph, FV_OP_LIST, NULL, fv_node_input(node, 1), blank);
}

static fv_id empty_list(fv_file_node *node, int32_t shape_index)
{
    const fv_id blank = given_blank(node, shape_index);
    return FV_NODE(node->graph, FV_OP_LIST, NULL, fv_tf_int32(node->graph, 0), blank);
}

static fv_id empty(fv_file_node *node)
{
    return empty_list(node, 0);
}

static fv_id from_tensor(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0), list = empty_list(node, 1);
    const fv_id start = fv_lower_index(graph, 0), step = fv_lower_index(graph, 1);
    const fv_id indices =
        FV_NODE(graph, FV_OP_RANGE, NULL, start, fv_lower_length(graph, x, 0), step);
    return FV_NODE(graph, FV_OP_LIST_PUT, NULL, list, indices, x);
}

static fv_id scatter(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    fv_id size = fv_tf_int32(graph, 0);
    if (node->input_count > 3) size = fv_graph_binary(graph, FV_MAXIMUM, node->inputs[3], size);
    const fv_id blank = given_blank(node, 2), list = FV_NODE(graph, FV_OP_LIST, NULL, size, blank);
    const fv_id indices = within(graph, fv_node_input(node, 1), unlimited(graph));
    return FV_NODE(graph, FV_OP_LIST_PUT, NULL, list, indices, fv_node_input(node, 0));
}

static fv_id scatter_into(fv_file_node *node)
{
    const fv_id indices = within(node->graph, fv_node_input(node, 2), unlimited(node->graph));
    return FV_NODE(node->graph, FV_OP_LIST_PUT, NULL, fv_node_input(node, 0), indices,
                   fv_node_input(node, 1));
}

static fv_id set_item(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id list = fv_node_input(node, 0);
    const bool grows = fv_tf_flag(fv_tf_message(node), "resize_if_index_out_of_bounds", false);
    const fv_id index =
        within(graph, fv_node_input(node, 1), grows ? unlimited(graph) : size_of(graph, list));
    return FV_NODE(graph, FV_OP_LIST_PUT, NULL, list, index, fv_node_input(node, 2));
}

static fv_id push_back(fv_file_node *node)
{
    const fv_id list = fv_node_input(node, 0);
    return FV_NODE(node->graph, FV_OP_LIST_PUT, NULL, list, size_of(node->graph, list),
                   fv_node_input(node, 1));
}

static fv_id get_item(fv_file_node *node)
{
    return take(node, fv_node_input(node, 0), FV_NO_VALUE);
}

static fv_id gather(fv_file_node *node)
{
    return take(node, fv_node_input(node, 0), given_blank(node, 2));
}

static fv_id stack(fv_file_node *node)
{
    return stacked(node->graph, fv_node_input(node, 0), FV_NO_VALUE, given_blank(node, 1));
}

static fv_id close_array(fv_file_node *node)
{
    return fv_graph_node(node->graph, FV_OP_GROUP, NULL, NULL, 0);
}

#define ITEMS "element_dtype shape_type"
#define JOINS .op = FV_OP_LIST_TAKE, .attrs.take_joins = true

const fv_rule fv_tf_list_rules[] = {
    {"TensorArrayV3", array,
     .known = "dtype element_shape dynamic_size clear_after_read identical_element_shapes "
              "tensor_array_name"},
    {"TensorArrayWriteV3", .lower = array_put},
    {"TensorArrayScatterV3", .lower = array_put},
    {"TensorArrayReadV3", array_take, .known = "dtype"},
    {"TensorArrayGatherV3", array_take, .known = "dtype element_shape"},
    {"TensorArrayConcatV3", on_flow, JOINS, .known = "dtype element_shape_except0"},
    {"TensorArraySizeV3", on_flow, .op = FV_OP_LIST_SIZE},
    {"TensorArrayCloseV3", .lower = close_array},

    {"EmptyTensorList", empty, .known = ITEMS},
    {"TensorListReserve", reserve, .known = ITEMS},
    {"TensorListFromTensor", from_tensor, .known = ITEMS},
    {"TensorListScatter", scatter, .known = ITEMS},
    {"TensorListScatterV2", scatter, .known = ITEMS},
    {"TensorListScatterIntoExistingList", scatter_into, .known = ITEMS},
    {"TensorListSetItem", set_item, .known = "element_dtype resize_if_index_out_of_bounds"},
    {"TensorListPushBack", push_back, .known = ITEMS},
    {"TensorListGetItem", get_item, .known = ITEMS},
    {"TensorListGather", gather, .known = ITEMS},
    {"TensorListStack", stack, .known = "element_dtype num_elements"},
    {"TensorListConcat", fv_lower_first_input, JOINS, .known = "element_dtype element_shape"},
    {"TensorListConcatV2", fv_lower_first_input, JOINS, .known = ITEMS},
    {"TensorListLength", .op = FV_OP_LIST_SIZE},
    {0},
};
