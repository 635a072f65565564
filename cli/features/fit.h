/* --fit: the geometry that most matches agree with. */
#ifndef CLI_FEATURES_FIT_H
#define CLI_FEATURES_FIT_H

#include "flags.h"
#include "json.h"

#include <foveal/geometry.h>

typedef struct cli_fit {
    int32_t kind; /* one of cli_fit_kinds; 0 for none */
    int32_t seed;
    cli_words intrinsics;
    fv_fit_options options;
    fv_pinhole cameras[2];

    size_t inlier_count; /* 0 if nothing fits */
    double homography[9];
    fv_motion motion;
} cli_fit;

extern const cli_choice cli_fit_kinds[];

/* clang-format off */
#define CLI_FIT_FLAGS(fit)                                                                         \
    {"fit", "homography|essential", "find the geometry, and the inliers that agree with it",       \
     .number = &(fit)->kind, .choices = cli_fit_kinds},                                            \
    {"intrinsics", "FX,FY,CX,CY", "for --fit essential: the camera, in pixels; give it twice if "  \
     "B has another", .list = &(fit)->intrinsics},                                                 \
    {"threshold", "PIXELS", "an inlier's largest error (default 3, or 1 for essential)",           \
     .real = &(fit)->options.threshold},                                                           \
    {"seed", "N", "of the fit's random samples (default 0)",                                       \
     .number = &(fit)->seed, .max = INT32_MAX}
/* clang-format on */

cli_fit cli_fit_defaults(void);

/* Checks the flags. Errors: FV_ERR_ARGUMENT. */
fv_status cli_fit_plan(cli_fit *fit, fv_error *err);

/* These three are for a `kind` that is not 0. */
fv_status cli_fit_run(cli_fit *fit, const fv_point *from, const fv_point *to, size_t count,
                      uint8_t *inliers, fv_error *err);
json_t *cli_fit_describe(const cli_fit *fit, const uint8_t *inliers, size_t count);
void cli_fit_print(const cli_fit *fit);

#endif
