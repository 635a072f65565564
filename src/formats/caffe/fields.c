#include "formats/caffe/caffe.h"

static void refuse(fv_import *import, const fv_text *field, const char *wanted)
{
    fv_import_fail(import, FV_ERR_FORMAT, "line %zu: %.*s is '%.*s'. Make it %s.", field->line,
                   FV_QUOTE(field->name), FV_QUOTE(field->value), wanted);
}

int64_t fv_caffe_int(fv_import *import, const fv_text *field, int64_t fallback)
{
    int64_t value;
    if (!field) return fallback;
    if (fv_text_to_int(field->value, &value) && value >= -INT32_MAX && value <= INT32_MAX)
        return value;
    refuse(import, field, "a whole number of at most 2147483647");
    return fallback;
}

float fv_caffe_float(fv_import *import, const fv_text *field, float fallback)
{
    float value;
    if (!field) return fallback;
    if (fv_text_to_float(field->value, &value)) return value;
    refuse(import, field, "a number, such as 0.5");
    return fallback;
}

bool fv_caffe_flag(fv_import *import, const fv_text *field, bool fallback)
{
    if (!field) return fallback;
    const int choice = fv_bytes_among(field->value, "false true False True f t 0 1");
    if (choice < 0) refuse(import, field, "true or false");
    return choice % 2 == 1;
}
