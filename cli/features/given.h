/* The files that say where to look: masks and keypoints. Each is claimed as an input, and what is
 * read lives as long as the call. */
#ifndef CLI_FEATURES_GIVEN_H
#define CLI_FEATURES_GIVEN_H

#include "command.h"

#include <foveal/orb.h>

/* From a picture, or a .npy of rows and columns. A NULL `path` gives a NULL mask. */
fv_status cli_read_mask(cli_call *call, const char *path, const fv_image **out, fv_error *err);

/* From a .npy whose rows are x and y, or the six fields of a keypoint, or OpenCV's seven. */
fv_status cli_read_points(cli_call *call, const char *path, const fv_feature **out, size_t *count,
                          fv_error *err);

#endif
