/* The steps of a network's run: their work, and their times. */
#ifndef CLI_PROFILE_H
#define CLI_PROFILE_H

#include "graph/session.h"

#include <stdio.h>

enum { CLI_PROFILE_RUNS = 10 };

typedef struct cli_step {
    fv_step_report report; /* as it first ran */
    const fv_program *program;
    size_t siblings;                             /* the steps of its plan */
    double seconds, best_seconds, multiply_adds; /* of all its turns in one run */
} cli_step;

/* Zero is an empty one. */
typedef struct cli_profile {
    cli_step *steps;
    size_t count, capacity;
    size_t arena_bytes; /* the largest */
    fv_region names;
} cli_profile;

/* Adds a plan's steps, untimed. `steps` may be NULL, and otherwise gets them. */
fv_status cli_profile_note(cli_profile *profile, const fv_run *run, cli_step **steps,
                           fv_error *err);

/* Runs the request up to `most_runs` times, for about a second, and prints each step's best time.
 */
fv_status cli_profile_run(const fv_session *session, const fv_request *request, fv_outputs *outputs,
                          int most_runs, FILE *to, fv_error *err);
void cli_profile_free(cli_profile *profile);

#endif
