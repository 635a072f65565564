#include "ops/sample/sample_cuda.h"

#include "ops/cuda/launch.h"
#include "ops/sample/sample.h"

extern const fv_cuda_module fv_module_sample;

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_shape *shape = &call->output->shape;
    const fv_packed_kernel form = fv_packed_kernel_for(call->inputs, FV_PACKED_NAMES(fv_sample));
    const fv_sample_args args = {.x = fv_rows_of(call->inputs),
                                 .out = fv_rows_of(call->output),
                                 .sampler = fv_sampler_of(call),
                                 .count = (uint32_t)(fv_shape_elements(shape) / form.width),
                                 .packs = fv_divisor_of(fv_shape_row_length(shape) / form.width),
                                 .fault = step->overflow};
    const fv_cuda_kernel kernel = fv_kernel_over(&fv_module_sample, form.name, args.count);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_sample_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    (void)err;
    if (call->inputs->dtype == FV_FLOAT32 ||
        (call->inputs->dtype == FV_FLOAT16 && planner->precision == FV_PRECISION_FLOAT16))
        *kernel = (fv_kernel){.name = "sample_cuda", .run = run};
    return FV_OK;
}
