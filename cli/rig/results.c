#include "rig/results.h"

#include "claims.h"
#include "core/arith.h"
#include "media/picture/picture.h"
#include "people/describe.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_TRC_FRAMES = 10 };

static bool summarises(const cli_results *r)
{
    return !r->json && !r->draw && !r->show && !r->trc.folder;
}

fv_status cli_results_claim(cli_call *call, const cli_results *r, const cli_views *views,
                            fv_error *err)
{
    if (r->draw && !(views->are_stills ? fv_picture_can_write : fv_video_can_write)(r->draw))
        return fv_fail(
            err, FV_ERR_ARGUMENT, "--draw cannot write the rig's 3-D view to %s. Name %s.", r->draw,
            views->are_stills ? "a picture, such as out.png" : "a video, such as out.mp4");
    const char *trc = r->trc.folder;
    if (trc && (!*trc || !strcmp(trc, "-") || fv_has_extension(trc, "trc") ||
                fv_extension_kind(trc) != FV_MEDIA_OTHER))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--trc writes a file for each person, and cannot write '%s'. Name a folder, "
                       "such as markers/.",
                       trc);
    FV_TRY(cli_check_json_name(r->json, err));
    FV_TRY(cli_claim_output(call, r->draw, "--draw", err));
    return cli_claim_output(call, r->json, "--json", err);
}

fv_status cli_results_open(cli_results *r, const cli_views *views, fv_error *err)
{
    r->film = (cli_film){.path = views->are_stills ? NULL : r->draw,
                         .title = r->show ? "foveal" : NULL,
                         .in_real_time = !views->are_live};
    if (r->trc.folder) {
        r->trc.upright = fv_upright_of(views->cameras, (size_t)views->count);
        if (!r->trc.upright.on_floor)
            cli_note("The calibration has no floor, so OpenSim's y will be only roughly up. "
                     "Calibrate with a board on the floor.");
        FV_TRY(fv_make_folders(r->trc.folder, err));
    }
    FV_TRY(cli_check_writable(r->draw, err));
    if (!r->json && !summarises(r)) return FV_OK;
    return cli_output_open(&r->lines, r->json ? r->json : "-", CLI_OUTPUT_GROWING, err);
}

static json_t *describe_person(const fv_scene *scene, const fv_scene_person *p, int view_count)
{
    json_t *matches = json_array();
    for (int view = 0; view < view_count; view++)
        cli_json_append(&matches,
                        p->matches[view] < 0 ? json_null() : json_integer(p->matches[view]));
    json_t *keys = json_pack("{sI so so si}", "id", (json_int_t)p->id, "views", matches, "error",
                             cli_json_number(p->error, 3), "used", p->used);
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++) {
        const fv_skeleton_info *info = fv_scene_set(scene, set);
        if (!info) continue;
        keys = cli_json_merge(keys, json_pack("{so}", set ? info->name : "keypoints",
                                              cli_describe_world(p->parts[set], info->part_count)));
    }
    return keys;
}

static fv_status write_line(cli_results *r, const cli_views *views, const cli_instants *instant,
                            const fv_scene *scene, fv_error *err)
{
    json_t *offsets = json_array(), *people = json_array();
    for (int view = 0; view < views->count; view++)
        cli_json_append(&offsets, cli_json_number(views->clocks[view].offset, 4));
    for (size_t i = 0; i < scene->count; i++)
        cli_json_append(&people, describe_person(scene, &scene->people[i], views->count));
    const fv_skeleton_info *skeleton = fv_skeleton_describe(scene->skeleton);
    char *line =
        cli_json_line(json_pack("{sI so so ss so}", "frame", (json_int_t)instant->frame, "time",
                                cli_json_number(instant->time, 6), "offsets", offsets, "skeleton",
                                skeleton ? skeleton->name : "none", "people", people));
    const fv_status status =
        line ? cli_output_write(&r->lines, line, strlen(line), err) : fv_fail_memory(err);
    free(line);
    return status;
}

static fv_status draw(cli_results *r, const cli_views *views, const cli_instants *instant,
                      const fv_scene *scene, fv_error *err)
{
    const char *names[FV_RIG_MAX_CAMERAS];
    for (int view = 0; view < views->count; view++) names[view] = views->items[view].camera_name;
    if (!r->stage)
        FV_TRY(fv_stage_create(views->cameras, names, (size_t)views->count, &r->stage, err));
    const fv_picture *picture;
    FV_TRY(fv_stage_draw(r->stage, scene, &picture, err));
    if (views->are_stills && r->draw) FV_TRY(fv_picture_write(picture, r->draw, err));
    r->film.rate = instant->rate;
    return cli_film_add(&r->film, picture, instant->time, err);
}

fv_status cli_results_add(cli_results *r, const cli_views *views, const cli_instants *instant,
                          const fv_scene *scene, fv_error *err)
{
    r->frames++;
    for (size_t i = 0; i < scene->count; i++) {
        const fv_scene_person *p = &scene->people[i];
        r->ids = fv_max(r->ids, p->id + 1);
        r->used += p->used;
        r->errors += (double)p->used * p->error;
    }
    r->trc.rate = instant->rate;
    r->trc.least_seen = fv_min(LEAST_TRC_FRAMES, r->frames);
    if (r->json) FV_TRY(write_line(r, views, instant, scene, err));
    if (r->trc.folder) FV_TRY(cli_trc_add(&r->trc, scene, instant->frame, err));
    return r->draw || r->film.title ? draw(r, views, instant, scene, err) : FV_OK;
}

static fv_status write_summary(cli_results *r, fv_error *err)
{
    char text[160], error[64] = "";
    if (r->used)
        snprintf(error, sizeof error, "; reprojection error %.1f px", r->errors / (double)r->used);
    snprintf(text, sizeof text, "%" PRId64 " %s in %" PRId64 " frame%s%s\n", r->ids,
             r->ids == 1 ? "person" : "people", r->frames, cli_plural((uint64_t)r->frames), error);
    return cli_output_write(&r->lines, text, strlen(text), err);
}

fv_status cli_results_finish(cli_results *r, bool linger, fv_error *err)
{
    if (summarises(r)) FV_TRY(write_summary(r, err));
    if (r->frames || summarises(r)) FV_TRY(cli_output_finish(&r->lines, err));
    FV_TRY(cli_trc_finish(&r->trc, err));
    if (r->trc.folder && !r->trc.written)
        cli_note("Nobody was seen by two cameras for long enough, so %s gets no file.",
                 r->trc.folder);
    return cli_film_finish(&r->film, linger, err);
}

void cli_results_free(cli_results *r)
{
    cli_output_drop(&r->lines);
    cli_film_free(&r->film);
    cli_trc_free(&r->trc);
    fv_stage_free(r->stage);
}
