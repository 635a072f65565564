#include "ops/order/order_cuda.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/cuda/launch.h"
#include "ops/order/order.h"
#include "ops/order/sort.h"

extern const fv_cuda_module fv_module_order;

/* Leaves the best `wanted` of each lane first in args->items. */
static fv_status launch_ranking(const fv_step *step, fv_rank_args *args, int64_t wanted,
                                fv_error *err)
{
    const fv_lanes *lanes = &args->ranking.lanes;
    fv_sort_args sort = fv_sort_in(step->scratch, lanes->count, lanes->length, wanted);
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_order, "fv_rank_items", (int64_t)lanes->count * lanes->length);
    args->items = sort.items;
    FV_TRY(fv_cuda_launch(step->queue, &kernel, args, sizeof *args, err));
    FV_TRY(fv_sort_launch(step->queue, &sort, err));
    args->items = sort.items;
    return FV_OK;
}

static fv_status run_top_k(const fv_call *call, const fv_step *step, fv_error *err)
{
    fv_rank_args args = {.ranking = fv_top_k_ranking(call), .out = fv_top_k_results(call)};
    FV_TRY(launch_ranking(step, &args, args.out.length, err));
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_order, "fv_top_indices", fv_shape_elements(&call->output->shape));
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_top_k_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    (void)planner, (void)err;
    const fv_lanes lanes = fv_top_k_ranking(call).lanes;
    if (fv_dtype_size(lanes.type) <= sizeof(uint32_t))
        *kernel =
            (fv_kernel){"top_k_cuda", run_top_k, NULL, fv_sort_bytes(lanes.count, lanes.length)};
    return FV_OK;
}

static fv_status run_suppress(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_suppression rules = fv_suppression_of(call);
    const fv_lanes *lanes = &rules.scores.lanes;
    const fv_view *out = call->output;
    fv_rank_args ranked = {.ranking = rules.scores};
    FV_TRY(launch_ranking(step, &ranked, lanes->length, err));
    const fv_suppress_args args = {
        .rules = rules,
        .items = ranked.items,
        .kept = (fv_corners *)((char *)step->scratch + fv_sort_bytes(lanes->count, lanes->length)),
        .out = {.data = out->data, .type = out->dtype, .outer_step = out->pitch},
        .gives_scores = call->attrs->suppress.gives_scores};
    fv_cuda_kernel kernel = fv_kernel_over(&fv_module_order, "fv_suppress_sorted", 1);
    kernel.grid[0] = (uint32_t)lanes->count;
    kernel.block[0] = FV_SUPPRESS_THREADS;
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_suppress_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                fv_error *err)
{
    (void)planner, (void)err;
    const fv_suppression rules = fv_suppression_of(call);
    const fv_lanes *lanes = &rules.scores.lanes;
    if (rules.decay != 0 || (lanes->type != FV_FLOAT32 && lanes->type != FV_FLOAT16)) return FV_OK;
    const size_t kept = (size_t)fv_shape_elements(&call->output->shape) * sizeof(fv_corners);
    *kernel = (fv_kernel){"suppress_cuda", run_suppress, NULL,
                          fv_sort_bytes(lanes->count, lanes->length) + kept};
    return FV_OK;
}

static fv_status run_nonzero(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_view *x = &call->inputs[0];
    const int64_t count = fv_shape_elements(&x->shape),
                  turns = fv_ceil_div(count + 1, FV_OP_THREADS);
    const int64_t share = fv_ceil_div(turns, FV_NONZERO_BLOCKS);
    const fv_nonzero_args args = {.x = x->data,
                                  .type = x->dtype,
                                  .pitch = x->pitch,
                                  .count = (uint32_t)count,
                                  .row_length = (uint32_t)fv_shape_row_length(&x->shape),
                                  .share = (uint32_t)(share * FV_OP_THREADS),
                                  .found = step->scratch,
                                  .places = call->output->data};
    fv_cuda_kernel kernel = fv_kernel_over(&fv_module_order, "fv_nonzero_count",
                                           fv_ceil_div(turns, share) * FV_OP_THREADS);
    FV_TRY(fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err));
    kernel.name = "fv_nonzero_list";
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_nonzero_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                               fv_error *err)
{
    (void)planner, (void)call, (void)err;
    *kernel = (fv_kernel){"nonzero_cuda", run_nonzero, NULL, FV_NONZERO_BLOCKS * sizeof(int32_t)};
    return FV_OK;
}
