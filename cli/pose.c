/* foveal pose, and foveal bench pose. */
#include "core/clock.h"
#include "frames/frames.h"
#include "people/describe.h"
#include "people/follow.h"
#include "people/model.h"
#include "people/table.h"
#include "pose/memory.h"
#include "rig/capture.h"
#include "timing.h"

#include <stdlib.h>
#include <string.h>

typedef struct pose_run {
    cli_pose_model model;
    cli_following following;
    cli_frames frames;
    cli_table table;
    cli_capture capture;
} pose_run;

typedef struct pose_result {
    fv_people *people;
    int32_t width, height;
    double time;
} pose_result;

static fv_status create_follower(const void *opaque, int device, bool is_live, void **out,
                                 fv_error *err)
{
    const pose_run *r = opaque;
    cli_follower *follower;
    const fv_status status = cli_follower_create(&r->following, r->model.devices.contexts[device],
                                                 r->model.poses[device], is_live, &follower, err);
    *out = follower;
    return status;
}

static void free_follower(void *follower)
{
    cli_follower_free(follower);
}

static void *create_people(void)
{
    pose_result *result = calloc(1, sizeof *result);
    if (result) result->people = fv_people_create();
    if (result && result->people) return result;
    free(result);
    return NULL;
}

static void free_people(void *opaque)
{
    pose_result *result = opaque;
    if (result) fv_people_free(result->people);
    free(result);
}

static fv_status find_people(const void *run, int device, void *follower, const fv_image *image,
                             void *opaque, fv_error *err)
{
    const pose_run *r = run;
    pose_result *result = opaque;
    *result = (pose_result){result->people, image->width, image->height, image->time};
    const fv_pose *pose = r->model.poses[device];
    if (follower) return cli_follower_search(follower, pose, image, NULL, result->people, err);
    FV_TRY(fv_pose_detect(pose, image, result->people, err));
    return cli_follow_still(&r->following, r->model.context, image, result->people, err);
}

static fv_status link_people(void *follower, const fv_image *image, bool was_searched, void *opaque,
                             fv_error *err)
{
    pose_result *result = opaque;
    *result = (pose_result){result->people, image->width, image->height, image->time};
    return cli_follower_link(follower, image, was_searched, result->people, err);
}

static fv_status settle_people(void *follower, void *opaque, fv_error *err)
{
    const pose_result *result = opaque;
    return cli_follower_settle(follower, result->people, err);
}

static size_t count_people(const void *opaque)
{
    const pose_result *result = opaque;
    return fv_people_count(result->people);
}

static json_t *describe_people(const void *opaque)
{
    const pose_result *result = opaque;
    return cli_describe_people(result->people, result->width, result->height);
}

static fv_status draw_people(const void *opaque, fv_picture *picture, fv_error *err)
{
    const pose_result *result = opaque;
    return fv_picture_draw_people(picture, result->people, err);
}

static fv_status collect_people(void *run, const void *opaque, const cli_source *source,
                                int64_t frame, fv_error *err)
{
    pose_run *r = run;
    const pose_result *result = opaque;
    FV_TRY(cli_table_add(&r->table, source->name, frame, result->time, result->people, err));
    if (!r->capture.folder) return FV_OK;
    return cli_capture_add(&r->capture, source, result->people, result->width, result->height,
                           result->time, err);
}

static fv_status finish_collection(void *run, fv_error *err)
{
    pose_run *r = run;
    FV_TRY(cli_table_finish(&r->table, err));
    return r->capture.folder ? cli_capture_finish(&r->capture, err) : FV_OK;
}

static bool is_standard_output(const char *path)
{
    return path && !strcmp(path, "-");
}

static fv_status plan(cli_call *call, pose_run *r, fv_error *err)
{
    FV_TRY(cli_following_check(&r->following, err));
    if (r->following.skip && r->model.masks)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Frames that are skipped have no masks. Leave out --skip or --masks.");
    if (is_standard_output(r->table.path) && is_standard_output(r->frames.json))
        return fv_fail(err, FV_ERR_ARGUMENT, "--csv and --json cannot both be -. Name a file.");
    if (r->frames.resume && r->capture.folder)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--resume cannot go on with a --rig. Write each camera's --json with "
                       "--resume, and give those files to --rig.");
    FV_TRY(cli_pose_model_claim(call, &r->model, err));
    r->capture.options.patience = r->following.follower.patience;
    FV_TRY(cli_capture_check(&r->capture, &r->model, err));
    FV_TRY(r->capture.folder
               ? cli_capture_plan(call, &r->capture, &r->frames, r->model.device.quiet, err)
               : cli_frames_plan(call, &r->frames, err));
    if (r->capture.reads_saved &&
        (r->table.path || r->following.smooth || r->following.skip || r->following.person))
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "--csv, --smooth, --skip and --person act while people are found. Give them to the "
            "calls that write the files of --json.");
    if (r->following.track && r->frames.sources.pictures > 1 && !r->model.device.quiet &&
        !r->capture.folder)
        cli_note("Pictures stand alone. To follow people through a folder of frames, use foveal "
                 "openpose --image_dir FOLDER --track.");
    return cli_table_claim(call, r->table.path, err);
}

