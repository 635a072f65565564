/* Operators that pick, repeat or rank elements. */
#include "formats/lower/picks.h"

#include "formats/lower/shorthand.h"
#include "formats/onnx/onnx.h"

static int32_t axis_of(fv_file_node *node, int64_t fallback)
{
    return fv_node_narrow(node, fv_onnx_int(node, "axis", fallback));
}

static fv_id gather(fv_file_node *node)
{
    return fv_lower_gather(node, (fv_index_attrs){.axis = axis_of(node, 0), .wraps = true},
                           FV_NO_VALUE);
}

/* Of what was there and its updates. Integers are rounded down. */
static fv_id scatter_mean(fv_file_node *node, const fv_attrs *adding)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_lower_cast(graph, INPUT(0), FV_FLOAT64);
    const fv_id updates = fv_lower_cast(graph, INPUT(2), FV_FLOAT64);
    const fv_id one = fv_lower_cast(graph, NUMBER(1), FV_FLOAT64);
    const fv_id ones = PLAIN(EXPAND, one, SHAPE_OF(x));
    const fv_id sums = FV_NODE(graph, FV_OP_SCATTER, adding, x, INPUT(1), updates);
    const fv_id means = OVER(sums, FV_NODE(graph, FV_OP_SCATTER, adding, ones, INPUT(1), one));
    const fv_id has_halves =
        fv_lower_cast(graph, PLAIN(CAST_LIKE, NUMBER(0.5f), INPUT(0)), FV_BOOL);
    return PLAIN(CAST_LIKE, PLAIN(SELECT, has_halves, means, APPLY(FLOOR, means)), INPUT(0));
}

static fv_id indexed(fv_file_node *node)
{
    static const fv_binary_kind kinds[] = {FV_ADD,      FV_ADD,     FV_ADD,
                                           FV_MULTIPLY, FV_MAXIMUM, FV_MINIMUM};
    const int reduction = fv_onnx_choice(node, "reduction", "none mean add mul max min");
    const fv_attrs attrs = {
        .index = {.kind = node->rule->attrs.index.kind,
                  .axis = axis_of(node, 0),
                  .batch_axes = fv_node_narrow(node, fv_onnx_int(node, "batch_dims", 0)),
                  .wraps = true,
                  .combines = reduction,
                  .combination = kinds[reduction]}};
    if (reduction == 1) return scatter_mean(node, &attrs);
    return fv_graph_node(node->graph, node->rule->op, &attrs, node->inputs, node->input_count);
}

static fv_id constant_of_shape(fv_file_node *node)
{
    const fv_id value = fv_onnx_operand(node, "value", -1);
    fv_file_node fill = *node;
    fill.inputs = (fv_id[]){INPUT(0), value == FV_NO_VALUE ? NUMBER(0) : value};
    fill.input_count = 2;
    return fv_lower_fill(&fill);
}

static fv_id size(fv_file_node *node)
{
    return SIZE_OF(INPUT(0));
}

static fv_id one_hot(fv_file_node *node)
{
    const fv_id given = AS_INT64(INPUT(0)), zero = AS_INT64(NUMBER(0));
    const fv_id depth = PLAIN(SQUEEZE, AS_INT64(INPUT(1)));
    const fv_id wrapped = PLUS(given, depth);
    const fv_id indices = PLAIN(SELECT, COMBINE(LESS, given, zero), wrapped, given);
    const fv_id off = fv_lower_pick(node->graph, INPUT(2), 0, 0);
    const fv_id on = fv_lower_pick(node->graph, INPUT(2), 0, 1);
    return fv_lower_one_hot(node, indices, depth, on, off, axis_of(node, -1));
}

static fv_id triangle(fv_file_node *node)
{
    const fv_id k = INPUT(1) == FV_NO_VALUE ? LIST(0) : INPUT(1);
    const fv_binary_kind side = fv_onnx_int(node, "upper", 1) ? FV_GREATER_EQUAL : FV_LESS_EQUAL;
    const fv_id kept = fv_graph_binary(node->graph, side, fv_lower_diagonals(node, INPUT(0)), k);
    return PLAIN(SELECT, kept, INPUT(0), PLAIN(CAST_LIKE, NUMBER(0), INPUT(0)));
}

static fv_id eye_like(fv_file_node *node)
{
    const fv_id k = LIST(fv_onnx_int(node, "k", 0));
    const fv_id eye = COMBINE(EQUAL, fv_lower_diagonals(node, INPUT(0)), k);
    if (!fv_onnx_has(node, "dtype")) return PLAIN(CAST_LIKE, eye, INPUT(0));
    const fv_dtype dtype = fv_onnx_dtype(fv_onnx_int(node, "dtype", 0));
    if (!dtype) return fv_node_decline(node, "of a type that is not a plain number");
    return fv_lower_cast(node->graph, eye, dtype);
}

static fv_id reverse_sequence(fv_file_node *node)
{
    return fv_lower_reverse_sequence(node, fv_onnx_int(node, "time_axis", 0),
                                     fv_onnx_int(node, "batch_axis", 1));
}

