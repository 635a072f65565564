/* Sorting on the GPU, for any kernel that can pack its key and an index into 64 bits. Both C and
 * CUDA read this file. */
#ifndef FV_OPS_ORDER_SORT_H
#define FV_OPS_ORDER_SORT_H

#include <stddef.h>
#include <stdint.h>

enum { FV_SORT_RUN = 1024 }; /* the most that one block sorts */

/* Lanes of `length` items each, all different within a lane. */
typedef struct fv_sort_args {
    uint64_t *items, *spare;
    uint32_t lanes, length;
    uint32_t wanted;      /* only so many of the least of each lane need come out */
    uint32_t width, runs; /* of the sorted runs, and their number in a lane; the launch sets both */
} fv_sort_args;

#ifndef __CUDACC__
#include "device/cuda.h"

/* Takes fv_sort_bytes of `scratch`. The caller fills `items`, and finds them sorted there after the
 * launch, which may have exchanged the two buffers. */
fv_sort_args fv_sort_in(void *scratch, int64_t lanes, int64_t length, int64_t wanted);
size_t fv_sort_bytes(int64_t lanes, int64_t length);
fv_status fv_sort_launch(fv_cuda_queue *queue, fv_sort_args *sort, fv_error *err);
#endif

#endif
