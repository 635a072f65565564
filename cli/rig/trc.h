/* The marker files of --trc, which OpenSim reads: one for each person, in metres with y up. */
#ifndef CLI_RIG_TRC_H
#define CLI_RIG_TRC_H

#include "rig/scene.h"
#include "rig/upright.h"

#include <stdio.h>

/* Set the first fields and zero the rest. */
typedef struct cli_trc {
    const char *folder;
    fv_upright upright;
    double rate, patience;
    int64_t least_seen; /* frames, or the person gets no file */

    /* A file's heading counts its rows, so they wait in a scratch file until the person has gone.
     */
    struct cli_trc_person {
        int64_t id, first, last, seen;
        const fv_skeleton_info *sets[FV_SET_COUNT];
        FILE *rows;
    } * people;
    size_t count, capacity, written;
} cli_trc;

fv_status cli_trc_add(cli_trc *trc, const fv_scene *scene, int64_t frame, fv_error *err);
fv_status cli_trc_finish(cli_trc *trc, fv_error *err);
void cli_trc_free(cli_trc *trc);

#endif
