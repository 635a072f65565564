#include "ops/cuda/launch.h"

#include "core/arith.h"

bool fv_has_tensor_cores(const fv_planner *planner)
{
    return fv_cuda_describe(planner->context->cuda)->capability >= FV_FIRST_WITH_MMA;
}

fv_rows fv_rows_of(const fv_view *view)
{
    const uintptr_t row_bytes = (uintptr_t)view->pitch * fv_dtype_size(view->dtype);
    return (fv_rows){view->data, view->pitch, view->dtype == FV_FLOAT16,
                     ((uintptr_t)view->data | row_bytes) % 16 == 0};
}

fv_divisor fv_divisor_of(int64_t value)
{
    uint32_t shift = 0;
    while (INT64_C(1) << shift < value) shift++;
    const int64_t excess = (INT64_C(1) << shift) - value;
    return (fv_divisor){(uint32_t)value, (uint32_t)((excess << 32) / value + 1), shift};
}

fv_pixel_grid fv_pixel_grid_of(int64_t batch, int64_t height, int64_t width, int64_t packs)
{
    return (fv_pixel_grid){(uint32_t)(batch * height * width * packs), fv_divisor_of(packs),
                           fv_divisor_of(width), fv_divisor_of(height)};
}

fv_packed_kernel fv_packed_kernel_for(const fv_view *input, const char *const names[3])
{
    const fv_rows rows = fv_rows_of(input);
    const int32_t width = rows.half ? 8 : 4;
    if (!rows.aligned || fv_shape_row_length(&input->shape) % width)
        return (fv_packed_kernel){names[2], 1};
    return (fv_packed_kernel){names[rows.half ? 0 : 1], width};
}

static bool continues(const struct fv_walk_axis *inner, const struct fv_walk_axis *outer)
{
    for (int i = 0; i < FV_WALK_OPERANDS; i++)
        if (outer->strides[i] != inner->strides[i] * inner->size.value) return false;
    return true;
}

static void merge_axes(int32_t rank, const int64_t *dims, const fv_walker *operands, fv_walk *walk)
{
    *walk = (fv_walk){.count = 1};
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
        if (dims[axis] == 1) continue;
        struct fv_walk_axis next = {.size.value = (uint32_t)dims[axis]};
        for (int i = 0; i < FV_WALK_OPERANDS; i++)
            if (operands[i].data) next.strides[i] = operands[i].strides[axis];
        walk->count *= next.size.value;
        if (walk->rank && continues(&walk->axes[walk->rank - 1], &next))
            walk->axes[walk->rank - 1].size.value *= next.size.value;
        else
            walk->axes[walk->rank++] = next;
    }
    if (!walk->rank) walk->axes[walk->rank++].size.value = 1;
}

static bool can_pack(const fv_walk *walk, const fv_walker *operands, int32_t width)
{
    if (walk->axes[0].size.value % width) return false;
    for (int i = 0; i < FV_WALK_OPERANDS; i++) {
        const int64_t step = walk->axes[0].strides[i], size = (int64_t)operands[i].element_bytes;
        if (!operands[i].data || (step == 0 && operands[i].may_repeat)) continue;
        uint64_t offsets = (uintptr_t)operands[i].data;
        for (int32_t axis = 1; axis < walk->rank; axis++)
            offsets |= (uint64_t)(walk->axes[axis].strides[i] * size);
        if (step != 1 || offsets % fv_min(16, width * size)) return false;
    }
    return true;
}

int32_t fv_walk_make(int32_t rank, const int64_t *dims, const fv_walker operands[FV_WALK_OPERANDS],
                     int32_t widest, fv_walk *walk)
{
    merge_axes(rank, dims, operands, walk);
    int32_t width = widest;
    while (width > 1 && !can_pack(walk, operands, width)) width /= 2;
    walk->count /= width;
    walk->axes[0].size.value /= width;
    for (int i = 0; i < FV_WALK_OPERANDS; i++) walk->axes[0].strides[i] *= width;
    for (int32_t axis = 0; axis < walk->rank; axis++)
        walk->axes[axis].size = fv_divisor_of(walk->axes[axis].size.value);
    return width;
}

fv_cuda_kernel fv_kernel_over(const fv_cuda_module *module, const char *name, int64_t threads)
{
    return (fv_cuda_kernel){.module = module,
                            .name = name,
                            .grid = {(uint32_t)fv_ceil_div(threads, FV_OP_THREADS)},
                            .block = {FV_OP_THREADS},
                            .starts_early = true};
}
