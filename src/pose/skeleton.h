/* Moving keypoints from one order of parts to another. */
#ifndef FV_POSE_SKELETON_H
#define FV_POSE_SKELETON_H

#include <foveal/pose.h>

/* A part is found by its name. Where `from` has no Neck or MidHip, that is the midpoint of the
 * shoulders or hips, with the lower score. Other parts that it lacks are zeros. The two arrays
 * must not overlap. */
void fv_skeleton_convert(fv_skeleton from, const fv_keypoint *given, fv_skeleton to,
                         fv_keypoint *converted);

#endif
