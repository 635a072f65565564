/* Filling an fv_people. Its memory only grows, so a reused one allocates nothing. */
#ifndef FV_POSE_PEOPLE_H
#define FV_POSE_PEOPLE_H

#include <foveal/pose.h>

#include <stdbool.h>

enum { FV_POSE_MAX_PARTS = 33 };

/* Drops the people and the maps, and sets the order of the parts to come. */
void fv_people_reset(fv_people *people, fv_skeleton skeleton);

/* Appends a person and gives their keypoints, all zeros, to be filled before the next call.
 * NULL when memory ran out. */
fv_keypoint *fv_people_add(fv_people *people, float score);

/* Room for the maps of fv_people_maps, to be filled. NULL when memory ran out. */
float *fv_people_add_maps(fv_people *people, int32_t channels, int32_t height, int32_t width);

/* Keeps the `count` best by OpenPose's rule, in their order. */
void fv_people_keep_best(fv_people *people, size_t count);

/* Puts the parts in another skeleton's order. False when memory ran out. */
bool fv_people_convert(fv_people *people, fv_skeleton skeleton);

#endif
