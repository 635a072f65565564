/* Lowerings of operators that choose by their input's values. Where those decide a size too, the
 * result is cut from one of a fixed size. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"

enum { BOXES, SCORES, MOST, OVERLAP, FLOOR, SIGMA };

fv_id fv_lower_nonzero(fv_file_node *node, fv_id x)
{
    const fv_id padded = PLAIN(NONZERO, x);
    const fv_id count = fv_lower_range(node->graph, padded, 0, -1, FV_TO_THE_END);
    return fv_lower_between(node->graph, padded, 0, LIST(0), count);
}

fv_id fv_lower_unravel(fv_file_node *node, fv_id places, fv_id x)
{
    const fv_attrs products = {.scan = {.multiplies = true, .exclusive = true, .reverse = true}};
    const fv_id shape = SHAPE_OF(x);
    const fv_id strides = FV_NODE(node->graph, FV_OP_SCAN, &products, shape, LIST(0));
    const fv_id column = PLAIN(UNSQUEEZE, AS_INT64(places), LIST(1));
    const fv_id rows = COMBINE(REMAINDER, OVER(column, strides), shape);
    fv_node_set_rank(node, rows, 2);
    return rows;
}

fv_id fv_lower_where(fv_file_node *node)
{
    return fv_lower_unravel(node, fv_lower_nonzero(node, INPUT(0)), INPUT(0));
}

fv_id fv_lower_top_k(fv_file_node *node, fv_top_k_attrs attrs, fv_id k)
{
    const fv_attrs picking = {.index = {.kind = FV_INDEX_ELEMENTS, .axis = attrs.axis}};
    const fv_id indices =
        FV_NODE(node->graph, FV_OP_TOP_K, &(fv_attrs){.top_k = attrs}, INPUT(0), k);
    if (node->output_count > 1) node->outputs[1] = indices;
    return FV_NODE(node->graph, FV_OP_GATHER, &picking, INPUT(0), indices);
}

static fv_id suppressed(fv_file_node *node, fv_suppress_attrs attrs)
{
    const fv_id boxes = PLAIN(UNSQUEEZE, INPUT(BOXES), LIST(0));
    const fv_id scores = PLAIN(UNSQUEEZE, INPUT(SCORES), LIST(0, 1));
    const fv_id kept = FV_NODE(node->graph, FV_OP_SUPPRESS, &(fv_attrs){.suppress = attrs}, boxes,
                               scores, INPUT(MOST), INPUT(OVERLAP), INPUT(FLOOR), INPUT(SIGMA));
    return PLAIN(SQUEEZE, kept, LIST(0, 1));
}

static fv_id sized(fv_file_node *node, fv_id vector, fv_id count, bool padded)
{
    if (!padded) return fv_lower_between(node->graph, vector, 0, LIST(0), count);
    const fv_id missing = MINUS(AS_INT64(INPUT(MOST)), SHAPE_OF(vector));
    return PLAIN(PAD, vector, PLAIN(CONCAT, LIST(0), missing));
}

fv_id fv_lower_suppress(fv_file_node *node, bool strict, bool padded)
{
    const fv_id kept = suppressed(node, (fv_suppress_attrs){.strict = strict});
    const fv_id zero = fv_lower_cast(node->graph, NUMBER(0), FV_INT32);
    const fv_id valid = COMBINE(GREATER_EQUAL, kept, zero);
    const fv_id count = REDUCE(SUM, fv_lower_cast(node->graph, valid, FV_INT32), FV_NO_VALUE);
    const fv_id indices = padded ? COMBINE(MAXIMUM, kept, zero) : kept;
    const int32_t count_output = INPUT(SIGMA) == FV_NO_VALUE ? 1 : 2;
    if (node->output_count > count_output) node->outputs[count_output] = count;
    if (count_output == 2 && node->output_count > 1) {
        fv_view sigma;
        fv_id scores;
        if (fv_node_stored(node, INPUT(SIGMA), &sigma) && fv_shape_elements(&sigma.shape) &&
            fv_view_get(&sigma, 0) == 0) {
            const fv_id own = PLAIN(GATHER, INPUT(SCORES), COMBINE(MAXIMUM, kept, zero));
            scores = PLAIN(SELECT, valid, own, NUMBER(0));
        } else {
            scores = suppressed(node, (fv_suppress_attrs){.strict = strict, .gives_scores = true});
        }
        node->outputs[1] = sized(node, scores, count, padded);
    }
    return sized(node, indices, count, padded);
}
