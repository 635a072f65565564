/* Checks of branches, loops, variables and lists that every device must pass. */
#ifndef FV_TESTS_CONTROL_CHECKS_H
#define FV_TESTS_CONTROL_CHECKS_H

#include "graph/control.h"
#include "graph/session.h"
#include "support/support.h"

/* Random programs on vectors of `length`, as graphs and as the same statements in C. */
void fv_check_random_programs(fv_context *context, int count, int64_t length);

/* A loop that takes rows from one list and fills another, then a slice by a computed count. */
void fv_check_lists_and_computed_shapes(fv_context *context, int64_t rows, int64_t length);

#endif
