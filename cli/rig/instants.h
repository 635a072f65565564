/* Takes the views' frames, whatever their rates, to instants at the steady rate of the first. */
#ifndef CLI_RIG_INSTANTS_H
#define CLI_RIG_INSTANTS_H

#include "rig/views.h"

/* Zero at first. */
typedef struct cli_instants {
    double rate, time;
    int64_t frame;
    const fv_people *people[FV_RIG_MAX_CAMERAS]; /* NULL for a view that has no frame then */

    int64_t next_frame;
    struct cli_cursor {
        int64_t place;
        fv_people *before, *after, *between;
        double before_time, after_time;
    } cursors[FV_RIG_MAX_CAMERAS];
} cli_instants;

/* `*found` is false if the next instant needs more frames, or all have been given. */
fv_status cli_instants_next(cli_instants *instants, const cli_views *views, bool has_ended,
                            bool *found, fv_error *err);
void cli_instants_free(cli_instants *instants);

#endif
