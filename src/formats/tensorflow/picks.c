/* Operators that pick, repeat or rearrange elements. */
#include "formats/lower/picks.h"

#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

static int32_t number(fv_file_node *node, const char *name, int64_t fallback)
{
    return fv_node_narrow(node, fv_tf_int(fv_tf_message(node), name, fallback));
}

static fv_id gather(fv_file_node *node)
{
    return fv_lower_gather(node, (fv_index_attrs){.batch_axes = number(node, "batch_dims", 0)},
                           INPUT(2));
}

static fv_id filled_like(fv_file_node *node)
{
    return fv_lower_filled_like(node, fv_bytes_are(node->type, "OnesLike"),
                                fv_tf_dtype(fv_tf_message(node), "T", FV_DTYPE_NONE));
}

static fv_id as_out_type(fv_file_node *node, fv_id x)
{
    const fv_dtype dtype = fv_tf_dtype(fv_tf_message(node), "out_type", FV_INT32);
    if (!dtype) return fv_node_decline(node, "to a type that is not a plain number");
    return fv_lower_cast(node->graph, x, dtype);
}

static fv_id size(fv_file_node *node)
{
    return as_out_type(node, SIZE_OF(INPUT(0)));
}

static fv_id rank(fv_file_node *node)
{
    return as_out_type(node, PLAIN(SQUEEZE, fv_lower_rank(node, INPUT(0))));
}

static fv_id shapes(fv_file_node *node)
{
    for (int32_t i = 0; i < fv_min(node->input_count, node->output_count); i++)
        node->outputs[i] = as_out_type(node, SHAPE_OF(INPUT(i)));
    return node->outputs[0];
}

static fv_id one_hot(fv_file_node *node)
{
    return fv_lower_one_hot(node, INPUT(0), INPUT(1), INPUT(2), INPUT(3), number(node, "axis", -1));
}

static fv_id invert_permutation(fv_file_node *node)
{
    const fv_id places = PLAIN(CAST_LIKE, COUNT_TO(SHAPE_OF(INPUT(0))), INPUT(0));
    return PLAIN(SCATTER, places, INPUT(0), places);
}

/* A negative width keeps all of its side. */
static fv_id within_band(fv_file_node *node, fv_id distances, fv_id width)
{
    const fv_id bound = AS_INT64(width), open = COMBINE(LESS, bound, LIST(0));
    return COMBINE(OR, COMBINE(LESS_EQUAL, distances, bound), open);
}

static fv_id band_part(fv_file_node *node)
{
    const fv_id diagonals = fv_lower_diagonals(node, INPUT(0));
    const fv_id below = within_band(node, APPLY(NEGATE, diagonals), INPUT(1));
    const fv_id kept = COMBINE(AND, below, within_band(node, diagonals, INPUT(2)));
    return PLAIN(SELECT, kept, INPUT(0), PLAIN(CAST_LIKE, NUMBER(0), INPUT(0)));
}

/* Wraps as much round in front as the shift, and cuts as much off behind. */
static fv_id roll(fv_file_node *node)
{
    const fv_attrs sums = {.index = {.wraps = true, .combines = true}};
    const fv_id shape = SHAPE_OF(INPUT(0)), zeros = MINUS(shape, shape);
    const fv_id shifts =
        FV_NODE(node->graph, FV_OP_SCATTER, &sums, zeros, INPUT(2), AS_INT64(INPUT(1)));
    const fv_id amounts = PLAIN(CONCAT, COMBINE(MODULO, shifts, shape), zeros);
    const fv_id longer = FV_NODE(node->graph, FV_OP_EXTEND, &(fv_attrs){.extend = FV_BORDER_WRAP},
                                 INPUT(0), amounts);
    return PLAIN(SLICE, longer, zeros, shape);
}

static fv_id reverse_sequence(fv_file_node *node)
{
    return fv_lower_reverse_sequence(node, number(node, "seq_dim", 0),
                                     number(node, "batch_dim", 0));
}

