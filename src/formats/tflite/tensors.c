#include "formats/tflite/tflite.h"

enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_BUFFER,
    TENSOR_NAME,
    TENSOR_QUANTIZATION,
    TENSOR_IS_VARIABLE,
    TENSOR_SPARSITY,
    TENSOR_EXTERNAL_BUFFER = 10
};
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { QUANTIZATION_SCALE = 2, QUANTIZATION_DETAILS_TYPE = 4 };

static const fv_dtype dtypes[] = {
    [0] = FV_FLOAT32,  [1] = FV_FLOAT16, [2] = FV_INT32,   [3] = FV_UINT8,
    [4] = FV_INT64,    [6] = FV_BOOL,    [7] = FV_INT16,   [9] = FV_INT8,
    [10] = FV_FLOAT64, [12] = FV_UINT64, [15] = FV_UINT32, [16] = FV_UINT16,
};

fv_flat_table fv_tflite_tensor(const fv_tflite *model, int32_t index)
{
    return fv_flat_table_at(model->tensors, (size_t)index);
}

fv_stored fv_tflite_describe(const fv_tflite *model, fv_flat_table tensor)
{
    const uint8_t type = fv_flat_byte(tensor, TENSOR_TYPE);
    fv_stored stored = {.name = fv_flat_bytes(tensor, TENSOR_NAME),
                        .dtype = type < FV_COUNT_OF(dtypes) ? dtypes[type] : FV_DTYPE_NONE};
    const fv_flat_vector dims = fv_flat_items(tensor, TENSOR_SHAPE, 4);
    if (!fv_import_rank(model->import, stored.name, dims.count)) return stored;
    stored.shape.rank = (int32_t)dims.count;
    for (size_t i = 0; i < dims.count; i++) stored.shape.dims[i] = fv_flat_int_at(dims, i);
    return stored;
}

bool fv_tflite_is_quantised(fv_flat_table tensor)
{
    const uint8_t type = fv_flat_byte(tensor, TENSOR_TYPE);
    if (type < FV_COUNT_OF(dtypes) && fv_dtype_is_float(dtypes[type])) return false;
    const fv_flat_table quantization = fv_flat_child(tensor, TENSOR_QUANTIZATION);
    return fv_flat_items(quantization, QUANTIZATION_SCALE, 4).count ||
           fv_flat_byte(quantization, QUANTIZATION_DETAILS_TYPE);
}

/* Large models keep their data after the FlatBuffer, which cannot pass 2 GiB. */
static fv_bytes buffer_data(const fv_tflite *model, fv_flat_table tensor)
{
    const size_t index = (uint32_t)fv_flat_int(tensor, TENSOR_BUFFER, 0);
    const fv_flat_table buffer = fv_flat_table_at(model->buffers, index);
    const uint64_t offset = fv_flat_ulong(buffer, BUFFER_OFFSET);
    if (offset <= 1) return fv_flat_bytes(buffer, BUFFER_DATA);
    fv_bytes data = fv_bytes_from(model->import->source.bytes, offset);
    data.size =
        fv_flat_ulong(buffer, BUFFER_SIZE) <= data.size ? fv_flat_ulong(buffer, BUFFER_SIZE) : 0;
    return data;
}

fv_id fv_tflite_constant(const fv_tflite *model, fv_flat_table tensor)
{
    fv_import *import = model->import;
    const fv_stored stored = fv_tflite_describe(model, tensor);
    if (fv_flat_byte(tensor, TENSOR_IS_VARIABLE))
        return fv_import_unsupported(import, NULL, 0, "variable tensors");
    if (fv_flat_int(tensor, TENSOR_EXTERNAL_BUFFER, 0))
        return fv_import_unsupported(import, NULL, 0, "tensors in other files");
    if (stored.dtype == FV_DTYPE_NONE)
        return fv_import_unsupported(import, NULL, 0, "tensors of type %d",
                                     fv_flat_byte(tensor, TENSOR_TYPE));
    const fv_flat_table sparsity = fv_flat_child(tensor, TENSOR_SPARSITY);
    if (sparsity.at)
        return fv_tflite_densify(import, &stored, sparsity, buffer_data(model, tensor));
    if (!fv_flat_int(tensor, TENSOR_BUFFER, 0) && fv_shape_is_valid(&stored.shape) &&
        fv_shape_elements(&stored.shape))
        return fv_import_damaged(import,
                                 "it uses '%.*s', which has no data, before any node makes it",
                                 FV_QUOTE(stored.name));
    return fv_import_constant(import, &stored, buffer_data(model, tensor));
}
