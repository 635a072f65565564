/* --resume: finds how far an earlier run came, and records this one. For the main thread.
 *
 * A frame counts once its step is in the record, which is after all its results. Whatever a killed
 * run wrote beyond its last step is cut off and done again. */
#ifndef CLI_RESUME_RESUME_H
#define CLI_RESUME_RESUME_H

#include "frames/sources.h"
#include "resume/record.h"

enum { CLI_RESULT_FOLDERS = 2 };

/* Of one input. */
typedef struct cli_headway {
    int64_t frames;
    bool ended;
} cli_headway;

/* Set the first fields, where NULL is an output that was not asked for, and zero the rest. */
typedef struct cli_resume {
    const cli_sources *sources;
    const char *paths[CLI_GROWING_OUTPUTS]; /* --json, then --csv or --coco */
    cli_output *outputs[CLI_GROWING_OUTPUTS];
    const char *folders[CLI_RESULT_FOLDERS]; /* with a file for each picture, frame or video */

    cli_headway *done; /* for each source */
    cli_extent kept[CLI_GROWING_OUTPUTS];
    cli_record record;
    uint64_t kept_of_record;
    json_t *call;

    /* Where results were found without a record: their first line, and its source. */
    char *sample;
    size_t sample_source;
} cli_resume;

/* Fills `done`, or says why the run cannot go on. It changes no result. Close it after a failure
 * too. The caller must then check that this call would also make `sample`, if there is one. */
fv_status cli_resume_read(cli_call *call, cli_resume *resume, fv_error *err);

/* Opens the outputs at the last step. */
fv_status cli_resume_begin(cli_resume *resume, fv_error *err);

/* Call it when all the results so far have been written. */
fv_status cli_resume_step(cli_resume *resume, size_t source, cli_headway headway, fv_error *err);
void cli_resume_close(cli_resume *resume);

#endif
