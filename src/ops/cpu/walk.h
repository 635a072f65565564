/* Visits the elements of up to six strided arrays of one shape, on many threads. Kernels see only
 * the last two axes. */
#ifndef FV_OPS_CPU_WALK_H
#define FV_OPS_CPU_WALK_H

#include "core/tensor.h"
#include "device/threads.h"

enum { FV_WALK_ARRAYS = 6, FV_WALK_RANK = FV_MAX_RANK + 2 };

typedef struct fv_walk_axis {
    int64_t size;
    int64_t strides[FV_WALK_ARRAYS]; /* in elements */
} fv_walk_axis;

/* Zero is a walk with no axes yet. */
typedef struct fv_walk {
    int rank;
    fv_walk_axis axes[FV_WALK_RANK];
} fv_walk;

/* Appends an inner axis, or merges it into the one before where every array allows that. */
void fv_walk_add(fv_walk *walk, fv_walk_axis axis);

typedef struct fv_sheet {
    int64_t offsets[FV_WALK_ARRAYS];
    fv_walk_axis rows, columns;
} fv_sheet;

/* The body sees `at`, the offsets of the first `arrays`. */
#define FV_EACH_ELEMENT(sheet, arrays, ...)                                         \
    for (int64_t row = 0; row < (sheet).rows.size; row++) {                         \
        int64_t at[arrays];                                                         \
        for (int i = 0; i < (arrays); i++)                                          \
            at[i] = (sheet).offsets[i] + row * (sheet).rows.strides[i];             \
        for (int64_t column = 0; column < (sheet).columns.size; column++) {         \
            __VA_ARGS__;                                                            \
            for (int i = 0; i < (arrays); i++) at[i] += (sheet).columns.strides[i]; \
        }                                                                           \
    }

typedef void fv_sheet_fn(const void *work, const fv_sheet *sheet);

/* For a walk with at least one axis and one element. `cycles` is a guess for one element. */
void fv_walk_run(const fv_walk *walk, fv_threads *threads, double cycles, fv_sheet_fn *visit,
                 const void *work);

#endif
