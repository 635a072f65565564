/* Pooling, and its inverse. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"
#include "formats/onnx/onnx.h"

enum { AXES = 3 };

/* Each list ends at the width, with what leaves an axis alone before the node's own numbers. */
typedef struct windows {
    int32_t axes;
    int64_t sizes[AXES], strides[AXES], dilations[AXES], pads[2][AXES];
} windows;

static void read_list(fv_file_node *node, const char *name, int32_t axes, int32_t sides,
                      int64_t idle, int64_t (*lists)[AXES])
{
    int64_t listed[2 * FV_MAX_RANK];
    const int32_t count = fv_onnx_ints(node, name, listed, FV_COUNT_OF(listed));
    const bool fits = count == sides * axes && axes <= AXES;
    if (count && !fits) fv_node_decline(node, "with %d numbers in %s", count, name);
    for (int32_t side = 0; side < sides; side++)
        for (int32_t i = 0, own = axes - AXES; i < AXES; i++, own++)
            lists[side][i] =
                fits && own >= 0 ? fv_node_narrow(node, listed[side * axes + own]) : idle;
}

static windows windows_of(fv_file_node *node)
{
    windows w = {.axes =
                     fv_onnx_ints(node, "kernel_shape", (int64_t[FV_MAX_RANK]){0}, FV_MAX_RANK)};
    read_list(node, "kernel_shape", w.axes, 1, 1, &w.sizes);
    read_list(node, "strides", w.axes, 1, 1, &w.strides);
    read_list(node, "dilations", w.axes, 1, 1, &w.dilations);
    read_list(node, "pads", w.axes, 2, 0, w.pads);
    return w;
}

static fv_id pool_of(fv_file_node *node, fv_id x)
{
    static const fv_padding paddings[] = {FV_PAD_EXPLICIT, FV_PAD_EXPLICIT, FV_PAD_SAME_UPPER,
                                          FV_PAD_SAME_LOWER};
    const windows w = windows_of(node);
    fv_pool_attrs idle = node->rule->attrs.pool;
    idle.window = FV_PLAIN_WINDOW;
    idle.window.padding =
        paddings[fv_onnx_choice(node, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER")];
    idle.size[1] = 1;
    idle.round_up = fv_onnx_int(node, "ceil_mode", 0);
    idle.counts_padding = fv_onnx_int(node, "count_include_pad", 0);
    /* ONNX's tests count the overhang in this one case, and ONNX Runtime does not. */
    if (idle.round_up && idle.counts_padding &&
        (w.dilations[0] | w.dilations[1] | w.dilations[2]) != 1)
        return fv_node_decline(node, "with dilations, ceil_mode and count_include_pad together");
    fv_pool_index_attrs attrs = {idle, idle, FV_NUMBER_CHANNELS_FIRST};
    if (fv_onnx_int(node, "storage_order", 0)) attrs.numbering = FV_NUMBER_COLUMNS_FIRST;
    for (int i = 0; i < AXES; i++) {
        fv_pool_attrs *part = i ? &attrs.plane : &attrs.depth;
        const int axis = i == 2;
        part->size[axis] = (int32_t)w.sizes[i];
        part->window.strides[axis] = (int32_t)w.strides[i];
        part->window.dilations[axis] = (int32_t)w.dilations[i];
        for (int side = 0; side < 2; side++)
            part->window.pads[axis][side] = (int32_t)w.pads[side][i];
    }
    return fv_lower_pool(node, x, w.axes, true, &attrs);
}

static fv_id pool(fv_file_node *node)
{
    return pool_of(node, INPUT(0));
}

static fv_id global_pool(fv_file_node *node)
{
    const fv_reduction kind = node->rule->attrs.pool.average ? FV_REDUCE_MEAN : FV_REDUCE_MAXIMUM;
    return fv_lower_reduce_from(node->graph, kind, INPUT(0), 2, FV_AXES_ONWARD);
}

static fv_id lp_pool(fv_file_node *node)
{
    const float p = (float)fv_onnx_int(node, "p", 2);
    const fv_id powers = fv_graph_with(node->graph, FV_POWER, APPLY(ABS, INPUT(0)), p);
    const fv_id sums =
        node->rule->attrs.pool.sums
            ? pool_of(node, powers)
            : fv_lower_reduce_from(node->graph, FV_REDUCE_SUM, powers, 2, FV_AXES_ONWARD);
    return fv_graph_with(node->graph, FV_POWER, sums, 1 / p);
}

static fv_id unpool(fv_file_node *node)
{
    const windows w = windows_of(node);
    if (w.axes < 1 || w.axes > AXES) return fv_node_decline(node, "over %d axes", w.axes);
    int64_t factors[2 + AXES] = {1, 1}, terms[2 + AXES] = {0};
    for (int i = AXES - w.axes, axis = 2; i < AXES; i++, axis++) {
        factors[axis] = w.strides[i];
        terms[axis] = w.sizes[i] - w.strides[i] - w.pads[0][i] - w.pads[1][i];
    }
    const fv_id scaled = TIMES(SHAPE_OF(INPUT(0)), fv_graph_ints(node->graph, factors, 2 + w.axes));
    const fv_id shape = INPUT(2) != FV_NO_VALUE
                            ? INPUT(2)
                            : PLUS(scaled, fv_graph_ints(node->graph, terms, 2 + w.axes));
    const fv_id zeros = PLAIN(EXPAND, PLAIN(CAST_LIKE, NUMBER(0), INPUT(0)), shape);
    return RESHAPE(PLAIN(SCATTER, RESHAPE(zeros, LIST(-1)), INPUT(1), INPUT(0)), shape);
}

#define WINDOW "auto_pad kernel_shape strides dilations pads ceil_mode "

const fv_rule fv_onnx_pool_rules[] = {
    {"MaxPool", pool, .known = WINDOW "storage_order"},
    {"AveragePool", pool, .attrs.pool.average = true, .known = WINDOW "count_include_pad"},
    {"LpPool", lp_pool, .attrs.pool = {.average = true, .sums = true}, .known = WINDOW "p"},
    {"GlobalMaxPool", .lower = global_pool},
    {"GlobalAveragePool", global_pool, .attrs.pool.average = true},
    {"GlobalLpPool", lp_pool, .known = "p"},
    {"MaxUnpool", unpool, .known = "kernel_shape strides pads"},
    {0},
};
