/* Goes on from a run that was begun without --resume, and so has no record. Each line of --json
 * names its source and frame, which is enough; other outputs do not. */
#ifndef CLI_RESUME_ADOPT_H
#define CLI_RESUME_ADOPT_H

#include "resume/resume.h"

/* `results` is the output that is there. Sets `done`, `kept`, `sample` and the call's `earlier`. */
fv_status cli_adopt(cli_resume *resume, const char *results, fv_error *err);
fv_status cli_adopt_fail_foreign(const cli_resume *resume, fv_error *err);

#endif
