#include "core/tensor.h"

#include "core/arith.h"
#include "core/element.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [FV_DTYPE_NONE] = {"unknown", 0}, [FV_FLOAT32] = {"float32", 4}, [FV_FLOAT16] = {"float16", 2},
    [FV_FLOAT64] = {"float64", 8},    [FV_INT8] = {"int8", 1},       [FV_UINT8] = {"uint8", 1},
    [FV_INT16] = {"int16", 2},        [FV_UINT16] = {"uint16", 2},   [FV_INT32] = {"int32", 4},
    [FV_UINT32] = {"uint32", 4},      [FV_INT64] = {"int64", 8},     [FV_UINT64] = {"uint64", 8},
    [FV_BOOL] = {"bool", 1},
};

size_t fv_dtype_size(fv_dtype dtype)
{
    return (size_t)dtype < FV_COUNT_OF(dtypes) ? dtypes[dtype].size : 0;
}

const char *fv_dtype_name(fv_dtype dtype)
{
    return dtypes[fv_dtype_size(dtype) ? dtype : FV_DTYPE_NONE].name;
}

bool fv_dtype_is_float(fv_dtype dtype)
{
    return fv_element_is_real(dtype);
}

bool fv_shape_is_valid(const fv_shape *shape)
{
    if (shape->rank < 0 || shape->rank > FV_MAX_RANK) return false;
    int64_t product = 1;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] < 0 || shape->dims[i] > FV_MAX_ELEMENTS) return false;
        product *= fv_max(shape->dims[i], 1);
        if (product > FV_MAX_ELEMENTS) return false;
    }
    return true;
}

bool fv_shape_equal(const fv_shape *a, const fv_shape *b)
{
    if (a->rank != b->rank) return false;
    for (int i = 0; i < a->rank; i++)
        if (a->dims[i] != b->dims[i]) return false;
    return true;
}

int64_t fv_shape_elements(const fv_shape *shape)
{
    return fv_shape_rows(shape) * fv_shape_row_length(shape);
}

int64_t fv_shape_row_length(const fv_shape *shape)
{
    return shape->rank > 0 ? shape->dims[shape->rank - 1] : 1;
}

int64_t fv_shape_rows(const fv_shape *shape)
{
    int64_t rows = 1;
    for (int i = 0; i + 1 < shape->rank; i++) rows *= shape->dims[i];
    return rows;
}

void fv_shape_unravel(const fv_shape *shape, int64_t index, int64_t at[FV_MAX_RANK])
{
    for (int axis = FV_MAX_RANK - 1; axis >= 0; axis--) {
        const int64_t dim = axis < shape->rank ? shape->dims[axis] : 1;
        at[axis] = dim > 1 ? index % dim : 0;
        if (dim > 1) index /= dim;
    }
}

fv_shape_string fv_shape_text(const fv_shape *shape)
{
    if (shape->rank < 0 || shape->rank > FV_MAX_RANK) return (fv_shape_string){"unknown"};
    fv_shape_string out = {"scalar"};
    size_t used = 0;
    for (int i = 0; i < shape->rank; i++) {
        if (i) out.text[used++] = 'x';
        used += (size_t)(shape->dims[i] < 0 ? snprintf(out.text + used, sizeof out.text - used, "?")
                                            : snprintf(out.text + used, sizeof out.text - used,
                                                       "%" PRId64, shape->dims[i]));
    }
    return out;
}

fv_view fv_view_dense(fv_dtype dtype, const fv_shape *shape, const void *data)
{
    return (fv_view){
        .dtype = dtype, .shape = *shape, .pitch = fv_shape_row_length(shape), .data = (void *)data};
}

bool fv_view_is_dense(const fv_view *view)
{
    return view->pitch == fv_shape_row_length(&view->shape) || fv_shape_rows(&view->shape) <= 1;
}

size_t fv_view_bytes(const fv_view *view)
{
    if (!fv_shape_elements(&view->shape)) return 0;
    const int64_t span =
        (fv_shape_rows(&view->shape) - 1) * view->pitch + fv_shape_row_length(&view->shape);
    return (size_t)span * fv_dtype_size(view->dtype);
}

void fv_view_strides(const fv_view *view, int64_t strides[FV_MAX_RANK])
{
    int64_t stride = 1;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride = axis == view->shape.rank - 1 ? view->pitch : stride * view->shape.dims[axis];
    }
}

static int64_t position(const fv_view *view, int64_t index)
{
    const int64_t length = fv_shape_row_length(&view->shape);
    return view->pitch == length ? index : index / length * view->pitch + index % length;
}

double fv_view_get(const fv_view *view, int64_t index)
{
    return fv_element_real(view->data, view->dtype, position(view, index));
}

int64_t fv_view_get_int(const fv_view *view, int64_t index)
{
    if (fv_dtype_is_float(view->dtype)) return fv_truncated(fv_view_get(view, index));
    return fv_element_integer(view->data, view->dtype, position(view, index));
}

void fv_view_set(const fv_view *view, int64_t index, double value)
{
    fv_element_set_real(view->data, view->dtype, position(view, index), value);
}

void fv_view_set_int(const fv_view *view, int64_t index, int64_t value)
{
    if (fv_dtype_is_float(view->dtype))
        fv_view_set(view, index, (double)value);
    else
        fv_element_set_integer(view->data, view->dtype, position(view, index), value);
}
