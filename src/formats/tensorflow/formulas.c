/* Operators that are a few lines of arithmetic on others. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/tensorflow.h"

static fv_id along_last(fv_file_node *node, fv_id x, fv_id indices)
{
    return FV_NODE(node->graph, FV_OP_GATHER, &(fv_attrs){.index.axis = -1}, x, indices);
}

static fv_id last_length(fv_file_node *node, fv_id x)
{
    return fv_lower_dimensions(node->graph, x, -1, FV_TO_THE_END);
}

/* Later versions can name other diagonals and sizes, from input `first` to before `end`. */
static void require_main_diagonal(fv_file_node *node, int32_t first, int32_t end)
{
    for (int32_t i = first; i < end && i < node->input_count; i++)
        if (fv_node_int(node, i) != (i == first ? 0 : -1))
            fv_node_decline(node, "other than of the main diagonal");
}

static fv_id on_diagonal(fv_file_node *node, fv_id lines, fv_id matrices)
{
    const fv_id is_on = COMBINE(EQUAL, fv_lower_diagonals(node, matrices), LIST(0));
    return PLAIN(SELECT, is_on, PLAIN(UNSQUEEZE, lines, LIST(-2)), matrices);
}

static fv_id diagonal_matrices(fv_file_node *node)
{
    require_main_diagonal(node, 1, 4);
    const fv_id x = INPUT(0), rest = node->input_count > 4 ? INPUT(4) : NUMBER(0);
    const fv_id shape = PLAIN(CONCAT, SHAPE_OF(x), last_length(node, x));
    return on_diagonal(node, x, PLAIN(EXPAND, PLAIN(CAST_LIKE, rest, x), shape));
}

static fv_id set_diagonals(fv_file_node *node)
{
    require_main_diagonal(node, 2, 3);
    const fv_id last = MINUS(last_length(node, INPUT(1)), LIST(1));
    const fv_id columns = COMBINE(MINIMUM, COUNT_TO(last_length(node, INPUT(0))), last);
    return on_diagonal(node, along_last(node, INPUT(1), columns), INPUT(0));
}

static fv_id diagonals(fv_file_node *node)
{
    require_main_diagonal(node, 1, 2);
    const fv_id x = INPUT(0), batch = fv_lower_dimensions(node->graph, x, 0, -2);
    const fv_id rows = fv_lower_dimensions(node->graph, x, -2, -1), columns = last_length(node, x);
    const fv_id flat = RESHAPE(x, PLAIN(CONCAT, batch, TIMES(rows, columns)));
    const fv_id counted = COUNT_TO(COMBINE(MINIMUM, rows, columns));
    return along_last(node, flat, TIMES(counted, PLUS(columns, LIST(1))));
}

static fv_id cross(fv_file_node *node)
{
    const fv_id next = LIST(1, 2, 0), a = INPUT(0), b = INPUT(1);
    const fv_id turned =
        MINUS(TIMES(a, along_last(node, b, next)), TIMES(along_last(node, a, next), b));
    return along_last(node, turned, next);
}

static fv_id evenly_spaced(fv_file_node *node)
{
    const fv_id count = RESHAPE(AS_INT64(INPUT(2)), LIST(1)), start = INPUT(0);
    const fv_id gaps = PLAIN(CAST_LIKE, COMBINE(MAXIMUM, MINUS(count, LIST(1)), LIST(1)), start);
    const fv_id step = OVER(MINUS(INPUT(1), start), gaps);
    return PLUS(start, TIMES(PLAIN(CAST_LIKE, COUNT_TO(count), start), step));
}

static fv_id contrast(fv_file_node *node)
{
    const fv_id mean = fv_graph_reduce(node->graph, FV_REDUCE_MEAN, INPUT(0), LIST(-3, -2), true);
    return PLUS(TIMES(MINUS(INPUT(0), mean), PLAIN(CAST_LIKE, INPUT(1), mean)), mean);
}

/* Ties count as within, and a row with any score that is not finite as without. */
static fv_id in_top_k(fv_file_node *node)
{
    const fv_attrs picking = {.index = {.kind = FV_INDEX_ELEMENTS, .axis = 1}};
    const fv_id k =
        node->input_count > 2 ? AS_INT64(INPUT(2)) : LIST(fv_tf_int(fv_tf_message(node), "k", 0));
    const fv_id own =
        FV_NODE(node->graph, FV_OP_GATHER, &picking, INPUT(0), PLAIN(UNSQUEEZE, INPUT(1), LIST(1)));
    const fv_id better = REDUCE(SUM, AS_INT64(COMBINE(GREATER, INPUT(0), own)), LIST(1));
    return COMBINE(AND, COMBINE(LESS, better, k),
                   REDUCE(MINIMUM, APPLY(IS_FINITE, INPUT(0)), LIST(1)));
}

/* The first versions have one size of block, as an attribute. */
static fv_id square_blocks(fv_file_node *node)
{
    const int64_t size = fv_tf_int(fv_tf_message(node), "block_size", 0);
    fv_file_node general = *node;
    general.inputs = (fv_id[]){INPUT(0), LIST(size, size), INPUT(1)};
    general.input_count = 3;
    return node->rule->op == FV_OP_SPACE_TO_BATCH ? fv_lower_space_to_batch(&general)
                                                  : fv_lower_batch_to_space(&general);
}

const fv_rule fv_tf_formula_rules[] = {
    {"MatrixDiag", .lower = diagonal_matrices},
    {"MatrixDiagV2", .lower = diagonal_matrices},
    {"MatrixDiagV3", diagonal_matrices, .known = "align"},
    {"MatrixSetDiag", .lower = set_diagonals},
    {"MatrixSetDiagV2", .lower = set_diagonals},
    {"MatrixSetDiagV3", set_diagonals, .known = "align"},
    {"MatrixDiagPart", .lower = diagonals},
    {"MatrixDiagPartV2", .lower = diagonals},
    {"MatrixDiagPartV3", diagonals, .known = "align"},
    {"Cross", .lower = cross},
    {"LinSpace", .lower = evenly_spaced},
    {"AdjustContrastv2", .lower = contrast},
    {"InTopK", in_top_k, .known = "k"},
    {"InTopKV2", .lower = in_top_k},
    {"SpaceToBatch", square_blocks, FV_OP_SPACE_TO_BATCH, .known = "block_size"},
    {"BatchToSpace", square_blocks, FV_OP_BATCH_TO_SPACE, .known = "block_size"},
    {0},
};
