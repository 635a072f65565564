/* foveal pose, and foveal bench pose. */
#include "claims.h"
#include "core/clock.h"
#include "frames/frames.h"
#include "model_path.h"
#include "pose/options.h"
#include "timing.h"

#include <stdlib.h>
#include <string.h>

typedef struct pose_model {
    const char *name;
    cli_device device;
    int32_t skeleton;
    bool maximize_positives;
    fv_pose_options options;
    fv_context *context;
    fv_pose *pose;
} pose_model;

static const cli_choice skeletons[] = {
    {"body25", FV_SKELETON_BODY25}, {"coco17", FV_SKELETON_COCO17}, {0}};

static bool read_resolution(const char *text, void *target)
{
    fv_pose_options *options = target;
    char *cross;
    const long width = strtol(text, &cross, 10);
    options->net_width = (int32_t)width;
    return options->net_width == width && cross != text && (*cross == 'x' || *cross == 'X') &&
           cli_read_number(cross + 1, INT32_MIN, INT32_MAX, &options->net_height);
}

/* clang-format off */
#define MODEL_FLAGS(model)                                                                         \
    {"model", "NAME|PATH", "a name from 'foveal models', a file or a folder (default blazepose)",  \
     .text = &(model)->name},                                                                      \
    {"weights", "FILE", "the model's second file, if it does not lie beside the first",            \
     .text = &(model)->options.weights},                                                           \
    {"skeleton", "body25|coco17", "give the parts in this order (default: the model's own)",       \
     .number = &(model)->skeleton, .choices = skeletons},                                          \
    {"max-people", "N", "keep only the best N of each frame (default 0: all)",                     \
     .number = &(model)->options.max_people, .max = INT32_MAX},                                    \
    {"tiles", "LEVELS", "blazepose: levels of tiles to search; more find smaller people, and "     \
     "take longer (default 2)", .number = &(model)->options.tiles, .max = FV_POSE_MAX_TILE_LEVELS},\
    {"net-resolution", "WxH", "OpenPose's models: the network's input, in multiples of 16; -1 "    \
     "follows the picture (default -1x368)", .read = read_resolution, .target = &(model)->options},\
    {"maximize-positives", NULL, "OpenPose's models: looser thresholds, for more people and more " \
     "false ones", .on = &(model)->maximize_positives},                                            \
    CLI_DEVICE_FLAGS(&(model)->device)
/* clang-format on */

static pose_model default_model(void)
{
    pose_model model = {.name = "blazepose"};
    fv_pose_options_init(&model.options, sizeof model.options);
    return model;
}

static fv_status claim_model(cli_call *call, const pose_model *model, fv_error *err)
{
    FV_TRY(cli_claim_input(call, model->name, err));
    return cli_claim_input(call, model->options.weights, err);
}

static fv_status open_model(cli_call *call, pose_model *model, fv_error *err)
{
    model->options.skeleton = (fv_skeleton)model->skeleton;
    model->options.precision = (fv_precision)model->device.precision;
    model->options.maximize_positives = model->maximize_positives;
    const char *path;
    FV_TRY(cli_device_open(&model->device, &model->context, err));
    FV_TRY(cli_model_path(call, model->name, model->device.quiet, &path, err));
    return fv_pose_open(model->context, path, &model->options, &model->pose, err);
}

static void close_model(pose_model *model)
{
    fv_pose_free(model->pose);
    fv_context_free(model->context);
}

static fv_status create_tracker(const void *pose, void **out, fv_error *err)
{
    fv_pose_tracker *tracker;
    const fv_status status = fv_pose_tracker_create(pose, &tracker, err);
    *out = tracker;
    return status;
}

static void free_tracker(void *tracker)
{
    fv_pose_tracker_free(tracker);
}

static void *create_people(void)
{
    return fv_people_create();
}

static void free_people(void *people)
{
    fv_people_free(people);
}

static fv_status find_people(const void *pose, void *tracker, const fv_image *image, void *people,
                             fv_error *err)
{
    return tracker ? fv_pose_tracker_next(tracker, image, people, err)
                   : fv_pose_detect(pose, image, people, err);
}

static size_t count_people(const void *people)
{
    return fv_people_count(people);
}

