#include "core/arith.h"
#include "media/kind.h"
#include "media/picture/picture.h"
#include "media/setting.h"
#include "media/video/writer.h"
#include "openpose/models.h"
#include "openpose/storage.h"
#include "terminal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define refuse(err, ...) fv_fail(err, FV_ERR_ARGUMENT, __VA_ARGS__)

/* -1x-1 is none, which becomes zeros. */
static fv_status check_size(int32_t size[2], const char *flag, fv_error *err)
{
    if (size[0] > 0 && size[1] > 0) return FV_OK;
    if (size[0] > 0 || size[1] > 0)
        return refuse(err, "--%s is %dx%d. Give both sides, such as 1280x720.", flag, size[0],
                      size[1]);
    size[0] = size[1] = 0;
    return FV_OK;
}

/* OpenPose passes these over in silence, and many scripts have them. */
static void leave_input_to_caller(op_settings *s)
{
    if (*s->source_flags && !s->device.quiet)
        cli_note("Frames that a script gives have no use for %s.", s->source_flags);
    s->image_dir = s->video = s->ip_camera = NULL;
    s->camera = s->frame_last = s->views = -1;
    s->frame_first = s->frame_rotate = 0;
    s->frame_step = 1;
    s->frame_flip = s->frames_repeat = s->process_real_time = s->frame_undistort = false;
}

static fv_status check_input(op_settings *s, fv_error *err)
{
    if (s->caller.gives) leave_input_to_caller(s);
    if (!!s->image_dir + !!s->video + !!s->ip_camera + (s->camera >= 0) > 1)
        return refuse(err, "Give only one of --image_dir, --video, --ip_camera and --camera.");
    if (s->frame_rotate % 90)
        return refuse(err, "--frame_rotate is %d. Give 0, 90, 180 or 270.", s->frame_rotate);
    if (s->frame_last < 0) s->frame_last = INT32_MAX;
    if (s->frame_last < s->frame_first)
        return refuse(err, "--frame_last %d comes before --frame_first %d. Swap them.",
                      s->frame_last, s->frame_first);
    if (s->frames_repeat && (s->write_video || s->write_video_3d || s->write_coco_json || s->csv))
        return refuse(err, "With --frames_repeat, %s would grow without end. Leave one out.",
                      s->write_video      ? "--write_video"
                      : s->write_video_3d ? "--write_video_3d"
                      : s->csv            ? "--csv"
                                          : "--write_coco_json");
    return check_size(s->camera_resolution, "camera_resolution", err);
}

static fv_status check_detail(const op_settings *s, const op_detail *detail, const char *name,
                              fv_error *err)
{
    if (!detail->wanted || detail->detector != FV_LOCATE_AS_GIVEN || s->caller.gives) return FV_OK;
    return refuse(err,
                  "--%s_detector 2 takes its squares from a caller, which only Python and C "
                  "have. Give 0 or 1.",
                  name);
}

/* OpenPose fits its square to the shorter side too. */
static int32_t crop_side(const op_detail *detail)
{
    return (int32_t)fv_min(detail->net_resolution[0], detail->net_resolution[1]);
}

static fv_status check_model(op_settings *s, fv_error *err)
{
    if (!s->model) s->model = fv_environment("FOVEAL_OPENPOSE_MODEL");
    s->body_model = op_body_model_named(s->model_pose ? s->model_pose : "");
    if (!s->body_model)
        return refuse(err, "--model_pose cannot be '%s'. Give BODY_25, COCO, MPI or MPI_4_layers.",
                      s->model_pose ? s->model_pose : "");
    if (s->body == 2 && !s->caller.gives)
        return refuse(err, "--body 2 takes its maps from a caller, which only Python and C have. "
                           "Give 0 or 1.");
    FV_TRY(check_detail(s, &s->face, "face", err));
    FV_TRY(check_detail(s, &s->hand, "hand", err));
    s->pose.net_width = s->net_resolution[0];
    s->pose.net_height = s->net_resolution[1];
    s->pose.upsampling = fmaxf(s->pose.upsampling, 0);
    s->pose.max_people = s->number_people_max > 0 ? s->number_people_max : 0;
    s->pose.maximize_positives = s->maximize_positives;
    s->pose.keep_candidates = s->part_candidates;
    s->pose.keep_maps = s->write_heatmaps || s->output.part_to_show || op_gives_maps(s);
    if (s->face.wanted) {
        s->pose.face_locator = (fv_locator)s->face.detector;
        s->pose.face_net_side = crop_side(&s->face);
    }
    if (s->hand.wanted) {
        s->pose.hand_locator = (fv_locator)s->hand.detector;
        s->pose.hand_net_side = crop_side(&s->hand);
    }
    return FV_OK;
}

static void choose_gpus(op_settings *s)
{
    cli_device *device = &s->device;
    device->takes_several = true;
    if (!strchr(s->device_name, ':') || device->takes_all)
        device->cuda_index = s->num_gpu_start;
    else if (s->num_gpu < 0 || (device->more_count && s->num_gpu > device->more_count))
        s->num_gpu = 1 + device->more_count;
}

static fv_status check_device(op_settings *s, fv_error *err)
{
    if (!s->device_name || !cli_read_device(s->device_name, &s->device))
        return refuse(err, "--device must be auto, cpu, cuda, cuda:N, cuda:N,M or cuda:all.");
    choose_gpus(s);
    const cli_choice *precision = cli_precisions;
    while (precision->name && s->precision_name &&
           strcasecmp(precision->name, s->precision_name) != 0)
        precision++;
    if (!precision->name) return refuse(err, "--precision must be auto, float32, float16 or bf16.");
    s->pose.precision = (fv_precision)precision->value;
    if (s->num_gpu == 0) {
        s->device.kind = FV_DEVICE_CPU;
        s->body = s->face.wanted = s->hand.wanted = false;
        if (!s->device.quiet)
            cli_note("--num_gpu 0 finds nobody, as in OpenPose. For the CPU, give --device cpu.");
    }
    return FV_OK;
}

