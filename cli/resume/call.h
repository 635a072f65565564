/* What must stay the same between a run and its continuation: flags, their files, and inputs. */
#ifndef CLI_RESUME_CALL_H
#define CLI_RESUME_CALL_H

#include "frames/sources.h"
#include "json.h"

/* An object with the keys command, flags, files and inputs; NULL if memory ran out. */
json_t *cli_call_describe(const cli_call *call, const cli_sources *sources);

/* Fails with the first difference, in a sentence that gives no remedy. */
fv_status cli_call_compare(json_t *before, json_t *now, fv_error *err);

/* [size, time of the last change in nanoseconds]; null for anything but a regular file. */
json_t *cli_file_stamp(const char *path);

#endif
