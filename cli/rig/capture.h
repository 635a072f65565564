/* foveal pose --rig: each view's people come in at their own pace, and people in 3-D go out.
 *
 *     views (spools) -> survey (offsets, order) -> instants -> fv_rig -> results */
#ifndef CLI_RIG_CAPTURE_H
#define CLI_RIG_CAPTURE_H

#include "frames/frames.h"
#include "people/model.h"
#include "rig/results.h"
#include "rig/survey.h"

typedef struct cli_capture {
    const char *folder, *offsets;
    float fps;
    fv_rig_options options;
    bool reads_saved; /* the inputs are files of --json, so no model is needed */

    const cli_sources *sources;
    const atomic_bool *stop;
    cli_views views;
    cli_survey survey;
    cli_instants instants;
    fv_rig *rig;
    fv_scene *scene;
    cli_results results;
} cli_capture;

/* clang-format off */
#define CLI_CAPTURE_FLAGS(capture)                                                                 \
    {"rig", "FOLDER", "find people in 3-D, from one input for each camera that is calibrated here",\
     .text = &(capture)->folder},                                                                  \
    {"trc", "FOLDER", "--rig: write each person's markers for OpenSim",                            \
     .text = &(capture)->results.trc.folder},                                                      \
    {"offsets", "SECONDS,...", "--rig: how much later each input began; 0 if all began together "  \
     "(default: found from how people move)", .text = &(capture)->offsets},                        \
    {"fps", "RATE", "--rig: frames a second, where each input is a folder of them (default 30)",   \
     .real = &(capture)->fps},                                                                     \
    {"min-views", "N", "--rig: how many cameras must agree on a point (default 2)",                \
     .number = &(capture)->options.min_views, .min = 2, .max = FV_RIG_MAX_CAMERAS},                \
    {"min-score", "T", "--rig: leave out keypoints that score less (default 0.3)",                 \
     .real = &(capture)->options.min_score}
/* clang-format on */

cli_capture cli_capture_defaults(void);

/* Refuses the flags that need --rig where it is not given, and those that it has no use for. */
fv_status cli_capture_check(const cli_capture *capture, const cli_pose_model *model, fv_error *err);

/* In place of cli_frames_plan: it takes --json, --draw and --show away from `frames`. */
fv_status cli_capture_plan(cli_call *call, cli_capture *capture, cli_frames *frames, bool quiet,
                           fv_error *err);

/* For each frame of each source, on one thread; then cli_capture_finish. */
fv_status cli_capture_add(cli_capture *capture, const cli_source *source, const fv_people *people,
                          int32_t width, int32_t height, double time, fv_error *err);
fv_status cli_capture_finish(cli_capture *capture, fv_error *err);

/* Both of those, where it `reads_saved`. */
fv_status cli_capture_replay(cli_capture *capture, fv_error *err);
void cli_capture_free(cli_capture *capture);

#endif
