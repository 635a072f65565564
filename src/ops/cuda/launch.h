/* The host's side of cuda/operands.h. */
#ifndef FV_OPS_CUDA_LAUNCH_H
#define FV_OPS_CUDA_LAUNCH_H

#include "ops/cuda/operands.h"
#include "ops/op.h"

enum { FV_FIRST_WITH_MMA = 75 }; /* compute capability */
bool fv_has_tensor_cores(const fv_planner *planner);

fv_rows fv_rows_of(const fv_view *view);
fv_divisor fv_divisor_of(int64_t value);
fv_pixel_grid fv_pixel_grid_of(int64_t batch, int64_t height, int64_t width, int64_t packs);

/* The kernel that FV_PACKED_KERNELS(name, ...) defines for reading `input`, and its pack. */
typedef struct fv_packed_kernel {
    const char *name;
    int32_t width;
} fv_packed_kernel;
fv_packed_kernel fv_packed_kernel_for(const fv_view *input, const char *const names[3]);
#define FV_PACKED_NAMES(name) ((const char *const[]){#name "_half8", #name "_float4", #name "_any"})

typedef struct fv_walker {
    const void *data; /* NULL: no such operand */
    size_t element_bytes;
    const int64_t *strides;
    bool may_repeat; /* the kernel can spread one element over a pack */
} fv_walker;

/* Merges axes, and makes the innermost step in packs of `widest` elements, or as many as alignment
 * allows. Returns that number. */
int32_t fv_walk_make(int32_t rank, const int64_t *dims, const fv_walker operands[FV_WALK_OPERANDS],
                     int32_t widest, fv_walk *walk);

/* At least `threads` of a kernel that waits for the one before, in blocks of FV_OP_THREADS. */
fv_cuda_kernel fv_kernel_over(const fv_cuda_module *module, const char *name, int64_t threads);

#endif
