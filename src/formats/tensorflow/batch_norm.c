/* FusedBatchNorm, with the statistics that training takes from it, and its gradient. */
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

enum { Y, RUNNING_MEAN, RUNNING_VARIANCE, MEAN, VARIANCE, SPARE, RESULTS };

#define OVER_PIXELS(kind, image) REDUCE(kind, image, LIST(0, 1, 2))

static fv_id give(fv_file_node *node, const fv_id *results, int32_t count)
{
    for (int32_t i = 1; i < node->output_count && i < count; i++) node->outputs[i] = results[i];
    return results[0];
}

static fv_id channels_last(fv_file_node *node, fv_id image)
{
    const int32_t rank = fv_node_rank(node, image);
    if (rank >= 0 && rank != 4) return fv_node_decline(node, "on %d dimensions", rank);
    return fv_tf_is_channels_first(node) ? fv_graph_to_channels_last(node->graph, image) : image;
}

/* With a factor of 1, the old statistics may be empty. */
static fv_id blend(fv_file_node *node, fv_id old, fv_id fresh)
{
    const float factor = fv_tf_float(fv_tf_message(node), "exponential_avg_factor", 1);
    if (factor == 1) return PLAIN(IDENTITY, fresh);
    const fv_id kept = TIMES(old, NUMBER(1 - factor));
    return PLUS(kept, TIMES(fresh, NUMBER(factor)));
}

static fv_id pixel_count(fv_file_node *node, fv_id image)
{
    const fv_id count = REDUCE(PRODUCT, fv_lower_dimensions(node->graph, image, 0, 3), FV_NO_VALUE);
    return fv_lower_cast(node->graph, count, FV_FLOAT32);
}

static void measure(fv_file_node *node, const fv_statistics *old, fv_id results[RESULTS])
{
    const fv_id x = PLAIN(CAST_LIKE, channels_last(node, INPUT(0)), old->scale);
    const fv_id count = pixel_count(node, x);
    results[MEAN] = OVER_PIXELS(MEAN, x);
    const fv_id squares = OVER_PIXELS(SUM_OF_SQUARES, MINUS(x, results[MEAN]));
    results[VARIANCE] = OVER(squares, count);
    results[RUNNING_MEAN] = blend(node, old->mean, results[MEAN]);
    const fv_id one = NUMBER(1), unbiased = OVER(squares, COMBINE(MAXIMUM, MINUS(count, one), one));
    results[RUNNING_VARIANCE] = blend(node, old->variance, unbiased);
}

static fv_id normalize(fv_file_node *node)
{
    const bool channels_first = fv_tf_is_channels_first(node);
    const fv_statistics stored = {INPUT(1), INPUT(2), INPUT(3), INPUT(4),
                                  fv_tf_float(fv_tf_message(node), "epsilon", 1e-4f)};
    fv_id results[RESULTS] = {FV_NO_VALUE, stored.mean,     stored.variance,
                              stored.mean, stored.variance, NUMBER(0)};
    if (fv_tf_flag(fv_tf_message(node), "is_training", true)) {
        const fv_attrs attrs = {.normalize.epsilon = stored.epsilon};
        results[Y] = fv_lower_on_image(node, channels_first, FV_OP_NORMALIZE, &attrs, stored.scale,
                                       stored.bias);
        measure(node, &stored, results);
    } else {
        results[Y] = fv_lower_batch_norm(node, channels_first, &stored);
    }
    return give(node, results, RESULTS);
}

static fv_id gradient(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const fv_id scale = INPUT(2), mean = INPUT(3), variance = INPUT(4);
    const fv_id dy = PLAIN(CAST_LIKE, channels_last(node, INPUT(0)), scale);
    const fv_id centred = MINUS(PLAIN(CAST_LIKE, channels_last(node, INPUT(1)), scale), mean);
    const fv_id inverse =
        APPLY(RSQRT, PLUS(variance, NUMBER(fv_tf_float(message, "epsilon", 1e-4f))));
    const fv_id of_bias = OVER_PIXELS(SUM, dy);
    const fv_id of_scale = TIMES(OVER_PIXELS(SUM, TIMES(centred, dy)), inverse);
    fv_id dx = dy;
    if (fv_tf_flag(message, "is_training", true)) { /* x moves the mean and the variance too */
        const fv_id count = pixel_count(node, dy);
        const fv_id by_variance = TIMES(centred, OVER(TIMES(of_scale, inverse), count));
        dx = MINUS(dy, PLUS(by_variance, OVER(of_bias, count)));
    }
    dx = PLAIN(CAST_LIKE, TIMES(dx, TIMES(scale, inverse)), INPUT(0));
    if (fv_tf_is_channels_first(node)) dx = fv_graph_to_channels_first(node->graph, dx);
    return give(node, (const fv_id[]){dx, of_scale, of_bias}, 3);
}

#define KNOWN .known = "data_format epsilon is_training exponential_avg_factor"

const fv_rule fv_tf_batch_norm_rules[] = {
    {"FusedBatchNorm", normalize, KNOWN},
    {"FusedBatchNormV2", normalize, KNOWN},
    {"FusedBatchNormV3", normalize, KNOWN},
    {"FusedBatchNormGrad", gradient, KNOWN},
    {"FusedBatchNormGradV2", gradient, KNOWN},
    {"FusedBatchNormGradV3", gradient, KNOWN},
    {0},
};
