/* OpenPose's method (Cao et al., arXiv 1812.08008). On CUDA a frame is queued whole, from its
 * upload to its link scores, and waited for once. */
#include "core/arith.h"
#include "core/error.h"
#include "pose/openpose/gather.h"
#include "pose/openpose/grouping.h"
#include "pose/openpose/network.h"

#include <stdlib.h>

typedef struct openpose_model {
    fv_body_network network;
    fv_pose_options options;
    fv_gatherer *gatherer; /* NULL unless frames are batched */
} openpose_model;

static void free_model(void *opaque)
{
    openpose_model *model = opaque;
    fv_gatherer_free(model->gatherer);
    fv_program_free(model->network.program);
    free(model);
}

static fv_status open_model(const fv_pose_setup *setup, void **out, fv_skeleton *skeleton,
                            fv_error *err)
{
    openpose_model *model = calloc(1, sizeof *model);
    if (!model) return fv_fail_memory(err);
    fv_status status = fv_body_network_open(setup, &model->network, err);
    if (!status && setup->options.batch > 1)
        status = fv_gatherer_create(setup->context, &model->network, setup->options.batch,
                                    &model->gatherer, err);
    if (status) {
        free_model(model);
        return status;
    }
    model->options = setup->options;
    *skeleton = model->network.rules.skeleton;
    *out = model;
    return FV_OK;
}

static fv_stack first_layer(const fv_maps *maps, const fv_pose_options *options)
{
    return fv_stack_of(maps, options->upsampling > 0 ? options->upsampling : FV_CELL);
}

/* `run` made the last of the maps, or is NULL. */
static fv_status group(const fv_pose_options *options, fv_body_rules rules, const fv_stack *stack,
                       const fv_pose_call *call, const fv_run *run, fv_people *people,
                       fv_error *err)
{
    if (call->given.threshold > 0) rules.peak_threshold = call->given.threshold;
    const fv_net_fit fit =
        fv_net_fit_image(call->frame.width, call->frame.height, stack->width, stack->height, 0);
    fv_grouping grouping = {&rules, *stack, fit.to_image, .keep_maps = options->keep_maps,
                            .keep_candidates = options->keep_candidates};
    FV_TRY(fv_grouping_start(&grouping, call->workspace, err));
    FV_TRY(run ? fv_run_wait(run, err) : fv_workspace_wait(call->workspace, err));
    return fv_grouping_finish(&grouping, call->workspace, people, err);
}

/* The inputs of one image, largest first, and their maps. */
typedef struct pyramid {
    fv_net_fit fits[FV_POSE_MAX_SCALES];
    fv_maps maps[FV_POSE_MAX_SCALES];
} pyramid;

/* The first scale is run last, and unless it is batched its maps stay in the arena. The others' are
 * copied out of it. */
static fv_status plan_pyramid(const openpose_model *model, const fv_pose_call *call, bool is_still,
                              pyramid *p, fv_error *err)
{
    const fv_pose_options *options = &model->options;
    const fv_body_network *network = &model->network;
    const int32_t width = call->frame.width, height = call->frame.height;
    p->fits[0] = fv_net_fit_image(width, height, network->width, network->height,
                                  is_still ? options->net_dynamic : 0);
    const int first_copied = model->gatherer ? 0 : 1;
    size_t bytes = 0;
    for (int i = 0; i < options->scales; i++) {
        if (i)
            p->fits[i] =
                fv_net_fit_smaller(width, height, &p->fits[0], 1 - i * (double)options->scale_gap);
        p->maps[i] = (fv_maps){NULL, p->fits[i].width / FV_CELL, p->fits[i].height / FV_CELL,
                               fv_body_channels(&network->rules)};
        if (i >= first_copied) bytes += fv_map_bytes(&p->maps[i]);
    }
    if (!bytes) return FV_OK;
    void *memory;
    FV_TRY(fv_workspace_reserve(call->workspace, FV_SLOT_POSE_MAPS, bytes, &memory, err));
    for (int i = first_copied; i < options->scales; i++) {
        p->maps[i].data = memory;
        memory = (char *)memory + fv_map_bytes(&p->maps[i]);
    }
    return FV_OK;
}

