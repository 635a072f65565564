/* Reads back the lines that `foveal pose --json` wrote for one video or picture. */
#ifndef CLI_RIG_SAVED_H
#define CLI_RIG_SAVED_H

#include <foveal/pose.h>

#include <stdbool.h>

bool cli_names_saved_people(const char *path);

typedef struct cli_saved_frame {
    fv_people *people;
    int32_t width, height;
    double time;
} cli_saved_frame;

typedef fv_status cli_saved_fn(void *user, const cli_saved_frame *frame, fv_error *err);

/* Calls `take` with each frame in turn. */
fv_status cli_saved_read(const char *path, cli_saved_fn *take, void *user, fv_error *err);

#endif
