#include "ops/resize/resize_cuda.h"

#include "ops/cuda/launch.h"
#include "ops/resize/resize.h"

extern const fv_cuda_module fv_module_resize;

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const int64_t *dims = call->output->shape.dims;
    const fv_packed_kernel form =
        fv_packed_kernel_for(&call->inputs[0], FV_PACKED_NAMES(fv_resize));
    const fv_resize_args args = {
        .x = fv_rows_of(&call->inputs[0]),
        .out = fv_rows_of(call->output),
        .grid = fv_pixel_grid_of(dims[0], dims[1], dims[2], dims[3] / form.width),
        .down = fv_resize_axis_of(call, 1),
        .across = fv_resize_axis_of(call, 2),
        .overflow = step->overflow};
    const fv_cuda_kernel kernel = fv_kernel_over(&fv_module_resize, form.name, args.grid.count);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_resize_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    (void)planner, (void)call, (void)err;
    if (fv_resize_is_plain(call)) *kernel = (fv_kernel){.name = "resize_cuda", .run = run};
    return FV_OK;
}
