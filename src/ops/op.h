/* An operator is one table entry: a shape rule, a plain reference, and tuned kernels.
 *
 * What a tuned kernel can count on:
 * - The shape rule has accepted the call, and the output has at least one element.
 * - Any operand may have a pitch (see fv_view). The output overlaps no input, though both may be
 *   slices of the same rows. For the one exception, see fv_conv_may_replace_residual.
 * - On the CPU, floats are float32, aligned to 4 bytes and no more.
 * - On CUDA in float32, the same. In float16, each operand and the output is either float32, as
 *   above, or float16, aligned to 16 bytes with a pitch that is a multiple of 8, and readable to
 *   the end of its last 16 bytes. A convolution's residual is then float16, and so is its x unless
 *   that has 4 channels or fewer. Constants stay float32.
 * - It gives the same bytes whatever the thread count. */
#ifndef FV_OPS_OP_H
#define FV_OPS_OP_H

#include "core/region.h"
#include "device/context.h"
#include "ops/attrs.h"
#include "ops/faults.h"

/* One use of an operator. Fixed operands are always there to index: one that was left out has
 * FV_DTYPE_NONE. While planning, only constants have data, and it is in host memory. While running,
 * static operands and packed constants still point there, and all others are on the kernel's
 * device. */
typedef struct fv_call {
    fv_op_kind op;
    const fv_attrs *attrs;
    const fv_view *inputs;
    int32_t input_count;
    fv_view *output;
} fv_call;

typedef struct fv_planner {
    fv_context *context;
    fv_precision precision; /* never FV_PRECISION_AUTO */
    fv_region *memory;      /* lives as long as the plan: for a kernel's state */
    /* Where fv_pack keeps what lasts as long as the model, and as long as this plan. */
    struct fv_weights *model_weights, *plan_weights;
} fv_planner;

/* What a kernel may use while it runs. */
typedef struct fv_step {
    const void *state;
    void *scratch;        /* on the kernel's device, aligned to 64 bytes, with any content */
    size_t scratch_bytes; /* CPU: at least what the kernel asked for */
    fv_threads *threads;  /* CPU */
    fv_cuda_queue *queue; /* CUDA: launches only, as it may be recording */
    uint32_t *overflow;   /* CUDA: where a kernel stores a fault of ops/faults.h */
} fv_step;

/* Only CUDA kernels can fail. */
typedef fv_status fv_kernel_fn(const fv_call *call, const fv_step *step, fv_error *err);

typedef struct fv_kernel {
    const char *name; /* a string constant: the variant, for tests and profiles */
    fv_kernel_fn *run;
    const void *state;
    size_t scratch_bytes;
} fv_kernel;

/* Chooses a kernel for the shapes, and packs its weights. To decline, leave kernel->run NULL: the
 * CPU then uses the reference, and CUDA reports that it cannot run this. */
typedef fv_status fv_plan_fn(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err);

struct fv_move;

typedef struct fv_op {
    const char *name;
    int32_t required, operands; /* how many inputs must be, and can be, given; -1: any number */
    uint32_t static_operands;   /* bit i: the shape rule reads input i's values */
    uint32_t packed_operands;   /* bit i: if input i is a constant, kernels fv_pack or place it */
    bool any_type;              /* its plan functions get every call, and decline for themselves */
    /* Checks everything, as the call comes from a user's file; sets the output's type and shape. */
    fv_status (*infer)(const fv_call *call, fv_error *err);
    /* May be NULL. Refuses operands' values, such as indices out of range, before a kernel runs on
     * the host. A CUDA kernel must look out for itself, and store a fault. */
    fv_status (*check)(const fv_call *call, fv_error *err);
    double (*work)(const fv_call *call); /* may be NULL: multiply-adds */
    /* Slow and obvious, on host memory of any type and pitch. */
    void (*reference)(const fv_call *call);
    fv_plan_fn *plan_cpu, *plan_cuda; /* get float32 (or its float16), unless `moves` is set */
    /* Set for an operator that only moves elements: describes its copy `index` (ops/move/move.h).
     */
    void (*moves)(const fv_call *call, int32_t index, struct fv_move *move);
} fv_op;

const fv_op *fv_op_of(fv_op_kind kind);

static inline bool fv_op_is_control(fv_op_kind kind)
{
    return kind >= FV_OP_GROUP;
}

static inline bool fv_operand_in(uint32_t mask, int32_t index)
{
    return index < 32 && (mask >> index & 1);
}

/* The operator's shape rule, with the checks that all share. The output is left dense. */
fv_status fv_call_infer(const fv_call *call, fv_error *err);

/* For shape rules: refuses any operand that is not of a floating-point type. */
fv_status fv_call_needs_floats(const fv_call *call, fv_error *err);

/* Arithmetic kernels are written for float32, and for the float16 that stands in for it. */
bool fv_call_suits_tuned_kernels(const fv_planner *planner, const fv_call *call);

/* The tuned kernel for the planner's device, or the reference. */
fv_status fv_call_plan(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                       fv_error *err);

#endif
