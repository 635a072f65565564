#include "formats/onnx/onnx.h"

enum { DIMS = 1, TYPE = 2, NAME = 8, RAW_DATA = 9, LOCATION = 14 };
enum { SPARSE_VALUES = 1, SPARSE_INDICES = 2, SPARSE_DIMS = 3 };

/* By ONNX's numbers, each with the field of a tensor that lists values of that type. */
static const struct {
    fv_dtype dtype;
    uint32_t field;
    fv_wire_type item;
} types[] = {
    [1] = {FV_FLOAT32, 4, FV_WIRE_FIXED32}, [2] = {FV_UINT8, 5, FV_WIRE_VARINT},
    [3] = {FV_INT8, 5, FV_WIRE_VARINT},     [4] = {FV_UINT16, 5, FV_WIRE_VARINT},
    [5] = {FV_INT16, 5, FV_WIRE_VARINT},    [6] = {FV_INT32, 5, FV_WIRE_VARINT},
    [7] = {FV_INT64, 7, FV_WIRE_VARINT},    [9] = {FV_BOOL, 5, FV_WIRE_VARINT},
    [10] = {FV_FLOAT16, 5, FV_WIRE_VARINT}, [11] = {FV_FLOAT64, 10, FV_WIRE_FIXED64},
    [12] = {FV_UINT32, 11, FV_WIRE_VARINT}, [13] = {FV_UINT64, 11, FV_WIRE_VARINT},
};

fv_dtype fv_onnx_dtype(int64_t code)
{
    return (uint64_t)code < FV_COUNT_OF(types) ? types[code].dtype : FV_DTYPE_NONE;
}

fv_bytes fv_onnx_tensor_name(fv_wire tensor)
{
    return fv_wire_bytes(tensor, NAME);
}

fv_id fv_onnx_tensor(fv_onnx *model, fv_wire tensor)
{
    fv_import *import = model->import;
    const int64_t type = fv_wire_int(tensor, TYPE, 0);
    fv_stored stored = {.name = fv_onnx_tensor_name(tensor), .dtype = fv_onnx_dtype(type)};
    if (stored.dtype == FV_DTYPE_NONE)
        return fv_import_unsupported(import, NULL, 0, "tensors of ONNX type %d", (int)type);
    const size_t rank = fv_wire_ints(tensor, DIMS, stored.shape.dims, FV_MAX_RANK);
    if (!fv_import_rank(import, stored.name, rank)) return FV_NO_VALUE;
    stored.shape.rank = (int32_t)rank;

    if (fv_wire_int(tensor, LOCATION, 0)) return fv_onnx_external_tensor(model, &stored, tensor);
    const fv_bytes raw = fv_wire_bytes(tensor, RAW_DATA);
    if (raw.size) return fv_import_constant(import, &stored, raw);
    const fv_wire_list list = {tensor, types[type].field, types[type].item};
    return fv_import_listed(import, &stored, list, false);
}

fv_bytes fv_onnx_sparse_tensor_name(fv_wire sparse)
{
    return fv_onnx_tensor_name(fv_wire_child(sparse, SPARSE_VALUES));
}

static bool read_part(fv_onnx *model, fv_wire sparse, uint32_t field, fv_view *view)
{
    const fv_id id = fv_onnx_tensor(model, fv_wire_child(sparse, field));
    if (id == FV_NO_VALUE) return false;
    const fv_value *value = &model->import->graph->values[id];
    if (value->kind != FV_VALUE_CONSTANT) return false;
    *view = fv_view_dense(value->dtype, &value->shape, value->data);
    return true;
}

/* Indices are flat, or have a coordinate for each axis. -1 for one outside the shape. */
static int64_t place_of(const fv_view *indices, int64_t which, const fv_shape *shape)
{
    const fv_shape axes = indices->shape.rank == 1 ? FV_SHAPE(fv_shape_elements(shape)) : *shape;
    if (fv_shape_elements(&indices->shape) < (which + 1) * axes.rank) return -1;
    int64_t place = 0;
    for (int32_t axis = 0; axis < axes.rank; axis++) {
        const int64_t index = fv_view_get_int(indices, which * axes.rank + axis);
        if (index < 0 || index >= axes.dims[axis]) return -1;
        place = place * axes.dims[axis] + index;
    }
    return place;
}

fv_id fv_onnx_sparse_tensor(fv_onnx *model, fv_wire sparse)
{
    fv_import *import = model->import;
    fv_view values, indices;
    if (!read_part(model, sparse, SPARSE_VALUES, &values) ||
        !read_part(model, sparse, SPARSE_INDICES, &indices))
        return fv_import_unsupported(import, NULL, 0, "sparse tensors that are not plain numbers");
    fv_stored stored = {.name = fv_onnx_sparse_tensor_name(sparse), .dtype = values.dtype};
    const size_t rank = fv_wire_ints(sparse, SPARSE_DIMS, stored.shape.dims, FV_MAX_RANK);
    if (!fv_import_rank(import, stored.name, rank)) return FV_NO_VALUE;
    stored.shape.rank = (int32_t)rank;
    fv_id id;
    char *data = fv_import_new_constant(import, &stored, &id);
    const int64_t size = (int64_t)fv_dtype_size(values.dtype);
    for (int64_t i = 0; data && i < fv_shape_elements(&values.shape); i++) {
        const int64_t place = place_of(&indices, i, &stored.shape);
        if (place < 0)
            return fv_import_damaged(import, "sparse tensor '%.*s' has a value outside its shape",
                                     FV_QUOTE(stored.name));
        memcpy(data + place * size, (const char *)values.data + i * size, (size_t)size);
    }
    return id;
}
