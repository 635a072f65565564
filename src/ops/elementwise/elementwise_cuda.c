#include "ops/elementwise/elementwise_cuda.h"

#include "ops/cuda/launch.h"
#include "ops/elementwise/elementwise.h"

extern const fv_cuda_module fv_module_elementwise;

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    static const char *const names[] = {[1] = "fv_elementwise_1",
                                        [2] = "fv_elementwise_2",
                                        [4] = "fv_elementwise_4",
                                        [8] = "fv_elementwise_8"};
    const bool binary = call->op == FV_OP_BINARY;
    const fv_view *out = call->output;
    fv_elementwise_args args = {.out = fv_rows_of(out),
                                .a = fv_rows_of(&call->inputs[0]),
                                .activation = call->attrs->unary,
                                .overflow = step->overflow};
    if (binary) {
        args.b = fv_rows_of(&call->inputs[1]);
        args.kind = call->attrs->binary.kind;
        args.activation = call->attrs->binary.activation;
    }

    int64_t strides[FV_WALK_OPERANDS][FV_MAX_RANK];
    fv_walker walkers[FV_WALK_OPERANDS] = {{0}};
    for (int i = 0; i < 2 + binary; i++) {
        const fv_view *view = i ? &call->inputs[i - 1] : out;
        fv_broadcast_strides(view, &out->shape, strides[i]);
        walkers[i] = (fv_walker){view->data, fv_dtype_size(view->dtype), strides[i], i > 0};
    }
    const int32_t width =
        fv_walk_make(out->shape.rank, out->shape.dims, walkers, args.out.half ? 8 : 4, &args.walk);
    args.out.aligned = true; /* enough for this width */
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_elementwise, names[width], args.walk.count);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_unary_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    if (call->attrs->unary.kind > FV_ACT_LAST_QUICK) return FV_OK;
    (void)planner, (void)err;
    *kernel = (fv_kernel){.name = "unary_cuda", .run = run};
    return FV_OK;
}

fv_status fv_binary_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    if (call->attrs->binary.kind > FV_PRELU) return FV_OK;
    (void)planner, (void)err;
    *kernel = (fv_kernel){.name = "binary_cuda", .run = run};
    return FV_OK;
}
