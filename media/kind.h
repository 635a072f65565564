/* Tells pictures from videos. */
#ifndef FV_MEDIA_KIND_H
#define FV_MEDIA_KIND_H

#include <foveal/core.h>

#include <stdbool.h>

typedef enum fv_media_kind {
    FV_MEDIA_OTHER,
    FV_MEDIA_PICTURE,
    FV_MEDIA_VIDEO,
    FV_MEDIA_CAMERA, /* camera:N or /dev/videoN */
    FV_MEDIA_STREAM, /* SCHEME://... */
    FV_MEDIA_FOLDER
} fv_media_kind;

/* What an input is; never FV_MEDIA_OTHER. A file that exists is a file, whatever its name. It is a
 * picture if it starts like one, or is named like one and does not start like a video; anything
 * else is for the video reader to judge. A name that is nothing counts as a picture, whose reader
 * says so. */
fv_media_kind fv_input_kind(const char *input);

/* The input as it may be shown or saved: a URL loses its password. */
void fv_input_name(const char *input, char *name, size_t capacity);

/* FV_MEDIA_PICTURE, FV_MEDIA_VIDEO or FV_MEDIA_OTHER, by the extension alone, in any letter case:
 * for choosing among a folder's files, and for outputs. */
fv_media_kind fv_extension_kind(const char *path);

/* Whether `path` ends in a dot and one of the space-separated `extensions`, in any letter case. */
bool fv_has_extension(const char *path, const char *extensions);

/* ffmpeg's name for the reader of a still that starts with these bytes, or NULL if none does. */
const char *fv_still_reader(const uint8_t *start, size_t size);

#endif
