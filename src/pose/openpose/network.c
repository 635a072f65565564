#include "pose/openpose/network.h"

#include "core/error.h"
#include "pose/openpose/maps.h"
#include "pose/options.h"

#include <string.h>

enum {
    HAND_CHANNELS = FV_HAND_PARTS + 1,
    FACE_CHANNELS = FV_FACE_PARTS + 1,
    FOUR_STAGE_CONVOLUTIONS = 64
};

#define NOT_A_BODY "%s is not a body pose network: "
#define REMEDY " Use BlazePose, or OpenPose's BODY_25, COCO or MPI."

static fv_status find_feed(const fv_graph *graph, fv_id *feed, fv_error *err)
{
    if (graph->inputs.count != 1)
        return fv_fail(err, FV_ERR_FORMAT, NOT_A_BODY "it has %zu inputs, not one image." REMEDY,
                       graph->path, graph->inputs.count);
    *feed = graph->inputs.items[0].value;
    const fv_value *input = &graph->values[*feed];
    if (input->dtype == FV_FLOAT32 && (input->shape.rank == 4 || input->shape.rank < 0))
        return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   NOT_A_BODY "it takes %s of shape %s, not a float32 image." REMEDY, graph->path,
                   fv_dtype_name(input->dtype), fv_shape_text(&input->shape).text);
}

static fv_status find_fetch(const fv_graph *graph, fv_id *fetch, fv_error *err)
{
    static const char tensorflow_maps[] = "Openpose/concat_stage7";
    *fetch = fv_graph_find(graph, tensorflow_maps, strlen(tensorflow_maps));
    if (*fetch != FV_NO_VALUE) return FV_OK;
    if (graph->outputs.count != 1)
        return fv_fail(err, FV_ERR_FORMAT,
                       NOT_A_BODY "it has %zu outputs, not one with all the maps." REMEDY,
                       graph->path, graph->outputs.count);
    *fetch = graph->outputs.items[0].value;
    return FV_OK;
}

/* An export for one size of input is run at that size, unless the caller asked for another. */
static fv_status choose_size(const fv_shape *declared, const fv_pose_options *options,
                             fv_body_network *network, fv_error *err)
{
    network->width = options->net_width;
    network->height = options->net_height;
    if (declared->rank != 4) return FV_OK;
    const int64_t *sides = declared->dims + (network->graph->channels_first ? 2 : 1);
    const long long height = sides[0], width = sides[1];
    if (width < 1 || height < 1) return FV_OK;
    if (width > FV_POSE_MAX_NET_SIDE || height > FV_POSE_MAX_NET_SIDE)
        return fv_fail(err, FV_ERR_LIMIT,
                       "%s takes an input of %lldx%lld. Export it for at most %d a side.",
                       network->graph->path, width, height, FV_POSE_MAX_NET_SIDE);

    fv_pose_options defaults;
    fv_pose_options_init(&defaults, sizeof defaults);
    const bool asked =
        network->width != defaults.net_width || network->height != defaults.net_height;
    if (asked && ((network->width > 0 && network->width != width) ||
                  (network->height > 0 && network->height != height)))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s takes only an input of %lldx%lld, but the net resolution is %dx%d. "
                       "Leave that out, or export the model with a free height and width.",
                       network->graph->path, width, height, network->width, network->height);
    if (options->scales > 1)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s takes only an input of %lldx%lld, so it cannot be run at %d scales. Use "
                       "one, or export the model with a free height and width.",
                       network->graph->path, width, height, options->scales);
    network->width = (int32_t)width;
    network->height = (int32_t)height;
    return FV_OK;
}

/* MPI's shorter network differs from the full one in nothing but its depth. */
static bool has_four_stages(const fv_graph *graph)
{
    int convolutions = 0;
    for (fv_id id = 0; id < graph->count; id++)
        convolutions +=
            graph->values[id].kind == FV_VALUE_COMPUTED && graph->values[id].op == FV_OP_CONV;
    return convolutions == FOUR_STAGE_CONVOLUTIONS;
}

static fv_status refuse_channels(const fv_graph *graph, long long channels, fv_error *err)
{
    if (channels == HAND_CHANNELS || channels == FACE_CHANNELS)
        return fv_fail(err, FV_ERR_FORMAT,
                       NOT_A_BODY "its %lld maps are those of OpenPose's %s network." REMEDY,
                       graph->path, channels, channels == HAND_CHANNELS ? "hand" : "face");
    return fv_fail(err, FV_ERR_FORMAT, NOT_A_BODY "it gives %lld maps, not 78, 57 or 44." REMEDY,
                   graph->path, channels);
}

