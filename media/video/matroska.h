/* Carries pictures to ffmpeg in the least Matroska that gives each one a time (RFC 9559). */
#ifndef FV_MEDIA_VIDEO_MATROSKA_H
#define FV_MEDIA_VIDEO_MATROSKA_H

#include "media/ffmpeg.h"

#include <foveal/media.h>

/* These give false if the child has ended. Every picture has the size that the start gave. */
bool fv_matroska_start(fv_ffmpeg *child, int32_t width, int32_t height, double rate);
bool fv_matroska_add(fv_ffmpeg *child, const fv_picture *picture, double seconds);

#endif
