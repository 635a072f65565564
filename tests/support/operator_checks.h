/* Tests of every operator but convolution, for any device. Their state is an fv_checker. */
#ifndef FV_TESTS_OPERATOR_CHECKS_H
#define FV_TESTS_OPERATOR_CHECKS_H

#include "support/random_cases.h"

typedef struct fv_checker {
    const char *(*check)(const fv_case *test);
} fv_checker;

static inline void fv_check(void **state, const fv_case *test)
{
    ((const fv_checker *)*state)->check(test);
}

/* clang-format off */
#define FV_OPERATOR_CHECKS(X, checker) \
    X(unary_has_every_tail, checker) \
    X(unary_is_accurate_at_the_extremes, checker) \
    X(waves_are_accurate_at_any_distance, checker) \
    X(binary_broadcasts_either_side, checker) \
    X(binary_keeps_nan_from_either_side, checker) \
    X(formulas_take_terms_in_any_order, checker) \
    X(every_type_can_be_combined_and_selected, checker) \
    X(reduce_takes_any_axes, checker) \
    X(reduce_finds_the_first_or_last_of_equals, checker) \
    X(reduce_finds_extremes_along_any_axis, checker) \
    X(softmax_takes_any_axis, checker) \
    X(layer_norm_takes_its_vectors_or_none, checker) \
    X(lrn_has_windows_of_any_reach, checker) \
    X(casts_join_every_pair_of_types, checker) \
    X(casts_to_integers_saturate, checker) \
    X(pool_takes_any_window, checker) \
    X(resize_has_every_sampling_and_interpolation, checker) \
    X(normalize_measures_images_or_the_batch, checker) \
    X(normalize_is_accurate_far_from_zero, checker) \
    X(transpose_takes_any_order, checker) \
    X(concatenation_joins_along_any_axis, checker) \
    X(pad_fills_every_side, checker) \
    X(slice_steps_both_ways, checker) \
    X(depth_to_space_has_both_orders, checker) \
    X(filter_gradients_take_any_convolution, checker) \
    X(pool_gradients_take_any_window, checker) \
    X(random_numbers_are_the_same_for_any_split, checker) \
    X(cast_widens_bytes_and_halves, checker)
/* clang-format on */

#define FV_DECLARE_CHECK(name, checker) void name(void **state);
FV_OPERATOR_CHECKS(FV_DECLARE_CHECK, )

/* For FV_TEST_MAIN; it ends in a comma. */
#define FV_LIST_CHECK(name, checker) cmocka_unit_test_prestate(name, (void *)&(checker)),
#define FV_OPERATOR_TESTS(checker) FV_OPERATOR_CHECKS(FV_LIST_CHECK, checker)

#endif
