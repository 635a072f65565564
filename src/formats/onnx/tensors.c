#include "formats/onnx/onnx.h"

enum { DIMS = 1, TYPE = 2, NAME = 8, RAW_DATA = 9, LOCATION = 14 };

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
