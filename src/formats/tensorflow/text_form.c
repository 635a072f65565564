#include "formats/tensorflow/text_form.h"

#include "formats/readers/text.h"
#include "formats/readers/wire_writer.h"

#include <stdlib.h>

typedef enum field_kind { MESSAGE, STRING, INT, FLAG, TYPE, FLOAT, DOUBLE, UNUSED } field_kind;

/* A schema is an array of these. It ends with END, or with OTHERS if it lists only what we read. */
typedef struct field {
    const char *name;
    uint32_t number;
    field_kind kind;
    const struct field *fields;
} field;

// clang-format off
#define END {0}
#define OTHERS {.kind = UNUSED}
#define OF(schema) MESSAGE, schema
#define PLAIN(kind) kind, NULL
#define MAP(name, ...) static const field name[] = {{"key", 1, PLAIN(STRING)}, {"value", 2, __VA_ARGS__}, END}

static const field axis[] = {{"size", 1, PLAIN(INT)}, {"name", 2, PLAIN(UNUSED)}, END};
static const field shape[] = {{"dim", 2, OF(axis)}, {"unknown_rank", 3, PLAIN(FLAG)}, END};
static const field tensor[] = {
    {"dtype", 1, PLAIN(TYPE)},          {"tensor_shape", 2, OF(shape)},
    {"tensor_content", 4, PLAIN(STRING)}, {"float_val", 5, PLAIN(FLOAT)},
    {"double_val", 6, PLAIN(DOUBLE)},   {"int_val", 7, PLAIN(INT)},
    {"string_val", 8, PLAIN(STRING)},   {"int64_val", 10, PLAIN(INT)},
    {"bool_val", 11, PLAIN(FLAG)},      {"half_val", 13, PLAIN(INT)},
    {"uint32_val", 16, PLAIN(INT)},     {"uint64_val", 17, PLAIN(INT)},
    {"version_number", 3, PLAIN(UNUSED)}, {"scomplex_val", 9, PLAIN(UNUSED)},
    {"dcomplex_val", 12, PLAIN(UNUSED)}, {"resource_handle_val", 14, PLAIN(UNUSED)},
    {"variant_val", 15, PLAIN(UNUSED)}, {"float8_val", 18, PLAIN(UNUSED)}, END};
static const field named[] = {{"name", 1, PLAIN(STRING)}, OTHERS};

#define VALUES                                                                       \
    {"s", 2, PLAIN(STRING)}, {"i", 3, PLAIN(INT)}, {"f", 4, PLAIN(FLOAT)}, {"b", 5, PLAIN(FLAG)}, \
    {"type", 6, PLAIN(TYPE)}, {"shape", 7, OF(shape)}, {"tensor", 8, OF(tensor)}
static const field list[] = {VALUES, {"func", 9, OF(named)}, END};
static const field attribute[] = {
    {"list", 1, OF(list)}, VALUES, {"placeholder", 9, PLAIN(STRING)}, {"func", 10, OF(named)}, END};
MAP(attributes, OF(attribute));
static const field node[] = {
    {"name", 1, PLAIN(STRING)}, {"op", 2, PLAIN(STRING)}, {"input", 3, PLAIN(STRING)},
    {"device", 4, PLAIN(UNUSED)}, {"attr", 5, OF(attributes)},
    {"experimental_debug_info", 6, PLAIN(UNUSED)}, {"experimental_type", 7, PLAIN(UNUSED)}, END};

MAP(strings, PLAIN(STRING));
static const field prototype[] = {
    {"name", 1, PLAIN(STRING)}, {"input_arg", 2, OF(named)}, {"output_arg", 3, OF(named)}, OTHERS};
static const field function[] = {
    {"signature", 1, OF(prototype)}, {"node_def", 3, OF(node)}, {"ret", 4, OF(strings)},
    {"control_ret", 6, OF(strings)}, OTHERS};
static const field library[] = {{"function", 1, OF(function)}, OTHERS};
static const field versions[] = {{"producer", 1, PLAIN(INT)}, OTHERS};
static const field graph_def[] = {
    {"node", 1, OF(node)}, {"library", 2, OF(library)}, {"version", 3, PLAIN(UNUSED)},
    {"versions", 4, OF(versions)}, {"debug_info", 5, PLAIN(UNUSED)}, END};

static const field port[] = {
    {"name", 1, PLAIN(STRING)}, {"dtype", 2, PLAIN(TYPE)}, {"tensor_shape", 3, OF(shape)}, OTHERS};
