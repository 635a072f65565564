/* What the flags of `foveal openpose` ask for. Most fields have their flag's name. */
#ifndef CLI_OPENPOSE_SETTINGS_H
#define CLI_OPENPOSE_SETTINGS_H

#include "device.h"
#include "media/rig/cameras.h"
#include "people/follow.h"

#include <foveal/openpose.h>
#include <foveal/rig.h>

#include <strings.h>

#define OP_USUAL_CAMERAS "models/cameraParameters/flir/"

enum { OP_JPEG_QUALITY = 100, OP_FLAG_LIST_BYTES = 256 };

typedef struct op_detail {
    bool wanted;
    const char *model;
    int32_t detector, net_resolution[2], render;
} op_detail;

/* See caller.h. */
typedef struct op_caller_role {
    int32_t socket;    /* -1 without a caller */
    bool gives, takes; /* frames, and results */
    bool only_asks;    /* whether the flags can be read */
} op_caller_role;

typedef struct op_settings {
    op_caller_role caller;

    const char *image_dir, *video, *ip_camera;
    int32_t camera, camera_resolution[2];
    int32_t frame_first, frame_last, frame_step, frame_rotate;
    bool frame_flip, frames_repeat, process_real_time, recursive;
    float fps_max;

    const char *model, *model_folder, *model_pose, *prototxt_path, *caffemodel_path;
    int32_t body, net_resolution[2], number_people_max;
    bool maximize_positives, part_candidates;
    op_detail face, hand;
    fv_pose_options pose; /* those that flags set as they are */

    int32_t tracking;
    bool identification;
    cli_following following;
    const char *csv;

    const char *device_name, *precision_name;
    int32_t num_gpu, num_gpu_start;
    bool disable_multi_thread;
    cli_device device;

    int32_t display, render_pose, output_resolution[2];
    bool fullscreen, disable_blending;
    fv_openpose_options output;

    const char *write_json, *write_keypoint, *write_keypoint_format;
    const char *write_images, *write_images_format, *write_video;
    const char *write_heatmaps, *write_heatmaps_format, *write_coco_json;
    bool write_video_with_audio, heatmaps_add_parts, heatmaps_add_bkg, heatmaps_add_pafs;
    float write_video_fps, cli_verbose;
    int32_t heatmaps_scale, write_coco_json_variants, logging_level;

    const char *camera_parameter_path, *write_video_3d;
    int32_t views, min_views;
    bool is_3d, frame_undistort;

    /* From the flags of OpenPose's earlier releases. */
    bool no_display, body_disable, hand_tracking;

    /* Not flags. */
    bool displays_3d;          /* `display` is for the other window */
    bool answered;             /* --help or --version was all that was asked for */
    const char *refused, *why; /* the first flag that cannot be honoured, or NULL */
    /* The given flags that only OpenPose's body networks, or its other two, have a use for. */
    char body_tuning[OP_FLAG_LIST_BYTES], crop_tuning[OP_FLAG_LIST_BYTES];
    char source_flags[OP_FLAG_LIST_BYTES]; /* and those that choose the input */
    const struct op_body_model *body_model;
    fv_cameras cameras; /* none unless they are needed */
} op_settings;

/* Errors: those of the syntax. */
fv_status op_settings_parse(cli_call *call, op_settings *settings, fv_error *err);

/* Refuses what cannot be done, and works out what follows from the rest. Defined in checks.c. */
fv_status op_settings_check(op_settings *settings, fv_error *err);

static inline bool op_is_live(const op_settings *s)
{
    return !s->image_dir && !s->video;
}

/* A caller's frames may be any pictures, unless a flag says that they follow each other. */
static inline bool op_is_sequence(const op_settings *s)
{
    return !(s->image_dir || s->caller.gives) || s->following.track ||
           s->pose.hand_locator == FV_LOCATE_BY_HISTORY;
}

/* A caller's may differ from one instant to the next. */
static inline int op_most_views(const op_settings *s)
{
    return s->caller.gives && s->is_3d ? FV_RIG_MAX_CAMERAS : s->views;
}

static inline bool op_changes_pixels(const op_settings *s)
{
    const fv_openpose_options *o = &s->output;
    return o->body.look || o->face.look || o->hands.look || o->disable_blending || o->output_width;
}

static inline bool op_draws(const op_settings *s)
{
    return s->display || s->write_images || s->write_video ||
           (s->caller.takes && op_changes_pixels(s));
}

static inline bool op_gives_maps(const op_settings *s)
{
    return s->caller.takes &&
           (s->heatmaps_add_parts || s->heatmaps_add_bkg || s->heatmaps_add_pafs);
}

/* A script that has the frames or the results in hand prints what it likes. */
static inline bool op_reports_progress(const op_settings *s)
{
    return !s->device.quiet && !s->caller.gives && !s->caller.takes;
}

static inline bool op_heatmaps_are_floats(const op_settings *s)
{
    return s->write_heatmaps_format && !strcasecmp(s->write_heatmaps_format, "float");
}

#endif
