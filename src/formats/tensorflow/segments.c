/* Operators that sort rows into numbered groups. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/tensorflow.h"

#include <float.h>

static fv_id item_shape(fv_file_node *node)
{
    return fv_lower_between(node->graph, SHAPE_OF(INPUT(0)), 0, fv_lower_rank(node, INPUT(1)),
                            LIST(FV_TO_THE_END));
}

/* `count` items that hold `value`. */
static fv_id blank_groups(fv_file_node *node, fv_id value, fv_id count)
{
    const fv_id shape = PLAIN(CONCAT, RESHAPE(AS_INT64(count), LIST(1)), item_shape(node));
    return PLAIN(EXPAND, PLAIN(CAST_LIKE, value, INPUT(0)), shape);
}

static fv_id joined(fv_file_node *node, fv_id groups, fv_id x, bool drops_negative)
{
    const fv_attrs attrs = {.index = {.drops_negative = drops_negative,
                                      .combines = true,
                                      .combination = node->rule->attrs.binary.kind}};
    return FV_NODE(node->graph, FV_OP_SCATTER, &attrs, groups, INPUT(1), x);
}

/* A group without rows has the type's furthest finite number. */
static fv_id unsorted_extremes(fv_file_node *node)
{
    const fv_dtype dtype = fv_tf_dtype(fv_tf_message(node), "T", FV_FLOAT32);
    const bool is_lowest = node->rule->attrs.binary.kind == FV_MAXIMUM;
    if (!fv_dtype_is_float(dtype) && dtype != FV_INT32 && dtype != FV_INT64)
        return fv_node_decline(node, "of that type");
    const double most = dtype == FV_FLOAT16   ? 65504
                        : dtype == FV_FLOAT32 ? FLT_MAX
                        : dtype == FV_INT32   ? (double)INT32_MAX + is_lowest
                                              : DBL_MAX;
    fv_id start;
    const fv_shape scalar = {0};
    const fv_view view =
        fv_view_dense(dtype, &scalar, fv_graph_new_constant(node->graph, dtype, &scalar, &start));
    if (view.data) fv_view_set(&view, 0, is_lowest ? -most : most);
    return joined(node, blank_groups(node, start, INPUT(2)), INPUT(0), true);
}

/* As many groups as the last id needs. */
static fv_id sorted_groups(fv_file_node *node, float value)
{
    const fv_id ids = PLAIN(CONCAT, LIST(-1), AS_INT64(INPUT(1)));
    return blank_groups(node, NUMBER(value), PLUS(REDUCE(MAXIMUM, ids, FV_NO_VALUE), LIST(1)));
}

static fv_id sorted(fv_file_node *node)
{
    const fv_binary_kind kind = node->rule->attrs.binary.kind;
    fv_id groups = sorted_groups(node, kind == FV_MULTIPLY);
    /* An extreme starts from any of its rows, so that only a group without rows is 0. */
    if (kind == FV_MAXIMUM || kind == FV_MINIMUM)
        groups = PLAIN(SCATTER, groups, INPUT(1), INPUT(0));
    return joined(node, groups, INPUT(0), false);
}

static fv_id sorted_means(fv_file_node *node)
{
    const fv_id one = PLAIN(CAST_LIKE, NUMBER(1), INPUT(0));
    const fv_id counts = joined(node, sorted_groups(node, 0), one, false);
    return OVER(sorted(node), COMBINE(MAXIMUM, counts, one));
}

static fv_id partition(fv_file_node *node)
{
    const fv_id count = RESHAPE(SIZE_OF(INPUT(1)), LIST(1));
    const fv_id ids = RESHAPE(AS_INT64(INPUT(1)), count);
    const fv_id rows = RESHAPE(INPUT(0), PLAIN(CONCAT, count, item_shape(node)));
    const fv_id known = COMBINE(AND, COMBINE(GREATER_EQUAL, ids, LIST(0)),
                                COMBINE(LESS, ids, LIST(node->output_count)));
    node->graph->after = PLAIN(ASSERT, known);
    for (int32_t i = 0; i < node->output_count; i++)
        node->outputs[i] =
            PLAIN(GATHER, rows, fv_lower_nonzero(node, COMBINE(EQUAL, ids, LIST(i))));
    return node->outputs[0];
}

const fv_rule fv_tf_segment_rules[] = {
    {"UnsortedSegmentMax", unsorted_extremes, FV_BINARY_RULE(FV_MAXIMUM)},
    {"UnsortedSegmentMin", unsorted_extremes, FV_BINARY_RULE(FV_MINIMUM)},
    {"SegmentSum", sorted, FV_BINARY_RULE(FV_ADD)},
    {"SegmentProd", sorted, FV_BINARY_RULE(FV_MULTIPLY)},
    {"SegmentMax", sorted, FV_BINARY_RULE(FV_MAXIMUM)},
    {"SegmentMin", sorted, FV_BINARY_RULE(FV_MINIMUM)},
    {"SegmentMean", sorted_means, FV_BINARY_RULE(FV_ADD)},
    {"DynamicPartition", partition, .known = "num_partitions"},
    {0},
};
