#include "formats/onnx/onnx.h"

enum { NODE_ATTRIBUTE = 5, FUNCTION_DEFAULT = 11 };
enum { NAME = 1, FLOAT = 2, INT = 3, STRING = 4, TENSOR = 5, FLOATS = 7, INTS = 8, KIND = 20 };
enum { REFERENCE = 21, SPARSE = 22, KIND_SPARSE = 11 };
enum { KIND_FLOAT = 1, KIND_INT = 2, KIND_TENSOR = 4, KIND_FLOATS = 6, KIND_INTS = 7 };

static fv_wire named(fv_wire message, uint32_t field, fv_bytes name)
{
    for (fv_wire found; fv_wire_next_child(&message, field, &found);)
        if (fv_bytes_equal(fv_wire_bytes(found, NAME), name)) return found;
    return (fv_wire){.damaged = message.damaged};
}

/* In a function, an attribute may stand for one of the call's, or else for its default. */
static fv_onnx_attribute resolve(const fv_onnx_node *node, fv_bytes name)
{
    const fv_onnx_scope *scope = node->scope;
    const fv_wire found = named(node->message, NODE_ATTRIBUTE, name);
    if (!scope->caller) return (fv_onnx_attribute){found, scope};
    const fv_bytes reference = fv_wire_bytes(found, REFERENCE);
    if (!reference.size) return (fv_onnx_attribute){found, scope};
    const fv_onnx_attribute given = resolve(scope->caller, reference);
    if (given.message.bytes.data) return given;
    return (fv_onnx_attribute){named(scope->function, FUNCTION_DEFAULT, reference), scope};
}

fv_onnx_attribute fv_onnx_find_attribute(const fv_file_node *node, const char *name)
{
    return resolve(node->details, fv_bytes_of(name));
}

static fv_wire attribute(const fv_file_node *node, const char *name)
{
    return fv_onnx_find_attribute(node, name).message;
}

void fv_onnx_check_attributes(fv_file_node *node)
{
    fv_wire message = ((const fv_onnx_node *)node->details)->message;
    for (fv_wire found; fv_wire_next_child(&message, NODE_ATTRIBUTE, &found);)
        fv_node_check_attribute(node, fv_wire_bytes(found, NAME));
}

bool fv_onnx_has(const fv_file_node *node, const char *name)
{
    return attribute(node, name).bytes.data;
}

/* Writers that follow proto3 leave out a value of zero. */
int64_t fv_onnx_int(const fv_file_node *node, const char *name, int64_t fallback)
{
    return fv_onnx_has(node, name) ? fv_wire_int(attribute(node, name), INT, 0) : fallback;
}

float fv_onnx_float(const fv_file_node *node, const char *name, float fallback)
{
    return fv_onnx_has(node, name) ? fv_wire_float(attribute(node, name), FLOAT, 0) : fallback;
}

fv_bytes fv_onnx_string(const fv_file_node *node, const char *name)
{
    return fv_wire_bytes(attribute(node, name), STRING);
}

int fv_onnx_choice(fv_file_node *node, const char *name, const char *words)
{
    const fv_bytes value = fv_onnx_string(node, name);
    return value.size ? fv_node_choice(node, name, value, words) : 0;
}

int32_t fv_onnx_ints(fv_file_node *node, const char *name, int64_t *values, int32_t capacity)
{
    const size_t count = fv_wire_ints(attribute(node, name), INTS, values, (size_t)capacity);
    if (count <= (size_t)capacity) return (int32_t)count;
    fv_node_decline(node, "with %zu numbers in %s", count, name);
    return 0;
}

int32_t fv_onnx_ints_or_input(fv_file_node *node, const char *name, int32_t input, int64_t *values,
                              int32_t capacity)
{
    if (fv_onnx_has(node, name) || fv_node_input(node, input) == FV_NO_VALUE)
        return fv_onnx_ints(node, name, values, capacity);
    return fv_node_ints(node, input, values, capacity);
}

fv_id fv_onnx_operand(fv_file_node *node, const char *name, int32_t input)
{
    const fv_wire found = attribute(node, name);
    if (!found.bytes.data) return fv_node_input(node, input);
    fv_onnx *model = ((fv_onnx_node *)node->details)->model;
    const int64_t kind = fv_wire_int(found, KIND, 0);
    const bool floats = kind == KIND_FLOAT || kind == KIND_FLOATS;
    fv_stored stored = {.name = fv_bytes_of(name), .dtype = floats ? FV_FLOAT32 : FV_INT64};
    fv_wire_list list = {found, floats ? FLOAT : INT, floats ? FV_WIRE_FIXED32 : FV_WIRE_VARINT};
    if (kind == KIND_FLOATS || kind == KIND_INTS) {
        list.number = floats ? FLOATS : INTS;
        stored.shape = FV_SHAPE((int64_t)fv_wire_read(list, NULL, 0, 0));
    } else if (kind == KIND_TENSOR) {
        return fv_onnx_tensor(model, fv_wire_child(found, TENSOR));
    } else if (kind == KIND_SPARSE) {
        return fv_onnx_sparse_tensor(model, fv_wire_child(found, SPARSE));
    } else if (kind != KIND_FLOAT && kind != KIND_INT) {
        return fv_node_decline(node, "with %s that is not a number", name);
    }
    return fv_import_listed(node->import, &stored, list, true);
}
