#include "rig/capture.h"

#include "core/arith.h"
#include "interrupt.h"
#include "rig/rig.h"
#include "rig/saved.h"

#include <string.h>

#define LARGEST_OFFSET 1e6 /* seconds */
#define USUAL_FPS 30

cli_capture cli_capture_defaults(void)
{
    cli_capture capture = {.fps = USUAL_FPS};
    fv_rig_options_init(&capture.options, sizeof capture.options);
    return capture;
}

fv_status cli_capture_check(const cli_capture *c, const cli_pose_model *model, fv_error *err)
{
    if (c->folder && (model->masks || model->world))
        return fv_fail(err, FV_ERR_ARGUMENT, "%s is for one view. Leave out that or --rig.",
                       model->masks ? "--masks" : "--world");
    if (c->folder && !strcmp(model->name, "none"))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--rig matches people by their bodies. Leave out --model none.");
    const fv_rig_options usual = cli_capture_defaults().options;
    const char *flag = c->results.trc.folder                     ? "--trc"
                       : c->offsets                              ? "--offsets"
                       : c->fps != USUAL_FPS                     ? "--fps"
                       : c->options.min_views != usual.min_views ? "--min-views"
                       : c->options.min_score != usual.min_score ? "--min-score"
                                                                 : NULL;
    if (!flag || c->folder) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "%s is for several calibrated cameras. Add --rig FOLDER.",
                   flag);
}

static fv_status read_offsets(cli_capture *c, fv_error *err)
{
    cli_views *views = &c->views;
    double offsets[FV_RIG_MAX_CAMERAS] = {0};
    bool is_good = !c->offsets || cli_read_reals(c->offsets, offsets, (size_t)views->count) ||
                   (cli_read_reals(c->offsets, offsets, 1) && !offsets[0] && !offsets[1]);
    for (int view = 0; view < views->count; view++) {
        const double offset = views->are_stills ? 0 : offsets[view] - offsets[0];
        views->clocks[view] = (fv_clock){offset, c->survey.has_offsets || !view};
        is_good &= fabs(offset) < LARGEST_OFFSET;
    }
    if (is_good) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "--offsets cannot be '%s'. Give seconds for each of the %d inputs, with commas "
                   "between them, or 0 alone.",
                   c->offsets, views->count);
}

static fv_status make_rig(cli_capture *c, fv_error *err)
{
    if (c->options.min_views > c->views.count)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--min-views is %d, but there are %d inputs. Lower it.",
                       c->options.min_views, c->views.count);
    FV_TRY(fv_rig_create(&c->options, &c->rig, err));
    for (int view = 0; view < c->views.count; view++) {
        const fv_status status = fv_rig_add(c->rig, &c->views.cameras[view], err);
        if (status == FV_OK) continue;
        fv_error_prefix(err, "%s, camera %s", c->folder, c->views.items[view].camera_name);
        return status;
    }
    c->scene = fv_scene_create();
    return c->scene ? FV_OK : fv_fail_memory(err);
}

/* Files of --json stand for videos, whatever their bytes look like. */
static fv_status note_saved(cli_capture *c, cli_sources *sources, fv_error *err)
{
    c->reads_saved = cli_names_saved_people(sources->items[0].input);
    for (cli_source *s = sources->items; s < sources->items + sources->count; s++) {
        if (cli_names_saved_people(s->input) != c->reads_saved)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "Some inputs are files of --json, and some are not. Give one kind.");
        if (c->reads_saved) s->kind = FV_MEDIA_VIDEO;
    }
    if (c->reads_saved) sources->pictures = 0;
    return FV_OK;
}

