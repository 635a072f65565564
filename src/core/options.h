/* Option structs that start with their own size, so that either side may be the newer one. */
#ifndef FV_CORE_OPTIONS_H
#define FV_CORE_OPTIONS_H

#include <foveal/core.h>

/* The body of every fv_*_options_init: fills the caller's struct of `size` bytes. */
void fv_options_fill(void *options, size_t size, const void *defaults, size_t defaults_size);

/* Lays the caller's struct (or NULL) over `full`, which holds the defaults. */
fv_status fv_options_read(void *full, size_t full_size, const void *given, const char *type_name,
                          fv_error *err);

/* A view has no size, and grows into its `reserved` words. Those must be zero until then. */
fv_status fv_check_reserved(const uint32_t *words, size_t count, const char *type_name,
                            fv_error *err);

#endif
