/* Checks of matching that run on any device. None frees its contexts. */
#ifndef FV_TESTS_MATCH_CHECKS_H
#define FV_TESTS_MATCH_CHECKS_H

#include "support/match_trials.h"

/* Random sets and options against the reference, with sizes around those of every tile. */
void fv_check_random_matches(fv_context *const *contexts, size_t count, int rounds);

/* Shapes that are cut into several passes, or shared among threads by rows. */
void fv_check_long_matches(fv_context *const *contexts, size_t count);

/* Threads and jobs that share a context, each with its own sets and options. */
void fv_check_match_threads(fv_context *context, int rounds);

/* OpenCV's counts in the shared data. With NULL for `context`, through the reference. */
void fv_check_match_goldens(fv_context *context);

#endif
