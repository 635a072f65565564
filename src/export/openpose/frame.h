/* What the functions of <foveal/openpose.h> share. */
#ifndef FV_EXPORT_OPENPOSE_FRAME_H
#define FV_EXPORT_OPENPOSE_FRAME_H

#include <foveal/openpose.h>

/* Errors: FV_ERR_ARGUMENT. Reads no points. */
fv_status fv_openpose_check_frame(const fv_openpose_frame *frame, fv_error *err);

/* Checks `given`, which may be NULL, and lays it over the defaults. */
fv_status fv_openpose_read_options(const fv_openpose_options *given, fv_openpose_options *options,
                                   fv_error *err);

/* Output pixels to one of the image's. */
double fv_openpose_output_scale(const fv_openpose_frame *frame, const fv_openpose_options *options);

/* As fv_openpose_json, with the first person's finite 3-D points for each fv_part_set. The list and
 * its items may be NULL. */
fv_status fv_openpose_json_3d(const fv_openpose_frame *frame, const fv_world_point *const *solids,
                              char **text, fv_error *err);

#endif
