#include "openpose/rig.h"

#include "core/arith.h"
#include "core/file.h"
#include "rig/linear.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>

#define refuse(err, ...) fv_fail(err, FV_ERR_ARGUMENT, __VA_ARGS__)

static fv_status check_flags(const op_settings *s, fv_error *err)
{
    if (!s->is_3d && (s->write_video_3d || s->min_views >= 0))
        return refuse(err, "%s needs --3d. Add that, or leave it out.",
                      s->write_video_3d ? "--write_video_3d" : "--3d_min_views");
    if (s->is_3d && s->number_people_max != 1)
        return refuse(err, "--3d is for one person: add --number_people_max 1. For several, use "
                           "foveal pose --rig.");
    if (s->min_views == 0 || s->min_views == 1)
        return refuse(err, "--3d_min_views is %d. Give 2 or more.", s->min_views);
    if ((s->is_3d || s->views > 1) && (s->write_coco_json || s->csv))
        return refuse(err, "%s has no place for several views. Leave it out.",
                      s->csv ? "--csv" : "--write_coco_json");
    return FV_OK;
}

/* A script may give each Datum a matrix instead. */
static bool needs_files(const op_settings *s)
{
    if (!s->is_3d || !s->caller.gives) return s->is_3d || s->frame_undistort;
    const char *path = s->camera_parameter_path;
    return s->write_video_3d ||
           (path && (strcmp(path, OP_USUAL_CAMERAS) != 0 || fv_is_folder(path)));
}

static fv_status check_count(const op_settings *s, int count, fv_error *err)
{
    if (count < 2)
        return refuse(err, "--3d needs 2 or more views, and has %d. Give %s for each camera.",
                      count, s->caller.gives ? "one Datum" : "a file and a view");
    if (s->min_views <= count) return FV_OK;
    return refuse(err, "--3d_min_views is %d, but there are %d views. Lower it.", s->min_views,
                  count);
}

static fv_status read_cameras(cli_call *call, op_settings *s, fv_error *err)
{
    const char *path = s->camera_parameter_path ? s->camera_parameter_path : ".";
    const fv_status status = fv_cameras_read(path, &call->memory, &s->cameras, err);
    if (status != FV_OK) {
        fv_error_prefix(err, "--camera_parameter_path");
        return status;
    }
    const size_t count = s->cameras.count;
    if (count > FV_RIG_MAX_CAMERAS)
        return fv_fail(err, FV_ERR_LIMIT, "%s has %zu cameras, and a rig can have %d. Use fewer.",
                       path, count, FV_RIG_MAX_CAMERAS);
    if (s->views < 1) s->views = s->is_3d ? (int32_t)count : 1;
    if ((size_t)s->views != count)
        return refuse(err,
                      "%s has %zu camera%s, for %d view%s. Give --3d_views %zu, or name one "
                      "camera's file.",
                      path, count, cli_plural(count), s->views, cli_plural((uint64_t)s->views),
                      count);
    return s->is_3d ? check_count(s, s->views, err) : FV_OK;
}

fv_status op_rig_plan(cli_call *call, op_settings *s, fv_error *err)
{
    FV_TRY(check_flags(s, err));
    if (needs_files(s)) FV_TRY(read_cameras(call, s, err));
    if (s->views < 1) s->views = 1;
    return FV_OK;
}

static const double *given_projection(const op_frame *frame)
{
    return frame->request.camera.header.dims[0] ? frame->request.camera.values : NULL;
}

static fv_status check_size(const op_source *source, const op_frame *frame, fv_error *err)
{
    const op_settings *s = source->settings;
    const fv_camera *camera = &s->cameras.cameras[frame->view];
    const fv_image *image = &frame->read.image;
    /* A frame is undistorted before it is turned. */
    const bool is_turned = s->frame_undistort && s->frame_rotate / 90 % 2;
    const int32_t width = is_turned ? image->height : image->width;
    const int32_t height = is_turned ? image->width : image->height;
    if (!camera->width || fv_camera_has_size(camera, width, height)) return FV_OK;
    return refuse(err,
                  "View %d of %s is %dx%d, but its camera %s was calibrated at %dx%d. Check the "
                  "order of the views, and calibrate at the size that you record.",
                  frame->view, frame->name, width, height, s->cameras.names[frame->view],
                  camera->width, camera->height);
}

fv_status op_rig_check_views(const op_source *source, const op_instant *instant, fv_error *err)
{
    const op_settings *s = source->settings;
    if (!s->is_3d && !s->frame_undistort) return FV_OK;
    if (s->is_3d) FV_TRY(check_count(s, instant->count, err));
    for (const op_work *work = instant->views; work < instant->views + instant->count; work++) {
        if (given_projection(&work->frame)) continue;
        if (s->cameras.count != (size_t)instant->count)
            return refuse(err,
                          "There are %d Datums, and %zu cameras' files. Set each "
                          "Datum.cameraMatrix, or give camera_parameter_path with a file for each.",
                          instant->count, s->cameras.count);
        FV_TRY(check_size(source, &work->frame, err));
    }
    return FV_OK;
}

void op_projection_of(const fv_camera *c, double projection[12])
{
    const fv_mat3 lens = {{c->fx, c->skew, c->cx, 0, c->fy, c->cy, 0, 0, 1}};
    const fv_mat3 left = fv_mat3_product(lens, c->pose.rotation);
    const fv_vec3 right = fv_mat3_apply(&lens, c->pose.translation.at);
    for (int i = 0; i < 12; i++)
        projection[i] = i % 4 < 3 ? left.at[i / 4 * 3 + i % 4] : right.at[i / 4];
}

void op_rig_triangulate(const op_settings *s, op_instant *instant)
{
    const int count = instant->count;
    const int min_views = s->min_views > 0 ? s->min_views : (int)fv_max(fv_min(count - 1, 4), 2);
    fv_scene *scene = &instant->scene;
    *scene = (fv_scene){.skeleton = instant->views->findings.pixels.skeleton,
                        .people = &instant->person};
    instant->person.id = -1;
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++) {
        fv_linear_view views[FV_RIG_MAX_CAMERAS];
        for (int i = 0; i < count; i++) {
            const fv_openpose_frame *found = &instant->views[i].findings.pixels;
            const double *given = given_projection(&instant->views[i].frame);
            views[i] = (fv_linear_view){
                {0}, found->width, found->height, found->count ? op_points_of(found, set) : NULL};
            if (given)
                memcpy(views[i].projection, given, sizeof views[i].projection);
            else
                op_projection_of(&s->cameras.cameras[i], views[i].projection);
            scene->has_set[set] |= views[i].keypoints != NULL;
        }
        if (!scene->has_set[set]) continue;
        scene->count = 1;
        fv_triangulate_linearly(views, count, min_views, fv_scene_set(scene, set)->part_count,
                                instant->person.parts[set]);
    }
}
