/* The few parts by which a person is known in another view, whatever the skeleton. */
#ifndef FV_RIG_OUTLINE_H
#define FV_RIG_OUTLINE_H

#include "rig/point.h"

/* Eyes, shoulders, elbows, wrists, hips, knees and ankles. A part's twin is `part ^ 1`. */
enum { FV_OUTLINE_PARTS = 14, FV_OUTLINE_LEAST_SHARED = 4, FV_RIG_MAX_PEOPLE = 64 };

typedef struct fv_outline {
    fv_sight parts[FV_OUTLINE_PARTS];
    fv_keypoint keypoints[FV_OUTLINE_PARTS];
    int32_t person; /* in the view's fv_people */
} fv_outline;

typedef struct fv_outline_places {
    int8_t parts[FV_OUTLINE_PARTS]; /* in a skeleton, or -1 */
} fv_outline_places;

fv_outline_places fv_outline_places_in(fv_skeleton skeleton);

/* Of the first `most` people who have enough parts. Gives their count. `people` may be NULL. */
int fv_outlines_of(const fv_people *people, const fv_camera *camera, float min_score, int most,
                   fv_outline *outlines);

/* Makes the sights from the keypoints, and gives their count. */
int fv_outline_look(fv_outline *outline, const fv_camera *camera, float min_score);

#define FV_OUTLINE_FAR 0.25f   /* metres, from which all gaps count the same */
#define FV_OUTLINE_AGREE 0.09f /* the gap below which two outlines may be one person */

/* The mean gap between the sights of two views, where twins may have been swapped. With too few
 * parts in both it is FV_OUTLINE_FAR. `spots`, which may be NULL, gets where they cross. */
float fv_outlines_gap(const fv_outline *a, const fv_outline *b, fv_spot spots[FV_OUTLINE_PARTS]);

/* The mean distance between the spots that both have, where twins may have been swapped; infinite
 * if there are none. */
float fv_spots_distance(const fv_spot a[FV_OUTLINE_PARTS], const fv_spot b[FV_OUTLINE_PARTS]);

/* The mean of those that were found, or no spot. */
fv_spot fv_spots_middle(const fv_spot *spots, int count);

#endif
