/* What `orb`, `match` and `bench orb` share: the detector's flags, and features as JSON. */
#ifndef CLI_FEATURES_DETECTOR_H
#define CLI_FEATURES_DETECTOR_H

#include "device.h"
#include "json.h"
#include "orb/geometry.h"

#include <foveal/orb.h>

typedef struct cli_detector {
    cli_device device;
    fv_orb_options options;
    int32_t score;
    bool spread, hard_cap, unbiased, keep_order;
    cli_devices devices;
    fv_orb *orbs[CLI_MAX_DEVICES];
    fv_context *context; /* these two are the first device's */
    fv_orb *orb;
} cli_detector;

extern const cli_choice cli_orb_scores[];

/* clang-format off */
#define CLI_DETECTOR_FLAGS(d)                                                                      \
    {"features", "N", "how many to aim for; ties all stay, so there may be more (default 500)",    \
     .number = &(d)->options.features, .max = INT32_MAX},                                          \
    {"scale-factor", "F", "between the pyramid's levels, above 1 (default 1.2)",                   \
     .real = &(d)->options.scale_factor},                                                          \
    {"levels", "N", "of the pyramid (default 8)",                                                  \
     .number = &(d)->options.levels, .min = 1, .max = FV_ORB_MAX_LEVELS},                          \
    {"edge-threshold", "N", "pixels at each level's edge that hold no keypoint (default 31)",      \
     .number = &(d)->options.edge_threshold, .max = FV_MAX_IMAGE_SIDE},                            \
    {"first-level", "N", "the input's own level; those before it are enlarged (default 0)",        \
     .number = &(d)->options.first_level, .max = FV_ORB_MAX_LEVELS - 1},                           \
    {"wta-k", "2|3|4", "pixels in each of a descriptor's comparisons (default 2)",                 \
     .number = &(d)->options.wta_k, .min = 2, .max = 4},                                           \
    {"score", "harris|fast", "what ranks the corners (default harris)",                            \
     .number = &(d)->score, .choices = cli_orb_scores},                                            \
    {"patch-size", "N", "the side of the patch that is described (default 31)",                    \
     .number = &(d)->options.patch_size, .min = 2, .max = FV_ORB_MAX_PATCH},                       \
    {"fast-threshold", "N", "the least contrast of a corner (default 20)",                         \
     .number = &(d)->options.fast_threshold, .max = 255},                                          \
    {"spread", NULL, "spread the points evenly, as ORB-SLAM3 does", .on = &(d)->spread},           \
    {"fallback-threshold", "N", "with --spread, for places with no corner (default 7)",            \
     .number = &(d)->options.fallback_threshold, .max = 255},                                      \
    {"hard-cap", NULL, "never give more than --features", .on = &(d)->hard_cap},                   \
    {"unbiased", NULL, "give true positions; OpenCV's are up to 3 pixels off on coarse levels",    \
     .on = &(d)->unbiased},                                                                        \
    CLI_DEVICE_FLAGS(&(d)->device)
/* clang-format on */

cli_detector cli_detector_defaults(void);
fv_status cli_detector_open(cli_detector *detector, fv_error *err);
void cli_detector_close(cli_detector *detector);

/* An object of `keypoints` and `descriptors`; the second is empty if there are none. */
json_t *cli_json_features(const fv_features *features);

#endif
