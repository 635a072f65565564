/* The files of --write_keypoint, which OpenCV's FileStorage reads. */
#ifndef CLI_OPENPOSE_STORAGE_H
#define CLI_OPENPOSE_STORAGE_H

#include "openpose/instant.h"

/* `format` may be NULL. */
bool op_storage_can_write(const char *format);

/* One file for the bodies, and one for each other set that was asked for. Each has a matrix for
 * each view. */
fv_status op_storage_write(const op_settings *settings, const op_instant *instant, fv_error *err);

#endif
