/* Attributes, and the types, shapes and tensors in them. */
#include "formats/tensorflow/tensorflow.h"

enum { SHAPE_AXIS = 2, SHAPE_UNKNOWN = 3, AXIS_SIZE = 1 };
enum { REFERENCE_TYPES = 100 };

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
    [12] = {FV_UINT8, 7, FV_WIRE_VARINT}, /* quint8, for Dequantize */
};

static struct type type_of(int64_t code)
{
    if (code > REFERENCE_TYPES) code -= REFERENCE_TYPES;
    return types[(uint64_t)code < FV_COUNT_OF(types) ? code : 0];
}

fv_dtype fv_tf_plain_type(int64_t code)
{
    return type_of(code).dtype;
}

int64_t fv_tf_type_code(fv_dtype dtype)
{
    for (size_t code = 0; code < FV_COUNT_OF(types); code++)
        if (types[code].dtype == dtype) return (int64_t)code;
    return 0;
}

fv_wire fv_tf_attribute(fv_wire message, const char *name)
{
    for (fv_wire entry; fv_wire_next_child(&message, FV_TF_ATTRIBUTE, &entry);)
        if (fv_bytes_are(fv_wire_bytes(entry, FV_TF_KEY), name))
            return fv_wire_child(entry, FV_TF_VALUE);
    return (fv_wire){.damaged = message.damaged};
}

static bool has_field(fv_wire message, uint32_t number)
{
    for (fv_wire_field field; fv_wire_next(&message, &field);)
        if (field.number == number) return true;
    return false;
}

/* An attribute of another kind must not pass for one that was left out. */
static fv_wire of_kind(fv_wire message, const char *name, uint32_t kind)
{
    const fv_wire value = fv_tf_attribute(message, name);
    if (value.bytes.size && !has_field(value, kind)) *message.damaged = true;
    return value;
}

/* Those that start with a capital give types and counts, and those with "_" are hints. */
void fv_tf_check_attributes(fv_file_node *node)
{
    fv_wire message = *(fv_wire *)node->details;
    for (fv_wire entry; fv_wire_next_child(&message, FV_TF_ATTRIBUTE, &entry);) {
        const fv_bytes name = fv_wire_bytes(entry, FV_TF_KEY);
        if (name.size && name.data[0] >= 'a') fv_node_check_attribute(node, name);
    }
}

int64_t fv_tf_int(fv_wire message, const char *name, int64_t fallback)
{
    return fv_wire_int(of_kind(message, name, FV_TF_INT), FV_TF_INT, fallback);
}

float fv_tf_float(fv_wire message, const char *name, float fallback)
{
    return fv_wire_float(of_kind(message, name, FV_TF_FLOAT), FV_TF_FLOAT, fallback);
}

bool fv_tf_flag(fv_wire message, const char *name, bool fallback)
{
    return fv_wire_int(of_kind(message, name, FV_TF_BOOL), FV_TF_BOOL, fallback);
}

fv_bytes fv_tf_string(fv_wire message, const char *name, const char *fallback)
{
    const fv_bytes value = fv_wire_bytes(of_kind(message, name, FV_TF_STRING), FV_TF_STRING);
    return value.data ? value : fv_bytes_of(fallback);
}

size_t fv_tf_ints(fv_wire message, const char *name, int64_t *values, size_t capacity)
{
    const fv_wire list = fv_wire_child(of_kind(message, name, FV_TF_LIST), FV_TF_LIST);
    const size_t count = fv_wire_ints(list, FV_TF_INT, values, capacity);
    if (!count && (has_field(list, FV_TF_FLOAT) || has_field(list, FV_TF_STRING)))
        *message.damaged = true;
    return count;
}

fv_dtype fv_tf_dtype(fv_wire message, const char *name, fv_dtype fallback)
{
    const int64_t code = fv_wire_int(of_kind(message, name, FV_TF_TYPE), FV_TF_TYPE, 0);
    return code ? type_of(code).dtype : fallback;
}

bool fv_tf_shape(fv_import *import, fv_bytes name, fv_wire message, fv_shape *shape)
{
    *shape = (fv_shape){0};
    if (!fv_import_rank(import, name, fv_wire_count_children(message, SHAPE_AXIS))) return false;
    const bool is_known = !fv_wire_int(message, SHAPE_UNKNOWN, 0);
    for (fv_wire axis; fv_wire_next_child(&message, SHAPE_AXIS, &axis);)
        shape->dims[shape->rank++] = fv_max(fv_wire_int(axis, AXIS_SIZE, 0), -1);
    return is_known;
}

void fv_tf_put_shape(fv_wire_writer *writer, uint32_t number, const fv_shape *shape)
{
    const size_t message = fv_wire_open(writer, number);
    if (shape->rank < 0) fv_wire_put_int(writer, SHAPE_UNKNOWN, 1);
    for (int32_t i = 0; i < shape->rank; i++) {
        const size_t axis = fv_wire_open(writer, SHAPE_AXIS);
        fv_wire_put_int(writer, AXIS_SIZE, shape->dims[i]);
        fv_wire_close(writer, axis);
    }
    fv_wire_close(writer, message);
}

fv_stored fv_tf_declared(fv_file_node *node, const char *type, const char *shape)
{
    const fv_wire message = fv_tf_message(node);
    fv_stored stored = {.name = fv_wire_bytes(message, FV_TF_NAME),
                        .dtype = fv_tf_dtype(message, type, FV_DTYPE_NONE)};
    if (stored.dtype == FV_DTYPE_NONE)
        fv_node_decline(node, "of a type that is not a plain number");
    const fv_wire stated = fv_wire_child(of_kind(message, shape, FV_TF_SHAPE), FV_TF_SHAPE);
    if (!stated.bytes.data || !fv_tf_shape(node->import, stored.name, stated, &stored.shape))
        stored.shape.rank = -1;
    return stored;
}

fv_id fv_tf_tensor(fv_file_node *node, fv_wire tensor)
{
    const struct type type = type_of(fv_wire_int(tensor, FV_TF_TENSOR_TYPE, 0));
    fv_stored stored = {.name = fv_wire_bytes(fv_tf_message(node), FV_TF_NAME),
                        .dtype = type.dtype};
    if (type.dtype == FV_DTYPE_NONE)
        return fv_node_decline(node, "of a type that is not a plain number");
    fv_tf_shape(node->import, stored.name, fv_wire_child(tensor, FV_TF_TENSOR_SHAPE),
                &stored.shape);
    const fv_bytes bytes = fv_wire_bytes(tensor, FV_TF_TENSOR_BYTES);
    if (bytes.size) return fv_import_constant(node->import, &stored, bytes);
    return fv_import_listed(node->import, &stored, (fv_wire_list){tensor, type.field, type.item},
                            true);
}
