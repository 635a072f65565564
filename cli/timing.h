/* Timing one step again and again, for `foveal bench`. */
#ifndef CLI_TIMING_H
#define CLI_TIMING_H

#include "device.h"

#include <foveal/media.h>

enum { CLI_MAX_RUNS = 1000000 };

typedef struct cli_timing {
    int32_t runs; /* 0: as many as fit in a few seconds */
    const char *json;
    double start;         /* fv_seconds() when the command began */
    double multiply_adds; /* of one step; 0 if not known */
} cli_timing;

/* clang-format off */
#define CLI_TIMING_FLAGS(timing)                                                                   \
    {"runs", "N", "how many runs to time (default: 5 or more, for about two seconds)",             \
     .number = &(timing)->runs, .min = 1, .max = CLI_MAX_RUNS},                                    \
    {"json", "FILE|-", "write the figures as one JSON object", .text = &(timing)->json}
/* clang-format on */

/* For `foveal bench JOB PICTURE`: claims the picture and --json, and reads the picture. */
fv_status cli_timing_read_picture(cli_call *call, const cli_timing *timing, fv_picture **out,
                                  fv_error *err);

typedef fv_status cli_step_fn(void *work, fv_error *err);

/* Warms up, times `step`, and reports. `prepare`, which may be NULL, runs untimed before each. */
fv_status cli_time(const cli_timing *timing, const fv_context *context, cli_step_fn *prepare,
                   cli_step_fn *step, void *work, fv_error *err);

#endif
