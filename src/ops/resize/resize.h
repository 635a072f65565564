#ifndef FV_OPS_RESIZE_RESIZE_H
#define FV_OPS_RESIZE_RESIZE_H

#include "ops/op.h"
#include "ops/resize/taps.h"

enum { FV_RESIZE_X, FV_RESIZE_SIZES, FV_RESIZE_AXES, FV_RESIZE_REGION };

/* For any axis of x. */
fv_resize_axis fv_resize_axis_of(const fv_call *call, int axis);

/* Whether it changes only an image's height and width, with at most two taps along each. */
bool fv_resize_is_plain(const fv_call *call);

/* Whether kernels for floats can do it: they also pick the nearest of any 4-byte type. */
bool fv_resize_suits_floats(const fv_planner *planner, const fv_call *call);

/* Any other resize goes an axis at a time, those that shrink first. Between passes the tensor is
 * dense float32, in the first and the second half of the scratch memory by turns. */
typedef struct fv_resize_passes {
    int32_t count; /* at least 1 */
    size_t scratch_bytes;
    fv_resize_pass items[FV_MAX_RANK];
} fv_resize_passes;

fv_resize_passes fv_resize_passes_of(const fv_call *call);

/* What pass `index` reads; past the last, what that one writes. Only the type and data are set. */
fv_view fv_resize_stage(const fv_call *call, const fv_step *step, const fv_resize_passes *passes,
                        int32_t index);

extern const fv_op fv_op_resize;
fv_plan_fn fv_resize_plan_cpu, fv_resize_plan_cuda, fv_resize_passes_plan_cpu;

#endif