MAP(ports, OF(port));
static const field signature[] = {{"inputs", 1, OF(ports)}, {"outputs", 2, OF(ports)}, OTHERS};
MAP(signatures, OF(signature));
static const field info[] = {{"tags", 4, PLAIN(STRING)}, OTHERS};
static const field saver[] = {{"restore_op_name", 3, PLAIN(STRING)}, OTHERS};
static const field meta_graph[] = {
    {"meta_info_def", 1, OF(info)}, {"graph_def", 2, OF(graph_def)}, {"saver_def", 3, OF(saver)},
    {"signature_def", 5, OF(signatures)}, OTHERS};
static const field saved_model[] = {{"meta_graphs", 2, OF(meta_graph)}, OTHERS};
// clang-format on

bool fv_tf_named_type(fv_bytes word, int64_t *code)
{
    static const char names[] =
        "INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 "
        "QINT32 BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 "
        "FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ FLOAT8_E5M2FNUZ INT4 UINT4";
    if (!fv_bytes_start_with(word, "DT_")) return false;
    word = fv_bytes_from(word, 3);
    if (fv_bytes_are(fv_bytes_from(word, word.size - 4), "_REF")) word.size -= 4;
    *code = fv_bytes_among(word, names);
    return *code >= 0;
}

/* Gives what the text should have been, if it is not that. */
static const char *put_scalar(fv_wire_writer *out, const field *known, fv_bytes text)
{
    int64_t whole;
    double real;
    switch (known->kind) {
    case STRING: fv_wire_put_bytes(out, known->number, text); return NULL;
    case FLAG:
        whole = fv_bytes_among(text, "false true False True f t 0 1");
        fv_wire_put_int(out, known->number, whole % 2);
        return whole < 0 ? "true or false" : NULL;
    case FLOAT:
    case DOUBLE:
        if (!fv_text_to_double(text, &real)) return "a number";
        memcpy(&whole, &real, sizeof real);
        if (known->kind == FLOAT)
            fv_wire_put_float(out, known->number, (float)real);
        else
            fv_wire_put_number(out, known->number, FV_WIRE_FIXED64, (uint64_t)whole);
        return NULL;
    default:
        if (!fv_text_to_int(text, &whole) &&
            !(known->kind == TYPE && fv_tf_named_type(text, &whole)))
            return known->kind == TYPE ? "a type, such as DT_FLOAT" : "a whole number";
        fv_wire_put_int(out, known->number, whole);
        return NULL;
    }
}

static void put_fields(fv_import *import, fv_wire_writer *out, const field *schema,
                       const fv_text *message)
{
    for (const fv_text *at = message->first; at && fv_import_ok(import); at = at->next) {
        const field *known = schema;
        while (known->name && !fv_bytes_are(at->name, known->name)) known++;
        if (known->kind == UNUSED) continue;
        const char *wanted = NULL;
        if (!known->name) {
            fv_import_fail(import, FV_ERR_FORMAT,
                           "line %zu: TensorFlow has no field '%.*s' there. Correct that line.",
                           at->line, FV_QUOTE(at->name));
        } else if ((known->kind == MESSAGE) == (at->value.data != NULL)) {
            wanted = known->kind == MESSAGE ? "a group in braces" : "a plain value";
        } else if (known->kind == MESSAGE) {
            const size_t opened = fv_wire_open(out, known->number);
            put_fields(import, out, known->fields, at);
            fv_wire_close(out, opened);
        } else {
            wanted = put_scalar(out, known, at->value);
        }
        if (wanted)
            fv_import_fail(import, FV_ERR_FORMAT, "line %zu: %s is '%.*s'. Make it %s.", at->line,
                           known->name, FV_QUOTE(at->value), wanted);
    }
}

fv_bytes fv_tf_from_text(fv_import *import, fv_tf_message_kind kind)
{
    static const field *const schemas[] = {graph_def, meta_graph, saved_model};
    fv_region tree = {0};
    fv_wire_writer out = {0};
    const fv_text *root;
    fv_error cause;
    if (fv_text_parse(import->source.bytes, &tree, &root, &cause) == FV_OK)
        put_fields(import, &out, schemas[kind], root);
    else
        fv_import_fail(import, cause.status, "%s", cause.message);
    fv_region_free(&tree);
    fv_bytes binary = {0};
    if (fv_import_ok(import) && out.size)
        binary = (fv_bytes){fv_region_copy(&import->graph->memory, out.data, out.size), out.size};
    if (out.failed || (binary.size && !binary.data)) fv_import_out_of_memory(import);
    free(out.data);
    return fv_import_ok(import) ? binary : (fv_bytes){0};
}
