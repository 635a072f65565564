/* Shared lowerings of matrix products and convolutions. */
#ifndef FV_FORMATS_LOWER_DENSE_H
#define FV_FORMATS_LOWER_DENSE_H

#include "formats/lower/lower.h"

fv_id fv_lower_product(fv_file_node *node, fv_id a, bool transposes_a, fv_id b, bool transposes_b);

/* A fully connected layer. x's axes from `axis` on are the inputs of one unit. `weights` is a
 * matrix with a row, or else a column, for each unit. `bias` may be left out. */
fv_id fv_lower_dense(fv_file_node *node, fv_id x, int64_t axis, fv_id weights, bool unit_rows,
                     fv_id bias);

/* NumPy's einsum of all the node's inputs. */
fv_id fv_lower_einsum(fv_file_node *node, fv_bytes equation);

enum { FV_MAX_SIDES = 3 };

/* A convolution along 1 to 3 axes, which take the place of H and W in the filter's layout. */
typedef struct fv_convolution {
    fv_id x, filter, bias;
    int32_t sides;
    bool channels_first;
    fv_filter_layout layout;
    int32_t groups;      /* 0: as many as the channels imply */
    bool depthwise_hwcm; /* see fv_conv_attrs; only along two axes, and not transposed */
    fv_padding padding;
    int64_t strides[FV_MAX_SIDES], dilations[FV_MAX_SIDES], pads[2][FV_MAX_SIDES];
} fv_convolution;

/* On the node's first three inputs, with strides and dilations of 1 and no padding. */
fv_convolution fv_convolution_of(const fv_file_node *node, int32_t sides, fv_filter_layout layout);

fv_id fv_lower_convolution(fv_file_node *node, const fv_convolution *conv);

/* The gradient of `conv` with respect to its input, so the filter's O counts the channels of x.
 * The result's sides are the vector `sizes`, or without it the least that fit, plus `extra` (which
 * may be NULL). `groups` is a vector of one. */
fv_id fv_lower_transposed_convolution(fv_file_node *node, const fv_convolution *conv, fv_id groups,
                                      fv_id sizes, const int64_t *extra);

/* The rest is for these lowerings themselves. */

/* Concatenates vectors. */
#define FV_JOIN(graph, ...) FV_NODE(graph, FV_OP_CONCAT, NULL, __VA_ARGS__)

/* A dimension of 0 is taken as it is. */
fv_id fv_lower_reshape(fv_graph *graph, fv_id x, fv_id dimensions);

/* The product of x's dimensions from `start` to just before `end`, as a vector of one. */
fv_id fv_lower_size(fv_graph *graph, fv_id x, int64_t start, int64_t end);

/* Moves one axis of a tensor of that rank to another place. */
fv_id fv_lower_move_axis(fv_graph *graph, fv_id x, int32_t rank, int32_t from, int32_t to);

/* Declines unless the window's numbers and the ranks make sense. */
bool fv_convolution_check(fv_file_node *node, const fv_convolution *conv);

/* The filter in the layout FV_FILTER_HWIO. */
fv_id fv_convolution_taps_first(fv_graph *graph, const fv_convolution *conv);

/* Zeros round the sides of a channels-last x; the amounts are vectors, and may be negative. */
fv_id fv_lower_pad_sides(fv_graph *graph, fv_id x, fv_id before, fv_id after);

#endif
