/* Folds a product or sum with one constant for each channel into the convolution before it. */
#include "core/error.h"
#include "graph/prepare/prepare.h"
#include "ops/conv/conv.h"

typedef struct folding {
    fv_id conv;
    fv_binary_kind kind;
    fv_view filter, bias, terms;
    int64_t channels;
} folding;

static int64_t output_channels(const fv_conv_attrs *attrs, const fv_shape *filter)
{
    return filter->dims[fv_conv_output_axis(attrs)] * (attrs->depthwise_hwcm ? filter->dims[2] : 1);
}

static bool can_fold(const fv_prepared *prepared, fv_id conv_id, fv_id terms_id, folding *fold)
{
    const fv_graph *graph = prepared->graph;
    if (conv_id == FV_NO_VALUE) return false;
    const fv_value *conv = &graph->values[conv_id];
    if (conv->kind != FV_VALUE_COMPUTED || conv->op != FV_OP_CONV || prepared->uses[conv_id] != 1 ||
        conv->attrs.conv.activation.kind != FV_ACT_NONE || conv->attrs.conv.max_pool ||
        conv->inputs[FV_CONV_RESIDUAL] != FV_NO_VALUE)
        return false;
    fold->conv = conv_id;
    fold->filter = fv_constant_view(graph, conv->inputs[FV_CONV_FILTER]);
    fold->bias = fv_constant_view(graph, conv->inputs[FV_CONV_BIAS]);
    fold->terms = fv_constant_view(graph, terms_id);
    if (fold->filter.dtype != FV_FLOAT32 || fold->filter.shape.rank != 4 ||
        !fv_shape_elements(&fold->filter.shape) || fold->terms.dtype != FV_FLOAT32)
        return false;
    fold->channels = output_channels(&conv->attrs.conv, &fold->filter.shape);
    const int64_t terms = fv_shape_row_length(&fold->terms.shape);
    const bool bias_fits =
        conv->inputs[FV_CONV_BIAS] == FV_NO_VALUE ||
        (fold->bias.dtype == FV_FLOAT32 && fv_shape_elements(&fold->bias.shape) == fold->channels);
    return bias_fits && fold->terms.shape.rank <= 4 && fv_shape_rows(&fold->terms.shape) == 1 &&
           (terms == 1 || terms == fold->channels);
}

static bool find_folding(const fv_prepared *prepared, const fv_value *node, folding *fold)
{
    if (node->kind != FV_VALUE_COMPUTED || node->op != FV_OP_BINARY || node->input_count != 2 ||
        node->attrs.binary.kind > FV_DIVIDE || node->attrs.binary.activation.kind != FV_ACT_NONE)
        return false;
    fold->kind = node->attrs.binary.kind;
    const bool commutes = fold->kind == FV_ADD || fold->kind == FV_MULTIPLY;
    return can_fold(prepared, node->inputs[0], node->inputs[1], fold) ||
           (commutes && can_fold(prepared, node->inputs[1], node->inputs[0], fold));
}

static float folded(const folding *fold, float value, int64_t channel)
{
    const float *terms = fold->terms.data;
    return fv_combine(fold->kind, value, terms[fold->terms.pitch == 1 ? 0 : channel]);
}

static void apply(fv_graph *graph, const folding *fold)
{
    fv_id *inputs = graph->values[fold->conv].inputs;
    const bool channel_major = fv_conv_output_axis(&graph->values[fold->conv].attrs.conv) == 0;
    const float *old_bias = fold->bias.data, *old_filter = fold->filter.data;
    float *bias =
        fv_graph_new_constant(graph, FV_FLOAT32, &FV_SHAPE(fold->channels), &inputs[FV_CONV_BIAS]);
    for (int64_t c = 0; bias && c < fold->channels; c++)
        bias[c] = folded(fold, old_bias ? old_bias[c] : 0.0f, c);
    if (fold->kind != FV_MULTIPLY && fold->kind != FV_DIVIDE) return;

    float *filter =
        fv_graph_new_constant(graph, FV_FLOAT32, &fold->filter.shape, &inputs[FV_CONV_FILTER]);
    const int64_t each = fv_shape_elements(&fold->filter.shape) / fold->channels;
    const int64_t rows = channel_major ? fold->channels : each;
    const int64_t columns = channel_major ? each : fold->channels;
    for (int64_t row = 0, at = 0; filter && row < rows; row++)
        for (int64_t column = 0; column < columns; column++, at++)
            filter[at] = folded(fold, old_filter[at], channel_major ? row : column);
}

fv_status fv_fold_into_convolutions(fv_prepared *prepared, fv_error *err)
{
    fv_graph *graph = prepared->graph;
    const fv_id count = graph->count;
    for (fv_id id = 0; id < count && graph->status == FV_OK; id++) {
        folding fold;
        if (!prepared->uses[id] || !find_folding(prepared, &graph->values[id], &fold)) continue;
        apply(graph, &fold);
        graph->values[id] = graph->values[fold.conv];
    }
    return fv_graph_status(graph, err);
}
