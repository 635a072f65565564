/* A rig's inputs, each with its camera, its clock and the people found so far. */
#ifndef CLI_RIG_VIEWS_H
#define CLI_RIG_VIEWS_H

#include "frames/sources.h"
#include "rig/spool.h"
#include "rig/sync.h"

typedef struct cli_view {
    const char *name, *label, *camera_name;
    size_t first_source; /* a folder of frames has one for each */
    cli_spool spool;
    int64_t frames;
    double first_time, last_time;
    double lag; /* live: from a frame's own time to the rig's */
} cli_view;

typedef struct cli_views {
    int count;
    bool are_live, are_stills, are_folders;
    double start; /* of a live rig's time, on this machine's clock */
    cli_view items[FV_RIG_MAX_CAMERAS];
    fv_camera cameras[FV_RIG_MAX_CAMERAS];
    fv_clock clocks[FV_RIG_MAX_CAMERAS];
} cli_views;

/* Reads the cameras in `folder`, and gives one to each input: by name if every input has a
 * camera's name in its own, and otherwise in order. An input is a source, or a folder of frames. */
fv_status cli_views_pair(cli_call *call, cli_views *views, const char *folder,
                         const cli_sources *sources, fv_error *err);

/* Keeps a frame's people, unless its time is not after the last one's. Checks its size. */
fv_status cli_views_add(cli_views *views, int index, const fv_people *people, int32_t width,
                        int32_t height, double time, fv_error *err);

/* Whether every view has come to `time` of the rig. A live one that has stalled is passed over. */
bool cli_views_have_reached(const cli_views *views, double time);
void cli_views_close(cli_views *views);

#endif
