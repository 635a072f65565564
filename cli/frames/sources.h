/* What a command's INPUT operands hold, and where --draw puts each. */
#ifndef CLI_FRAMES_SOURCES_H
#define CLI_FRAMES_SOURCES_H

#include "command.h"
#include "frames/head_start.h"
#include "media/kind.h"

typedef struct cli_source {
    const char *input;
    const char *name;           /* the same without a password, to be shown or saved */
    const char *label;          /* for the names of outputs: "photo.jpg", "day1/2.jpg", "camera0" */
    fv_media_kind kind;         /* a picture, a video, a camera or a stream */
    const char *drawing;        /* its own file, or NULL */
    int32_t camera_size[2];     /* to ask for; zeros leave it as it is */
    cli_head_start *head_start; /* or NULL */
} cli_source;

typedef struct cli_sources {
    bool recursive;
    const char *passed_over; /* an output's folder, which is then not read; or NULL */

    cli_source *items;
    size_t count, capacity;
    size_t pictures, streams;
    size_t missing; /* operands that are not there, or folders with nothing to read */

    const char *drawing_folder; /* to be made, or NULL */
    const char *joint_video;    /* one video of all the pictures, or NULL */
} cli_sources;

/* Opens up the folders, and claims every input. It reports what is missing, and fails if that is
 * everything. Free the list after a failure too. */
fv_status cli_sources_list(cli_call *call, cli_sources *sources, fv_error *err);
void cli_sources_free(cli_sources *sources);

/* Whether an output's `path` is a folder, or ends in a slash, or has no dot. */
bool cli_names_a_folder(const char *path);

/* Works out and claims the files that `--draw path` means. Errors: FV_ERR_ARGUMENT. */
fv_status cli_sources_place_drawings(cli_call *call, cli_sources *sources, const char *path,
                                     fv_error *err);

#endif
