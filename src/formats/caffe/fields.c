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

const fv_text *fv_caffe_parameter(const fv_file_node *node, const char *name)
{
    return fv_text_find(((const fv_caffe_layer *)node->details)->parameters, name);
}

int32_t fv_caffe_number(fv_file_node *node, const char *name, int32_t fallback)
{
    return (int32_t)fv_caffe_int(node->import, fv_caffe_parameter(node, name), fallback);
}

float fv_caffe_real(fv_file_node *node, const char *name, float fallback)
{
    return fv_caffe_float(node->import, fv_caffe_parameter(node, name), fallback);
}

bool fv_caffe_switch(fv_file_node *node, const char *name, bool fallback)
{
    return fv_caffe_flag(node->import, fv_caffe_parameter(node, name), fallback);
}

int fv_caffe_choice(fv_file_node *node, const char *name, const char *words, int fallback)
{
    const fv_text *field = fv_caffe_parameter(node, name);
    return field ? fv_node_choice(node, name, field->value, words) : fallback;
}
