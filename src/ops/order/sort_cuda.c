#include "core/arith.h"
#include "core/error.h"
#include "ops/cuda/launch.h"
#include "ops/order/sort.h"

extern const fv_cuda_module fv_module_sort;

size_t fv_sort_bytes(int64_t lanes, int64_t length)
{
    const int64_t buffers = length > FV_SORT_RUN ? 2 : 1;
    return (size_t)fv_round_up(buffers * lanes * length * (int64_t)sizeof(uint64_t), 64);
}

fv_sort_args fv_sort_in(void *scratch, int64_t lanes, int64_t length, int64_t wanted)
{
    return (fv_sort_args){.items = scratch,
                          .spare = (uint64_t *)scratch + lanes * length,
                          .lanes = (uint32_t)lanes,
                          .length = (uint32_t)length,
                          .wanted = (uint32_t)wanted};
}

fv_status fv_sort_launch(fv_cuda_queue *queue, fv_sort_args *sort, fv_error *err)
{
    for (sort->width = 1; sort->width < fv_min(sort->length, FV_SORT_RUN);) sort->width *= 2;
    sort->runs = (uint32_t)fv_ceil_div(sort->length, sort->width);
    fv_cuda_kernel kernel = fv_kernel_over(&fv_module_sort, "fv_sort_runs", 1);
    kernel.grid[0] =
        (uint32_t)fv_ceil_div((int64_t)sort->lanes * sort->runs * sort->width, FV_SORT_RUN);
    kernel.block[0] = FV_SORT_RUN / 2;
    FV_TRY(fv_cuda_launch(queue, &kernel, sort, sizeof *sort, err));
    for (; sort->runs > 1; sort->width *= 2, sort->runs = (sort->runs + 1) / 2) {
        kernel = fv_kernel_over(&fv_module_sort, "fv_merge_runs",
                                fv_min(sort->width, sort->wanted) * sort->runs * sort->lanes);
        FV_TRY(fv_cuda_launch(queue, &kernel, sort, sizeof *sort, err));
        uint64_t *merged = sort->spare;
        sort->spare = sort->items;
        sort->items = merged;
    }
    return FV_OK;
}
