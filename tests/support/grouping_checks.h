/* Checks of OpenPose's grouping that run on any device. */
#ifndef FV_TESTS_GROUPING_CHECKS_H
#define FV_TESTS_GROUPING_CHECKS_H

#include "pose/openpose/grouping.h"
#include "support/support.h"

/* Groups `given`, whose maps are in ordinary memory. `found` gets each part's peaks. */
void fv_test_group(fv_context *context, const fv_grouping *given, fv_part_peaks *found,
                   fv_people *people);

/* Against OpenPose's own results for the shared maps, with and without `maximize_positives`. */
void fv_check_golden_people(fv_context *context);

/* On ideal maps of people whose parts are known, for each model. */
void fv_check_known_people(fv_context *context);

/* Noise, plateaus or values that are not finite, for a model picked at random. Free `maps.data`. */
fv_grouping fv_random_grouping(fv_random *random, fv_body_rules *rules);

void fv_check_same_people(const fv_people *got, const fv_people *want);

/* Byte for byte, on random maps. */
void fv_check_same_as_one_plain_thread(fv_context *context);

#endif
