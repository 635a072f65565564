/* foveal segment, and foveal bench segment. */
#include "claims.h"
#include "core/clock.h"
#include "frames/frames.h"
#include "media/detector/detector.h"
#include "model_path.h"
#include "objects/coco.h"
#include "segment/options.h"
#include "timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Scoring wants every weak detection, and a person looking at a picture does not. */
#define THRESHOLD_FOR_PEOPLE 0.5f

typedef struct detector {
    const char *name, *config, *names;
    cli_words settings;
    float threshold; /* NaN unless it was given */
    bool boxes_only;
    cli_device device;
    fv_segment_options options;
    fv_detector_files files;
    cli_devices devices;
    fv_segmenter *segmenters[CLI_MAX_DEVICES];
} detector;

/* clang-format off */
#define MODEL_FLAGS(model)                                                                         \
    {"model", "NAME|PATH", "a name from 'foveal models', a checkpoint or its folder (default: "    \
     "what --config names, or maskrcnn)", .text = &(model)->name},                                 \
    {"config", "FILE", "the model's YAML file, from maskrcnn-benchmark or detectron2",             \
     .text = &(model)->config},                                                                    \
    {"config-file", "FILE", NULL, .text = &(model)->config},                                       \
    {"set", "KEY=VALUE", "a key of such a file, like MODEL.RESNETS.STRIDE_IN_1X1=False; may be "   \
     "repeated", .list = &(model)->settings},                                                      \
    {"names", "FILE", "the classes' names, one on each line (default: COCO's, if they fit)",       \
     .text = &(model)->names},                                                                     \
    {"threshold", "T", "keep scores above T (default: the model's own in --json and --coco, and "  \
     "0.5 in pictures and the summary)", .real = &(model)->threshold},                             \
    {"min-size", "N", "scale the short side to N; less is quicker, and misses small objects "      \
     "(default 800)", .number = &(model)->options.min_size, .min = 1, .max = FV_SEGMENT_MAX_SIDE}, \
    {"max-size", "N", "unless the long side would pass N (default 1333)",                          \
     .number = &(model)->options.max_size, .min = 1, .max = FV_SEGMENT_MAX_SIDE},                  \
    {"max-instances", "N", "keep only the best N of each frame (default 100)",                     \
     .number = &(model)->options.max_instances, .min = 1, .max = FV_SEGMENT_MAX_INSTANCES},        \
    {"boxes-only", NULL, "skip masks and keypoints, which is quicker", .on = &(model)->boxes_only},\
    CLI_DEVICE_FLAGS(&(model)->device)
/* clang-format on */

static detector default_detector(void)
{
    detector model = {.threshold = NAN};
    fv_segment_options_init(&model.options, sizeof model.options);
    return model;
}

static fv_status split_settings(cli_call *call, detector *model, fv_error *err)
{
    const size_t count = model->settings.count;
    fv_setting *settings = fv_region_alloc(&call->memory, count + 1, sizeof *settings);
    if (!settings) return fv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *text = model->settings.items[i], *equals = strchr(text, '=');
        if (!equals || equals == text)
            return fv_fail(err, FV_ERR_ARGUMENT, "--set takes KEY=VALUE, not '%s'.", text);
        settings[i].key = fv_region_text(&call->memory, text, (size_t)(equals - text));
        settings[i].value = equals + 1;
        if (!settings[i].key) return fv_fail_memory(err);
    }
    model->options.settings = settings;
    model->options.setting_count = count;
    return FV_OK;
}

static fv_status read_files(cli_call *call, detector *model, fv_error *err)
{
    FV_TRY(split_settings(call, model, err));
    if (!isnan(model->threshold)) model->options.threshold = model->threshold;
    model->options.precision = (fv_precision)model->device.precision;
    model->options.boxes_only = model->boxes_only;
    FV_TRY(fv_detector_files_read(&model->files, model->name, model->config, model->names,
                                  &model->options, err));
    FV_TRY(cli_claim_input(call, model->files.model, err));
    FV_TRY(cli_claim_input(call, model->config, err));
    return cli_claim_input(call, model->names, err);
}

static fv_status open_model(cli_call *call, detector *model, fv_error *err)
{
    const char *path;
    FV_TRY(cli_devices_open(&model->device, &model->devices, err));
    FV_TRY(cli_model_path(call, model->files.model, model->device.quiet, &path, err));
    for (int i = 0; i < model->devices.count; i++)
        FV_TRY(fv_segmenter_open(model->devices.contexts[i], path, &model->files.options,
                                 &model->segmenters[i], err));
    /* A listed model has no surprises; a user's own may not be what it is taken for. */
    if (model->device.quiet || strcmp(path, model->files.model) != 0) return FV_OK;
    for (const char *line = fv_segmenter_describe(model->segmenters[0])->report; *line;) {
        const size_t length = strcspn(line, "\n");
        cli_note("%.*s", (int)length, line);
        line += length + strspn(line + length, "\n");
    }
    return FV_OK;
}

