/* Tests of the operators that pick, rank and sample, for any device. Their state is an fv_checker.
 */
#ifndef FV_TESTS_PICK_CHECKS_H
#define FV_TESTS_PICK_CHECKS_H

#include "support/operator_checks.h"

/* clang-format off */
#define FV_PICK_CHECKS(X, checker) \
    X(gather_and_scatter_index_in_every_way, checker) \
    X(scatter_takes_repeated_indices_in_order, checker) \
    X(extend_has_every_border, checker) \
    X(expand_reverse_and_blocks_are_copies, checker) \
    X(top_k_takes_any_axis_and_length, checker) \
    X(suppression_keeps_the_same_boxes, checker) \
    X(sampling_has_every_mode_and_survives_absurd_places, checker) \
    X(resize_has_every_mode_along_any_axes, checker)
/* clang-format on */

FV_PICK_CHECKS(FV_DECLARE_CHECK, )

/* For FV_TEST_MAIN; it ends in a comma. */
#define FV_PICK_TESTS(checker) FV_PICK_CHECKS(FV_LIST_CHECK, checker)

static inline fv_case_operand fv_listed(fv_dtype dtype, fv_shape shape, const void *data)
{
    return (fv_case_operand){.dtype = dtype, .shape = shape, .data = data};
}

#endif
