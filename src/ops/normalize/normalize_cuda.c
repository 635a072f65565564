#include "ops/normalize/normalize_cuda.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/cuda/launch.h"
#include "ops/normalize/normalize.h"

extern const fv_cuda_module fv_module_normalize;

/* Every block reads the moments of all its group's chunks, so there must not be too many. */
enum { MIN_CHUNK_PIXELS = 128, MAX_CHUNKS = 128 };

typedef struct partition {
    int64_t groups, group_pixels, chunks, chunk_pixels;
} partition;

static partition partition_of(const fv_call *call)
{
    const int64_t *dims = call->output->shape.dims;
    partition parts = {.groups = call->attrs->normalize.per_image ? dims[0] : 1};
    parts.group_pixels = dims[0] / parts.groups * dims[1] * dims[2];
    parts.chunk_pixels = fv_max(MIN_CHUNK_PIXELS, fv_ceil_div(parts.group_pixels, MAX_CHUNKS));
    parts.chunks = fv_ceil_div(parts.group_pixels, parts.chunk_pixels);
    return parts;
}

/* A vector may be one row, or a column such as C x 1 x 1. */
static fv_rows as_column(const fv_view *vector)
{
    fv_rows rows = fv_rows_of(vector);
    if (fv_shape_row_length(&vector->shape) > 1) rows.pitch = 1;
    return rows;
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_view *x = &call->inputs[0];
    const fv_packed_kernel measure = fv_packed_kernel_for(x, FV_PACKED_NAMES(fv_normalize_measure));
    const fv_packed_kernel apply = fv_packed_kernel_for(x, FV_PACKED_NAMES(fv_normalize_apply));
    const partition parts = partition_of(call);
    const int64_t packs = x->shape.dims[3] / measure.width;
    int32_t lanes = 1;
    while (lanes < packs && lanes < FV_NORMALIZE_MAX_LANES) lanes *= 2;
    const int64_t bands = fv_ceil_div(packs, lanes);
    const fv_normalize_args args = {.x = fv_rows_of(x),
                                    .out = fv_rows_of(call->output),
                                    .scale = as_column(&call->inputs[1]),
                                    .bias = as_column(&call->inputs[2]),
                                    .channels = (int32_t)x->shape.dims[3],
                                    .group_pixels = (int32_t)parts.group_pixels,
                                    .chunk_pixels = (int32_t)parts.chunk_pixels,
                                    .lanes = lanes,
                                    .bands = fv_divisor_of(bands),
                                    .chunks = fv_divisor_of(parts.chunks),
                                    .epsilon = call->attrs->normalize.epsilon,
                                    .activation = call->attrs->normalize.activation,
                                    .moments = step->scratch,
                                    .overflow = step->overflow};
    fv_cuda_kernel kernel = fv_kernel_over(&fv_module_normalize, measure.name,
                                           parts.groups * parts.chunks * bands * FV_OP_THREADS);
    FV_TRY(fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err));
    kernel.name = apply.name;
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_normalize_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                 fv_error *err)
{
    (void)planner, (void)err;
    if (!fv_activation_is_fusable(call->attrs->normalize.activation)) return FV_OK;
    const partition parts = partition_of(call);
    const size_t moments = (size_t)(parts.groups * parts.chunks * 2 * call->output->shape.dims[3]);
    *kernel =
        (fv_kernel){.name = "normalize_cuda", .run = run, .scratch_bytes = moments * sizeof(float)};
    return FV_OK;
}
