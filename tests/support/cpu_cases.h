/* What the tests of the CPU kernels share. */
#ifndef FV_TESTS_CPU_CASES_H
#define FV_TESTS_CPU_CASES_H

#include "support/random_cases.h"

/* fv_case_check at every level that the processor has. Fails if the reference stands in for a tuned
 * kernel, or if plans for one thread and for several give different bytes. Returns the name of the
 * kernel at the best level, with several threads. */
const char *fv_case_check_on_cpus(const fv_case *test);

#endif
