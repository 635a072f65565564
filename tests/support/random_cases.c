#include "support/random_cases.h"

int32_t fv_random_gap(fv_random *random)
{
    return fv_random_int(random, 0, 1) ? fv_random_int(random, 1, 19) : 0;
}

fv_case_operand fv_random_operand(fv_random *random, fv_shape shape)
{
    return (fv_case_operand){.dtype = FV_FLOAT32, .shape = shape, .gap = fv_random_gap(random)};
}

fv_window fv_random_window(fv_random *random, int32_t most)
{
    fv_window window = {.padding = fv_random_int(random, FV_PAD_EXPLICIT, FV_PAD_SAME_LOWER)};
    for (int axis = 0; axis < 2; axis++) {
        window.strides[axis] = fv_random_int(random, 1, most);
        window.dilations[axis] = fv_random_int(random, 0, 2) ? 1 : fv_random_int(random, 1, most);
        for (int side = 0; side < 2 && window.padding == FV_PAD_EXPLICIT; side++)
            window.pads[axis][side] = fv_random_int(random, 0, 3);
    }
    return window;
}

fv_activation fv_random_fusable(fv_random *random)
{
    const fv_activation choices[] = {
        {FV_ACT_NONE, 0, 0}, FV_RELU, {FV_ACT_CLIP, -0.5f, 1.5f}, {FV_ACT_LEAKY_RELU, 0.2f, 0}};
    return choices[fv_random_int(random, 0, 3)];
}

/* Drops explicit padding that leaves no room for an image. */
static int64_t input_side(fv_window *window, int axis, int64_t out, int64_t taps)
{
    const int64_t starts = (out - 1) * window->strides[axis] + 1;
    if (window->padding != FV_PAD_EXPLICIT) return starts;
    int32_t *pads = window->pads[axis];
    const int64_t padded = starts + (taps - 1) * window->dilations[axis];
    if (pads[0] + pads[1] >= padded) pads[0] = pads[1] = 0;
    return padded - pads[0] - pads[1];
}

fv_case fv_layer_case(fv_random *random, fv_layer l)
{
    const int64_t out = l.groups * l.out, ky = l.taps[0], kx = l.taps[1];
    const fv_shape filters[] = {[FV_FILTER_OHWI] = FV_SHAPE(out, ky, kx, l.in),
                                [FV_FILTER_OIHW] = FV_SHAPE(out, l.in, ky, kx),
                                [FV_FILTER_HWIO] = FV_SHAPE(ky, kx, l.in, out)};
    const int64_t height = input_side(&l.window, 0, l.height, ky);
    const int64_t width = input_side(&l.window, 1, l.width, kx);
    fv_case test = {.op = FV_OP_CONV, .attrs.conv.window = l.window};
    fv_conv_attrs *attrs = &test.attrs.conv;
    test.seed = fv_random_next(random);
    test.output_gap = fv_random_gap(random);
    attrs->layout = fv_random_int(random, FV_FILTER_OHWI, FV_FILTER_HWIO);
    attrs->activation = fv_random_fusable(random);
    test.inputs[FV_CONV_X] =
        fv_random_operand(random, FV_SHAPE(l.batch, height, width, l.groups * l.in));
    test.inputs[FV_CONV_FILTER] = fv_random_operand(random, filters[attrs->layout]);
    test.inputs[FV_CONV_FILTER].spread = 2 / sqrtf((float)(ky * kx * l.in));
    if (fv_random_int(random, 0, 3))
        test.inputs[FV_CONV_BIAS] = fv_random_operand(random, FV_SHAPE(out));
    if (attrs->activation.kind == FV_ACT_LEAKY_RELU && fv_random_int(random, 0, 1))
        test.inputs[FV_CONV_SLOPES] = fv_random_operand(random, FV_SHAPE(out));
    if (fv_random_int(random, 0, 1)) {
        const int64_t channels =
            fv_random_int(random, 0, 1) ? out : fv_random_int(random, 1, (int32_t)out);
        test.inputs[FV_CONV_RESIDUAL] =
            fv_random_operand(random, FV_SHAPE(l.batch, l.height, l.width, channels));
    }
    return test;
}

fv_layer fv_random_layer(fv_random *random, int32_t side, int32_t in, int32_t out, int32_t taps)
{
    fv_layer l = {.groups = 1, .window = fv_random_window(random, 3)};
    l.batch = fv_random_int(random, 1, 2);
    l.height = fv_random_int(random, 1, side);
    l.width = fv_random_int(random, 1, side);
    l.in = fv_random_int(random, 1, in);
    l.out = fv_random_int(random, 1, out);
    for (int axis = 0; axis < 2; axis++) l.taps[axis] = fv_random_int(random, 1, taps);
    return l;
}
