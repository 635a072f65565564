/* Lowerings that several formats share. Sizes that a file leaves open become expressions of
 * shapes, which the engine works out when it makes a plan. */
#ifndef FV_FORMATS_LOWER_LOWER_H
#define FV_FORMATS_LOWER_LOWER_H

#include "formats/lower/node.h"

#define FV_TO_THE_END INT64_MAX
#define FV_PLAIN_WINDOW ((fv_window){.strides = {1, 1}, .dilations = {1, 1}})

/* Rules. */
fv_lower_fn fv_lower_chain; /* joins all the inputs with the rule's binary operator */
fv_lower_fn fv_lower_first_input;
fv_lower_fn fv_lower_sized_slice; /* x, starts, sizes; a size of -1 takes the rest */
fv_lower_fn fv_lower_transpose;   /* x, axes */
fv_lower_fn fv_lower_axis_split;  /* axis, x */
fv_lower_fn fv_lower_sized_split; /* x, sizes, axis */

/* These take the node's first input, or all of them. */
fv_id fv_lower_permute(fv_file_node *node, const int64_t *axes, int32_t rank);
fv_id fv_lower_squeeze(fv_file_node *node, const int64_t *axes, int32_t count); /* none: every 1 */
fv_id fv_lower_stack(fv_file_node *node, int64_t axis);
fv_id fv_lower_unstack(fv_file_node *node, int64_t axis);
fv_id fv_lower_concat(fv_file_node *node, int32_t input_count, int64_t axis);

/* Cuts x into the node's outputs, by sizes of which one may be -1, or evenly if there are none. */
fv_id fv_lower_split(fv_file_node *node, fv_id x, int64_t axis, const int64_t *sizes, size_t count);
fv_id fv_lower_split_by(fv_file_node *node, fv_id x, fv_id axis, fv_id sizes);

/* x at one index of an axis, which is dropped. */
fv_id fv_lower_pick(fv_graph *graph, fv_id x, int64_t axis, int64_t index);

fv_id fv_lower_cast(fv_graph *graph, fv_id x, fv_dtype dtype);
fv_id fv_lower_times(fv_graph *graph, fv_id x, float factor);
fv_id fv_lower_int(fv_graph *graph, int64_t value); /* a vector of one */

/* x[start:end] along one axis, and the same of x's shape. */
fv_id fv_lower_range(fv_graph *graph, fv_id x, int64_t axis, int64_t start, int64_t end);
fv_id fv_lower_between(fv_graph *graph, fv_id x, int64_t axis, fv_id start, fv_id end);
fv_id fv_lower_dimensions(fv_graph *graph, fv_id x, int64_t start, int64_t end);

/* x, new height and width: TensorFlow's resize, of a channels-last image. */
fv_id fv_lower_resize(fv_file_node *node, fv_interpolation how, bool align_corners,
                      bool half_pixel);

/* An operator on the first input as an image, with the transposes that a channels-first one needs.
 * The other operands may be FV_NO_VALUE. */
fv_id fv_lower_on_image(fv_file_node *node, bool channels_first, fv_op_kind op,
                        const fv_attrs *attrs, fv_id second, fv_id third);

/* Combines x, which has the first input's rank, with a vector that runs along its axis 1. */
fv_id fv_lower_per_channel(fv_file_node *node, fv_binary_kind kind, fv_id x, fv_id vector);

/* Batch normalisation of the first input by stored statistics, as x * factor + offset. The two are
 * expressions of constants, which the engine folds into a convolution before them. */
typedef struct fv_statistics {
    fv_id scale, bias, mean, variance;
    float epsilon;
} fv_statistics;

fv_id fv_lower_batch_norm(fv_file_node *node, bool channels_first, const fv_statistics *stored);

#endif
