/* Shared lowerings of operators that pick, repeat or rank elements. */
#ifndef FV_FORMATS_LOWER_PICKS_H
#define FV_FORMATS_LOWER_PICKS_H

#include "formats/lower/lower.h"

/* Rules, with their inputs in TensorFlow's order. */
fv_lower_fn fv_lower_tile;            /* x, repeats */
fv_lower_fn fv_lower_fill;            /* dimensions, value */
fv_lower_fn fv_lower_broadcast_shape; /* two shapes */
fv_lower_fn fv_lower_where;           /* x: the places that are not zero, one to a row */
fv_lower_fn fv_lower_scatter_sums;    /* indices, updates, dimensions */
fv_lower_fn fv_lower_sparse_to_dense; /* indices, dimensions, values, default */
fv_lower_fn fv_lower_segments;        /* x, ids, count: by the rule's binary operator */
fv_lower_fn fv_lower_space_to_batch;  /* x, block, paddings */
fv_lower_fn fv_lower_batch_to_space;  /* x, block, crops */

/* Tiles the first input. */
fv_id fv_lower_repeat(fv_file_node *node, fv_id repeats);

/* An int64 vector of one. */
fv_id fv_lower_rank(fv_file_node *node, fv_id x);

/* Of the first input's shape, and of its type where `dtype` is FV_DTYPE_NONE. */
fv_id fv_lower_filled_like(fv_file_node *node, float value, fv_dtype dtype);

/* Of the first input by the second. `axis` may be FV_NO_VALUE, for the attribute's. */
fv_id fv_lower_gather(fv_file_node *node, fv_index_attrs attrs, fv_id axis);

/* An index outside 0 to depth - 1 gives a line that is all `off`. */
fv_id fv_lower_one_hot(fv_file_node *node, fv_id indices, fv_id depth, fv_id on, fv_id off,
                       int64_t axis);

/* For x's last two axes, a matrix of each column's number less its row's. */
fv_id fv_lower_diagonals(fv_file_node *node, fv_id x);

/* x, the length to reverse in each of a batch. */
fv_id fv_lower_reverse_sequence(fv_file_node *node, int64_t axis, int64_t batch_axis);

/* The row-major places where x is not zero, and such places as rows of coordinates. */
fv_id fv_lower_nonzero(fv_file_node *node, fv_id x);
fv_id fv_lower_unravel(fv_file_node *node, fv_id places, fv_id x);

/* Of the first input: the values, and the indices as the second output. */
fv_id fv_lower_top_k(fv_file_node *node, fv_top_k_attrs attrs, fv_id k);

/* Boxes, scores, most, [overlap], [floor], [sigma]. Gives the indices, their scores if there is a
 * sigma, and their count. When `padded`, zeros make them up to the most. */
fv_id fv_lower_suppress(fv_file_node *node, bool strict, bool padded);

/* Between N, C and the spatial axes, and channels-last. The rank may be -1. */
fv_id fv_lower_turn(fv_file_node *node, fv_id x, int32_t rank, bool to_channels_last);

/* Pools x, which has the first input's rank, over 1 to 3 axes. The last two are attrs->plane's, and
 * one alone is its width. A second output gets the places of the maxima. */
fv_id fv_lower_pool(fv_file_node *node, fv_id x, int32_t axes, bool channels_first,
                    const fv_pool_index_attrs *attrs);

#endif