static void close_model(detector *model)
{
    for (int i = 0; i < model->devices.count; i++) fv_segmenter_free(model->segmenters[i]);
    cli_devices_close(&model->devices);
    fv_detector_files_free(&model->files);
}

typedef struct result {
    cli_objects objects;
    float least_drawn;
} result;

static void *create_result(void)
{
    return calloc(1, sizeof(result));
}

static void free_result(void *opaque)
{
    result *r = opaque;
    if (r) fv_instances_free(r->objects.instances);
    free(r);
}

static fv_status find_objects(const void *opaque, int device, void *tracker, const fv_image *image,
                              void *out, fv_error *err)
{
    (void)tracker;
    const detector *model = opaque;
    result *r = out;
    fv_instances *instances = r->objects.instances ? r->objects.instances : fv_instances_create();
    if (!instances) return fv_fail_memory(err);
    *r = (result){{model->segmenters[device], instances, image->width, image->height},
                  isnan(model->threshold) ? THRESHOLD_FOR_PEOPLE : 0};
    return fv_segmenter_detect(model->segmenters[device], image, instances, err);
}

static size_t count_objects(const void *opaque)
{
    const result *r = opaque;
    return fv_instances_count(r->objects.instances);
}

static json_t *describe_objects(const void *opaque)
{
    const result *r = opaque;
    return json_pack("{so}", "instances", cli_objects_describe(&r->objects));
}

static fv_status draw_objects(const void *opaque, fv_picture *picture, fv_error *err)
{
    const result *r = opaque;
    return fv_picture_draw_instances(picture, r->objects.segmenter, r->objects.instances,
                                     r->least_drawn, err);
}

/* Such as "2 person, 1 dog", in the order of each class's best. */
static void name_objects(const void *opaque, char *text, size_t size)
{
    const cli_objects *objects = &((const result *)opaque)->objects;
    const fv_instance *all = fv_instances_get(objects->instances, 0);
    const size_t count = fv_instances_count(objects->instances);
    for (size_t i = 0, used = 0; i < count && used < size; i++) {
        size_t earlier = 0, alike = 0;
        while (all[earlier].label != all[i].label) earlier++;
        if (earlier < i) continue;
        for (size_t k = i; k < count; k++) alike += all[k].label == all[i].label;
        const char *name = fv_segmenter_describe(objects->segmenter)->names[all[i].label];
        const bool fits = used + strlen(name) + 32 < size;
        if (fits)
            used +=
                (size_t)snprintf(text + used, size - used, "%s%zu %s", i ? ", " : "", alike, name);
        else
            used = size + (size_t)snprintf(text + used, size - used, "%s...", i ? ", " : "");
    }
}

static fv_status add_to_coco(void *coco, const void *opaque, const cli_source *source,
                             int64_t frame, fv_error *err)
{
    const result *r = opaque;
    return cli_coco_add(coco, source, frame, &r->objects, err);
}

static fv_status finish_coco(void *coco, fv_error *err)
{
    return cli_coco_finish(coco, err);
}

static fv_status plan_coco(cli_call *call, const cli_frames *frames, cli_coco *coco, fv_error *err)
{
    if (!coco->path)
        return coco->annotations ? fv_fail(err, FV_ERR_ARGUMENT, "--coco-ids needs --coco FILE.")
                                 : FV_OK;
    if (frames->json && !strcmp(frames->json, "-") && !strcmp(coco->path, "-"))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--json and --coco cannot share standard output. Give one of them a file.");
    FV_TRY(cli_check_json_name(coco->path, err));
    FV_TRY(cli_claim_output(call, coco->path, "--coco", err));
    FV_TRY(cli_coco_number(coco, &frames->sources, err));
    return frames->resume ? FV_OK
                          : cli_output_open(&coco->output, coco->path, CLI_OUTPUT_WHOLE, err);
}

/* Their masks would cost time and never be seen. A configuration may ask for a higher bar. */
static void skip_weak_objects(fv_detector_files *files)
{
    float configured = 0;
    for (size_t i = 0; i < files->config.count; i++)
        if (strstr(files->config.settings[i].key, "ROI_HEADS.SCORE_THRESH"))
            configured = strtof(files->config.settings[i].value, NULL);
    if (configured < THRESHOLD_FOR_PEOPLE) files->options.threshold = THRESHOLD_FOR_PEOPLE;
}

