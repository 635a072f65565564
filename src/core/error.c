#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void fv_error_set(fv_error *err, fv_status status, const char *format, ...)
{
    if (!err) return;
    err->status = status;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void fv_error_prefix(fv_error *err, const char *format, ...)
{
    if (!err) return;
    const fv_error cause = *err;
    char prefix[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(prefix, sizeof prefix, format, args);
    va_end(args);
    fv_error_set(err, cause.status, "%s: %s", prefix, cause.message);
}
