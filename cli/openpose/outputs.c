#include "openpose/outputs.h"

#include "core/arith.h"
#include "export/openpose/frame.h"
#include "frames/walk.h"
#include "openpose/heatmaps.h"
#include "openpose/models.h"
#include "openpose/path.h"
#include "openpose/reply.h"
#include "openpose/rig.h"
#include "openpose/storage.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The output folders, or with a frame's `name` the folders that it has inside them. */
static fv_status make_folders(const op_settings *s, const char *name, fv_error *err)
{
    const char *folders[] = {s->write_json, s->write_keypoint, s->write_images, s->write_heatmaps};
    for (size_t i = 0; i < FV_COUNT_OF(folders); i++)
        if (folders[i])
            FV_TRY(name ? cli_mirror_folders(folders[i], name, err)
                        : fv_make_folders(folders[i], err));
    return FV_OK;
}

fv_status op_outputs_open(cli_call *call, const op_source *source, op_outputs *o, fv_error *err)
{
    const op_settings *s = o->settings = source->settings;
    o->caller = source->caller;
    if (s->caller.takes)
        FV_TRY(cli_device_open(&(cli_device){.kind = FV_DEVICE_CPU, .threads = 1, .quiet = true},
                               &o->cpu, err));
    FV_TRY(op_coco_open(call, source, &o->coco, err));
    FV_TRY(op_films_open(call, s, &o->films, err));
    FV_TRY(make_folders(s, NULL, err));
    o->source_name = source->about.name;
    o->table = (cli_table){.path = s->csv,
                           .skeleton = s->body ? s->body_model->skeleton : FV_SKELETON_NATIVE,
                           .has_face = s->face.wanted,
                           .has_hands = s->hand.wanted};
    FV_TRY(cli_table_claim(call, s->csv, err));
    if (s->csv) FV_TRY(cli_mirror_folders(*s->csv == '/' ? "" : ".", s->csv, err));
    FV_TRY(cli_table_open(&o->table, err));
    o->bar =
        cli_progress_start("openpose", "frames", !op_reports_progress(s) || s->cli_verbose > 0);
    return FV_OK;
}

/* Every view's file has the person in 3-D, even if that view found nobody. */
static fv_status write_json(const op_settings *s, const op_work *work, const fv_scene *scene,
                            fv_error *err)
{
    fv_openpose_frame frame = work->findings.written;
    if (scene->count && !frame.count) {
        frame.count = 1;
        frame.bodies = frame.faces = frame.left_hands = frame.right_hands = NULL;
        frame.ids = NULL;
    }
    const fv_world_point *solids[FV_SET_COUNT];
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        solids[set] = fv_scene_parts(scene, 0, set);
    char *text;
    FV_TRY(fv_openpose_json_3d(&frame, solids, &text, err));
    op_path path;
    op_view_path(&path, s->write_json, work->frame.name, "_keypoints.", work->frame.view, "json");
    const fv_status status = cli_output_save(path.text, text, err);
    fv_export_free(text);
    return status;
}

static fv_status draw(const op_settings *s, op_work *work, fv_error *err)
{
    const fv_image *image = &work->frame.read.image;
    const int32_t width = s->output.output_width ? s->output.output_width : image->width;
    const int32_t height = s->output.output_height ? s->output.output_height : image->height;
    if (!work->drawing || work->drawing->image.width != width ||
        work->drawing->image.height != height) {
        fv_picture_free(work->drawing);
        FV_TRY(fv_picture_create(width, height, &work->drawing, err));
    }
    FV_TRY(fv_openpose_draw(&work->findings.pixels, &s->output, image, FV_PIXEL_BGRA,
                            work->drawing->pixels, err));
    if (!s->render_pose) return FV_OK;
    const double scale = fmin((double)width / image->width, (double)height / image->height);
    return fv_picture_draw_ids(work->drawing, work->findings.people, scale, err);
}