static fv_status find_in_inputs(cli_call *call, detector *model, cli_frames *frames, cli_coco *coco,
                                fv_error *err)
{
    FV_TRY(read_files(call, model, err));
    if (!frames->json && !coco->path && isnan(model->threshold)) skip_weak_objects(&model->files);
    FV_TRY(cli_claim_input(call, coco->annotations, err));
    FV_TRY(cli_frames_plan(call, frames, err));
    FV_TRY(plan_coco(call, frames, coco, err));
    model->device.takes_several = true;
    FV_TRY(open_model(call, model, err));
    const cli_job job = {.model = model,
                         .finds = {"object", "objects"},
                         .create_result = create_result,
                         .free_result = free_result,
                         .find = find_objects,
                         .count = count_objects,
                         .describe = describe_objects,
                         .draw = draw_objects,
                         .name_finds = name_objects,
                         .collect = coco->path ? add_to_coco : NULL,
                         .finish = finish_coco,
                         .collection = coco,
                         .collection_path = coco->path,
                         .collection_output = &coco->output};
    return cli_frames_run(call, frames, &job, &model->devices, model->device.quiet, err);
}

static fv_status run_segment(cli_call *call, fv_error *err)
{
    detector model = default_detector();
    cli_frames frames = {0};
    cli_coco coco = {0};
    const cli_flag flags[] = {
        CLI_FRAMES_FLAGS(&frames),
        {"coco", "FILE|-",
         "write results for pycocotools; an image's id is the last number in its "
         "name",
         .text = &coco.path},
        {"coco-ids", "FILE", "take those ids from a data set's annotations instead",
         .text = &coco.annotations},
        MODEL_FLAGS(&model),
        {0}};
    cli_parse(call, flags);
    const fv_status status = find_in_inputs(call, &model, &frames, &coco, err);
    cli_coco_free(&coco);
    cli_sources_free(&frames.sources);
    close_model(&model);
    return status;
}

const cli_command cli_segment_command = {
    .name = "segment",
    .summary = "find objects, with their boxes and masks",
    .usage = "foveal segment INPUT... [--json FILE|-] [--coco FILE] [--draw PATH] "
             "[--model NAME|PATH]",
    .details =
        "Runs Mask, Faster and Keypoint R-CNN from the checkpoints of maskrcnn-benchmark, "
        "Detectron,\ntorchvision and detectron2, and DETR. An INPUT is a picture, a video, a "
        "folder of them, camera:N\nor a stream's URL. With no output flag, it prints what "
        "each holds.\n\n"
        "  foveal segment photo.jpg --draw objects.jpg\n"
        "  foveal segment val2017/ --model model_final.pth --coco results.json\n"
        "  foveal segment camera:0 --min-size 224 --show",
    .run = run_segment};

typedef struct segment_bench {
    detector model;
    cli_timing timing;
    fv_picture *picture;
    fv_instances *instances;
} segment_bench;

static fv_status detect_once(void *work, fv_error *err)
{
    const segment_bench *bench = work;
    return fv_segmenter_detect(bench->model.segmenters[0], fv_picture_image(bench->picture),
                               bench->instances, err);
}

static fv_status time_segment(cli_call *call, segment_bench *bench, fv_error *err)
{
    FV_TRY(read_files(call, &bench->model, err));
    FV_TRY(cli_timing_read_picture(call, &bench->timing, &bench->picture, err));
    FV_TRY(open_model(call, &bench->model, err));
    bench->instances = fv_instances_create();
    if (!bench->instances) return fv_fail_memory(err);
    return cli_time(&bench->timing, bench->model.devices.contexts[0], NULL, detect_once, bench,
                    err);
}

static fv_status run_bench(cli_call *call, fv_error *err)
{
    segment_bench bench = {.model = default_detector(), .timing.start = fv_seconds()};
    const cli_flag flags[] = {CLI_TIMING_FLAGS(&bench.timing), MODEL_FLAGS(&bench.model), {0}};
    cli_parse(call, flags);
    const fv_status status = time_segment(call, &bench, err);
    fv_instances_free(bench.instances);
    fv_picture_free(bench.picture);
    close_model(&bench.model);
    return status;
}

const cli_command cli_bench_segment_command = {
    .name = "bench segment",
    .usage = "foveal bench segment PICTURE [--model NAME|PATH]",
    .details =
        "Times the way from a decoded picture in host memory to its masks, after warming up.",
    .run = run_bench};
