/* Operators that pick, repeat, rearrange or rank elements. */
#include "formats/lower/picks.h"

#include "formats/lower/shorthand.h"
#include "formats/tflite/tflite.h"

/* Each of these takes the fields of its options in the schema's order. */
static int32_t option(const fv_file_node *node, int field)
{
    return fv_flat_int(fv_tflite_options(node), field, 0);
}

/* The type that the file gives a result, where that is one of integers. */
static fv_dtype index_type(const fv_file_node *node, size_t output)
{
    const fv_tflite_operator *details = node->details;
    if (output >= details->outputs.count) return FV_INT32;
    const fv_flat_table tensor =
        fv_tflite_tensor(details->model, fv_flat_int_at(details->outputs, output));
    const fv_dtype dtype = fv_tflite_describe(details->model, tensor).dtype;
    return dtype && !fv_dtype_is_float(dtype) ? dtype : FV_INT32;
}

static fv_id gather(fv_file_node *node)
{
    const fv_index_attrs attrs = {.axis = option(node, 0), .batch_axes = option(node, 1)};
    return fv_lower_gather(node, attrs, FV_NO_VALUE);
}

static fv_id lookup(fv_file_node *node)
{
    return PLAIN(GATHER, INPUT(1), INPUT(0));
}

static fv_id zeros_like(fv_file_node *node)
{
    return fv_lower_filled_like(node, 0, FV_DTYPE_NONE);
}

static fv_id rank(fv_file_node *node)
{
    return fv_lower_cast(node->graph, PLAIN(SQUEEZE, fv_lower_rank(node, INPUT(0))), FV_INT32);
}

static fv_id one_hot(fv_file_node *node)
{
    return fv_lower_one_hot(node, INPUT(0), INPUT(1), INPUT(2), INPUT(3), option(node, 0));
}

static fv_id reverse_sequence(fv_file_node *node)
{
    return fv_lower_reverse_sequence(node, option(node, 0), option(node, 1));
}

static fv_id mirror_pad(fv_file_node *node)
{
    const bool symmetric = fv_flat_byte(fv_tflite_options(node), 0);
    const fv_attrs attrs = {.extend = symmetric ? FV_BORDER_SYMMETRIC : FV_BORDER_REFLECT};
    return FV_NODE(node->graph, FV_OP_EXTEND, &attrs, INPUT(0), INPUT(1));
}

static fv_id blocks(fv_file_node *node)
{
    const fv_attrs attrs = {.depth_to_space.block = option(node, 0)};
    return FV_NODE(node->graph, node->rule->op, &attrs, INPUT(0));
}

static fv_id top_k(fv_file_node *node)
{
    return fv_lower_top_k(node, (fv_top_k_attrs){.axis = -1, .index_type = index_type(node, 1)},
                          INPUT(1));
}

static fv_id suppress(fv_file_node *node)
{
    return fv_lower_suppress(node, true, true);
}

const fv_rule fv_tflite_pick_rules[] = {
    {"GATHER", .lower = gather},
    {"GATHER_ND", .op = FV_OP_GATHER, .attrs.index.kind = FV_INDEX_TUPLES},
    {"EMBEDDING_LOOKUP", .lower = lookup},
    {"SCATTER_ND", .lower = fv_lower_scatter_sums},
    {"SPARSE_TO_DENSE", .lower = fv_lower_sparse_to_dense},
    {"UNSORTED_SEGMENT_SUM", fv_lower_segments, FV_BINARY_RULE(FV_ADD)},
    {"UNSORTED_SEGMENT_PROD", fv_lower_segments, FV_BINARY_RULE(FV_MULTIPLY)},
    {"TILE", .lower = fv_lower_tile},
    {"BROADCAST_TO", .op = FV_OP_EXPAND},
    {"BROADCAST_ARGS", .lower = fv_lower_broadcast_shape},
    {"RANGE", .op = FV_OP_RANGE},
    {"FILL", .lower = fv_lower_fill},
    {"ZEROS_LIKE", .lower = zeros_like},
    {"RANK", .lower = rank},
    {"ONE_HOT", .lower = one_hot},
    {"REVERSE_V2", .op = FV_OP_REVERSE},
    {"REVERSE_SEQUENCE", .lower = reverse_sequence},
    {"MIRROR_PAD", .lower = mirror_pad},
    {"DEPTH_TO_SPACE", blocks, .op = FV_OP_DEPTH_TO_SPACE},
    {"SPACE_TO_DEPTH", blocks, .op = FV_OP_SPACE_TO_DEPTH},
    {"SPACE_TO_BATCH_ND", .lower = fv_lower_space_to_batch},
    {"BATCH_TO_SPACE_ND", .lower = fv_lower_batch_to_space},
    {"TOPK_V2", .lower = top_k},
    {"WHERE", .lower = fv_lower_where},
    {"NON_MAX_SUPPRESSION_V4", .lower = suppress},
    {"NON_MAX_SUPPRESSION_V5", .lower = suppress},
    {0},
};
