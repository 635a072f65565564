/* A file is the magic, a version, the header's length, a Python dict literal such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), } and the elements. */
#include "npy.h"

#include "core/arith.h"
#include "core/file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "'<' is taken to be the machine's order");

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, PREAMBLE_BYTES = 10, ALIGNMENT = 64 };

static const char *const type_codes[] = {
    [FV_FLOAT32] = "f4", [FV_FLOAT16] = "f2", [FV_FLOAT64] = "f8", [FV_INT8] = "i1",
    [FV_UINT8] = "u1",   [FV_INT16] = "i2",   [FV_UINT16] = "u2",  [FV_INT32] = "i4",
    [FV_UINT32] = "u4",  [FV_INT64] = "i8",   [FV_UINT64] = "u8",  [FV_BOOL] = "b1"};

typedef struct header {
    fv_dtype dtype;
    fv_shape shape;
    bool big_endian, fortran_order;
    size_t data_offset;
} header;

static fv_status fail_damaged(fv_error *err)
{
    return fv_fail(err, FV_ERR_FORMAT, "its header is damaged or cut short. Save it again.");
}

/* Where the value of `key` starts, or NULL. */
static const char *find_value(const char *dict, const char *key)
{
    const char *at = strstr(dict, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : NULL;
}

static fv_status read_type(const char *text, header *head, fv_error *err)
{
    const bool quoted = *text == '\'' || *text == '"';
    const char *code = text + quoted;
    head->big_endian = *code == '>';
    if (*code && strchr("<>|=", *code)) code++;
    for (size_t dtype = 1; quoted && dtype < FV_COUNT_OF(type_codes); dtype++)
        if (!strncmp(code, type_codes[dtype], 2) && code[2] == *text) {
            head->dtype = (fv_dtype)dtype;
            return FV_OK;
        }
    return fv_fail(err, FV_ERR_UNSUPPORTED,
                   "its type, %.*s, is not a float, an integer or bool. Convert it with astype().",
                   (int)fv_min((int64_t)strcspn(text, ","), 32), text);
}

static fv_status read_shape(const char *text, fv_shape *shape, fv_error *err)
{
    if (*text++ != '(') return fail_damaged(err);
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (!isdigit((unsigned char)*text)) return fail_damaged(err);
        if (shape->rank == FV_MAX_RANK)
            return fv_fail(err, FV_ERR_LIMIT, "it has more than %d dimensions.", FV_MAX_RANK);
        char *end;
        shape->dims[shape->rank++] = strtoll(text, &end, 10);
        text = end;
    }
    if (fv_shape_is_valid(shape)) return FV_OK;
    return fv_fail(err, FV_ERR_LIMIT, "its shape, %s, has more than %d elements.",
                   fv_shape_text(shape).text, FV_MAX_ELEMENTS);
}

static fv_status read_header(const fv_file *file, fv_region *memory, header *head, fv_error *err)
{
    if (file->size >= 2 && !memcmp(file->data, "PK", 2))
        return fv_fail(err, FV_ERR_FORMAT,
                       "it is a zip file, such as .npz. Save one array with numpy.save.");
    if (file->size < MAGIC_BYTES || memcmp(file->data, MAGIC, MAGIC_BYTES) != 0)
        return fv_fail(err, FV_ERR_FORMAT, "it is not a .npy file. Make one with numpy.save.");
    if (file->size < PREAMBLE_BYTES + 2) return fail_damaged(err);
    const int version = file->data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return fv_fail(err, FV_ERR_UNSUPPORTED, "it is .npy version %d; foveal reads 1 to 3.",
                       version);

    const size_t length_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
    uint32_t length = 0;
    memcpy(&length, file->data + MAGIC_BYTES + 2, length_bytes);
    if (length > file->size - start) return fail_damaged(err);
    head->data_offset = start + length;
    const char *dict = fv_region_text(memory, (const char *)file->data + start, length);
    if (!dict) return fv_fail_memory(err);

    const char *type = find_value(dict, "descr"), *shape = find_value(dict, "shape");
    const char *order = find_value(dict, "fortran_order");
    if (!type || !shape || !order || (*order != 'T' && *order != 'F')) return fail_damaged(err);
    head->fortran_order = *order == 'T';
    FV_TRY(read_type(type, head, err));
    return read_shape(shape, &head->shape, err);
}

