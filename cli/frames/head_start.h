/* Starts a video's ffmpeg while the device and the model open, as each takes tenths of a second. */
#ifndef CLI_FRAMES_HEAD_START_H
#define CLI_FRAMES_HEAD_START_H

#include "media/video/reader.h"

typedef struct cli_head_start cli_head_start;

/* NULL if `path` is no regular file: a pipe would make it wait, and a camera's frames grow old. */
cli_head_start *cli_head_start_begin(const char *path);

/* Gives the video away, once. NULL if it did not open, which is left for another try to explain.
 * Both accept NULL. */
fv_video *cli_head_start_take(cli_head_start *start);
void cli_head_start_free(cli_head_start *start);

#endif