static fv_status group_pyramid(const openpose_model *model, const fv_pose_call *call,
                               const fv_run *run, const pyramid *p, fv_people *people,
                               fv_error *err)
{
    fv_stack stack = first_layer(&p->maps[0], &model->options);
    for (int i = 1; i < model->options.scales; i++)
        fv_stack_add(&stack, &p->maps[i], (float)(p->fits[i].to_net / p->fits[0].to_net));
    return group(&model->options, model->network.rules, &stack, call, run, people, err);
}

static fv_status run_scale(const openpose_model *model, const fv_pose_call *call, const fv_run *run,
                           pyramid *p, int scale, fv_people *people, fv_error *err)
{
    const fv_body_network *network = &model->network;
    const fv_net_fit *fit = &p->fits[scale];
    const fv_view output = fv_run_fetch(run, 0);
    FV_TRY(fv_body_network_check(network, 1, fit->width, fit->height, &output, err));
    FV_TRY(fv_net_fit_warp(run->workspace, &call->frame, fit, network->raw_input,
                           fv_run_feed(run, 0).data, err));
    FV_TRY(fv_run_execute(run, err));
    if (scale) {
        FV_TRY(fv_workspace_copy(run->workspace, (float *)p->maps[scale].data, output.data,
                                 fv_map_bytes(&p->maps[scale]), err));
        return fv_run_wait(run, err);
    }
    p->maps[0].data = output.data;
    return group_pyramid(model, call, run, p, people, err);
}

static fv_status detect(const void *opaque, const fv_pose_call *call, void *video,
                        fv_people *people, fv_error *err)
{
    const openpose_model *model = opaque;
    pyramid p;
    FV_TRY(plan_pyramid(model, call, !video, &p, err));
    if (model->gatherer) {
        for (int i = 0; i < model->options.scales; i++)
            FV_TRY(fv_gatherer_run(model->gatherer, call, &p.fits[i], &p.maps[i], err));
        return group_pyramid(model, call, NULL, &p, people, err);
    }
    for (int scale = model->options.scales - 1; scale >= 0; scale--) {
        const fv_shape shape = FV_SHAPE(1, p.fits[scale].height, p.fits[scale].width, 3);
        const fv_view input = fv_view_dense(FV_FLOAT32, &shape, NULL);
        fv_run run;
        FV_TRY(fv_run_begin(model->network.program, call->workspace, &input, &run, err));
        const fv_status status = run_scale(model, call, &run, &p, scale, people, err);
        fv_run_end(&run);
        FV_TRY(status);
    }
    return FV_OK;
}

const fv_pose_method *fv_openpose_method(void)
{
    static const fv_pose_method method = {.open = open_model,
                                          .free = free_model,
                                          .detect = detect,
                                          .has_candidates = true,
                                          .takes_batches = true};
    return &method;
}

static fv_status upload_maps(const float *planes, fv_workspace *workspace, fv_maps *maps,
                             fv_error *err)
{
    const size_t bytes = fv_map_bytes(maps), cells = (size_t)maps->width * maps->height;
    void *host, *device;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST, bytes, &host, err));
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_POSE_MAPS, bytes, &device, err));
    float *next = host;
    for (size_t cell = 0; cell < cells; cell++)
        for (int32_t channel = 0; channel < maps->channels; channel++)
            *next++ = planes[channel * cells + cell];
    maps->data = device;
    return fv_workspace_copy(workspace, device, host, bytes, err);
}

fv_status fv_openpose_group_given(const fv_pose_options *options, const fv_pose_call *call,
                                  fv_people *people, fv_error *err)
{
    const fv_pose_given *given = &call->given;
    fv_maps maps = {NULL, given->map_width, given->map_height, given->map_channels};
    fv_body_rules rules;
    if (!fv_body_rules_for(maps.channels, false, options->maximize_positives, &rules))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%d maps were given. Give all of a network's, as channels, height and "
                       "width: 78 for BODY_25, 57 for COCO or 44 for MPI.",
                       maps.channels);
    const int32_t longest = FV_POSE_MAX_NET_SIDE / FV_CELL;
    if (fv_min(maps.width, maps.height) < 1 || fv_max(maps.width, maps.height) > longest)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The maps that were given are %dx%d. Give them as the network does, at an "
                       "eighth of its input's size, and with 1 to %d cells a side.",
                       maps.width, maps.height, longest);
    FV_TRY(upload_maps(given->maps, call->workspace, &maps, err));
    fv_people_reset(people, rules.skeleton);
    const fv_stack stack = first_layer(&maps, options);
    return group(options, rules, &stack, call, NULL, people, err);
}
