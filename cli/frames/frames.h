/* What every command that looks at pictures and video shares: its INPUT operands, --json, --draw
 * and --show, the progress bar and the summary. The command brings a job. */
#ifndef CLI_FRAMES_FRAMES_H
#define CLI_FRAMES_FRAMES_H

#include "device.h"
#include "frames/depth.h"
#include "frames/tally.h"
#include "json.h"
#include "output.h"

/* The first argument of each function is `model`, a tracker or a result. Several threads call them
 * at once, but never with the same result. `device` is an index of cli_devices. */
typedef struct cli_job {
    const void *model;
    cli_noun finds;

    /* For a video. Both are NULL if its frames stand alone. */
    fv_status (*create_tracker)(const void *model, int device, bool is_live, void **tracker,
                                fv_error *err);
    void (*free_tracker)(void *tracker);

    /* Whether `find` builds on a video's last frame. It then gets them in order, on the tracker's
     * device. Otherwise it gets several at once, and must leave the tracker as it is. */
    bool has_memory;
    int batch; /* frames that `find` can put together if it gets them at once; or 0 */

    /* Links a video's results, in order; may be NULL. After each frame that `find` has searched,
     * `skip` more come here alone. */
    fv_status (*follow)(void *tracker, const fv_image *image, bool was_searched, void *result,
                        fv_error *err);
    int32_t skip;

    /* Gives a video's results their last touch, in order, while `find` goes on with the same
     * tracker. In a file, that has by then seen `look_ahead` more frames, or all. May be NULL. */
    fv_status (*settle)(void *tracker, void *result, fv_error *err);
    int look_ahead;

    void *(*create_result)(void);
    void (*free_result)(void *result);

    /* `tracker` is NULL for a still. */
    fv_status (*find)(const void *model, int device, void *tracker, const fv_image *image,
                      void *result, fv_error *err);
    size_t (*count)(const void *result);
    json_t *(*describe)(const void *result); /* an object of the job's keys */
    fv_status (*draw)(const void *result, fv_picture *picture, fv_error *err);

    /* Writes the job's own files for a frame; NULL if none were asked for. */
    fv_status (*save)(const void *model, const void *result, const cli_source *source,
                      int64_t frame, fv_error *err);
    const char *save_folder; /* if they go into one */

    /* The same for one file of all frames: the main thread calls it, in their order. */
    fv_status (*collect)(void *collection, const void *result, const cli_source *source,
                         int64_t frame, fv_error *err);
    fv_status (*finish)(void *collection, fv_error *err); /* unless an output failed; may be NULL */
    void *collection;
    const char *collection_path;   /* or NULL */
    cli_output *collection_output; /* the job opens it, unless the call has --resume */

    /* What the summary says of a picture beside the count; may be NULL. */
    void (*name_finds)(const void *result, char *text, size_t size);
} cli_job;

typedef struct cli_frames {
    const char *json, *draw;
    bool show, resume;
    int32_t bits;
    cli_sources sources;
} cli_frames;

/* clang-format off */
#define CLI_FRAMES_FLAGS(frames)                                                                   \
    {"json", "FILE|-", "write one line of JSON for each frame", .text = &(frames)->json},          \
    {"draw", "PATH", "draw the results into a picture, a video, or a folder with a file for each " \
     "input", .text = &(frames)->draw},                                                            \
    {"show", NULL, "draw the results in a window; closing it stops the run",                       \
     .on = &(frames)->show},                                                                       \
    {"recursive", NULL, "also read the folders inside a folder; outputs mirror the tree",          \
     .on = &(frames)->sources.recursive},                                                          \
    {"resume", NULL, "go on where the same call was stopped or killed, and record the progress",   \
     .on = &(frames)->resume},                                                                     \
    CLI_BITS_FLAG(&(frames)->bits)
/* clang-format on */

/* Lists the inputs and checks the outputs. Call it before the slow work of opening a model, and
 * cli_sources_free at the end. */
fv_status cli_frames_plan(cli_call *call, cli_frames *frames, fv_error *err);

/* An input that cannot be read is reported and skipped, and makes the call fail at its end. */
fv_status cli_frames_run(cli_call *call, const cli_frames *frames, const cli_job *job,
                         const cli_devices *devices, bool quiet, fv_error *err);

#endif
