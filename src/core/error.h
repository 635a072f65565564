/* Reporting failures. `err` may be NULL everywhere. */
#ifndef FV_CORE_ERROR_H
#define FV_CORE_ERROR_H

#include <foveal/core.h>

void fv_error_set(fv_error *err, fv_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills `err` and yields `status`; a macro so that static analysis sees which status. */
#define fv_fail(err, status, ...) (fv_error_set(err, status, __VA_ARGS__), (fv_status)(status))
#define fv_fail_memory(err) fv_fail(err, FV_ERR_MEMORY, "Out of memory. Free some and try again.")
#define fv_fail_null(err) \
    fv_fail(err, FV_ERR_ARGUMENT, "%s was given NULL for an argument that it needs.", __func__)

/* Puts "<formatted text>: " before the message that `err` holds. */
void fv_error_prefix(fv_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns from the calling function unless `call` gives FV_OK. */
#define FV_TRY(call)                                \
    do {                                            \
        const fv_status try_status = (call);        \
        if (try_status != FV_OK) return try_status; \
    } while (0)

#endif