static fv_id mirror_pad(fv_file_node *node)
{
    const fv_attrs attrs = {.extend = fv_tf_mirror(node)};
    return FV_NODE(node->graph, FV_OP_EXTEND, &attrs, INPUT(0), INPUT(1));
}

static fv_id blocks(fv_file_node *node)
{
    const fv_attrs attrs = {.depth_to_space.block = number(node, "block_size", 0)};
    return fv_lower_on_image(node, fv_tf_is_channels_first(node), node->rule->op, &attrs,
                             FV_NO_VALUE, FV_NO_VALUE);
}

static fv_id top_k(fv_file_node *node)
{
    const fv_dtype index_type = fv_tf_dtype(fv_tf_message(node), "index_type", FV_INT32);
    return fv_lower_top_k(node, (fv_top_k_attrs){.axis = -1, .index_type = index_type},
                          node->input_count > 1 ? INPUT(1) : LIST(number(node, "k", 0)));
}

#define TUPLES(direction, ...) \
    .op = FV_OP_##direction, .attrs.index = {.kind = FV_INDEX_TUPLES, __VA_ARGS__}
#define COMBINING(how) TUPLES(SCATTER, .combines = true, .combination = (how))
#define POLICY "bad_indices_policy"

const fv_rule fv_tf_pick_rules[] = {
    {"Gather", gather, .known = "validate_indices"},
    {"GatherV2", gather, .known = "batch_dims"},
    {"GatherNd", TUPLES(GATHER, ), .known = POLICY},
    {"ScatterNd", fv_lower_scatter_sums, .known = POLICY},
    {"TensorScatterUpdate", TUPLES(SCATTER, ), .known = POLICY},
    {"TensorScatterAdd", COMBINING(FV_ADD), .known = POLICY},
    {"TensorScatterSub", COMBINING(FV_SUBTRACT), .known = POLICY},
    {"TensorScatterMax", COMBINING(FV_MAXIMUM), .known = POLICY},
    {"TensorScatterMin", COMBINING(FV_MINIMUM), .known = POLICY},
    {"SparseToDense", fv_lower_sparse_to_dense, .known = "validate_indices"},
    {"UnsortedSegmentSum", fv_lower_segments, FV_BINARY_RULE(FV_ADD)},
    {"UnsortedSegmentProd", fv_lower_segments, FV_BINARY_RULE(FV_MULTIPLY)},
    {"InvertPermutation", .lower = invert_permutation},

    {"Tile", .lower = fv_lower_tile},
    {"BroadcastTo", .op = FV_OP_EXPAND},
    {"BroadcastArgs", .lower = fv_lower_broadcast_shape},
    {"Range", .op = FV_OP_RANGE},
    {"Fill", fv_lower_fill, .known = "index_type"},
    {"ZerosLike", .lower = filled_like},
    {"OnesLike", .lower = filled_like},
    {"Size", size, .known = "out_type"},
    {"Rank", .lower = rank},
    {"ShapeN", shapes, .known = "out_type"},
    {"OneHot", one_hot, .known = "axis"},
    {"MatrixBandPart", .lower = band_part},

    {"ReverseV2", .op = FV_OP_REVERSE},
    {"ReverseSequence", reverse_sequence, .known = "seq_dim batch_dim"},
    {"Roll", .lower = roll},
    {"MirrorPad", mirror_pad, .known = "mode"},
    {"DepthToSpace", blocks, FV_OP_DEPTH_TO_SPACE, .known = "block_size data_format"},
    {"SpaceToDepth", blocks, FV_OP_SPACE_TO_DEPTH, .known = "block_size data_format"},
    {"SpaceToBatchND", .lower = fv_lower_space_to_batch},
    {"BatchToSpaceND", .lower = fv_lower_batch_to_space},

    {"TopK", top_k, .known = "k sorted"},
    {"TopKV2", top_k, .known = "sorted index_type"},
    {"Where", .lower = fv_lower_where},
    {0},
};
