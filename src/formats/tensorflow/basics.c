/* Operators that compute nothing: values, copies, checks and order. */
#include "formats/tensorflow/body.h"

/* Before this version of GraphDef, an unknown shape was written as a scalar's. */
enum { SCALAR_PLACEHOLDERS = 22 };

static fv_id token(fv_file_node *node)
{
    return fv_graph_node(node->graph, FV_OP_GROUP, NULL, NULL, 0);
}

static fv_id constant(fv_file_node *node)
{
    const fv_wire value = fv_tf_attribute(fv_tf_message(node), "value");
    const fv_id id = fv_tf_tensor(node, fv_wire_child(value, FV_TF_TENSOR));
    if (id == FV_NO_VALUE)
        fv_tf_entry_of(node)->done = token(node); /* a string can be waited for */
    return id;
}

static fv_id input(fv_file_node *node, const fv_stored *stored)
{
    const fv_tf_entry *entry = fv_tf_entry_of(node);
    if (node->refusal[0]) return FV_NO_VALUE;
    const fv_bytes name = fv_tf_full_name(entry);
    const fv_id turn = node->graph->after;
    node->graph->after = FV_NO_VALUE;
    const fv_id id =
        fv_graph_input(node->graph, fv_bytes_start(name), name.size, stored->dtype, &stored->shape);
    node->graph->after = turn;
    return turn == FV_NO_VALUE ? id : FV_NODE(node->graph, FV_OP_IDENTITY, NULL, id);
}

static fv_id placeholder(fv_file_node *node)
{
    fv_stored stored = fv_tf_declared(node, "dtype", "shape");
    if (!stored.shape.rank && fv_tf_entry_of(node)->body->model->producer < SCALAR_PLACEHOLDERS)
        stored.shape.rank = -1;
    return input(node, &stored);
}

/* The library reads no pictures, so the caller feeds what the decoder would have given. */
static fv_id decoded_picture(fv_file_node *node)
{
    if (node->graph->after != FV_NO_VALUE)
        return fv_node_decline(node, "in a branch or a loop: feed a tensor after it");
    const int64_t channels = fv_tf_int(fv_tf_message(node), "channels", 0);
    const fv_stored stored = {.dtype = fv_tf_dtype(fv_tf_message(node), "dtype", FV_UINT8),
                              .shape = FV_SHAPE(-1, -1, channels > 0 ? channels : -1)};
    if (stored.dtype == FV_DTYPE_NONE) return fv_node_decline(node, "to that type");
    return input(node, &stored);
}

static fv_id with_default(fv_file_node *node)
{
    const fv_id copy = fv_lower_first_input(node);
    const fv_dtype dtype = fv_tf_dtype(fv_tf_message(node), "dtype", FV_DTYPE_NONE);
    fv_import_declare(node->import, copy, dtype, &(fv_shape){.rank = -1});
    return copy;
}

/* In TensorFlow "variable/read" shares the variable's memory, and graphs count on seeing updates
 * through it. */
static fv_id identity(fv_file_node *node)
{
    fv_tf_entry *entry = fv_tf_entry_of(node);
    if (entry->edge_count == 1 && fv_bytes_start_with(entry->edges[0].source->type, "Variable"))
        entry->references[0] = fv_tf_reference(entry, 0);
    return fv_node_input(node, 0);
}

static fv_id copies(fv_file_node *node)
{
    for (int32_t i = 0; i < node->output_count; i++) node->outputs[i] = fv_node_input(node, i);
    return node->outputs[0];
}

#define COPY fv_lower_first_input, .op = FV_OP_IDENTITY

const fv_rule fv_tf_basic_rules[] = {
    {"Const", constant, .known = "dtype value"},
    {"Placeholder", placeholder, .known = "dtype shape"},
    {"PlaceholderV2", placeholder, .known = "dtype shape"},
    {"PlaceholderWithDefault", with_default, FV_OP_IDENTITY, .known = "dtype shape"},
    {"DecodeJpeg", decoded_picture,
     .known =
         "channels ratio fancy_upscaling try_recover_truncated acceptable_fraction dct_method"},
    {"DecodePng", decoded_picture, .known = "channels dtype"},

    {"Identity", .lower = identity},
    {"IdentityN", .lower = copies},
    {"Snapshot", COPY},
    {"DeepCopy", COPY},
    {"GuaranteeConst", COPY},
    {"StopGradient", COPY},
    {"PreventGradient", COPY, .known = "message"},
    {"CheckNumerics", COPY, .known = "message"},
    {"CheckNumericsV2", COPY, .known = "message"},
    {"EnsureShape", COPY, .known = "shape"},
    {"Print", COPY, .known = "message first_n summarize"},

    {"NoOp", .lower = token},
    {"PrintV2", token, .known = "output_stream end"},
    {"DisableCopyOnRead", .lower = token},
    {"Assert", fv_lower_first_input, FV_OP_ASSERT, .known = "summarize"},
    {0},
};
