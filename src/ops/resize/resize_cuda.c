#include "ops/resize/resize_cuda.h"

#include "core/error.h"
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

static fv_status run_passes(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_resize_passes passes = fv_resize_passes_of(call);
    for (int32_t i = 0; i < passes.count; i++) {
        const fv_resize_pass *pass = &passes.items[i];
        const fv_view from = fv_resize_stage(call, step, &passes, i);
        const fv_view to = fv_resize_stage(call, step, &passes, i + 1);
        const fv_resize_pass_args args = {
            .x = fv_rows_of(&from),
            .out = fv_rows_of(&to),
            .pass = *pass,
            .count = (uint32_t)(pass->outer * pass->axis.out * pass->rows * pass->columns),
            .columns = fv_divisor_of(pass->columns),
            .rows = fv_divisor_of(pass->rows),
            .size = fv_divisor_of(pass->axis.out),
            .outside = call->attrs->resize.outside,
            .overflow = step->overflow};
        const fv_cuda_kernel kernel =
            fv_kernel_over(&fv_module_resize, "fv_resize_along", args.count);
        FV_TRY(fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err));
    }
    return FV_OK;
}

fv_status fv_resize_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    (void)err;
    if (!fv_resize_suits_floats(planner, call)) return FV_OK;
    *kernel = fv_resize_is_plain(call) ? (fv_kernel){.name = "resize_cuda", .run = run}
                                       : (fv_kernel){"resize_passes_cuda", run_passes, NULL,
                                                     fv_resize_passes_of(call).scratch_bytes};
    return FV_OK;
}
