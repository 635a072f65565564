/* Lowerings that several formats share. */
#ifndef FV_FORMATS_LOWER_H
#define FV_FORMATS_LOWER_H

#include "formats/node.h"

/* Rules. The first joins all the inputs with the rule's binary operator. */
fv_id fv_lower_chain(fv_node *node);
fv_id fv_lower_first_input(fv_node *node);
fv_id fv_lower_sized_slice(fv_node *node); /* x, starts, sizes; a size of -1 takes the rest */
fv_id fv_lower_transpose(fv_node *node);   /* x, constant axes */

/* These take the node's first input, or all of them. */
fv_id fv_lower_permute(fv_node *node, const int64_t *axes, int32_t rank);
fv_id fv_lower_squeeze(fv_node *node, const int64_t *axes, int32_t count); /* none: every 1 */
fv_id fv_lower_stack(fv_node *node, int64_t axis);
fv_id fv_lower_concat(fv_node *node, int32_t input_count, int64_t axis);

/* x, new height and width: TensorFlow's resize, of a channels-last image. */
fv_id fv_lower_resize(fv_node *node, fv_id x, bool nearest, bool align_corners, bool half_pixel);

fv_id fv_lower_cast(fv_graph *graph, fv_id x, fv_dtype dtype);

/* Combines x with a vector that runs along its axis 1. */
fv_id fv_lower_per_channel(fv_node *node, fv_binary_kind kind, fv_id x, fv_id vector);

/* Batch normalisation by stored statistics is x * factor + offset. The two are expressions of
 * constants, which the engine computes once and folds into a convolution before them. */
typedef struct fv_affine {
    fv_id factor, offset;
} fv_affine;

fv_affine fv_lower_statistics(fv_graph *graph, fv_id scale, fv_id bias, fv_id mean, fv_id variance,
                              float epsilon);

#endif
