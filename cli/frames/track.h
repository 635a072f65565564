/* What happens to each source of a run, and to its frames, in each stage of the pipeline. */
#ifndef CLI_FRAMES_TRACK_H
#define CLI_FRAMES_TRACK_H

#include "frames/film.h"
#include "frames/frames.h"
#include "resume/resume.h"

#define CLI_JOINT_VIDEO_RATE 30.0

/* What the sources share. */
typedef struct cli_run {
    const cli_frames *frames;
    const cli_job *job;
    const cli_devices *devices;
    int most_computing; /* on each */
    int read_ahead;
    int trackers_on[CLI_MAX_DEVICES]; /* of the videos that are open */
    const atomic_bool *stop;
    bool draws, summarises;
    bool may_note_depth; /* once is enough for a whole folder */
    cli_output lines;    /* of JSON, or else of the summary */
    cli_film stills;
    cli_tally tally;
    size_t failed;
    bool has_lost_device;

    size_t *order; /* the sources to be read, or NULL for all */
    size_t count;
    cli_resume *resume; /* or NULL */

    /* If this is set, the first line of JSON is not written but compared, which ends the run. */
    const char *expected;
    bool is_as_expected;
} cli_run;

/* Sets the pipeline's `user` and its functions. */
void cli_tracks_attach(cli_run *run, fv_pipeline *pipeline);
fv_status cli_run_print(cli_run *run, const char *line, fv_error *err);

#endif
