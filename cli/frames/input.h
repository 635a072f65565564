/* Reads the frames of one source, of whatever kind. */
#ifndef CLI_FRAMES_INPUT_H
#define CLI_FRAMES_INPUT_H

#include "frames/depth.h"
#include "frames/feed.h"
#include "pipeline/pace.h"
#include "pipeline/pipeline.h"

#include <foveal/media.h>

/* Zero at first; it keeps its memory from one read to the next. */
typedef struct cli_frame {
    fv_image image;
    int64_t number;
    fv_picture *picture; /* a still's pixels; for a video, free for drawing on */
    void *pixels;        /* a video's */
    size_t pixel_bytes;
} cli_frame;

typedef struct cli_input {
    const cli_source *source;
    fv_context *context;
    fv_depth depth; /* a still's */
    cli_feed feed;
    fv_video_info info; /* set with the first frame */
    fv_error refusal;   /* why it did not open */
    fv_pace pace;
    int64_t next_number;
    int64_t first_number; /* earlier frames are decoded and dropped */
} cli_input;

/* Waits only for a named pipe's writer. A failure comes from the first read. */
void cli_input_open(cli_input *input, const cli_source *source, int32_t bits, fv_context *context);

/* Skips frames of a live source when calls come too seldom, and reconnects to one that is lost.
 * Its frames may then have another size than `info` says. */
fv_status cli_input_read(cli_input *input, cli_frame *frame, fv_reading *reading, fv_error *err);
void cli_input_interrupt(cli_input *input);
void cli_input_close(cli_input *input);
void cli_frame_free(const cli_input *input, cli_frame *frame);

#endif
