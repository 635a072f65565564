#include "support/golden.h"

#include "core/arith.h"
#include "core/file.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_START = 10 };

static fv_shape parse_shape(const char *header)
{
    fv_shape shape = {0};
    char *next = strchr(header, '(');
    assert_non_null(next);
    for (char *end; shape.rank < FV_MAX_RANK; next = end) {
        shape.dims[shape.rank] = strtol(next + 1, &end, 10);
        if (end == next + 1) break;
        shape.rank++;
    }
    return shape;
}

float *fv_golden_array(const char *path, fv_shape *shape)
{
    fv_error err;
    fv_file file;
    FV_ASSERT_OK(fv_file_map(path, &file, &err));
    const uint8_t *bytes = file.data;
    const size_t header_bytes = bytes[8] | bytes[9] << 8;
    char *header = strndup((const char *)bytes + HEADER_START, header_bytes);
    const fv_dtype dtype = strstr(header, "u1'")   ? FV_UINT8
                           : strstr(header, "<f2") ? FV_FLOAT16
                                                   : FV_FLOAT32;
    *shape = parse_shape(header);
    free(header);

    const fv_view view = fv_view_dense(dtype, shape, bytes + HEADER_START + header_bytes);
    assert_int_equal(HEADER_START + header_bytes + fv_view_bytes(&view), file.size);
    const int64_t count = fv_shape_elements(shape);
    float *values = calloc(count, sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = (float)fv_view_get(&view, i);
    fv_file_unmap(&file);
    return values;
}

float *fv_golden_maps(const char *path, int32_t *width, int32_t *height, int32_t *channels)
{
    fv_shape shape;
    float *planar = fv_golden_array(path, &shape);
    const int64_t depth = shape.dims[0], rows = shape.dims[1], columns = shape.dims[2];
    if (depth < 1 || rows < 1 || columns < 1) FV_TEST_FAIL("%s holds no maps", path);
    *width = fv_max(*width, columns);
    *height = fv_max(*height, rows);
    *channels = depth;
    float *maps = calloc(depth * *height * *width, sizeof *maps);
    for (int64_t c = 0; c < depth; c++)
        for (int64_t y = 0; y < rows; y++)
            for (int64_t x = 0; x < columns; x++)
                maps[(y * *width + x) * depth + c] = planar[(c * rows + y) * columns + x];
    free(planar);
    return maps;
}

const uint8_t *fv_golden_packed(const fv_file *file, const char *set, const char *suffix,
                                size_t *rows)
{
    char name[64];
    snprintf(name, sizeof name, "%s_%s.npy", set, suffix);
    const char *start = (const char *)file->data,
               *at = memmem(start, file->size, name, strlen(name));
    if (at) at = memmem(at, file->size - (at - start), "\x93NUMPY", 6);
    if (!at) FV_TEST_FAIL("there is no %s", name);
    *rows = strtoul(strchr(at + 10, '(') + 1, NULL, 10);
    return (const uint8_t *)at + 10 + (uint8_t)at[8] + 256 * (uint8_t)at[9];
}
