#ifndef FV_TESTS_FUZZ_MUTATE_H
#define FV_TESTS_FUZZ_MUTATE_H

#include "support/support.h"

/* Makes one change of the kind that random bytes seldom hit on: a number becomes an extreme one, or
 * a protocol buffer's field is dropped, doubled or replaced, with the lengths round it put right.
 * Gives the new size, which is within `capacity`. */
size_t fv_mutate(fv_random *random, uint8_t *data, size_t size, size_t capacity);

#endif