static json_t *describe_person(const fv_people *people, size_t person, int32_t parts)
{
    const fv_keypoint *points = fv_people_keypoints(people, person);
    json_t *list = json_array();
    for (int32_t i = 0; i < parts; i++)
        cli_json_append(&list, json_pack("[ooo]", cli_json_number(points[i].x, 3),
                                         cli_json_number(points[i].y, 3),
                                         cli_json_number(points[i].score, 6)));
    return json_pack("{so so}", "score", cli_json_number(fv_people_score(people, person), 6),
                     "keypoints", list);
}

static json_t *describe_people(const void *people)
{
    const fv_skeleton_info *skeleton = fv_skeleton_describe(fv_people_skeleton(people));
    json_t *list = json_array();
    for (size_t i = 0; i < fv_people_count(people); i++)
        cli_json_append(&list, describe_person(people, i, skeleton->part_count));
    return json_pack("{ss so}", "skeleton", skeleton->name, "people", list);
}

static fv_status draw_people(const void *people, fv_picture *picture, fv_error *err)
{
    return fv_picture_draw_people(picture, people, err);
}

static fv_status find_in_inputs(cli_call *call, pose_model *model, cli_frames *frames,
                                fv_error *err)
{
    FV_TRY(claim_model(call, model, err));
    FV_TRY(cli_frames_plan(call, frames, err));
    FV_TRY(open_model(call, model, err));
    const cli_job job = {.model = model->pose,
                         .finds = {"person", "people"},
                         .create_tracker = create_tracker,
                         .free_tracker = free_tracker,
                         .create_result = create_people,
                         .free_result = free_people,
                         .find = find_people,
                         .count = count_people,
                         .describe = describe_people,
                         .draw = draw_people};
    return cli_frames_run(call, frames, &job, model->context, model->device.quiet, err);
}

static fv_status run_pose(cli_call *call, fv_error *err)
{
    pose_model model = default_model();
    cli_frames frames = {0};
    const cli_flag flags[] = {CLI_FRAMES_FLAGS(&frames), MODEL_FLAGS(&model), {0}};
    cli_parse(call, flags);
    const fv_status status = find_in_inputs(call, &model, &frames, err);
    cli_sources_free(&frames.sources);
    close_model(&model);
    return status;
}

const cli_command cli_pose_command = {
    .name = "pose",
    .summary = "find people and their keypoints",
    .usage = "foveal pose INPUT... [--json FILE|-] [--draw PATH] [--show] [--model NAME|PATH]",
    .details = "An INPUT is a picture, a video, a folder of them, camera:N or a stream's URL. With "
               "none of --json,\n--draw and --show, it prints how many people each has.\n\n"
               "  foveal pose photo.jpg --draw people.jpg\n"
               "  foveal pose photos/ --json people.jsonl --draw drawn/\n"
               "  foveal pose camera:0 --show",
    .run = run_pose};

typedef struct pose_bench {
    pose_model model;
    cli_timing timing;
    fv_picture *picture;
    fv_people *people;
} pose_bench;

static fv_status detect_once(void *work, fv_error *err)
{
    const pose_bench *bench = work;
    return fv_pose_detect(bench->model.pose, fv_picture_image(bench->picture), bench->people, err);
}

static fv_status time_pose(cli_call *call, pose_bench *bench, fv_error *err)
{
    FV_TRY(claim_model(call, &bench->model, err));
    FV_TRY(cli_timing_read_picture(call, &bench->timing, &bench->picture, err));
    FV_TRY(open_model(call, &bench->model, err));
    bench->people = fv_people_create();
    if (!bench->people) return fv_fail_memory(err);
    return cli_time(&bench->timing, bench->model.context, NULL, detect_once, bench, err);
}

static fv_status run_bench(cli_call *call, fv_error *err)
{
    pose_bench bench = {.model = default_model(), .timing.start = fv_seconds()};
    const cli_flag flags[] = {CLI_TIMING_FLAGS(&bench.timing), MODEL_FLAGS(&bench.model), {0}};
    cli_parse(call, flags);
    const fv_status status = time_pose(call, &bench, err);
    fv_people_free(bench.people);
    fv_picture_free(bench.picture);
    close_model(&bench.model);
    return status;
}

const cli_command cli_bench_pose_command = {
    .name = "bench pose",
    .usage = "foveal bench pose PICTURE [--model NAME|PATH]",
    .details =
        "Times the way from a decoded picture in host memory to its people, after warming up.",
    .run = run_bench};