static fv_status find_in_inputs(cli_call *call, pose_run *r, fv_error *err)
{
    cli_pose_model *model = &r->model;
    FV_TRY(plan(call, r, err));
    if (r->capture.reads_saved) return cli_capture_replay(&r->capture, err);
    model->device.takes_several = true;
    FV_TRY(cli_pose_model_open(call, model, err));
    r->table = (cli_table){.path = r->table.path,
                           .skeleton = fv_pose_skeleton(model->pose),
                           .has_face = model->face_name,
                           .has_hands = model->hand_name,
                           .has_world = model->world};
    if (!r->frames.resume) FV_TRY(cli_table_open(&r->table, err));
    const cli_job job = {.model = r,
                         .finds = {"person", "people"},
                         .create_tracker = create_follower,
                         .free_tracker = free_follower,
                         .has_memory = fv_pose_has_memory(model->pose),
                         .batch = model->options.batch,
                         .follow = r->following.track ? link_people : NULL,
                         .skip = r->following.skip,
                         .settle = settle_people,
                         .look_ahead = r->following.delay,
                         .create_result = create_people,
                         .free_result = free_people,
                         .find = find_people,
                         .count = count_people,
                         .describe = describe_people,
                         .draw = draw_people,
                         .collect = r->table.path || r->capture.folder ? collect_people : NULL,
                         .finish = finish_collection,
                         .collection = r,
                         .collection_path = r->table.path,
                         .collection_output = &r->table.output};
    return cli_frames_run(call, &r->frames, &job, &model->devices, model->device.quiet, err);
}

static fv_status run_pose(cli_call *call, fv_error *err)
{
    pose_run r = {.model = cli_pose_model_defaults(),
                  .following = cli_following_defaults(),
                  .capture = cli_capture_defaults()};
    cli_following *following = &r.following;
    const cli_flag flags[] = {
        {"csv", "FILE|-", CLI_TABLE_HELP, .text = &r.table.path},
        CLI_FRAMES_FLAGS(&r.frames),
        {"track", NULL, "give each person an id that lasts through a video",
         .on = &following->track},
        {"patience", "SECONDS", "how long someone unseen keeps their id (default 1.5)",
         .real = &following->follower.patience},
        {"skip", "N", "after each search, carry people through N frames by optical flow",
         .number = &following->skip, .max = INT32_MAX},
        {"smooth", NULL, "steady the keypoints, and mend swaps of left and right",
         .on = &following->smooth},
        {"smooth-window", "SECONDS", "the time that counts on each side of a frame (default 0.15)",
         .real = &following->smoother.window},
        {"person", "WHO", CLI_PERSON_HELP, .text = &following->person},
        {"batch", "N",
         "OpenPose's models on a GPU: run up to N frames together; more a second, but the last "
         "digits vary from run to run",
         .number = &r.model.options.batch, .min = 1, .max = FV_POSE_MAX_BATCH},
        CLI_CAPTURE_FLAGS(&r.capture),
        CLI_POSE_MODEL_FLAGS(&r.model),
        {0}};
    cli_parse(call, flags);
    const fv_status status = find_in_inputs(call, &r, err);
    cli_table_drop(&r.table);
    cli_capture_free(&r.capture);
    cli_sources_free(&r.frames.sources);
    cli_pose_model_close(&r.model);
    return status;
}

const cli_command cli_pose_command = {
    .name = "pose",
    .summary = "find people and their keypoints",
    .usage = "foveal pose INPUT... [--json FILE|-] [--draw PATH] [--show] [--model NAME|PATH]",
    .details = "An INPUT is a picture, a video, a folder of them, camera:N or a stream's URL. With "
               "none of --json,\n--csv, --draw and --show, it prints how many people each has.\n\n"
               "  foveal pose photo.jpg --draw people.jpg\n"
               "  foveal pose photos/ --json people.jsonl --draw drawn/\n"
               "  foveal pose walk.mp4 --person largest --smooth --csv walk.csv\n"
               "  foveal pose --rig cameras/ left.mp4 right.mp4 --trc markers/ --draw 3d.mp4\n"
               "  foveal pose camera:0 --hands --face --show",
    .run = run_pose};

typedef struct pose_bench {
    cli_pose_model model;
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
    FV_TRY(cli_pose_model_claim(call, &bench->model, err));
    FV_TRY(cli_timing_read_picture(call, &bench->timing, &bench->picture, err));
    FV_TRY(cli_pose_model_open(call, &bench->model, err));
    bench->people = fv_people_create();
    if (!bench->people) return fv_fail_memory(err);
    return cli_time(&bench->timing, bench->model.context, NULL, detect_once, bench, err);
}

static fv_status run_bench(cli_call *call, fv_error *err)
{
    pose_bench bench = {.model = cli_pose_model_defaults(), .timing.start = fv_seconds()};
    const cli_flag flags[] = {
        CLI_TIMING_FLAGS(&bench.timing), CLI_POSE_MODEL_FLAGS(&bench.model), {0}};
    cli_parse(call, flags);
    const fv_status status = time_pose(call, &bench, err);
    fv_people_free(bench.people);
    fv_picture_free(bench.picture);
    cli_pose_model_close(&bench.model);
    return status;
}

const cli_command cli_bench_pose_command = {
    .name = "bench pose",
    .usage = "foveal bench pose PICTURE [--model NAME|PATH]",
    .details =
        "Times the way from a decoded picture in host memory to its people, after warming up.",
    .run = run_bench};
