/* Follows a record's steps for as long as the outputs bear them out. */
#ifndef CLI_RESUME_REPLAY_H
#define CLI_RESUME_REPLAY_H

#include "resume/resume.h"

/* Sets `done`, `kept` and `kept_of_record`. `earlier` are the steps in the record's first line.
 * Errors: FV_ERR_IO, with no remedy, for an input or an output that has changed. */
fv_status cli_replay(cli_resume *resume, json_t *earlier, fv_error *err);

#endif
