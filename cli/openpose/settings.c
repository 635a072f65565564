/* Every flag of OpenPose 1.7's program, a few of its earlier releases', and our own. */
#include "openpose/settings.h"

#include "claims.h"
#include "openpose/gflags.h"
#include "people/table.h"
#include "pose/options.h"
#include "terminal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum mark {
    PLAIN,
    SOURCE, /* it is about an input that the command reads itself */
    METHOD, /* only OpenPose's body networks have a use for it */
    CROPS,  /* only its hand and face networks do */
    HIDDEN, /* left out of the help */
    REFUSED /* unless it has its default; its help says why */
};

#define ANY (-INFINITY), INFINITY
#define FROM(least) least, INFINITY
#define SIDES (-1), FV_MAX_IMAGE_SIDE

#define NO_FLIR "foveal reads no FLIR cameras; give a V4L2 camera to --camera"
#define NO_CROP_MAPS "no maps of hands or faces are drawn, as in OpenPose"
#define UNRELEASED "OpenPose never released what it belongs to"

/* clang-format off */
#define FLAG(mark, type, name, target, preset, help, ...) \
    {name, CLI_GFLAG_##type, target, preset, help, __VA_ARGS__, mark, false}
#define SWITCH(mark, name, target, help) FLAG(mark, BOOL, name, target, "false", help, ANY)
#define REFUSE(type, name, preset, why) FLAG(REFUSED, type, name, NULL, preset, why, ANY)

#define INPUT_FLAGS(s) \
    FLAG(SOURCE, FOLDER, "image_dir", &(s)->image_dir, "", "read a folder of pictures", ANY), \
    SWITCH(SOURCE, "recursive", &(s)->recursive, "and the folders inside it; outputs mirror the tree"), \
    FLAG(SOURCE, TEXT, "video", &(s)->video, "", "read a video", ANY), \
    FLAG(SOURCE, TEXT, "ip_camera", &(s)->ip_camera, "", "read a stream's URL", ANY), \
    FLAG(SOURCE, WHOLE, "camera", &(s)->camera, "-1", "read this camera; with no input, the first", ANY), \
    FLAG(SOURCE, SIZE, "camera_resolution", (s)->camera_resolution, "-1x-1", "its size; -1x-1 is 1280x720", SIDES), \
    FLAG(SOURCE, WHOLE, "frame_first", &(s)->frame_first, "0", "the first frame, counted from 0", FROM(0)), \
    FLAG(SOURCE, WHOLE, "frame_last", &(s)->frame_last, "-1", "the last frame; -1 for the end", FROM(-1)), \
    FLAG(SOURCE, WHOLE, "frame_step", &(s)->frame_step, "1", "take one frame in so many", FROM(1)), \
    SWITCH(SOURCE, "frame_flip", &(s)->frame_flip, "mirror each frame"), \
    FLAG(SOURCE, WHOLE, "frame_rotate", &(s)->frame_rotate, "0", "then turn it left by 90, 180 or 270", ANY), \
    SWITCH(SOURCE, "frames_repeat", &(s)->frames_repeat, "start again at the end"), \
    SWITCH(SOURCE, "process_real_time", &(s)->process_real_time, "drop frames or wait, to keep a video's pace"), \
    FLAG(PLAIN, REAL, "fps_max", &(s)->fps_max, "-1", "at most so many frames a second", ANY)

#define BODY_FLAGS(s) \
    FLAG(PLAIN, TEXT, "model", &(s)->model, "", "blazepose, rtmo-s or a path; or set FOVEAL_OPENPOSE_MODEL", ANY), \
    FLAG(PLAIN, FOLDER, "model_folder", &(s)->model_folder, "models/", "where OpenPose's models are", ANY), \
    FLAG(PLAIN, TEXT, "model_pose", &(s)->model_pose, "BODY_25", "BODY_25, COCO, MPI or MPI_4_layers", ANY), \
    FLAG(METHOD, FOLDER, "prototxt_path", &(s)->prototxt_path, "", "another body network, in the model folder", ANY), \
    FLAG(METHOD, FOLDER, "caffemodel_path", &(s)->caffemodel_path, "", "other weights, likewise", ANY), \
    FLAG(PLAIN, WHOLE, "body", &(s)->body, "1", "0 looks for no bodies", 0, 2), \
    FLAG(PLAIN, WHOLE, "number_people_max", &(s)->number_people_max, "-1", "keep the best so many", FROM(-1)), \
    FLAG(METHOD, SIZE, "net_resolution", (s)->net_resolution, "-1x368", "the network's input, in multiples of 16", SIDES), \
    FLAG(METHOD, REAL, "net_resolution_dynamic", &(s)->pose.net_dynamic, "1", "cap a picture's -1 side at this times 16:9", ANY), \
    FLAG(METHOD, WHOLE, "scale_number", &(s)->pose.scales, "1", "average so many sizes of input", 1, FV_POSE_MAX_SCALES), \
    FLAG(METHOD, REAL, "scale_gap", &(s)->pose.scale_gap, "0.25", "each smaller by this share", FROM(0)), \
    FLAG(METHOD, REAL, "upsampling_ratio", &(s)->pose.upsampling, "0", "enlarge the maps so many times; 0 is 8", ANY), \
    SWITCH(METHOD, "maximize_positives", &(s)->maximize_positives, "more people, and more false ones"), \
    FLAG(PLAIN, WHOLE, "tiles", &(s)->pose.tiles, "2", "blazepose: more find smaller people", 0, FV_POSE_MAX_TILE_LEVELS)

#define DETAIL_FLAGS(name, detail, pen, least, detectors, last_detector) \
    SWITCH(PLAIN, name, &(detail)->wanted, "find each " name "'s keypoints"), \
    FLAG(PLAIN, TEXT, name "_model", &(detail)->model, "", "a name or a path; with --model, MediaPipe's", ANY), \
    FLAG(PLAIN, WHOLE, name "_detector", &(detail)->detector, "0", detectors, 0, last_detector), \
    FLAG(CROPS, SIZE, name "_net_resolution", (detail)->net_resolution, "368x368", "the square that the network sees", SIDES), \
    FLAG(PLAIN, WHOLE, name "_render", &(detail)->render, "-1", "as --render_pose, which -1 follows", -1, 2), \
    FLAG(PLAIN, REAL, name "_render_threshold", &(pen)->threshold, least, "the least score drawn", ANY), \
    FLAG(PLAIN, REAL, name "_alpha_pose", &(pen)->alpha, "0.6", "its opacity", 0, 1), \
    REFUSE(REAL, name "_alpha_heatmap", "0.7", NO_CROP_MAPS)

#define HAND_AND_FACE_FLAGS(s) \
    DETAIL_FLAGS("face", &(s)->face, &(s)->output.face, "0.4", "look 0 by the body, 1 everywhere", 2), \
    DETAIL_FLAGS("hand", &(s)->hand, &(s)->output.hands, "0.2", "look 0 by the body, 1 everywhere, 3 also by the last frame", 3), \
    FLAG(CROPS, WHOLE, "hand_scale_number", &(s)->pose.hand_scales, "1", "keep the best of so many sizes", 1, FV_POSE_MAX_HAND_SCALES), \
    FLAG(CROPS, REAL, "hand_scale_range", &(s)->pose.hand_scale_range, "0.4", "the share that they span", 0, 2)

#define DRAWING_FLAGS(s) \
    FLAG(PLAIN, WHOLE, "display", &(s)->display, "-1", "0 opens no window; with --3d, 2 only frames, 3 only 3-D", -1, 3), \
    SWITCH(PLAIN, "fullscreen", &(s)->fullscreen, "the window fills the screen"), \
    SWITCH(PLAIN, "no_gui_verbose", NULL, "no text over the frames, as is always so"), \
    FLAG(PLAIN, WHOLE, "render_pose", &(s)->render_pose, "-1", "draw 0 nothing, 1 lines, 2 or -1 ellipses", -1, 2), \
    FLAG(PLAIN, REAL, "render_threshold", &(s)->output.body.threshold, "0.05", "the least score drawn", ANY), \
    FLAG(PLAIN, REAL, "alpha_pose", &(s)->output.body.alpha, "0.6", "the skeletons' opacity", 0, 1), \
    FLAG(PLAIN, REAL, "alpha_heatmap", &(s)->output.alpha_heatmap, "0.7", "the maps' opacity", 0, 1), \
    FLAG(PLAIN, WHOLE, "part_to_show", &(s)->output.part_to_show, "0", "1 background, 2 parts, 3 limbs, then each part and each limb", FROM(0)), \
    SWITCH(PLAIN, "disable_blending", &(s)->disable_blending, "draw on black"), \
    FLAG(PLAIN, SIZE, "output_resolution", (s)->output_resolution, "-1x-1", "the size of drawn frames", SIDES)

#define FILE_FLAGS(s) \
    FLAG(PLAIN, FOLDER, "write_json", &(s)->write_json, "", "a folder for NAME_keypoints.json", ANY), \
    FLAG(PLAIN, WHOLE, "keypoint_scale", &(s)->output.keypoint_scale, "0", "0 input, 1 network, 2 output pixels; 3, 5 0..1; 4, 6 -1..1", 0, 6), \
    SWITCH(PLAIN, "part_candidates", &(s)->part_candidates, "add every peak of every part"), \
    FLAG(PLAIN, FOLDER, "write_images", &(s)->write_images, "", "a folder for NAME_rendered.png", ANY), \
    FLAG(PLAIN, TEXT, "write_images_format", &(s)->write_images_format, "png", "png, jpg, bmp, ppm, tiff or webp", ANY), \
    FLAG(PLAIN, TEXT, "write_video", &(s)->write_video, "", "an .avi, .mp4, .mov, .mkv, .webm or .gif file", ANY), \
    FLAG(PLAIN, REAL, "write_video_fps", &(s)->write_video_fps, "-1", "its rate; -1 is the input's, or 30", -1, 10000), \
    SWITCH(PLAIN, "write_video_with_audio", &(s)->write_video_with_audio, "with the input's sound"), \
    FLAG(PLAIN, TEXT, "write_coco_json", &(s)->write_coco_json, "", "one file of results for COCO's scoring", ANY), \
    FLAG(PLAIN, WHOLE, "write_coco_json_variants", &(s)->write_coco_json_variants, "1", "1 bodies, 2 feet, 3 both", ANY), \
    FLAG(PLAIN, FOLDER, "write_heatmaps", &(s)->write_heatmaps, "", "a folder for NAME_pose_heatmaps.png", ANY), \
    FLAG(PLAIN, TEXT, "write_heatmaps_format", &(s)->write_heatmaps_format, "png", "a kind of picture, or float", ANY), \
    SWITCH(PLAIN, "heatmaps_add_parts", &(s)->heatmaps_add_parts, "with the parts' maps"), \
    SWITCH(PLAIN, "heatmaps_add_bkg", &(s)->heatmaps_add_bkg, "with the background's"), \
    SWITCH(PLAIN, "heatmaps_add_PAFs", &(s)->heatmaps_add_pafs, "with the limbs' fields"), \
    FLAG(PLAIN, WHOLE, "heatmaps_scale", &(s)->heatmaps_scale, "2", "0 -1..1, 1 0..1, 2 0..255, 3 as they are", 0, 3), \
    FLAG(PLAIN, FOLDER, "write_keypoint", &(s)->write_keypoint, "", "a folder for OpenCV's storage files", ANY), \
    FLAG(PLAIN, TEXT, "write_keypoint_format", &(s)->write_keypoint_format, "yml", "yml, yaml, xml or json", ANY)

#define RUNNING_FLAGS(s) \
    FLAG(PLAIN, WHOLE, "num_gpu", &(s)->num_gpu, "-1", "how many GPUs; -1 is all, and 0 finds nobody", ANY), \
    FLAG(PLAIN, WHOLE, "num_gpu_start", &(s)->num_gpu_start, "0", "the first of them", 0, 1000), \
    FLAG(PLAIN, TEXT, "device", &(s)->device_name, "auto", "auto, cpu, cuda, cuda:N, cuda:N,M or cuda:all", ANY), \
    FLAG(PLAIN, TEXT, "precision", &(s)->precision_name, "auto", "or float32, float16, bf16", ANY),\
    FLAG(PLAIN, WHOLE, "threads", &(s)->device.threads, "0", "CPU threads; 0 is one for each core", 0, FV_MAX_THREADS), \
    SWITCH(PLAIN, "disable_multi_thread", &(s)->disable_multi_thread, "one frame at a time, for less delay"), \
    FLAG(PLAIN, REAL, "cli_verbose", &(s)->cli_verbose, "-1", "print a line every so many frames, or share of them", ANY), \
    FLAG(PLAIN, WHOLE, "logging_level", &(s)->logging_level, "3", "above 3, print only errors", 0, 255)

#define OLD_FLAGS(s) \
    SWITCH(HIDDEN, "no_display", &(s)->no_display, ""), \
    SWITCH(HIDDEN, "body_disable", &(s)->body_disable, ""), \
    SWITCH(HIDDEN, "hand_tracking", &(s)->hand_tracking, ""), \
    FLAG(HIDDEN, FOLDER, "write_keypoint_json", &(s)->write_json, "", "", ANY), \
    FLAG(HIDDEN, SIZE, "resolution", (s)->output_resolution, "-1x-1", "", SIDES)

#define CALLER_FLAGS(s) \
    FLAG(HIDDEN, WHOLE, "caller_socket", &(s)->caller.socket, "-1", "", FROM(-1)), \
    SWITCH(HIDDEN, "caller_gives", &(s)->caller.gives, ""), \
    SWITCH(HIDDEN, "caller_takes", &(s)->caller.takes, ""), \
    SWITCH(HIDDEN, "caller_only_asks", &(s)->caller.only_asks, "")

#define TRACKING_FLAGS(s) \
    FLAG(PLAIN, WHOLE, "tracking", &(s)->tracking, "-1", "give ids; skip so many frames after each search", FROM(-1)), \
    SWITCH(PLAIN, "identification", &(s)->identification, "give each person an id that lasts"), \
    SWITCH(PLAIN, "track", &(s)->following.track, "the same"), \
    FLAG(PLAIN, REAL, "patience", &(s)->following.follower.patience, "1.5", "seconds that someone unseen keeps their id", ANY), \
    SWITCH(PLAIN, "smooth", &(s)->following.smooth, "steady keypoints, and mend swaps of left and right"), \
    FLAG(PLAIN, REAL, "smooth_window", &(s)->following.smoother.window, "0.15", "seconds that count on each side of a frame", ANY), \
    FLAG(PLAIN, TEXT, "person", &(s)->following.person, "", CLI_PERSON_HELP, ANY), \
    FLAG(PLAIN, TEXT, "csv", &(s)->csv, "", CLI_TABLE_HELP, ANY)

#define RIG_FLAGS(s) \
    SWITCH(PLAIN, "3d", &(s)->is_3d, "place one person in 3-D, from several views"), \
    FLAG(SOURCE, WHOLE, "3d_views", &(s)->views, "-1", "views side by side, or pictures in a row; -1 counts the cameras", -1, FV_RIG_MAX_CAMERAS), \
    FLAG(PLAIN, WHOLE, "3d_min_views", &(s)->min_views, "-1", "that must see a point; -1 is all but one, from 2 to 4", FROM(-1)), \
    FLAG(PLAIN, FOLDER, "camera_parameter_path", &(s)->camera_parameter_path, OP_USUAL_CAMERAS, "XML files, or one", ANY), \
    SWITCH(SOURCE, "frame_undistort", &(s)->frame_undistort, "take the lens's distortion out of each frame"), \
    FLAG(PLAIN, TEXT, "write_video_3d", &(s)->write_video_3d, "", "a video of the 3-D view", ANY)

#define REFUSED_FLAGS \
    REFUSE(BOOL, "flir_camera", "false", NO_FLIR), \
    REFUSE(WHOLE, "flir_camera_index", "-1", NO_FLIR), \
    REFUSE(WHOLE, "write_coco_json_variant", "0", "it is for the models of cars"), \
    REFUSE(WHOLE, "profile_speed", "1000", "'foveal bench' does the timing"), \
    REFUSE(WHOLE, "ik_threads", "0", UNRELEASED), \
    REFUSE(TEXT, "write_bvh", "", UNRELEASED), \
    REFUSE(TEXT, "write_video_adam", "", UNRELEASED), \
    REFUSE(TEXT, "udp_host", "", UNRELEASED), \
    REFUSE(TEXT, "udp_port", "8051", UNRELEASED)
/* clang-format on */

static void print_help(const cli_command *command, const cli_gflag *table)
{
    printf("Usage: %s\n\n%s\n\nFlags, with their defaults:\n", command->usage, command->details);
    for (const cli_gflag *flag = table; flag->name; flag++) {
        if (flag->mark >= HIDDEN) continue;
        char shown[80];
        const char *preset = *flag->preset ? flag->preset : "...";
        snprintf(shown, sizeof shown, "--%s %s", flag->name,
                 flag->type == CLI_GFLAG_BOOL ? "" : preset);
        printf("  %-29s %s\n", shown, flag->help);
    }
    int column = printf("\nRefused:");
    for (const cli_gflag *flag = table; flag->name; flag++) {
        if (flag->mark != REFUSED) continue;
        if (column + strlen(flag->name) > 96) column = printf("\n ");
        column += printf(" --%s", flag->name);
    }
    puts("");
}

static void note_changes(op_settings *s, const cli_gflag *table)
{
    for (const cli_gflag *flag = table; flag->name; flag++) {
        if (!flag->changed) continue;
        char *list = flag->mark == SOURCE   ? s->source_flags
                     : flag->mark == METHOD ? s->body_tuning
                                            : s->crop_tuning;
        const size_t used = strlen(list);
        if (flag->mark == SOURCE || flag->mark == METHOD || flag->mark == CROPS)
            snprintf(list + used, OP_FLAG_LIST_BYTES - used, "%s--%s", used ? ", " : "",
                     flag->name);
        if (flag->mark == REFUSED && !s->refused) {
            s->refused = flag->name;
            s->why = flag->help;
        }
    }
}

fv_status op_settings_parse(cli_call *call, op_settings *s, fv_error *err)
{
    *s = (op_settings){.caller.socket = -1, .following = cli_following_defaults()};
    fv_pose_options_init(&s->pose, sizeof s->pose);
    fv_openpose_options_init(&s->output, sizeof s->output);
    cli_gflag table[] = {INPUT_FLAGS(s),    BODY_FLAGS(s),    HAND_AND_FACE_FLAGS(s),
                         TRACKING_FLAGS(s), RIG_FLAGS(s),     DRAWING_FLAGS(s),
                         FILE_FLAGS(s),     RUNNING_FLAGS(s), OLD_FLAGS(s),
                         CALLER_FLAGS(s),   REFUSED_FLAGS,    {0}};
    cli_gflags flags = {.table = table, .memory = &call->memory, .note = cli_note};
    FV_TRY(cli_gflags_parse(&flags, call->argc - 1, call->argv + 1, err));
    for (int i = 0; i < flags.files_read; i++) FV_TRY(cli_claim_input(call, flags.files[i], err));
    if (flags.wants_help)
        print_help(call->command, table);
    else if (flags.wants_version)
        printf("foveal %s, with the flags of OpenPose 1.7.0\n", fv_version());
    if (s->caller.socket < 0) s->caller = (op_caller_role){.socket = -1};
    s->answered = flags.wants_help || flags.wants_version;
    note_changes(s, table);
    return FV_OK;
}