static fv_status check_maps(const fv_graph *graph, int32_t count, int32_t width, int32_t height,
                            const fv_view *maps, fv_error *err)
{
    const int64_t *dims = maps->shape.dims;
    if (maps->dtype == FV_FLOAT32 && maps->shape.rank == 4 && dims[0] == count &&
        dims[1] * FV_CELL == height && dims[2] * FV_CELL == width)
        return FV_OK;
    return fv_fail(
        err, FV_ERR_FORMAT,
        NOT_A_BODY
        "for a %dx%d image it gives %s of shape %s, not float32 maps of an eighth the size." REMEDY,
        graph->path, width, height, fv_dtype_name(maps->dtype), fv_shape_text(&maps->shape).text);
}

/* A side that follows the image is tried at the other's length. */
static int32_t trial_side(int32_t side, int32_t other)
{
    return side > 0 ? side : other;
}

static fv_status tell_model(fv_body_network *network, bool maximize_positives, fv_error *err)
{
    const fv_graph *graph = network->graph;
    const int32_t width = trial_side(network->width, network->height);
    const int32_t height = trial_side(network->height, network->width);
    const fv_view image = fv_view_dense(FV_FLOAT32, &FV_SHAPE(1, height, width, 3), NULL);
    fv_view maps;
    fv_error cause;
    const fv_status status = fv_program_infer(network->program, &image, &maps, &cause);
    if (status == FV_ERR_ARGUMENT || status == FV_ERR_FORMAT)
        return fv_fail(err, FV_ERR_FORMAT,
                       NOT_A_BODY "it does not make maps of a %dx%d colour image." REMEDY " (%s)",
                       graph->path, width, height, cause.message);
    if (status) return fv_fail(err, status, "%s", cause.message);
    FV_TRY(check_maps(graph, 1, width, height, &maps, err));
    if (fv_body_rules_for(maps.shape.dims[3], has_four_stages(graph), maximize_positives,
                          &network->rules))
        return FV_OK;
    return refuse_channels(graph, maps.shape.dims[3], err);
}

static fv_status check_batch(const fv_body_network *network, int32_t count, fv_error *err)
{
    const int32_t width = trial_side(network->width, network->height);
    const int32_t height = trial_side(network->height, network->width);
    const fv_view images = fv_view_dense(FV_FLOAT32, &FV_SHAPE(count, height, width, 3), NULL);
    fv_view maps;
    const fv_status status = fv_program_infer(network->program, &images, &maps, err);
    if (status == FV_ERR_MEMORY) return status;
    if (!status && !fv_body_network_check(network, count, width, height, &maps, err)) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "%s does not take a batch of %d images. Use a batch of 1, or export the model "
                   "with a free batch size.",
                   network->graph->path, count);
}

fv_status fv_body_network_open(const fv_pose_setup *setup, fv_body_network *network, fv_error *err)
{
    const fv_graph *graph = setup->graphs[0];
    network->graph = graph;
    /* The TensorFlow ports of OpenPose scale their own input, and only they are channels-last. */
    network->raw_input = !graph->channels_first;
    fv_id feed, fetch;
    FV_TRY(find_feed(graph, &feed, err));
    FV_TRY(find_fetch(graph, &fetch, err));
    FV_TRY(choose_size(&graph->values[feed].shape, &setup->options, network, err));
    const fv_program_options options = {.precision = setup->options.precision,
                                        .feeds = &feed,
                                        .feed_count = 1,
                                        .fetches = &fetch,
                                        .fetch_count = 1,
                                        .channels_last = true,
                                        .normalize_per_image = true};
    FV_TRY(fv_program_create(setup->context, graph, &options, &network->program, err));
    FV_TRY(tell_model(network, setup->options.maximize_positives, err));
    return setup->options.batch > 1 ? check_batch(network, setup->options.batch, err) : FV_OK;
}

fv_status fv_body_network_check(const fv_body_network *network, int32_t count, int32_t width,
                                int32_t height, const fv_view *maps, fv_error *err)
{
    FV_TRY(check_maps(network->graph, count, width, height, maps, err));
    const int64_t channels = maps->shape.dims[3];
    if (channels == fv_body_channels(&network->rules)) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   NOT_A_BODY "the number of its maps changes with the image's size." REMEDY,
                   network->graph->path);
}
