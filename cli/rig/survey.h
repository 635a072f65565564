/* Finds the views' offsets and checks that they fit their cameras, from one stretch of time after
 * another until both are settled. */
#ifndef CLI_RIG_SURVEY_H
#define CLI_RIG_SURVEY_H

#include "rig/views.h"

/* Set the first fields and zero the rest. */
typedef struct cli_survey {
    float min_score;
    bool has_offsets, quiet;

    bool is_done;
    double start;                       /* of the next stretch, in each view's own time */
    int64_t places[FV_RIG_MAX_CAMERAS]; /* where that is in each spool */
    uint32_t compared, fitting;         /* as in fv_order */
} cli_survey;

/* Goes as far as the frames allow, and to the end if there will be no more. */
fv_status cli_survey_advance(cli_survey *survey, cli_views *views, bool has_ended, fv_error *err);

#endif
