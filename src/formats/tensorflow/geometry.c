/* Attributes that an operator shares with its gradient. */
#include "formats/tensorflow/geometry.h"

bool fv_tf_is_channels_first(fv_file_node *node)
{
    const fv_bytes format = fv_tf_string(fv_tf_message(node), "data_format", "NHWC");
    return fv_node_choice(node, "data_format", format, "NHWC NCHW");
}

/* An attribute with `each` numbers for every axis of an image: gives those of height and width. */
static void spatial(fv_file_node *node, const char *name, size_t each, int32_t idle,
                    int32_t *sides[2])
{
    int64_t listed[8];
    const size_t count = fv_tf_ints(fv_tf_message(node), name, listed, FV_COUNT_OF(listed));
    if (!count) return;
    const size_t height = fv_tf_is_channels_first(node) ? 2 : 1;
    bool plain = count == 4 * each;
    for (size_t i = 0; plain && i < count; i++) {
        const size_t axis = i / each - height;
        if (axis < 2)
            sides[axis][i % each] = fv_node_narrow(node, listed[i]);
        else
            plain = listed[i] == idle;
    }
    if (!plain) fv_node_decline(node, "with %s beyond height and width", name);
}

void fv_tf_pair(fv_file_node *node, const char *name, int32_t values[2])
{
    spatial(node, name, 1, 1, (int32_t *[]){&values[0], &values[1]});
}

fv_window fv_tf_window(fv_file_node *node)
{
    fv_window window = FV_PLAIN_WINDOW;
    fv_tf_pair(node, "strides", window.strides);
    fv_tf_pair(node, "dilations", window.dilations);
    spatial(node, "explicit_paddings", 2, 0, (int32_t *[]){window.pads[0], window.pads[1]});
    const fv_bytes padding = fv_tf_string(fv_tf_message(node), "padding", "");
    if (fv_node_choice(node, "padding", padding, "SAME VALID EXPLICIT") == 0)
        window.padding = FV_PAD_SAME_UPPER;
    return window;
}

fv_slice_attrs fv_tf_slice_masks(const fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    return (fv_slice_attrs){.begin_mask = (uint32_t)fv_tf_int(message, "begin_mask", 0),
                            .end_mask = (uint32_t)fv_tf_int(message, "end_mask", 0),
                            .ellipsis_mask = (uint32_t)fv_tf_int(message, "ellipsis_mask", 0),
                            .new_axis_mask = (uint32_t)fv_tf_int(message, "new_axis_mask", 0),
                            .shrink_mask = (uint32_t)fv_tf_int(message, "shrink_axis_mask", 0)};
}

fv_border fv_tf_mirror(fv_file_node *node)
{
    const fv_bytes mode = fv_tf_string(fv_tf_message(node), "mode", "");
    return fv_node_choice(node, "mode", mode, "REFLECT SYMMETRIC") ? FV_BORDER_SYMMETRIC
                                                                   : FV_BORDER_REFLECT;
}
