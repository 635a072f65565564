#include "core/arith.h"
#include "core/error.h"
#include "ops/conv/cuda/cores_launch.h"
#include "ops/cuda/launch.h"
#include "ops/weights.h"

extern const fv_cuda_module fv_module_cores_arrange;

enum { BAND = 16 }; /* output channels in one task: a cache line of the packed filter */

typedef struct layout {
    fv_conv_geometry geometry;
    const float *source;
    int64_t inputs, outputs, padded_inputs, padded_outputs; /* of one group */
    float *packed;
} layout;

static void pack_band(const void *work, int64_t band, int worker)
{
    (void)worker;
    const layout *l = work;
    const fv_conv_geometry *g = &l->geometry;
    const int64_t first = band * BAND, count = fv_min(BAND, g->out_channels - first);
    int64_t columns[BAND];
    for (int64_t o = 0; o < count; o++)
        columns[o] = (first + o) / l->outputs * l->padded_outputs + (first + o) % l->outputs;
    for (int64_t tap = 0; tap < (int64_t)g->y.taps * g->x.taps; tap++) {
        const float *from = l->source + first * g->filter_strides.o +
                            tap / g->x.taps * g->filter_strides.y +
                            tap % g->x.taps * g->filter_strides.x;
        for (int64_t i = 0; i < l->inputs; i++) {
            float *row = l->packed + (tap * l->padded_inputs + i) * g->groups * l->padded_outputs;
            for (int64_t o = 0; o < count; o++)
                row[columns[o]] = from[o * g->filter_strides.o + i * g->filter_strides.i];
        }
    }
}

static void fill(void *packed, const void *work, fv_threads *threads)
{
    layout l = *(const layout *)work;
    l.packed = packed;
    fv_parallel_for(threads, fv_ceil_div(l.geometry.out_channels, BAND), pack_band, &l);
}

static layout layout_of(const fv_call *call, int32_t padding)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    layout l = {.geometry = g,
                .source = call->inputs[FV_CONV_FILTER].data,
                .inputs = g.in_channels / g.groups,
                .outputs = g.out_channels / g.groups};
    l.padded_inputs = fv_round_up(l.inputs, padding);
    l.padded_outputs = fv_round_up(l.outputs, padding);
    return l;
}

fv_status fv_cores_arrange_filter(const fv_call *call, const fv_step *step, int32_t padding,
                                  fv_error *err)
{
    const layout l = layout_of(call, padding);
    const fv_conv_geometry *g = &l.geometry;
    const fv_arrange_args args = {
        .filter = fv_rows_of(&call->inputs[FV_CONV_FILTER]),
        .packed = step->scratch,
        .output_step = g->filter_strides.o,
        .down_step = g->filter_strides.y,
        .across_step = g->filter_strides.x,
        .input_step = g->filter_strides.i,
        .count = (uint32_t)(l.padded_inputs * g->y.taps * g->x.taps * l.padded_outputs * g->groups),
        .inputs = (int32_t)l.inputs,
        .outputs = (int32_t)l.outputs,
        .padded_outputs = fv_divisor_of(l.padded_outputs),
        .groups = fv_divisor_of(g->groups),
        .padded_inputs = fv_divisor_of(l.padded_inputs),
        .taps_across = fv_divisor_of(g->x.taps),
    };
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_cores_arrange, "fv_arrange_filter", args.count);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_cores_pack_filter(const fv_planner *planner, const fv_call *call, int32_t padding,
                               fv_cores_args *args, fv_error *err)
{
    const layout l = layout_of(call, padding);
    const fv_conv_geometry g = l.geometry;
    const int64_t rows = l.padded_inputs * g.y.taps * g.x.taps, pitch = l.padded_outputs * g.groups;
    if ((double)rows * (double)pitch > FV_MAX_ELEMENTS / 2)
        return fv_fail(err, FV_ERR_LIMIT, "its filter of %s is past the GPU's limit of 4 GiB.",
                       fv_shape_text(&call->inputs[FV_CONV_FILTER].shape).text);
    args->filter_rows = (int32_t)rows;
    args->filter_pitch = (int32_t)pitch;
    if (!call->inputs[FV_CONV_FILTER].constant) return FV_OK;

    const fv_conv_attrs *attrs = &call->attrs->conv;
    const fv_packing packing = {
        .source = &call->inputs[FV_CONV_FILTER],
        .form = "for CUDA cores",
        .parameters = {padding, g.groups, attrs->layout, attrs->depthwise_hwcm},
        .bytes = (size_t)(rows * pitch) * sizeof(float),
        .fill = fill,
        .work = &l};
    const void *packed;
    FV_TRY(fv_pack(planner, &packing, &packed, err));
    args->filter = packed;
    return FV_OK;
}
