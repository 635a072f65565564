/* Seeded operands, attributes and convolutions for the harness. */
#ifndef FV_TESTS_RANDOM_CASES_H
#define FV_TESTS_RANDOM_CASES_H

#include "support/harness.h"

/* Float32 values, half the time with a gap between their rows. */
fv_case_operand fv_random_operand(fv_random *random, fv_shape shape);
int32_t fv_random_gap(fv_random *random);

/* Any padding, with strides and dilations up to `most`. */
fv_window fv_random_window(fv_random *random, int32_t most);

/* None, a clip or a leak. */
fv_activation fv_random_fusable(fv_random *random);

typedef struct fv_layer {
    int64_t batch, height, width; /* of the output; the input is as large as that needs */
    int64_t groups, in, out;      /* channels of one group */
    int64_t taps[2];
    fv_window window;
} fv_layer;

/* One group, with any window; the arguments are the most that each number may be. */
fv_layer fv_random_layer(fv_random *random, int32_t side, int32_t in, int32_t out, int32_t taps);

/* With a random filter layout, gaps and epilogue. */
fv_case fv_layer_case(fv_random *random, fv_layer l);

#endif
