#include "openpose/reply.h"

#include "device/workspace.h"
#include "interrupt.h"
#include "openpose/heatmaps.h"
#include "openpose/rig.h"
#include "pose/openpose/geometry.h"
#include "pose/options.h"

#include <stdlib.h>
#include <string.h>

/* Sends 4 bytes a pixel as 3, a run at a time. */
static void put_bgr(FILE *to, op_header header, const fv_picture *picture)
{
    enum { RUN = 32768 };
    const fv_image *image = &picture->image;
    header.dims[0] = image->height;
    header.dims[1] = image->width;
    header.dims[2] = 3;
    op_wire_put(to, header, NULL);
    const uint8_t *from = picture->pixels;
    uint8_t run[3 * RUN + 1];
    for (size_t left = (size_t)image->width * (size_t)image->height, count; left; left -= count) {
        count = left < RUN ? left : RUN;
        for (size_t i = 0; i < count; i++, from += 4) memcpy(run + 3 * i, from, 4);
        fwrite(run, 3, count, to);
    }
}

static void put_points(FILE *to, op_header header, const fv_keypoint *points)
{
    header.dims[2] = 3;
    if (points) op_wire_put(to, header, points);
}

static void put_squares(FILE *to, op_header header, const fv_people *people, fv_part_set set)
{
    header.dims[0] = (int32_t)fv_people_count(people);
    header.dims[1] = 3;
    op_wire_put(to, header, NULL);
    for (size_t i = 0; i < fv_people_count(people); i++) {
        const fv_square square = fv_people_square(people, i, set);
        fwrite(&square, sizeof square, 1, to);
    }
}

static void put_people(FILE *to, const op_findings *findings)
{
    const fv_openpose_frame *f = &findings->written;
    const int32_t count = f->count, parts = fv_skeleton_describe(f->skeleton)->part_count;
    const fv_people *people = findings->people;
    put_points(to, (op_header){"poseKeypoints", "f4", {count, parts}}, f->bodies);
    put_points(to, (op_header){"faceKeypoints", "f4", {count, FV_FACE_PARTS}}, f->faces);
    put_points(to, (op_header){"leftKeypoints", "f4", {count, FV_HAND_PARTS}}, f->left_hands);
    put_points(to, (op_header){"rightKeypoints", "f4", {count, FV_HAND_PARTS}}, f->right_hands);
    op_wire_put(to, (op_header){"poseIds", "i8", {count}}, f->ids);
    op_wire_put(to, (op_header){"poseScores", "f4", {f->bodies ? count : 0}}, NULL);
    for (int32_t i = 0; f->bodies && i < count; i++)
        fwrite(&(float){fv_people_score(people, (size_t)i)}, sizeof(float), 1, to);
    if (f->faces) put_squares(to, (op_header){"faceSquares", "f4", {0}}, people, FV_SET_FACE);
    if (f->left_hands) {
        put_squares(to, (op_header){"leftSquares", "f4", {0}}, people, FV_SET_LEFT_HAND);
        put_squares(to, (op_header){"rightSquares", "f4", {0}}, people, FV_SET_RIGHT_HAND);
    }
    if (!f->candidate_counts) return;
    int32_t peaks = 0;
    for (int32_t part = 0; part < parts; part++) peaks += f->candidate_counts[part];
    op_wire_put(to, (op_header){"candidateCounts", "i4", {parts}}, f->candidate_counts);
    op_wire_put(to, (op_header){"candidates", "f4", {peaks, 3}}, f->candidates);
}

/* Without the background's. Someone who had no crop gets zeros. */
static void put_crop_maps(FILE *to, op_header header, const op_settings *s, const fv_people *people,
                          fv_part_set set)
{
    const size_t count = fv_people_count(people);
    int32_t dims[3];
    size_t first = 0;
    while (first < count && !fv_people_crop_maps(people, first, set, dims)) first++;
    if (first == count) return;
    memcpy(header.dims, (int32_t[]){(int32_t)count, dims[0] - 1, dims[1], dims[2]},
           sizeof header.dims);
    op_wire_put(to, header, NULL);
    const size_t values = (size_t)(dims[0] - 1) * (size_t)dims[1] * (size_t)dims[2];
    for (size_t i = 0; i < count; i++) {
        const float *maps = fv_people_crop_maps(people, i, set, dims);
        if (maps) op_heatmaps_put_heat(s, maps, values, to);
        for (size_t zero = 0; !maps && zero < values * sizeof *maps; zero++) putc_unlocked(0, to);
    }
}

static void put_maps(FILE *to, const op_settings *s, const op_findings *f)
{
    if (f->pixels.maps) {
        op_header header = {"poseHeatMaps", "f4", {0}};
        op_heatmaps_measure(s, f, header.dims);
        op_wire_put(to, header, NULL);
        op_heatmaps_put(s, f, to);
    }
    put_crop_maps(to, (op_header){"faceHeatMaps", "f4", {0}}, s, f->people, FV_SET_FACE);
    put_crop_maps(to, (op_header){"leftHeatMaps", "f4", {0}}, s, f->people, FV_SET_LEFT_HAND);
    put_crop_maps(to, (op_header){"rightHeatMaps", "f4", {0}}, s, f->people, FV_SET_RIGHT_HAND);
}

