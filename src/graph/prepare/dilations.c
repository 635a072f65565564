/* TensorFlow writes a dilated convolution as: pad, space to batch, convolve, batch to space, crop.
 * That is one convolution, of an input that has been padded by as much less as is cropped. */
#include "graph/prepare/prepare.h"

enum { MAX_DILATION = 1 << 10 };

static const fv_value *made_by(const fv_graph *graph, fv_id id, fv_op_kind op)
{
    if (id == FV_NO_VALUE) return NULL;
    const fv_value *value = &graph->values[id];
    return value->kind == FV_VALUE_COMPUTED && value->op == op ? value : NULL;
}

static bool is_plain(const fv_window *window)
{
    bool plain = window->padding == FV_PAD_EXPLICIT;
    for (int axis = 0; axis < 2; axis++)
        plain &= window->strides[axis] == 1 && window->dilations[axis] == 1 &&
                 !window->pads[axis][0] && !window->pads[axis][1];
    return plain;
}

static bool have_one_block(const fv_graph *graph, const fv_value *to_batch,
                           const fv_value *to_space, int32_t dilations[2])
{
    const fv_view first = fv_constant_view(graph, to_batch->inputs[1]);
    const fv_view second = fv_constant_view(graph, to_space->inputs[1]);
    if (!fv_shape_equal(&first.shape, &FV_SHAPE(2)) || !fv_shape_equal(&second.shape, &first.shape))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t block = fv_view_get_int(&first, axis);
        if (block != fv_view_get_int(&second, axis) || block < 1 || block > MAX_DILATION)
            return false;
        dilations[axis] = (int32_t)block;
    }
    return true;
}

fv_id fv_build_dilated(fv_builder *builder, fv_id uncropped, fv_id amounts)
{
    const fv_graph *graph = builder->graph;
    const fv_value *to_space = made_by(graph, uncropped, FV_OP_BATCH_TO_SPACE);
    const fv_value *conv = to_space ? made_by(graph, to_space->inputs[0], FV_OP_CONV) : NULL;
    const fv_value *to_batch = conv ? made_by(graph, conv->inputs[0], FV_OP_SPACE_TO_BATCH) : NULL;
    const fv_value *pad = to_batch ? made_by(graph, to_batch->inputs[0], FV_OP_PAD) : NULL;
    if (!pad || !is_plain(&conv->attrs.conv.window)) return FV_NO_VALUE;
    fv_attrs attrs = conv->attrs;
    if (!have_one_block(graph, to_batch, to_space, attrs.conv.window.dilations)) return FV_NO_VALUE;

    const fv_id terms[] = {pad->inputs[1], amounts};
    fv_id padding[] = {pad->inputs[0], FV_NO_VALUE};
    fv_id operands[] = {FV_NO_VALUE, conv->inputs[FV_CONV_FILTER], conv->inputs[FV_CONV_BIAS]};
    padding[1] = fv_build(builder, FV_OP_BINARY, &(fv_attrs){.binary.kind = FV_ADD}, terms, 2);
    operands[0] = fv_build(builder, FV_OP_PAD, &(fv_attrs){0}, padding, 2);
    return fv_build(builder, FV_OP_CONV, &attrs, operands, 3);
}
