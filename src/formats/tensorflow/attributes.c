/* Attributes, and the two operators that consist of nothing else. */
#include "formats/tensorflow/tensorflow.h"

enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { LIST = 1, STRING, INT, FLOAT, BOOL, TYPE, SHAPE, TENSOR };
enum { SHAPE_AXIS = 2, AXIS_SIZE = 1 };
enum { TENSOR_TYPE = 1, TENSOR_SHAPE = 2, TENSOR_BYTES = 4 };

/* By TensorFlow's numbers, each with the field of a tensor that lists values of that type. */
static const struct type {
    fv_dtype dtype;
    uint32_t field;
    fv_wire_type item;
} types[] = {
    [1] = {FV_FLOAT32, 5, FV_WIRE_FIXED32}, [2] = {FV_FLOAT64, 6, FV_WIRE_FIXED64},
    [3] = {FV_INT32, 7, FV_WIRE_VARINT},    [4] = {FV_UINT8, 7, FV_WIRE_VARINT},
    [5] = {FV_INT16, 7, FV_WIRE_VARINT},    [6] = {FV_INT8, 7, FV_WIRE_VARINT},
    [9] = {FV_INT64, 10, FV_WIRE_VARINT},   [10] = {FV_BOOL, 11, FV_WIRE_VARINT},
    [17] = {FV_UINT16, 7, FV_WIRE_VARINT},  [19] = {FV_FLOAT16, 13, FV_WIRE_VARINT},
    [22] = {FV_UINT32, 16, FV_WIRE_VARINT}, [23] = {FV_UINT64, 17, FV_WIRE_VARINT},
};

static struct type type_of(int64_t code)
{
    return types[(uint64_t)code < FV_COUNT_OF(types) ? code : 0];
}

static fv_wire attribute(fv_wire message, const char *name)
{
    for (fv_wire entry; fv_wire_next_child(&message, FV_TF_ATTRIBUTE, &entry);)
        if (fv_bytes_are(fv_wire_bytes(entry, ENTRY_KEY), name))
            return fv_wire_child(entry, ENTRY_VALUE);
    return (fv_wire){.damaged = message.damaged};
}

/* Those that start with a capital give types and counts, and those with "_" are hints. */
void fv_tf_check_attributes(fv_file_node *node)
{
    fv_wire message = *(fv_wire *)node->details;
    for (fv_wire entry; fv_wire_next_child(&message, FV_TF_ATTRIBUTE, &entry);) {
        const fv_bytes name = fv_wire_bytes(entry, ENTRY_KEY);
        if (name.size && name.data[0] >= 'a') fv_node_check_attribute(node, name);
    }
}

int64_t fv_tf_int(fv_wire message, const char *name, int64_t fallback)
{
    return fv_wire_int(attribute(message, name), INT, fallback);
}

float fv_tf_float(fv_wire message, const char *name, float fallback)
{
    return fv_wire_float(attribute(message, name), FLOAT, fallback);
}

bool fv_tf_flag(fv_wire message, const char *name, bool fallback)
{
    return fv_wire_int(attribute(message, name), BOOL, fallback);
}

fv_bytes fv_tf_string(fv_wire message, const char *name, const char *fallback)
{
    const fv_bytes value = fv_wire_bytes(attribute(message, name), STRING);
    return value.data ? value : fv_bytes_of(fallback);
}

size_t fv_tf_ints(fv_wire message, const char *name, int64_t *values, size_t capacity)
{
    return fv_wire_ints(fv_wire_child(attribute(message, name), LIST), INT, values, capacity);
}

fv_dtype fv_tf_dtype(fv_wire message, const char *name, fv_dtype fallback)
{
    const int64_t code = fv_wire_int(attribute(message, name), TYPE, 0);
    return code ? type_of(code).dtype : fallback;
}

static fv_stored describe(fv_file_node *node, fv_dtype dtype, fv_wire shape)
{
    fv_stored stored = {.name = fv_wire_bytes(*(fv_wire *)node->details, FV_TF_NAME),
                        .dtype = dtype};
    if (dtype == FV_DTYPE_NONE) fv_node_decline(node, "of a type that is not a plain number");
    if (!fv_import_rank(node->import, stored.name, fv_wire_count_children(shape, SHAPE_AXIS)))
        return stored;
    for (fv_wire axis; fv_wire_next_child(&shape, SHAPE_AXIS, &axis);)
        stored.shape.dims[stored.shape.rank++] = fv_max(fv_wire_int(axis, AXIS_SIZE, 0), -1);
    return stored;
}

fv_id fv_tf_constant(fv_file_node *node)
{
    const fv_wire tensor = fv_wire_child(attribute(*(fv_wire *)node->details, "value"), TENSOR);
    const struct type type = type_of(fv_wire_int(tensor, TENSOR_TYPE, 0));
    const fv_stored stored = describe(node, type.dtype, fv_wire_child(tensor, TENSOR_SHAPE));
    if (stored.dtype == FV_DTYPE_NONE) return FV_NO_VALUE;
    const fv_bytes bytes = fv_wire_bytes(tensor, TENSOR_BYTES);
    if (bytes.size) return fv_import_constant(node->import, &stored, bytes);
    return fv_import_listed(node->import, &stored, (fv_wire_list){tensor, type.field, type.item},
                            true);
}

fv_id fv_tf_placeholder(fv_file_node *node)
{
    const fv_wire message = *(fv_wire *)node->details;
    fv_stored stored = describe(node, fv_tf_dtype(message, "dtype", FV_DTYPE_NONE),
                                fv_wire_child(attribute(message, "shape"), SHAPE));
    if (stored.dtype == FV_DTYPE_NONE) return FV_NO_VALUE;
    if (!stored.shape.rank) stored.shape.rank = -1; /* old graphs write both alike */
    return fv_graph_input(node->graph, fv_bytes_start(stored.name), stored.name.size, stored.dtype,
                          &stored.shape);
}
