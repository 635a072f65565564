#include "ops/gradient/gradient_cuda.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/cuda/launch.h"
#include "ops/gradient/gradient.h"

extern const fv_cuda_module fv_module_gradient;

enum { ENOUGH_BLOCKS = 512, LEAST_CHUNK_PIXELS = 4 * FV_GRADIENT_DEPTH, MOST_CHUNKS = 256 };

static fv_gradient_args args_of(const fv_call *call, const fv_step *step)
{
    return (fv_gradient_args){.x = fv_rows_of(&call->inputs[FV_GRADIENT_X]),
                              .dy = fv_rows_of(&call->inputs[FV_GRADIENT_DY]),
                              .out = fv_rows_of(call->output),
                              .geometry = fv_gradient_geometry_of(call),
                              .row_length = (int32_t)fv_shape_row_length(&call->output->shape),
                              .sums = step->scratch,
                              .overflow = step->overflow};
}

/* The pixels are cut into as many chunks as it takes to fill the GPU. */
static fv_cuda_kernel summing_kernel(const fv_gradient_geometry *g)
{
    fv_cuda_kernel kernel = fv_kernel_over(&fv_module_gradient, "fv_filter_gradient_singles",
                                           (int64_t)g->rows * g->columns);
    if ((int64_t)g->rows * g->group_out >= FV_OP_THREADS) {
        kernel.name = "fv_filter_gradient_squares";
        kernel.grid[0] = (uint32_t)(g->groups * fv_ceil_div(g->rows, FV_GRADIENT_SIDE) *
                                    fv_ceil_div(g->group_out, FV_GRADIENT_SIDE));
    }
    const int64_t chunks = fv_min(ENOUGH_BLOCKS / kernel.grid[0], g->pixels / LEAST_CHUNK_PIXELS);
    kernel.grid[1] = (uint32_t)fv_clamp(chunks, 1, MOST_CHUNKS);
    return kernel;
}

static fv_status run_filter(const fv_call *call, const fv_step *step, fv_error *err)
{
    fv_gradient_args args = args_of(call, step);
    const fv_gradient_geometry *g = &args.geometry;
    const fv_cuda_kernel sum = summing_kernel(g);
    args.grid = fv_pixel_grid_of(g->batch, g->down.out, g->across.out, 1);
    args.chunks = (int32_t)sum.grid[1];
    args.chunk_pixels = (int32_t)fv_ceil_div(g->pixels, args.chunks);
    FV_TRY(fv_cuda_launch(step->queue, &sum, &args, sizeof args, err));
    const fv_cuda_kernel gather = fv_kernel_over(&fv_module_gradient, "fv_filter_gradient_gather",
                                                 (int64_t)g->rows * g->columns);
    return fv_cuda_launch(step->queue, &gather, &args, sizeof args, err);
}

fv_status fv_filter_gradient_plan_cuda(const fv_planner *planner, const fv_call *call,
                                       fv_kernel *kernel, fv_error *err)
{
    (void)planner, (void)err;
    const fv_gradient_geometry g = fv_gradient_geometry_of(call);
    const fv_cuda_kernel sum = summing_kernel(&g);
    const size_t sums = sum.grid[1] * (size_t)g.rows * (size_t)g.columns;
    *kernel = (fv_kernel){
        .name = sum.name + sizeof "fv", .run = run_filter, .scratch_bytes = sums * sizeof(float)};
    return FV_OK;
}

static fv_status run_pool(const fv_call *call, const fv_step *step, fv_error *err)
{
    fv_gradient_args args = args_of(call, step);
    const int64_t *dims = call->output->shape.dims;
    args.grid = fv_pixel_grid_of(dims[0], dims[1], dims[2], dims[3]);
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_gradient, "fv_pool_gradient", args.grid.count);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_pool_gradient_plan_cuda(const fv_planner *planner, const fv_call *call,
                                     fv_kernel *kernel, fv_error *err)
{
    (void)planner, (void)err;
    const int32_t *dilations = call->attrs->gradient.window.dilations;
    if (dilations[0] == 1 && dilations[1] == 1)
        *kernel = (fv_kernel){.name = "pool_gradient_cuda", .run = run_pool};
    return FV_OK;
}
