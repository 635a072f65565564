/* The people of one camera at an instant between two of its frames. */
#ifndef FV_RIG_BETWEEN_H
#define FV_RIG_BETWEEN_H

#include <foveal/pose.h>

#define FV_LONGEST_FRAME_GAP                                             \
    0.35 /* seconds: frames further apart say nothing of what is between \
          */

/* Those of the nearer frame, each moved towards their place in the other. `share` is 0 at `before`
 * and 1 at `after`. */
fv_status fv_people_between(const fv_people *before, const fv_people *after, float share,
                            fv_people *out, fv_error *err);

#endif
