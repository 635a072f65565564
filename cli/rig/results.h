/* Where a rig's people go: JSON, TRC, a drawn view, or else a summary. */
#ifndef CLI_RIG_RESULTS_H
#define CLI_RIG_RESULTS_H

#include "frames/film.h"
#include "media/picture/stage.h"
#include "output.h"
#include "rig/instants.h"
#include "rig/trc.h"

/* Set the first fields and zero the rest. */
typedef struct cli_results {
    const char *json, *draw;
    bool show;
    cli_trc trc; /* its folder and its patience */

    cli_output lines;
    cli_film film;
    fv_stage *stage;
    int64_t frames, ids, used;
    double errors;
} cli_results;

fv_status cli_results_claim(cli_call *call, const cli_results *results, const cli_views *views,
                            fv_error *err);
fv_status cli_results_open(cli_results *results, const cli_views *views, fv_error *err);
fv_status cli_results_add(cli_results *results, const cli_views *views, const cli_instants *instant,
                          const fv_scene *scene, fv_error *err);

/* With `linger`, it then waits for the user to close the window. */
fv_status cli_results_finish(cli_results *results, bool linger, fv_error *err);
void cli_results_free(cli_results *results);

#endif
