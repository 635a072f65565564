/* The caller's own keypoints, made ready to be described. */
#ifndef FV_ORB_GIVEN_H
#define FV_ORB_GIVEN_H

#include "orb/orb.h"

/* Checks every point, and plans as many levels as their octaves need. */
fv_status fv_orb_plan_given(const fv_orb_options *options, const fv_feature *points, size_t count,
                            fv_orb_request *request, fv_error *err);

/* Writes the points to describe, in their final order, and returns how many there are. */
size_t fv_orb_arrange_given(const fv_orb_options *options, const fv_orb_request *request,
                            const fv_feature *points, size_t count, fv_feature *kept,
                            fv_orb_site *sites);

#endif
