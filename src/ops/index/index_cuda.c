#include "ops/index/index_cuda.h"

#include "core/error.h"
#include "ops/cuda/launch.h"
#include "ops/index/index.h"
#include "ops/move/move.h"
#include "ops/order/sort.h"

extern const fv_cuda_module fv_module_index;

static fv_status launch(const fv_step *step, const char *name, int64_t threads, const void *args,
                        size_t bytes, fv_error *err)
{
    const fv_cuda_kernel kernel = fv_kernel_over(&fv_module_index, name, threads);
    return fv_cuda_launch(step->queue, &kernel, args, bytes, err);
}

static fv_transfer transfer_of(const fv_view *to, const fv_view *from, const fv_step *step)
{
    return (fv_transfer){.to = to->data,
                         .from = from->data,
                         .to_type = to->dtype,
                         .from_type = from->dtype,
                         .to_size = (int32_t)fv_dtype_size(to->dtype),
                         .from_size = (int32_t)fv_dtype_size(from->dtype),
                         .width = 1,
                         .fault = step->overflow};
}

static bool can_transfer(const fv_view *to, const fv_view *from)
{
    return to->dtype == from->dtype ||
           (fv_dtype_size(to->dtype) + fv_dtype_size(from->dtype) == 6 &&
            fv_dtype_is_float(to->dtype));
}

/* The most elements of a row that can go as one, where rows are copied whole. */
static int32_t pack_for_rows(const fv_view *to, const fv_view *from)
{
    const uint64_t size = fv_dtype_size(to->dtype);
    const uint64_t lengths = (uint64_t)(fv_shape_row_length(&to->shape) | to->pitch | from->pitch);
    const uint64_t bits = lengths * size | (uintptr_t)to->data | (uintptr_t)from->data | 16;
    return to->dtype == from->dtype ? (int32_t)((bits & (0 - bits)) / size) : 1;
}

/* Over the picks' axes from `first` to before `end`. */
static int32_t walk_over(const fv_indexing *g, int32_t first, int32_t end, int32_t widest,
                         fv_walk *walk)
{
    static _Alignas(16) const char aligned; /* the caller has seen to alignment */
    const fv_walker walkers[FV_WALK_OPERANDS] = {{&aligned, 16, g->strides[0] + first, false},
                                                 {&aligned, 16, g->strides[1] + first, false},
                                                 {&aligned, 16, g->strides[2] + first, true}};
    return fv_walk_make(end - first, g->shape.dims + first, walkers, widest, walk);
}

static fv_status run_gather(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_indexing g = fv_indexing_of(call);
    fv_gather_args args = {.transfer = transfer_of(call->output, call->inputs, step),
                           .lookup = g.lookup,
                           .indices = call->inputs[1].data};
    const bool by_rows = g.entry_axes < g.shape.rank;
    args.transfer.width = walk_over(
        &g, 0, g.shape.rank, by_rows ? pack_for_rows(call->output, call->inputs) : 1, &args.walk);
    return launch(step, "fv_gather", args.walk.count, &args, sizeof args, err);
}

fv_status fv_gather_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    (void)planner, (void)err;
    if (can_transfer(call->output, call->inputs))
        *kernel = (fv_kernel){.name = "gather_cuda", .run = run_gather};
    return FV_OK;
}

static fv_status run_scatter(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_call copy = fv_scatter_copy(call);
    FV_TRY(fv_move_launch(&copy, step->queue, step->overflow, err));
    const fv_indexing g = fv_indexing_of(call);
    if (!fv_shape_elements(&g.shape)) return FV_OK;
    fv_scatter_args args = {
        .entries = {.transfer = transfer_of(call->output, &call->inputs[2], step),
                    .lookup = g.lookup,
                    .indices = call->inputs[1].data},
        .claims = step->scratch,
        .combination = call->attrs->index.combination};
    walk_over(&g, 0, g.entry_axes, 1, &args.entries.walk);
    walk_over(&g, g.entry_axes, g.shape.rank, 1, &args.block);
    const int64_t entries = args.entries.walk.count;
    if (!call->attrs->index.combines) {
        FV_TRY(launch(step, "fv_scatter_unclaim", entries, &args, sizeof args, err));
        FV_TRY(launch(step, "fv_scatter_claim", entries, &args, sizeof args, err));
        return launch(step, "fv_scatter_claimed", entries * args.block.count, &args, sizeof args,
                      err);
    }
    fv_sort_args sort = fv_sort_in(step->scratch, 1, entries, entries);
    args.items = sort.items;
    FV_TRY(launch(step, "fv_scatter_items", entries, &args, sizeof args, err));
    FV_TRY(fv_sort_launch(step->queue, &sort, err));
    args.items = sort.items;
    return launch(step, "fv_scatter_sorted", entries * args.block.count, &args, sizeof args, err);
}

fv_status fv_scatter_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                               fv_error *err)
{
    (void)planner, (void)err;
    const fv_view *out = call->output;
    fv_indexing g = fv_indexing_of(call);
    g.shape.rank = g.entry_axes;
    const int64_t span = fv_shape_rows(&out->shape) * out->pitch;
    const size_t bytes = call->attrs->index.combines ? fv_sort_bytes(1, fv_shape_elements(&g.shape))
                                                     : (size_t)span * sizeof(uint32_t);
    if (can_transfer(out, &call->inputs[2]) && span < UINT32_MAX)
        *kernel = (fv_kernel){"scatter_cuda", run_scatter, NULL, bytes};
    return FV_OK;
}

static fv_status run_extend(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_view *x = call->inputs, *out = call->output;
    const int last = out->shape.rank - 1;
    fv_extend_args args = {.transfer = transfer_of(out, x, step),
                           .border = call->attrs->extend,
                           .rank = out->shape.rank};
    if (last >= 0 && !fv_pad_amount(&call->inputs[1], last, 0) &&
        out->shape.dims[last] == x->shape.dims[last])
        args.transfer.width = pack_for_rows(out, x);
    args.count = (uint32_t)(fv_shape_elements(&out->shape) / args.transfer.width);
    int64_t to[FV_MAX_RANK], from[FV_MAX_RANK];
    fv_view_strides(out, to);
    fv_view_strides(x, from);
    for (int axis = 0; axis <= last; axis++) {
        const int64_t pack = axis == last ? args.transfer.width : 1;
        args.axes[axis] = (struct fv_extend_axis){fv_divisor_of(out->shape.dims[axis] / pack),
                                                  fv_extension_of(call, axis), to[axis] * pack,
                                                  from[axis] * pack};
    }
    return launch(step, "fv_extend", args.count, &args, sizeof args, err);
}

fv_status fv_extend_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    (void)planner, (void)err;
    if (can_transfer(call->output, call->inputs))
        *kernel = (fv_kernel){.name = "extend_cuda", .run = run_extend};
    return FV_OK;
}

static fv_status run_range(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_view *out = call->output;
    const fv_range_args args = {fv_progression_of(call), out->data, out->dtype,
                                (uint32_t)out->shape.dims[0]};
    return launch(step, "fv_range", args.count, &args, sizeof args, err);
}

fv_status fv_range_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    (void)planner, (void)call, (void)err;
    *kernel = (fv_kernel){.name = "range_cuda", .run = run_range};
    return FV_OK;
}
