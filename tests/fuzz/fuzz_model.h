#ifndef FV_TESTS_FUZZ_MODEL_H
#define FV_TESTS_FUZZ_MODEL_H

#include "core/file.h"

/* Reads a model from memory, plans it, and runs as much as is cheap. Gives the first failure. */
fv_status fv_fuzz_model(const uint8_t *data, size_t size, fv_error *err);

#endif
