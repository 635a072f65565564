/* The flags that say which matches to keep. */
#ifndef CLI_FEATURES_MATCHER_H
#define CLI_FEATURES_MATCHER_H

#include "flags.h"

#include <foveal/match.h>

/* NAN and -1 stand for flags that were not given. */
typedef struct cli_matcher {
    double ratio;
    int32_t k, radius;
    float window;
    bool cross_check, stereo;
    fv_match_options options;
} cli_matcher;

bool cli_read_ratio(const char *text, void *ratio);

/* clang-format off */
#define CLI_MATCHER_FLAGS(m)                                                                       \
    {"ratio", "0..1", "keep the nearest if its distance is below this times the second's",         \
     .read = cli_read_ratio, .target = &(m)->ratio},                                               \
    {"cross-check", NULL, "keep pairs that are each other's nearest", .on = &(m)->cross_check},    \
    {"k", "N", "keep the N nearest of each of A's features",                                       \
     .number = &(m)->k, .min = 1, .max = INT32_MAX},                                               \
    {"radius", "BITS", "keep none further than this; alone, keep all within it",                   \
     .number = &(m)->radius, .max = 256},                                                          \
    {"window", "PIXELS", "look only this far from each point, in x and in y",                      \
     .real = &(m)->window},                                                                        \
    {"stereo", NULL, "look only along the rows of a rectified pair, where A is the left picture",  \
     .on = &(m)->stereo},                                                                          \
    {"row-tolerance", "PIXELS", "with --stereo, the largest difference in y (default 2)",          \
     .real = &(m)->options.row_tolerance},                                                         \
    {"min-disparity", "PIXELS", "with --stereo, the least x in A minus x in B (default 0)",        \
     .real = &(m)->options.min_disparity},                                                         \
    {"max-disparity", "PIXELS", "with --stereo, the largest (default: any)",                       \
     .real = &(m)->options.max_disparity}
/* clang-format on */

cli_matcher cli_matcher_defaults(void);

/* Turns the flags into `options`. Errors: FV_ERR_ARGUMENT. */
fv_status cli_matcher_plan(cli_matcher *matcher, int32_t wta_k, fv_error *err);

#endif
