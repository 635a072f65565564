/* What TensorFlow's tools for deployment leave in a graph of floats: weights stored as bytes, the
 * rounding of quantisation-aware training, and convolutions joined to their padding. */
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

enum { QUINT8 = 12 };

static fv_id half_up(fv_file_node *node, fv_id x)
{
    return APPLY(FLOOR, PLUS(x, NUMBER(0.5f)));
}

static fv_id dequantize(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    if (fv_wire_int(fv_tf_attribute(message, "T"), FV_TF_TYPE, QUINT8) != QUINT8 ||
        fv_tf_int(message, "axis", -1) != -1 || fv_tf_flag(message, "narrow_range", false) ||
        fv_tf_dtype(message, "dtype", FV_FLOAT32) != FV_FLOAT32)
        return fv_node_decline(node, "other than from quint8 to float32, with one whole range");
    const fv_bytes mode = fv_tf_string(message, "mode", "MIN_COMBINED");
    const fv_id step = OVER(MINUS(INPUT(2), INPUT(1)), NUMBER(255));
    fv_id low = INPUT(1);
    if (fv_node_choice(node, "mode", mode, "MIN_COMBINED MIN_FIRST")) {
        const fv_id steps = OVER(low, step);
        const fv_id whole = TIMES(APPLY(SIGN, steps), half_up(node, APPLY(ABS, steps)));
        low = PLAIN(SELECT, COMBINE(EQUAL, step, NUMBER(0)), low, TIMES(whole, step));
    }
    return PLUS(TIMES(fv_lower_cast(node->graph, INPUT(0), FV_FLOAT32), step), low);
}

/* The range is first moved so that 0 is one of its levels. */
static fv_id fake_quantize(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const int64_t bits = fv_tf_int(message, "num_bits", 8);
    if (bits < 2 || bits > 16) return fv_node_decline(node, "of that many bits");
    const bool given = node->input_count > 1;
    const fv_id min = given ? INPUT(1) : NUMBER(fv_tf_float(message, "min", -6));
    const fv_id max = given ? INPUT(2) : NUMBER(fv_tf_float(message, "max", 6));
    const fv_id first = NUMBER(fv_tf_flag(message, "narrow_range", false));
    const fv_id last = NUMBER((float)((1 << bits) - 1)), gaps = MINUS(last, first);
    const fv_id width = MINUS(max, min), is_empty = COMBINE(EQUAL, width, NUMBER(0));
    const fv_id some_width = PLAIN(SELECT, is_empty, NUMBER(1), width);
    const fv_id unmoved_zero = MINUS(first, OVER(min, OVER(some_width, gaps)));
    const fv_id zero = half_up(node, fv_lower_clip(node, unmoved_zero, first, last));
    const fv_id levels = half_up(node, TIMES(INPUT(0), OVER(gaps, some_width)));
    const fv_id kept = fv_lower_clip(node, levels, MINUS(first, zero), MINUS(last, zero));
    return TIMES(kept, OVER(width, gaps));
}

/* x, [size], paddings, filter */
static fv_id padded_convolution(fv_file_node *node)
{
    const int32_t resizes = node->input_count > 3;
    const bool aligns = fv_tf_flag(fv_tf_message(node), "resize_align_corners", false);
    const fv_id x = resizes ? fv_lower_resize(node, FV_LINEAR, aligns, false) : INPUT(0);
    const fv_attrs attrs = {.extend = fv_tf_mirror(node)};
    fv_id inputs[] = {FV_NODE(node->graph, FV_OP_EXTEND, &attrs, x, INPUT(1 + resizes)),
                      INPUT(2 + resizes)};
    return fv_tf_apply(node, "Conv2D", inputs, 2);
}

#define LEVELS "num_bits narrow_range"

const fv_rule fv_tf_deployment_rules[] = {
    {"Dequantize", dequantize, .known = "mode narrow_range axis dtype"},
    {"FakeQuantWithMinMaxArgs", fake_quantize, .known = LEVELS " min max"},
    {"FakeQuantWithMinMaxVars", fake_quantize, .known = LEVELS},
    {"FakeQuantWithMinMaxVarsPerChannel", fake_quantize, .known = LEVELS},
    {"FusedPadConv2D", padded_convolution, .known = "mode strides padding"},
    {"FusedResizeAndPadConv2D", padded_convolution,
     .known = "resize_align_corners mode strides padding"},
    {0},
};
