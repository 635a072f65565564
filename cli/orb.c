/* foveal orb, and foveal bench orb. */
#include "core/clock.h"
#include "core/output.h"
#include "features/detector.h"
#include "features/export.h"
#include "features/given.h"
#include "frames/frames.h"
#include "timing.h"

typedef struct orb_search {
    cli_detector detector;
    const char *mask_path, *points_path;
    bool detect_only;
    cli_export files;
    const fv_image *mask;
    const fv_feature *points;
    size_t point_count;
} orb_search;

/* clang-format off */
#define SEARCH_FLAGS(search)                                                                       \
    {"mask", "FILE", "a picture or .npy of the input's size, not zero where points may be",        \
     .text = &(search)->mask_path},                                                                \
    {"detect-only", NULL, "find keypoints, but no descriptors", .on = &(search)->detect_only},     \
    {"points", "FILE.npy", "describe these instead: rows of x, y or of x, y, size, angle, "        \
     "response, octave", .text = &(search)->points_path},                                          \
    {"keep-order", NULL, "keep all --points, in their order; OpenCV drops those near the edge "    \
     "and sorts by octave", .on = &(search)->detector.keep_order},                                 \
    CLI_DETECTOR_FLAGS(&(search)->detector)
/* clang-format on */

static fv_status read_given(cli_call *call, orb_search *search, fv_error *err)
{
    if (!search->points_path && search->detector.keep_order)
        return fv_fail(err, FV_ERR_ARGUMENT, "--keep-order needs --points.");
    if (!search->points_path) return cli_read_mask(call, search->mask_path, &search->mask, err);
    if (search->mask_path || search->detect_only)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--points are described, not searched for. Leave out %s.",
                       search->mask_path ? "--mask" : "--detect-only");
    return cli_read_points(call, search->points_path, &search->points, &search->point_count, err);
}

static void *create_features(void)
{
    return fv_features_create();
}

static void free_features(void *features)
{
    fv_features_free(features);
}

static fv_status find_features(const void *model, int device, void *tracker, const fv_image *image,
                               void *features, fv_error *err)
{
    (void)tracker;
    const orb_search *search = model;
    const fv_orb *orb = search->detector.orbs[device];
    if (search->points)
        return fv_orb_describe(orb, image, search->points, search->point_count, features, err);
    return search->detect_only ? fv_orb_detect(orb, image, search->mask, features, err)
                               : fv_orb_extract(orb, image, search->mask, features, err);
}

static size_t count_features(const void *features)
{
    return fv_features_count(features);
}

static json_t *describe_features(const void *features)
{
    return cli_json_features(features);
}

static fv_status draw_features(const void *features, fv_picture *picture, fv_error *err)
{
    return fv_picture_draw_features(picture, fv_features_keypoints(features),
                                    fv_features_count(features), err);
}

static fv_status save_features(const void *model, const void *features, const cli_source *source,
                               int64_t frame, fv_error *err)
{
    const orb_search *search = model;
    return cli_export_features(&search->files, source, frame, features, err);
}

static fv_status search_inputs(cli_call *call, orb_search *search, cli_frames *frames,
                               fv_error *err)
{
    cli_detector *detector = &search->detector;
    FV_TRY(read_given(call, search, err));
    FV_TRY(cli_frames_plan(call, frames, err));
    FV_TRY(cli_export_plan(call, &search->files, &frames->sources, err));
    detector->device.takes_several = true;
    FV_TRY(cli_detector_open(detector, err));
    if (search->files.is_folder) FV_TRY(fv_make_folders(search->files.path, err));
    const cli_job job = {.model = search,
                         .finds = {"feature", "features"},
                         .create_result = create_features,
                         .free_result = free_features,
                         .find = find_features,
                         .count = count_features,
                         .describe = describe_features,
                         .draw = draw_features,
                         .save = search->files.path ? save_features : NULL,
                         .save_folder = search->files.is_folder ? search->files.path : NULL};
    return cli_frames_run(call, frames, &job, &detector->devices, detector->device.quiet, err);
}

static fv_status run_orb(cli_call *call, fv_error *err)
{
    orb_search search = {.detector = cli_detector_defaults()};
    cli_frames frames = {0};
    const cli_flag flags[] = {
        CLI_FRAMES_FLAGS(&frames),
        {"export", "PATH",
         "save a picture's features as .npz, as .yml, .xml or .json for OpenCV, or as .txt for "
         "COLMAP; a folder gets a file for each picture or frame",
         .text = &search.files.path},
        {"format", "npz|yaml|xml|json|colmap", "of the files in that folder (default npz)",
         .number = &search.files.format, .choices = cli_export_formats},
        SEARCH_FLAGS(&search),
        {0}};
    cli_parse(call, flags);
    const fv_status status = search_inputs(call, &search, &frames, err);
    cli_sources_free(&frames.sources);
    cli_detector_close(&search.detector);
    return status;
}

const cli_command cli_orb_command = {
    .name = "orb",
    .summary = "find ORB keypoints and descriptors, the same as OpenCV's",
    .usage = "foveal orb INPUT... [--json FILE|-] [--export PATH] [--draw PATH] [--show] "
             "[--features N]",
    .details = "An INPUT is a picture, a video, a folder of them, camera:N or a stream's URL. With "
               "none of --json,\n--export, --draw and --show, it prints how many features each "
               "has.\n\n"
               "  foveal orb photo.jpg --export features.yml --draw features.jpg\n"
               "  foveal orb photos/ --features 2000 --export features/ --format colmap\n"
               "  foveal orb camera:0 camera:1 --spread --show",
    .run = run_orb};

typedef struct orb_bench {
    orb_search search;
    cli_timing timing;
    fv_picture *picture;
    fv_features *features;
} orb_bench;

static fv_status search_once(void *work, fv_error *err)
{
    const orb_bench *bench = work;
    return find_features(&bench->search, 0, NULL, fv_picture_image(bench->picture), bench->features,
                         err);
}

static fv_status time_orb(cli_call *call, orb_bench *bench, fv_error *err)
{
    FV_TRY(read_given(call, &bench->search, err));
    FV_TRY(cli_timing_read_picture(call, &bench->timing, &bench->picture, err));
    FV_TRY(cli_detector_open(&bench->search.detector, err));
    bench->features = fv_features_create();
    if (!bench->features) return fv_fail_memory(err);
    return cli_time(&bench->timing, bench->search.detector.context, NULL, search_once, bench, err);
}

static fv_status run_bench(cli_call *call, fv_error *err)
{
    orb_bench bench = {.search.detector = cli_detector_defaults(), .timing.start = fv_seconds()};
    const cli_flag flags[] = {CLI_TIMING_FLAGS(&bench.timing), SEARCH_FLAGS(&bench.search), {0}};
    cli_parse(call, flags);
    const fv_status status = time_orb(call, &bench, err);
    fv_features_free(bench.features);
    fv_picture_free(bench.picture);
    cli_detector_close(&bench.search.detector);
    return status;
}

const cli_command cli_bench_orb_command = {
    .name = "bench orb",
    .usage = "foveal bench orb PICTURE [--features N]",
    .details = "Times the way from a decoded colour picture in host memory to its features, after "
               "warming up.",
    .run = run_bench};
