/* Seeded pictures and options for ORB, and ways to run it and to compare what it gives. */
#ifndef FV_TESTS_ORB_SCENES_H
#define FV_TESTS_ORB_SCENES_H

#include "support/support.h"

/* Packed grey in guarded memory: patches of flat, noisy and dotted ground. */
fv_image fv_orb_test_scene(fv_random *random, int32_t width, int32_t height);
fv_image fv_orb_test_mask(fv_random *random, int32_t width, int32_t height);
fv_image fv_orb_test_blank(int32_t width, int32_t height);
void fv_orb_test_image_free(fv_image *image);

fv_orb_options fv_orb_test_defaults(void);
fv_orb_options fv_orb_test_options(fv_random *random);

fv_orb *fv_orb_test_create(fv_context *context, const fv_orb_options *options);
fv_orb *fv_orb_test_reference(fv_context *context, const fv_orb_options *options);

/* By a detector of its own. The caller frees the result. */
fv_features *fv_orb_test_extract(fv_context *context, const fv_orb_options *options,
                                 const fv_image *image, const fv_image *mask);

/* Results, wherever they lie on the host. `descriptors` may be NULL. */
typedef struct fv_feature_list {
    size_t count;
    const fv_feature *keypoints;
    const uint8_t *descriptors;
} fv_feature_list;

fv_feature_list fv_list_features(const fv_features *features);

/* Fails the test, naming `what` and the first difference, unless every byte is the same. */
void fv_check_same_features(fv_feature_list got, fv_feature_list want, const char *what);

/* For other threads than the test's own. Both must be described; empty lists are never the same. */
bool fv_are_same_features(fv_feature_list a, fv_feature_list b);

#endif
