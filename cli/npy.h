/* NumPy's .npy files, versions 1 to 3. */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "core/region.h"
#include "core/tensor.h"
#include "output.h"

/* Gives a dense array in this machine's byte order, in `memory`, whatever order the file has. */
fv_status cli_npy_read(const char *path, fv_region *memory, fv_view *array, fv_error *err);

typedef struct cli_npy_header {
    char bytes[128 + FV_MAX_RANK * 24];
    size_t size;
} cli_npy_header;

/* What comes before the elements of a dense array. */
cli_npy_header cli_npy_header_of(const fv_view *array);

/* `array` is dense. */
fv_status cli_npy_write(cli_output *output, const fv_view *array, fv_error *err);

#endif
