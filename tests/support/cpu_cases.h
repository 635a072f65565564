/* What the tests of the CPU kernels share. */
#ifndef FV_TESTS_CPU_CASES_H
#define FV_TESTS_CPU_CASES_H

#include "support/harness.h"

/* fv_case_check at every level that the processor has. Fails if the reference stands in for a tuned
 * kernel, or if plans for one thread and for several give different bytes. Returns the name of the
 * kernel at the best level, with several threads. */
const char *fv_case_check_on_cpus(const fv_case *test);

/* Float32 values, half the time with a gap between their rows. */
fv_case_operand fv_random_operand(fv_random *random, fv_shape shape);
int32_t fv_random_gap(fv_random *random);

/* Any padding, with strides and dilations up to `most`. */
fv_window fv_random_window(fv_random *random, int32_t most);

/* None, a clip or a leak. */
fv_activation fv_random_fusable(fv_random *random);

#endif
