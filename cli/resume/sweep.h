/* Removes the hidden, unfinished files that a killed run has left in the output folders. */
#ifndef CLI_RESUME_SWEEP_H
#define CLI_RESUME_SWEEP_H

#include "resume/resume.h"

/* Looks where the results of these sources go. */
void cli_sweep(const cli_resume *resume, const size_t *sources, size_t count);

#endif