/* Where the element at a row-major index lies in column-major order. */
static int64_t column_major_index(const fv_shape *shape, int64_t index)
{
    int64_t result = 0;
    for (int32_t axis = shape->rank - 1; axis >= 0; axis--) {
        result = result * shape->dims[axis] + index % shape->dims[axis];
        index /= shape->dims[axis];
    }
    return result;
}

static void copy_elements(const header *head, const uint8_t *from, uint8_t *to)
{
    const size_t size = fv_dtype_size(head->dtype);
    const int64_t count = fv_shape_elements(&head->shape);
    if (!head->fortran_order && !head->big_endian) {
        memcpy(to, from, count * size);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = head->fortran_order ? column_major_index(&head->shape, i) : i;
        for (size_t byte = 0; byte < size; byte++)
            *to++ = from[place * size + (head->big_endian ? size - 1 - byte : byte)];
    }
}

static fv_status read_array(const fv_file *file, fv_region *memory, fv_view *array, fv_error *err)
{
    header head = {0};
    FV_TRY(read_header(file, memory, &head, err));
    const size_t bytes = fv_shape_elements(&head.shape) * fv_dtype_size(head.dtype);
    if (bytes > file->size - head.data_offset)
        return fv_fail(err, FV_ERR_FORMAT,
                       "%s %s needs %zu bytes, but only %zu are there. It looks cut short: save "
                       "it again.",
                       fv_dtype_name(head.dtype), fv_shape_text(&head.shape).text, bytes,
                       file->size - head.data_offset);
    uint8_t *data = fv_region_alloc(memory, bytes, 1);
    if (!data) return fv_fail_memory(err);
    copy_elements(&head, file->data + head.data_offset, data);
    *array = fv_view_dense(head.dtype, &head.shape, data);
    return FV_OK;
}

fv_status cli_npy_read(const char *path, fv_region *memory, fv_view *array, fv_error *err)
{
    fv_file file;
    FV_TRY(fv_file_map(path, &file, err));
    const fv_status status = read_array(&file, memory, array, err);
    fv_file_unmap(&file);
    if (status != FV_OK) fv_error_prefix(err, "%s", path);
    return status;
}

cli_npy_header cli_npy_header_of(const fv_view *array)
{
    cli_npy_header result = {.bytes = MAGIC "\1"};
    char *head = result.bytes, *end = head + PREAMBLE_BYTES;
    end += sprintf(end, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                   fv_dtype_size(array->dtype) == 1 ? '|' : '<', type_codes[array->dtype]);
    for (int32_t axis = 0; axis < array->shape.rank; axis++)
        end += sprintf(end, "%s%lld", axis ? ", " : "", (long long)array->shape.dims[axis]);
    end = stpcpy(end, array->shape.rank == 1 ? ",), }" : "), }");
    while ((end + 1 - head) % ALIGNMENT) *end++ = ' ';
    *end++ = '\n';
    const uint16_t length = (uint16_t)(end - head - PREAMBLE_BYTES);
    memcpy(head + MAGIC_BYTES + 2, &length, sizeof length);
    result.size = (size_t)(end - head);
    return result;
}

fv_status cli_npy_write(cli_output *output, const fv_view *array, fv_error *err)
{
    const cli_npy_header head = cli_npy_header_of(array);
    FV_TRY(cli_output_write(output, head.bytes, head.size, err));
    return cli_output_write(output, array->data, fv_view_bytes(array), err);
}