static fv_status write_view(const op_settings *s, const op_work *work, const fv_scene *scene,
                            fv_error *err)
{
    const char *name = work->frame.name;
    const int view = work->frame.view;
    if (s->write_json) FV_TRY(write_json(s, work, scene, err));
    if (s->write_heatmaps) FV_TRY(op_heatmaps_write(s, name, view, &work->findings, err));
    if (!s->write_images) return FV_OK;
    op_path path;
    op_view_path(&path, s->write_images, name, OP_DRAWING_TAG, view, s->write_images_format);
    return fv_still_write(&(fv_still){work->drawing->image, OP_JPEG_QUALITY}, path.text, err);
}

fv_status op_outputs_write(const op_outputs *o, op_instant *instant, fv_error *err)
{
    const op_settings *s = o->settings;
    op_work *first = instant->views, *end = first + instant->count;
    for (op_work *work = first; work < end; work++) {
        FV_TRY(op_findings_arrange(&work->findings, s, &work->frame.read.image, err));
        if (op_draws(s)) FV_TRY(draw(s, work, err));
    }
    if (s->is_3d) op_rig_triangulate(s, instant);
    if (first->frame.still && first->frame.still->superseded) return FV_OK;
    FV_TRY(make_folders(s, first->frame.name, err));
    for (const op_work *work = first; work < end; work++)
        FV_TRY(write_view(s, work, &instant->scene, err));
    return s->write_keypoint ? op_storage_write(s, instant, err) : FV_OK;
}

static void report_progress(op_outputs *o, int64_t expected)
{
    const int64_t done = o->frames + o->unread;
    cli_progress_update(&o->bar, (uint64_t)done, (uint64_t)expected);
    const double verbose = o->settings->cli_verbose;
    const double every = round(verbose < 1 ? verbose * (double)expected : verbose);
    if (verbose <= 0 || fmod((double)done, fmax(every, 1)) != 0) return;
    printf("Processing frame %" PRId64, done);
    if (expected) printf("/%" PRId64, expected);
    puts("...");
    fflush(stdout);
}

/* The caller gets one reply for each view. */
static fv_status answer(const op_outputs *o, op_instant *instant, fv_error *err)
{
    const op_caller_role *role = &o->settings->caller;
    const fv_error *unread = &instant->unread;
    for (int view = 0; view < instant->count; view++)
        if (role->takes && unread->status == FV_OK)
            FV_TRY(op_reply(o->caller, o->settings, o->cpu, instant, view, err));
        else if (role->gives)
            op_caller_tell(o->caller, role->takes ? unread->status : FV_OK, unread->message);
    return FV_OK;
}

fv_status op_outputs_append(op_outputs *o, op_instant *instant, fv_error *err)
{
    const op_work *work = instant->views;
    const op_still *still = work->frame.still;
    const op_caller_role *role = &o->settings->caller;
    if (instant->unread.status != FV_OK && !(role->gives && role->takes)) {
        cli_progress_clear(&o->bar);
        cli_note("%s", instant->unread.message);
        o->unread++;
    }
    if (instant->unread.status != FV_OK) return answer(o, instant, err);
    if (still && still->superseded) {
        cli_progress_clear(&o->bar);
        cli_note("%s gets no files, as a later picture is called %s too. Rename one of them.",
                 still->path, work->frame.name);
    }
    FV_TRY(op_coco_add(&o->coco, work->frame.name, &work->findings, err));
    const char *source = still ? still->path : role->gives ? work->frame.name : o->source_name;
    FV_TRY(cli_table_add(&o->table, source, work->frame.read.number, work->frame.read.image.time,
                         work->findings.people, err));
    FV_TRY(op_films_add(&o->films, instant, err));
    o->frames++;
    o->people += work->findings.pixels.count;
    report_progress(o, instant->expected);
    return answer(o, instant, err);
}

fv_status op_outputs_finish(op_outputs *o, fv_error *err)
{
    cli_progress_clear(&o->bar);
    if (!o->frames) return FV_OK;
    FV_TRY(cli_table_finish(&o->table, err));
    FV_TRY(op_coco_finish(&o->coco, err));
    return op_films_finish(&o->films, err);
}

void op_outputs_close(op_outputs *o)
{
    cli_progress_clear(&o->bar);
    cli_table_drop(&o->table);
    op_coco_drop(&o->coco);
    op_films_free(&o->films);
    fv_context_free(o->cpu);
}
