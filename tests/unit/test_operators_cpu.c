/* Every operator but convolution on the CPU, against its reference. */
#include "support/cpu_cases.h"
#include "support/operator_checks.h"

static const fv_checker on_cpus = {fv_case_check_on_cpus};

FV_TEST_MAIN(FV_OPERATOR_TESTS(on_cpus))
