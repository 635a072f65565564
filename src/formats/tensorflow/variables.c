/* Reference and resource variables. */
#include "formats/tensorflow/tensorflow.h"

fv_id fv_tf_read_for_update(fv_file_node *node, int32_t index)
{
    const fv_attrs attrs = {.read_for_update = true};
    return FV_NODE(node->graph, FV_OP_READ, &attrs, fv_node_input(node, index));
}

fv_id fv_tf_assign(fv_file_node *node, int32_t index, fv_id x)
{
    const fv_attrs attrs = {.assign_keeps_shape = true};
    return FV_NODE(node->graph, FV_OP_ASSIGN, &attrs, fv_node_input(node, index), x);
}
