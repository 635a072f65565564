/* Tells people from what the detector invents in a shoe, a cat or a wall, and from one another.
 *
 * The network's own probability of a person is near 1 for most inventions. Their heat maps give
 * them away: the mean peak of the visible parts is seldom above 0.45, and a real person's seldom
 * below. */
#ifndef FV_POSE_BLAZEPOSE_CHOOSE_H
#define FV_POSE_BLAZEPOSE_CHOOSE_H

#include "pose/blazepose/person.h"

/* Also the most faces of a search that are looked at. */
enum { FV_BLAZE_MAX_PEOPLE = 256 };

typedef struct fv_blaze_group {
    size_t count;
    fv_blaze_person people[FV_BLAZE_MAX_PEOPLE];
} fv_blaze_group;

typedef bool fv_blaze_test(const fv_blaze_person *person);

fv_blaze_test fv_blaze_is_present;    /* MediaPipe's only test */
fv_blaze_test fv_blaze_is_possible;   /* worth another look */
fv_blaze_test fv_blaze_is_convincing; /* worth reporting */
fv_blaze_test fv_blaze_is_beyond_doubt;
fv_blaze_test fv_blaze_is_still_there; /* of someone who is followed */

/* 0 to 1: how far the keypoints can be trusted. */
float fv_blaze_score(const fv_blaze_person *person);

/* These keep the order of those who stay. */
void fv_blaze_keep(fv_blaze_group *group, fv_blaze_test *test);
void fv_blaze_drop_repeats(fv_blaze_group *group);   /* of someone earlier */
void fv_blaze_drop_fragments(fv_blaze_group *group); /* doubtful, and lying on someone earlier */

/* Highest first; equals keep their order. */
void fv_blaze_sort(fv_blaze_group *group, float (*value)(const fv_blaze_person *));

#endif
