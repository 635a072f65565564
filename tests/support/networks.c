#include "support/networks.h"

#include "core/arith.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LAYERS = 25, MAX_CHANNELS = 48 };

static int32_t pick(fv_test_network *network, int32_t low, int32_t high)
{
    return fv_random_int(&network->random, low, high);
}

static fv_id random_constant(fv_test_network *network, const fv_shape *shape, float low, float high)
{
    fv_id id;
    float *data = fv_graph_new_constant(network->graph, FV_FLOAT32, shape, &id);
    assert_non_null(data);
    for (int64_t i = 0; i < fv_shape_elements(shape); i++)
        data[i] = fv_random_float(&network->random, low, high);
    return id;
}

static int32_t channel_axis(const fv_test_network *network)
{
    return network->graph->channels_first ? 1 : 3;
}

static fv_id spatial(fv_test_network *network, fv_op_kind op, const fv_attrs *attrs, fv_id *inputs,
                     int32_t count)
{
    fv_graph *graph = network->graph;
    if (graph->channels_first) inputs[0] = fv_graph_to_channels_last(graph, inputs[0]);
    const fv_id result = fv_graph_node(graph, op, attrs, inputs, count);
    return graph->channels_first ? fv_graph_to_channels_first(graph, result) : result;
}

fv_test_network fv_network_start(uint64_t seed, bool channels_first, fv_map *input)
{
    fv_test_network network = {fv_graph_create("seeded.net"), fv_random_seeded(seed)};
    assert_non_null(network.graph);
    network.graph->channels_first = channels_first;
    fv_shape shape = FV_SHAPE(-1, -1, -1, -1);
    shape.dims[channel_axis(&network)] = input->channels;
    input->id = fv_graph_input(network.graph, "x", 1, FV_FLOAT32, &shape);
    return network;
}

fv_map fv_network_conv(fv_test_network *network, fv_map x, int64_t channels, int32_t taps)
{
    const fv_attrs attrs = {.conv = {.window = {{1, 1}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}},
                                     .layout = (fv_filter_layout)pick(network, 0, 2),
                                     .groups = 1}};
    const fv_shape filters[] = {[FV_FILTER_OHWI] = FV_SHAPE(channels, taps, taps, x.channels),
                                [FV_FILTER_OIHW] = FV_SHAPE(channels, x.channels, taps, taps),
                                [FV_FILTER_HWIO] = FV_SHAPE(taps, taps, x.channels, channels)};
    const float spread = 2.0f / sqrtf((float)(taps * taps * x.channels));
    fv_id inputs[] = {x.id, random_constant(network, &filters[attrs.conv.layout], -spread, spread),
                      FV_NO_VALUE};
    if (pick(network, 0, 2)) inputs[2] = random_constant(network, &FV_SHAPE(channels), -1, 1);
    return (fv_map){spatial(network, FV_OP_CONV, &attrs, inputs, 3), channels, x.height, x.width};
}

fv_map fv_network_per_channel(fv_test_network *network, fv_binary_kind kind, fv_map x)
{
    const fv_shape shape =
        network->graph->channels_first ? FV_SHAPE(x.channels, 1, 1) : FV_SHAPE(x.channels);
    x.id =
        fv_graph_binary(network->graph, kind, x.id, random_constant(network, &shape, 0.6f, 1.4f));
    return x;
}

fv_map fv_network_join(fv_test_network *network, const fv_map *parts, int32_t count)
{
    fv_id inputs[MAX_LAYERS];
    fv_map whole = {0, 0, parts[0].height, parts[0].width};
    for (int32_t i = 0; i < count; i++) {
        inputs[i] = parts[i].id;
        whole.channels += parts[i].channels;
    }
    const fv_attrs attrs = {.concat_axis = channel_axis(network) - 4 * pick(network, 0, 1)};
    whole.id = fv_graph_node(network->graph, FV_OP_CONCAT, &attrs, inputs, count);
    return whole;
}

fv_map fv_network_pad(fv_test_network *network, fv_map x, int64_t border, int64_t channels)
{
    int64_t amounts[8] = {0, border, border, border, 0, border, border, border};
    amounts[channel_axis(network)] = 0;
    amounts[4 + channel_axis(network)] = channels;
    const fv_id ints = fv_graph_ints(network->graph, amounts, 8);
    return (fv_map){FV_NODE(network->graph, FV_OP_PAD, NULL, x.id, ints), x.channels + channels,
                    x.height + 2 * border, x.width + 2 * border};
}

void fv_network_output(fv_test_network *network, fv_map x)
{
    char name[32];
    const int length = snprintf(name, sizeof name, "y%zu", network->graph->outputs.count);
    fv_graph_output(network->graph, x.id, name, (size_t)length);
}

static fv_map halved(fv_test_network *network, fv_map x)
{
    const fv_attrs attrs = {.pool = {.window = {{2, 2}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}},
                                     .size = {2, 2},
                                     .average = !pick(network, 0, 3)}};
    return (fv_map){spatial(network, FV_OP_POOL, &attrs, &x.id, 1), x.channels, (x.height + 1) / 2,
                    (x.width + 1) / 2};
}