/* With `axes`, the amounts are scattered among zeros. */
static fv_id pad_amounts(fv_file_node *node)
{
    const fv_id listed = fv_onnx_operand(node, "pads", 1);
    if (INPUT(3) == FV_NO_VALUE) return listed;
    const fv_attrs attrs = {.index = {.axis = 1, .wraps = true}};
    const fv_id shape = PLAIN(CONCAT, LIST(2), fv_lower_rank(node, INPUT(0)));
    const fv_id zeros = PLAIN(EXPAND, LIST(0), shape), sides = RESHAPE(listed, LIST(2, -1));
    const fv_id all = FV_NODE(node->graph, FV_OP_SCATTER, &attrs, zeros, INPUT(3), sides);
    return RESHAPE(all, LIST(-1));
}

static fv_id pad(fv_file_node *node)
{
    static const fv_border borders[] = {FV_BORDER_ZEROS, FV_BORDER_EDGE, FV_BORDER_REFLECT,
                                        FV_BORDER_WRAP};
    const int mode = fv_onnx_choice(node, "mode", "constant edge reflect wrap");
    const fv_id amounts = pad_amounts(node);
    if (!mode) return PLAIN(PAD, INPUT(0), amounts, fv_onnx_operand(node, "value", 2));
    return FV_NODE(node->graph, FV_OP_EXTEND, &(fv_attrs){.extend = borders[mode]}, INPUT(0),
                   amounts);
}

static fv_id top_k(fv_file_node *node)
{
    const fv_top_k_attrs attrs = {axis_of(node, -1), !fv_onnx_int(node, "largest", 1), FV_INT64};
    return fv_lower_top_k(node, attrs, fv_onnx_operand(node, "k", 1));
}

static fv_id nonzero(fv_file_node *node)
{
    return PLAIN(TRANSPOSE, fv_lower_where(node));
}

static fv_id compress(fv_file_node *node)
{
    const fv_id x = fv_onnx_has(node, "axis") ? INPUT(0) : RESHAPE(INPUT(0), LIST(-1));
    const fv_attrs attrs = {.index.axis = axis_of(node, 0)};
    return FV_NODE(node->graph, FV_OP_GATHER, &attrs, x, fv_lower_nonzero(node, INPUT(1)));
}

/* Gives a row of image, class and index for each box that is kept. */
static fv_id suppress(fv_file_node *node)
{
    const fv_attrs attrs = {.suppress.centred = fv_onnx_int(node, "center_point_box", 0)};
    const fv_id most = INPUT(2) == FV_NO_VALUE ? LIST(0) : INPUT(2);
    const fv_id kept = AS_INT64(
        FV_NODE(node->graph, FV_OP_SUPPRESS, &attrs, INPUT(0), INPUT(1), most, INPUT(3), INPUT(4)));
    const fv_id places = fv_lower_nonzero(node, COMBINE(GREATER_EQUAL, kept, LIST(0)));
    const fv_id owners = fv_lower_range(node->graph, fv_lower_unravel(node, places, kept), 1, 0, 2);
    const fv_id indices = PLAIN(GATHER, RESHAPE(kept, LIST(-1, 1)), places);
    return FV_NODE(node->graph, FV_OP_CONCAT, &(fv_attrs){.concat_axis = 1}, owners, indices);
}

#define INDEXED(direction, how)      \
    indexed, FV_OP_##direction,      \
    {                                \
        .index.kind = FV_INDEX_##how \
    }

const fv_rule fv_onnx_pick_rules[] = {
    {"Gather", gather, .known = "axis"},
    {"GatherElements", INDEXED(GATHER, ELEMENTS), .known = "axis"},
    {"GatherND", INDEXED(GATHER, TUPLES), .known = "batch_dims"},
    {"Scatter", INDEXED(SCATTER, ELEMENTS), .known = "axis"},
    {"ScatterElements", INDEXED(SCATTER, ELEMENTS), .known = "axis reduction"},
    {"ScatterND", INDEXED(SCATTER, TUPLES), .known = "reduction"},
    {"ConstantOfShape", constant_of_shape, .known = "value"},
    {"Expand", .op = FV_OP_EXPAND},
    {"Tile", .lower = fv_lower_tile},
    {"Range", .op = FV_OP_RANGE, .known = "stash_type"},
    {"Size", .lower = size},
    {"OneHot", one_hot, .known = "axis"},
    {"Trilu", triangle, .known = "upper"},
    {"EyeLike", eye_like, .known = "dtype k"},
    {"ReverseSequence", reverse_sequence, .known = "batch_axis time_axis"},
    {"Pad", pad, .known = "mode pads value"},
    {"TopK", top_k, .known = "axis k largest sorted"},
    {"NonZero", .lower = nonzero},
    {"Compress", compress, .known = "axis"},
    {"NonMaxSuppression", suppress, .known = "center_point_box"},
    {0},
};
