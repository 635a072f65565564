/* Seeded sets of descriptors and options, with what the reference makes of them. */
#ifndef FV_TESTS_MATCH_TRIALS_H
#define FV_TESTS_MATCH_TRIALS_H

#include "match/match.h"
#include "support/support.h"

/* Each array is host memory that ends at an unmapped page. */
typedef struct fv_match_trial {
    fv_descriptors query, train;
    fv_match_options options;
    fv_matches *want;
    char name[256];
} fv_match_trial;

fv_match_options fv_match_test_defaults(void);

/* With NULL for `options`, those are random too. */
fv_match_trial fv_match_trial_make(fv_random *random, size_t queries, size_t train,
                                   const fv_match_options *options);
void fv_match_trial_free(fv_match_trial *trial);

size_t fv_match_position_bytes(const fv_descriptors *set);
size_t fv_match_mask_bytes(const fv_match_trial *trial);

void fv_match_by_reference(const fv_descriptors *query, const fv_descriptors *train,
                           const fv_match_options *options, fv_matches *matches);
bool fv_same_matches(const fv_matches *got, const fv_matches *want);
void fv_check_same_matches(const fv_matches *got, const fv_matches *want, const char *what);

#endif
