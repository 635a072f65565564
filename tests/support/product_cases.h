/* Seeded matrix products and attention for the harness. */
#ifndef FV_TESTS_PRODUCT_CASES_H
#define FV_TESTS_PRODUCT_CASES_H

#include "support/random_cases.h"

/* None, a ramp, or one of the sigmoids, swishes and GELUs. */
fv_activation fv_random_epilogue(fv_random *random);

/* With random transposes, batches, gaps and epilogue. b may be a constant; so may a, seldom. */
fv_case fv_matmul_case(fv_random *random, int64_t rows, int64_t depth, int64_t columns);

/* Of these sizes, with random layouts and gaps, and perhaps a mask. */
fv_case fv_attention_case(fv_random *random, fv_attention_attrs sizes);

#endif
