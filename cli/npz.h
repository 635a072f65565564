/* Writes NumPy's .npz files. */
#ifndef CLI_NPZ_H
#define CLI_NPZ_H

#include "core/tensor.h"

enum { CLI_NPZ_MAX_ARRAYS = 8 };

typedef struct cli_named_array {
    const char *name; /* with its ".npy" */
    fv_view array;    /* dense */
} cli_named_array;

fv_status cli_npz_save(const char *path, const cli_named_array *arrays, size_t count,
                       fv_error *err);

#endif