static fv_map last_channels(fv_test_network *network, fv_map x)
{
    fv_graph *graph = network->graph;
    const int64_t start = x.channels / 2, end = INT64_MAX, axis = channel_axis(network);
    const fv_id starts = fv_graph_ints(graph, &start, 1), ends = fv_graph_ints(graph, &end, 1);
    x.id = FV_NODE(graph, FV_OP_SLICE, NULL, x.id, starts, ends, FV_NO_VALUE,
                   fv_graph_ints(graph, &axis, 1));
    x.channels -= start;
    return x;
}

static fv_id flattened(fv_graph *graph, fv_id x)
{
    return FV_NODE(graph, FV_OP_RESHAPE, NULL, x, fv_graph_ints(graph, (int64_t[]){0, -1}, 2));
}

static fv_map there_and_back(fv_test_network *network, fv_map x)
{
    fv_graph *graph = network->graph;
    const fv_id shape = FV_NODE(graph, FV_OP_SHAPE, &(fv_attrs){.cast = FV_INT64}, x.id);
    x.id = FV_NODE(graph, FV_OP_RESHAPE, NULL, flattened(graph, x.id), shape);
    return x;
}

/* Any earlier map of that size, perhaps `like` itself. */
static fv_map partner(fv_test_network *network, const fv_map *maps, int count, fv_map like)
{
    for (int i = pick(network, 0, count - 1); i < count; i++)
        if (maps[i].height == like.height && maps[i].width == like.width) return maps[i];
    return like;
}

static fv_map residual(fv_test_network *network, fv_map x, fv_map skip)
{
    if (pick(network, 0, 1)) skip = fv_network_pad(network, skip, 0, pick(network, 1, 8));
    x = fv_network_conv(network, x, skip.channels, 1);
    x.id = pick(network, 0, 1) ? fv_graph_binary(network->graph, FV_ADD, x.id, skip.id)
                               : fv_graph_binary(network->graph, FV_ADD, skip.id, x.id);
    return x;
}

static fv_map random_layer(fv_test_network *network, const fv_map *maps, int count)
{
    static const fv_activation activations[] = {
        {FV_ACT_CLIP, 0, INFINITY}, {FV_ACT_LEAKY_RELU, 0.1f, 0}, {FV_ACT_SIGMOID, 0, 0}};
    fv_map x = maps[pick(network, 0, 3) ? count - 1 : pick(network, 0, count - 1)];
    const int64_t channels = pick(network, 0, 1) ? 8 * pick(network, 1, 2) : pick(network, 1, 13);
    if (x.channels > MAX_CHANNELS) return fv_network_conv(network, x, channels, 1);
    fv_map parts[3] = {x, partner(network, maps, count, x), partner(network, maps, count, x)};
    switch (pick(network, 0, 13)) {
    case 0: return fv_network_conv(network, fv_network_pad(network, x, 1, 0), channels, 3);
    case 1:
    case 2: return fv_network_per_channel(network, (fv_binary_kind)pick(network, 0, FV_PRELU), x);
    case 3: x.id = fv_graph_unary(network->graph, activations[pick(network, 0, 2)], x.id); return x;
    case 4: return residual(network, x, parts[1]);
    case 5:
    case 6: return fv_network_join(network, parts, pick(network, 1, 3));
    case 7: return halved(network, x);
    case 8: return last_channels(network, x);
    case 9: return there_and_back(network, x);
    default: return fv_network_conv(network, x, channels, 1 + 2 * pick(network, 0, 1));
    }
}

fv_graph *fv_network_random(uint64_t seed, fv_shape *input)
{
    fv_map maps[MAX_LAYERS] = {{.channels = seed % 3 ? 3 : 8, .height = 4, .width = 6}};
    fv_test_network network = fv_network_start(seed, seed % 2, &maps[0]);
    const int64_t batch = pick(&network, 1, 2), channels = maps[0].channels;
    *input = seed % 2 ? FV_SHAPE(batch, channels, 4, 6) : FV_SHAPE(batch, 4, 6, channels);
    const int count = pick(&network, 2, MAX_LAYERS);
    for (int i = 1; i < count; i++) maps[i] = random_layer(&network, maps, i);
    fv_network_output(&network, maps[count - 1]);
    for (int more = pick(&network, 0, 2); more; more--)
        fv_network_output(&network, maps[pick(&network, 0, count - 1)]);
    if (pick(&network, 0, 1)) { /* as detectors gather their heads */
        fv_graph *graph = network.graph;
        const fv_id first = flattened(graph, maps[pick(&network, 0, count - 1)].id);
        const fv_id heads = FV_NODE(graph, FV_OP_CONCAT, &(fv_attrs){.concat_axis = 1}, first,
                                    flattened(graph, maps[count - 1].id));
        fv_network_output(&network, (fv_map){.id = heads});
    }
    return network.graph;
}

fv_tensor fv_network_feed(fv_graph *graph, const fv_shape *shape, uint64_t seed)
{
    fv_random random = fv_random_seeded(seed);
    float *data = fv_region_alloc(&graph->memory, (size_t)fv_shape_elements(shape), sizeof *data);
    assert_non_null(data);
    for (int64_t i = 0; i < fv_shape_elements(shape); i++)
        data[i] = fv_random_float(&random, -1, 1);
    fv_tensor feed = {.dtype = FV_FLOAT32, .rank = shape->rank, .data = data};
    memcpy(feed.dims, shape->dims, sizeof feed.dims);
    return feed;
}
