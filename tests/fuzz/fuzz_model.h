#ifndef FV_TESTS_FUZZ_MODEL_H
#define FV_TESTS_FUZZ_MODEL_H

#include <foveal/core.h>

/* Reads, plans and runs a model. Any status may come of it, but nothing worse. */
fv_status fv_fuzz_model(const uint8_t *data, size_t size, fv_error *err);

#endif
