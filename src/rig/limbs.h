/* Two cameras that face each other agree on almost any depth, so wrong keypoints in both can put a
 * hand metres from its arm. */
#ifndef FV_RIG_LIMBS_H
#define FV_RIG_LIMBS_H

#include "rig/point.h"

/* Where a limb is longer than anyone's, drops the smaller of the two pieces that it joins. */
void fv_drop_stray_limbs(const fv_skeleton_info *skeleton, fv_spot *body);

#endif