static fv_status put_net_input(FILE *to, fv_context *cpu, const fv_image *image,
                               const fv_net_fit *fit, int scale, fv_error *err)
{
    fv_frame frame;
    FV_TRY(fv_frame_from_image(image, &frame, err));
    float *values = malloc(3 * sizeof *values * (size_t)fit->width * (size_t)fit->height);
    if (!values) return fv_fail_memory(err);
    fv_workspace *workspace = NULL;
    fv_status status = fv_workspace_borrow(cpu, NULL, &workspace, err);
    if (!status) status = fv_net_fit_warp(workspace, &frame, fit, false, values, err);
    fv_workspace_give_back(workspace);
    op_header header = {"", "f4", {1, fit->height, fit->width, 3}};
    snprintf(header.name, sizeof header.name, "inputNetData%d", scale);
    if (!status) op_wire_put(to, header, values);
    free(values);
    return status;
}

/* For each scale: the input's width, height and scale, and with maps to lay over it, its pixels. */
static fv_status put_net_inputs(FILE *to, const op_settings *s, fv_context *cpu,
                                const fv_image *image, fv_error *err)
{
    const fv_pose_options *pose = &s->pose;
    const fv_net_fit first =
        fv_net_fit_image(image->width, image->height, pose->net_width, pose->net_height,
                         op_is_sequence(s) ? 0 : pose->net_dynamic);
    double inputs[FV_POSE_MAX_SCALES][3];
    for (int i = 0; i < pose->scales; i++) {
        const double share = 1 - i * (double)pose->scale_gap;
        const fv_net_fit fit =
            i ? fv_net_fit_smaller(image->width, image->height, &first, share) : first;
        memcpy(inputs[i], (double[]){fit.width, fit.height, fit.to_net}, sizeof inputs[i]);
        if (op_gives_maps(s)) FV_TRY(put_net_input(to, cpu, image, &fit, i, err));
    }
    op_wire_put(to, (op_header){"netInputs", "f8", {pose->scales, 3}}, inputs);
    return FV_OK;
}

static void put_solids(FILE *to, const fv_scene *scene)
{
    static const char *const names[FV_SET_COUNT] = {"pose", "face", "left", "right"};
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++) {
        const fv_world_point *points = fv_scene_parts(scene, 0, set);
        if (!points) continue;
        op_header header = {"", "f4", {1, fv_scene_set(scene, set)->part_count, 4}};
        snprintf(header.name, sizeof header.name, "%sKeypoints3D", names[set]);
        op_wire_put(to, header, points);
    }
}

static void put_camera(FILE *to, const fv_camera *c)
{
    double matrix[12];
    op_wire_put(to, (op_header){"cameraIntrinsics", "f8", {3, 3}},
                (double[]){c->fx, c->skew, c->cx, 0, c->fy, c->cy, 0, 0, 1});
    op_projection_of(c, matrix);
    op_wire_put(to, (op_header){"cameraMatrix", "f8", {3, 4}}, matrix);
    op_projection_of(&(fv_camera){.fx = 1, .fy = 1, .pose = c->pose}, matrix);
    op_wire_put(to, (op_header){"cameraExtrinsics", "f8", {3, 4}}, matrix);
}

fv_status op_reply(const op_caller *caller, const op_settings *s, fv_context *cpu,
                   op_instant *instant, int view, fv_error *err)
{
    FILE *to = caller->replies;
    op_work *work = &instant->views[view];
    const cli_frame *read = &work->frame.read;
    if (!s->caller.gives) {
        FV_TRY(fv_picture_assign(&work->undrawn, &read->image, err));
        put_bgr(to, (op_header){"cvInputData", "u1", {0}}, work->undrawn);
        op_wire_put_text(to, (op_header){.name = "name"}, work->frame.name);
        op_wire_put(to, (op_header){"frameNumber", "i8", {1}}, &read->number);
        if (s->cameras.count) put_camera(to, &s->cameras.cameras[view]);
    }
    FV_TRY(put_net_inputs(to, s, cpu, &read->image, err));
    if (op_draws(s)) put_bgr(to, (op_header){"cvOutputData", "u1", {0}}, work->drawing);
    op_wire_put(to, (op_header){"mapScale", "f4", {1}}, &work->findings.pixels.map_scale);
    op_wire_put(to, (op_header){"partShown", "i4", {1}}, &s->output.part_to_show);
    put_people(to, &work->findings);
    put_solids(to, &instant->scene);
    op_wire_put(to, (op_header){"subIds", "i4", {2}}, (int32_t[]){view, instant->count - 1});
    if (op_gives_maps(s)) put_maps(to, s, &work->findings);
    op_caller_tell(caller, FV_OK, NULL);
    /* A caller that has gone ends the run as Ctrl-C does, so the files are completed. */
    if (ferror(to)) cli_request_stop();
    return FV_OK;
}
