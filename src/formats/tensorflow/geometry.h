#ifndef FV_FORMATS_TENSORFLOW_GEOMETRY_H
#define FV_FORMATS_TENSORFLOW_GEOMETRY_H

#include "formats/tensorflow/tensorflow.h"

bool fv_tf_is_channels_first(fv_file_node *node);

/* The height's and the width's, of an attribute with a number for each axis of an image. */
void fv_tf_pair(fv_file_node *node, const char *name, int32_t values[2]);
fv_window fv_tf_window(fv_file_node *node);

fv_slice_attrs fv_tf_slice_masks(const fv_file_node *node);
fv_border fv_tf_mirror(fv_file_node *node);

#endif
