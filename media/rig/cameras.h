/* OpenPose's camera files: OpenCV's XML with CameraMatrix, Intrinsics and Distortion. Ours add
 * ImageWidth, ImageHeight, OnFloor and FovealVersion, which OpenPose ignores. */
#ifndef FV_MEDIA_RIG_CAMERAS_H
#define FV_MEDIA_RIG_CAMERAS_H

#include "core/region.h"
#include "rig/camera.h"

#include <foveal/core.h>

enum { FV_MAX_CAMERA_FILE_BYTES = 16 << 20, FV_CAMERA_FILE_VERSION = 1 };

fv_status fv_camera_parse(const char *text, size_t size, fv_camera *camera, fv_error *err);
fv_status fv_camera_read(const char *path, fv_camera *camera, fv_error *err);

typedef struct fv_cameras {
    fv_camera *cameras;
    const char **names; /* of the files, without folder and extension */
    size_t count;
    const char **paths; /* where they were read */
} fv_cameras;

/* One file, or the .xml files of a folder in natural order (cam2 before cam10), of which there must
 * be one at least. The result lives in `memory`. */
fv_status fv_cameras_read(const char *path, fv_region *memory, fv_cameras *out, fv_error *err);

/* As NAME.xml, in a folder that exists. None is put in place until all have been written. */
fv_status fv_cameras_write(const fv_cameras *all, const char *folder, fv_error *err);

#endif
