/* Constants in the form that a kernel wants, on its device, made once and shared by every plan. */
#ifndef FV_OPS_WEIGHTS_H
#define FV_OPS_WEIGHTS_H

#include "ops/op.h"

/* In fv_view.constant: the values hold for one plan only, as they follow from its shapes. */
#define FV_CONSTANT_OF_PLAN (UINT64_C(1) << 63)

/* Not locked: plans of one model are made one at a time. Zero is an empty store. */
typedef struct fv_weights {
    struct fv_packed *entries;
    size_t count, capacity;
    struct fv_filter *last_filter; /* on the CPU, of the convolution that was planned last */
} fv_weights;

void fv_weights_free(fv_context *context, fv_weights *weights);

typedef struct fv_packing {
    const fv_view *source; /* a constant */
    /* With the source, these decide the bytes: a string constant, and such things as the tile and
     * the groups. */
    const char *form;
    int64_t parameters[4];
    size_t bytes;
    /* Writes host memory that starts zeroed and is aligned to 64 bytes. */
    void (*fill)(void *packed, const void *work, fv_threads *threads);
    const void *work;
} fv_packing;

fv_status fv_pack(const fv_planner *planner, const fv_packing *packing, const void **packed,
                  fv_error *err);

/* A constant's own bytes, where the planner's kernels can read them. */
fv_status fv_place_constant(const fv_planner *planner, const fv_view *source, const void **placed,
                            fv_error *err);

#endif