static fv_status check_following(op_settings *s, fv_error *err)
{
    cli_following *following = &s->following;
    following->track |= s->identification || s->tracking >= 0;
    following->skip = s->tracking > 0 ? s->tracking : 0;
    FV_TRY(cli_following_check(following, err));
    if (s->csv && !strcmp(s->csv, "-"))
        return refuse(err, "--csv needs a file's name here, as progress goes to standard output.");
    if (op_is_live(s)) following->delay = 0;
    if (!following->skip || !(s->pose.keep_maps || s->part_candidates)) return FV_OK;
    return refuse(err,
                  "Frames that --tracking skips have no maps or candidates. Give --tracking 0.");
}

static fv_openpose_look look_of(int32_t render, fv_openpose_look otherwise)
{
    return render < 0 ? otherwise : (fv_openpose_look)render;
}

static fv_status check_drawing(op_settings *s, fv_error *err)
{
    if (s->display == 3 && !s->is_3d)
        return refuse(err, "--display 3 shows the view of --3d. Add that, or give 0 or 2.");
    if (s->display && !fv_has_screen()) {
        s->display = 0;
        if (!s->device.quiet)
            cli_note("There is no screen, so no window opens. --display 0 saves this note.");
    }
    s->displays_3d = s->is_3d && s->display && s->display != 2;
    if (s->display == 3) s->display = 0;
    fv_openpose_options *output = &s->output;
    output->body.look = look_of(s->render_pose, FV_OPENPOSE_ELLIPSES);
    output->face.look = look_of(s->face.render, output->body.look);
    output->hands.look = look_of(s->hand.render, output->body.look);
    output->disable_blending = s->disable_blending;
    FV_TRY(check_size(s->output_resolution, "output_resolution", err));
    output->output_width = s->output_resolution[0];
    output->output_height = s->output_resolution[1];
    if (!s->render_pose || !op_draws(s)) output->part_to_show = 0;
    return FV_OK;
}

static fv_status check_picture_format(const char *format, const char *flag, fv_error *err)
{
    char name[16];
    snprintf(name, sizeof name, ".%s", format ? format : "");
    if (format && !strpbrk(format, "./") && fv_picture_can_write(name)) return FV_OK;
    return refuse(err, "--%s cannot be '%s'. Give png, jpg, bmp, ppm, tiff or webp.", flag,
                  format ? format : "");
}

static fv_status check_heatmaps(op_settings *s, fv_error *err)
{
    if (!s->heatmaps_add_parts && !s->heatmaps_add_bkg && !s->heatmaps_add_pafs)
        s->heatmaps_add_parts = s->heatmaps_add_bkg = s->heatmaps_add_pafs = true;
    if (op_heatmaps_are_floats(s)) return FV_OK;
    if (s->heatmaps_scale != 2)
        return refuse(err, "A picture holds maps only at --heatmaps_scale 2. For the other scales, "
                           "add --write_heatmaps_format float.");
    return check_picture_format(s->write_heatmaps_format, "write_heatmaps_format", err);
}

static fv_status check_video_name(const char *path, const char *flag, fv_error *err)
{
    if (fv_video_can_write(path)) return FV_OK;
    return refuse(err,
                  "--%s cannot write %s. End the name in .avi, .mp4, .mov, .mkv, .webm or .gif.",
                  flag, path);
}

static fv_status check_video(const op_settings *s, fv_error *err)
{
    FV_TRY(check_video_name(s->write_video, "write_video", err));
    if (!s->write_video_with_audio) return FV_OK;
    if (s->video && fv_input_kind(s->video) == FV_MEDIA_VIDEO &&
        !fv_has_extension(s->write_video, "gif"))
        return FV_OK;
    return refuse(err,
                  "--write_video_with_audio copies the sound of a --video file, and not into a "
                  ".gif. Leave it out.");
}

static fv_status check_files(op_settings *s, fv_error *err)
{
    if (s->write_images)
        FV_TRY(check_picture_format(s->write_images_format, "write_images_format", err));
    if (s->write_heatmaps) FV_TRY(check_heatmaps(s, err));
    if (s->write_video) FV_TRY(check_video(s, err));
    if (s->write_video_3d) FV_TRY(check_video_name(s->write_video_3d, "write_video_3d", err));
    if (s->write_keypoint && !op_storage_can_write(s->write_keypoint_format))
        return refuse(err, "--write_keypoint_format must be yml, yaml, xml or json.");
    return FV_OK;
}

fv_status op_settings_check(op_settings *s, fv_error *err)
{
    if (s->refused) return refuse(err, "--%s is refused: %s. Leave it out.", s->refused, s->why);
    if (s->caller.only_asks) return FV_OK;
    if (s->no_display && (s->display != 3 || s->is_3d)) s->display = 0;
    if (s->body_disable) s->body = 0;
    if (s->hand_tracking) s->hand.detector = FV_LOCATE_BY_HISTORY;
    s->device.quiet = s->logging_level > 3;
    FV_TRY(check_input(s, err));
    FV_TRY(check_files(s, err));
    FV_TRY(check_drawing(s, err));
    FV_TRY(check_device(s, err));
    FV_TRY(check_model(s, err));
    return check_following(s, err);
}
