/* Folds a product or sum with one constant for each channel into the convolution, or the product
 * with a constant matrix, before it. */
#include "core/error.h"
#include "graph/prepare/prepare.h"
#include "ops/conv/conv.h"

_Static_assert((int)FV_MATMUL_B == FV_CONV_FILTER && (int)FV_MATMUL_BIAS == FV_CONV_BIAS,
               "both operators are handled alike");

typedef struct folding {
    fv_id conv;
    fv_binary_kind kind;
    fv_view filter, bias, terms;
    int64_t channels;
    bool channel_major;
} folding;

/* Finds the filter's channels, and gives the least rank of the result; 0 if it cannot be folded. */
static int32_t measure(const fv_value *node, folding *fold)
{
    const fv_shape *filter = &fold->filter.shape;
    if (node->op == FV_OP_MATMUL) {
        const fv_matmul_attrs *attrs = &node->attrs.matmul;
        fold->channel_major = attrs->transposes[FV_MATMUL_B];
        fold->channels = filter->dims[!fold->channel_major];
        return filter->rank == 2 && !attrs->transposes[FV_MATMUL_A] && !attrs->activation.kind &&
               node->inputs[FV_MATMUL_RESIDUAL] == FV_NO_VALUE;
    }
    const fv_conv_attrs *attrs = &node->attrs.conv;
    if (filter->rank != 4 || attrs->activation.kind || attrs->max_pool ||
        node->inputs[FV_CONV_RESIDUAL] != FV_NO_VALUE)
        return 0;
    fold->channel_major = fv_conv_output_axis(attrs) == 0;
    fold->channels =
        filter->dims[fv_conv_output_axis(attrs)] * (attrs->depthwise_hwcm ? filter->dims[2] : 1);
    return 4;
}

static bool can_fold(const fv_prepared *prepared, fv_id conv_id, fv_id terms_id, folding *fold)
{
    const fv_graph *graph = prepared->graph;
    if (conv_id == FV_NO_VALUE) return false;
    const fv_value *conv = &graph->values[conv_id];
    if (conv->kind != FV_VALUE_COMPUTED || (conv->op != FV_OP_CONV && conv->op != FV_OP_MATMUL) ||
        prepared->uses[conv_id] != 1)
        return false;
    fold->conv = conv_id;
    fold->filter = fv_constant_view(graph, conv->inputs[FV_CONV_FILTER]);
    fold->bias = fv_constant_view(graph, conv->inputs[FV_CONV_BIAS]);
    fold->terms = fv_constant_view(graph, terms_id);
    if (fold->filter.dtype != FV_FLOAT32 || !fv_shape_elements(&fold->filter.shape) ||
        fold->terms.dtype != FV_FLOAT32)
        return false;
    const int32_t rank = measure(conv, fold);
    if (!rank) return false;
    const int64_t terms = fv_shape_row_length(&fold->terms.shape);
    const bool bias_fits =
        conv->inputs[FV_CONV_BIAS] == FV_NO_VALUE ||
        (fold->bias.dtype == FV_FLOAT32 && fv_shape_elements(&fold->bias.shape) == fold->channels);
    return bias_fits && fold->terms.shape.rank <= rank && fv_shape_rows(&fold->terms.shape) == 1 &&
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
    const bool channel_major = fold->channel_major;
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
