/* NumPy's .npy files, versions 1 to 3. */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "core/region.h"
#include "core/tensor.h"
#include "output.h"

/* Gives a dense array in this machine's byte order, in `memory`, whatever order the file has. */
fv_status cli_npy_read(const char *path, fv_region *memory, fv_view *array, fv_error *err);

/* `array` is dense. */
fv_status cli_npy_write(cli_output *output, const fv_view *array, fv_error *err);

#endif