fv_status cli_capture_plan(cli_call *call, cli_capture *c, cli_frames *frames, bool quiet,
                           fv_error *err)
{
    c->results.json = frames->json;
    c->results.draw = frames->draw;
    c->results.show = frames->show;
    frames->json = frames->draw = NULL;
    frames->show = false;

    c->sources = &frames->sources;
    FV_TRY(cli_sources_list(call, &frames->sources, err));
    FV_TRY(note_saved(c, &frames->sources, err));
    FV_TRY(cli_views_pair(call, &c->views, c->folder, c->sources, err));
    if (!(c->fps >= 0.01f && c->fps <= 1000) || (c->fps != USUAL_FPS && !c->views.are_folders))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--fps takes 0.01 to 1000, and only for folders of frames: videos tell "
                       "their own times.");
    c->survey =
        (cli_survey){c->options.min_score, c->offsets || c->views.are_stills, .quiet = quiet};
    FV_TRY(read_offsets(c, err));
    FV_TRY(make_rig(c, err));
    c->results.trc.patience = c->options.patience;
    return cli_results_claim(call, &c->results, &c->views, err);
}

static fv_status advance(cli_capture *c, bool has_ended, fv_error *err)
{
    cli_views *views = &c->views;
    FV_TRY(cli_survey_advance(&c->survey, views, has_ended, err));
    if (!c->survey.is_done && !views->are_live) return FV_OK;
    while (!c->results.show || c->results.film.title) { /* until the window is closed */
        bool found;
        FV_TRY(cli_instants_next(&c->instants, views, has_ended, &found, err));
        if (!found || (*c->stop && (c->reads_saved || c->results.show))) break;
        FV_TRY(fv_rig_triangulate(c->rig, c->instants.people, (size_t)views->count,
                                  c->instants.time, c->scene, err));
        FV_TRY(cli_results_add(&c->results, views, &c->instants, c->scene, err));
    }
    for (int view = 0; view < views->count; view++)
        cli_spool_release(&views->items[view].spool,
                          fv_min(c->instants.cursors[view].place,
                                 c->survey.is_done ? INT64_MAX : c->survey.places[view]));
    return FV_OK;
}

fv_status cli_capture_add(cli_capture *c, const cli_source *source, const fv_people *people,
                          int32_t width, int32_t height, double time, fv_error *err)
{
    if (!c->stop) {
        c->stop = cli_catch_interrupts();
        FV_TRY(cli_results_open(&c->results, &c->views, err));
    }
    const size_t index = (size_t)(source - c->sources->items);
    int view = c->views.count - 1;
    while (c->views.items[view].first_source > index) view--;
    if (c->views.are_folders) time = (double)(index - c->views.items[view].first_source) / c->fps;
    FV_TRY(cli_views_add(&c->views, view, people, width, height, time, err));
    return advance(c, false, err);
}

fv_status cli_capture_finish(cli_capture *c, fv_error *err)
{
    for (const cli_view *view = c->views.items; view < c->views.items + c->views.count; view++) {
        if (view->frames) continue;
        if (c->stop && *c->stop) return FV_OK;
        return fv_fail(err, FV_ERR_FORMAT, "%s gave no frame, and a rig needs every input.",
                       view->name);
    }
    FV_TRY(advance(c, true, err));
    return cli_results_finish(&c->results, c->views.are_stills && !*c->stop, err);
}

typedef struct replay {
    cli_capture *capture;
    const cli_source *source;
} replay;

static fv_status add_saved(void *user, const cli_saved_frame *frame, fv_error *err)
{
    const replay *r = user;
    if (r->capture->stop && *r->capture->stop) return FV_ERR_CANCELLED;
    return cli_capture_add(r->capture, r->source, frame->people, frame->width, frame->height,
                           frame->time, err);
}

fv_status cli_capture_replay(cli_capture *c, fv_error *err)
{
    for (size_t i = 0; i < c->sources->count; i++) {
        replay r = {c, &c->sources->items[i]};
        const fv_status status = cli_saved_read(r.source->input, add_saved, &r, err);
        if (status != FV_OK && status != FV_ERR_CANCELLED) return status;
    }
    return cli_capture_finish(c, err);
}

void cli_capture_free(cli_capture *c)
{
    cli_results_free(&c->results);
    cli_instants_free(&c->instants);
    cli_views_close(&c->views);
    fv_scene_free(c->scene);
    fv_rig_free(c->rig);
}
