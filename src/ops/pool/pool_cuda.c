#include "ops/pool/pool_cuda.h"

#include "ops/cuda/launch.h"
#include "ops/pool/pool.h"

extern const fv_cuda_module fv_module_pool;

/* Teams are for wide windows with too few outputs to fill the GPU. */
static int32_t team_for(const fv_pool_args *args)
{
    const int64_t enough_threads = 1 << 17;
    int32_t team = 1;
    while (team < 32 && 4 * team <= args->across.taps &&
           (int64_t)args->grid.count * team < enough_threads)
        team *= 2;
    return team;
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const int64_t *dims = call->output->shape.dims;
    const fv_packed_kernel form = fv_packed_kernel_for(&call->inputs[0], FV_PACKED_NAMES(fv_pool));
    fv_pool_args args = {.x = fv_rows_of(&call->inputs[0]),
                         .out = fv_rows_of(call->output),
                         .grid = fv_pixel_grid_of(dims[0], dims[1], dims[2], dims[3] / form.width),
                         .down = fv_pool_sweep(call, 0),
                         .across = fv_pool_sweep(call, 1),
                         .average = call->attrs->pool.average,
                         .divides = call->attrs->pool.average && !call->attrs->pool.sums,
                         .counts_padding = call->attrs->pool.counts_padding,
                         .overflow = step->overflow};
    args.team = team_for(&args);
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_pool, form.name, (int64_t)args.grid.count * args.team);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_pool_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    (void)planner, (void)call, (void)err;
    *kernel = (fv_kernel){.name = "pool_cuda", .run = run};
    return FV_OK;
}

static fv_status run_maxima(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_maxima args = fv_maxima_of(call);
    const fv_cuda_kernel kernel = fv_kernel_over(&fv_module_pool, "fv_pool_maxima", args.count);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_maxima_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    (void)planner, (void)call, (void)err;
    *kernel = (fv_kernel){.name = "pool_maxima_cuda", .run = run_maxima};
    return FV_OK;
}
