/* Checks of ORB that run on any device. None frees its context. */
#ifndef FV_TESTS_ORB_CHECKS_H
#define FV_TESTS_ORB_CHECKS_H

#include "support/orb_scenes.h"

/* Random scenes, masks and options through every call, on each context, against the reference. */
void fv_check_orb_matches_reference(fv_context *const *contexts, size_t count, int rounds);

/* Every pixel format and layout, as image and as mask, against the reference. */
void fv_check_orb_formats(fv_context *context, fv_memory memory, int rounds);

/* A batch of different sizes against one call for each. */
void fv_check_orb_batches(fv_context *context);

/* Black and tiny frames, masks of 0 and 1, and a grid of dots that all tie. */
void fv_check_orb_plain_frames(fv_context *context);

/* Threads with their own sizes and patch sizes, each making a detector for every frame, beside a
 * pose model: the bytes of a serial run, in bounded memory. */
void fv_check_orb_threads(fv_context *context, int threads, int frames);

/* OpenCV's and ORB-SLAM3's results in the shared data. `read` gives the picture at a path, which
 * lasts until its next call. With `by_reference`, only a few, through the reference. */
typedef const fv_image *fv_orb_picture_fn(const char *path);
void fv_check_orb_goldens(fv_context *context, fv_orb_picture_fn *read, bool by_reference);

#endif
