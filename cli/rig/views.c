#include "rig/views.h"

#include "claims.h"
#include "core/clock.h"
#include "media/rig/cameras.h"
#include "terminal.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LONGEST_STALL 1.0 /* seconds for which live views wait for one another */
#define LONGEST_LAG 5.0   /* seconds, beyond which a live source has started anew */
#define CLOCK_DRIFT 1e-4

/* As a word of its own: "cam1" is in "walk_cam1.mp4", and not in "cam10.mp4". */
static bool has_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = text; length && (at = strcasestr(at, word)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[length]))
            return true;
    return false;
}

/* The longest name wins, so that "left" does not take "far left". */
static bool pair_by_name(const cli_views *views, const fv_cameras *cameras, size_t *chosen)
{
    for (int view = 0; view < views->count; view++) {
        size_t longest = 0;
        for (size_t camera = 0; camera < cameras->count; camera++) {
            const char *name = cameras->names[camera];
            if (strlen(name) <= longest || !has_word(views->items[view].label, name)) continue;
            longest = strlen(name);
            chosen[view] = camera;
        }
        for (int earlier = 0; longest && earlier < view; earlier++)
            if (chosen[earlier] == chosen[view]) return false;
        if (!longest) return false;
    }
    return true;
}

static fv_status refuse_count(const char *folder, int count, const fv_cameras *cameras,
                              fv_error *err)
{
    char names[512] = "";
    for (size_t i = 0; i < cameras->count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                 cameras->names[i]);
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "%s has %zu camera%s (%s), and the call has %d input%s. Give one for each "
                   "camera, in that order; or two or more, named like their cameras.",
                   folder, cameras->count, cli_plural(cameras->count), names, count,
                   cli_plural((uint64_t)count));
}

static size_t folder_length(const cli_source *source)
{
    return (size_t)(basename(source->name) - source->name);
}

static bool starts_a_folder(const cli_sources *sources, size_t index)
{
    const cli_source *s = &sources->items[index];
    return !index || folder_length(s) != folder_length(s - 1) ||
           strncmp(s->name, s[-1].name, folder_length(s)) != 0;
}

static bool is_live(const cli_source *source)
{
    return source->kind == FV_MEDIA_CAMERA || source->kind == FV_MEDIA_STREAM;
}

static fv_status check_alike(const cli_source *first, const cli_source *source, fv_error *err)
{
    struct stat file;
    if (source->kind == FV_MEDIA_PICTURE && !stat(source->input, &file) && S_ISREG(file.st_mode) &&
        !file.st_size)
        return fv_fail(err, FV_ERR_FORMAT, "%s is empty. Copy it again.", source->name);
    if (source->kind == first->kind || (is_live(source) && is_live(first))) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "%s and %s are not of one kind. Give a rig all videos, all pictures, or all "
                   "cameras and streams.",
                   first->name, source->name);
}

static fv_status tell_kind(cli_views *views, const cli_sources *sources, fv_error *err)
{
    if (sources->missing) return fv_fail(err, FV_ERR_IO, "A rig needs every one of its inputs.");
    size_t folders = 0;
    for (size_t i = 0; i < sources->count; i++) {
        FV_TRY(check_alike(sources->items, &sources->items[i], err));
        folders += starts_a_folder(sources, i);
    }
    views->are_live = is_live(sources->items);
    views->are_folders = sources->pictures && folders > 1 && sources->count >= 2 * folders;
    views->are_stills = sources->pictures && !views->are_folders;
    return FV_OK;
}

static fv_status list_inputs(cli_call *call, cli_views *views, const cli_sources *sources,
                             fv_error *err)
{
    for (size_t i = 0; i < sources->count; i++) {
        if (views->are_folders && !starts_a_folder(sources, i)) continue;
        if (views->count == FV_RIG_MAX_CAMERAS)
            return fv_fail(err, FV_ERR_LIMIT,
                           "A rig can have %d inputs, and the call has more. Give one for each "
                           "camera: a video, a picture, or a folder of its frames.",
                           FV_RIG_MAX_CAMERAS);
        const cli_source *source = &sources->items[i];
        cli_view *view = &views->items[views->count++];
        *view = (cli_view){source->name, source->label, .first_source = i};
        if (!views->are_folders) continue;
        const size_t length = folder_length(source);
        view->name = length ? fv_region_text(&call->memory, source->name, length - 1) : ".";
        if (!view->name) return fv_fail_memory(err);
        view->label = basename(view->name);
    }
    return FV_OK;
}

fv_status cli_views_pair(cli_call *call, cli_views *views, const char *folder,
                         const cli_sources *sources, fv_error *err)
{
    FV_TRY(tell_kind(views, sources, err));
    FV_TRY(list_inputs(call, views, sources, err));
    fv_cameras cameras;
    FV_TRY(fv_cameras_read(folder, &call->memory, &cameras, err));
    for (size_t i = 0; i < cameras.count; i++) FV_TRY(cli_claim_input(call, cameras.paths[i], err));
    size_t chosen[FV_RIG_MAX_CAMERAS];
    const bool by_name = pair_by_name(views, &cameras, chosen);
    if (views->count < 2 || (!by_name && (size_t)views->count != cameras.count))
        return refuse_count(folder, views->count, &cameras, err);
    for (int view = 0; view < views->count; view++) {
        const size_t camera = by_name ? chosen[view] : (size_t)view;
        views->cameras[view] = cameras.cameras[camera];
        views->items[view].camera_name = cameras.names[camera];
        int32_t *size = sources->items[views->items[view].first_source].camera_size;
        size[0] = cameras.cameras[camera].width;
        size[1] = cameras.cameras[camera].height;
    }
    return FV_OK;
}

/* Without a size in its file, a camera's centre is still near the middle of its pictures. */
static bool fits(const fv_camera *camera, int32_t width, int32_t height)
{
    if (camera->width) return fv_camera_has_size(camera, width, height);
    return fabs(camera->cx / width - 0.5) < 0.12 && fabs(camera->cy / height - 0.5) < 0.12;
}

static fv_status check_size(const cli_view *view, const fv_camera *camera, int32_t width,
                            int32_t height, fv_error *err)
{
    if (fits(camera, width, height)) return FV_OK;
    const bool is_turned = fits(camera, height, width);
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "%s is %dx%d, but its camera %s was calibrated at %s%.0fx%.0f. %s", view->name,
                   width, height, view->camera_name, camera->width ? "" : "about ",
                   camera->width ? camera->width : 2 * camera->cx,
                   camera->width ? camera->height : 2 * camera->cy,
                   is_turned ? "One of them is turned by 90 degrees: turn the video, or calibrate "
                               "with the camera held as it records."
                             : "Check the order of the inputs, and calibrate at the size that you "
                               "record.");
}

/* The frame that came soonest after it was taken tells best where a live source's clock stands. */
static double live_time(cli_views *views, cli_view *view, double time)
{
    if (!views->start) views->start = fv_seconds();
    const double lag = fv_seconds() - views->start - time;
    const double since = fmax(time + view->lag - view->last_time, 0);
    const bool is_new = !view->frames || lag > view->lag + LONGEST_LAG;
    view->lag = is_new ? lag : fmin(lag, view->lag + CLOCK_DRIFT * since);
    return time + view->lag;
}

fv_status cli_views_add(cli_views *views, int index, const fv_people *people, int32_t width,
                        int32_t height, double time, fv_error *err)
{
    cli_view *view = &views->items[index];
    fv_camera *camera = &views->cameras[index];
    FV_TRY(check_size(view, camera, width, height, err));
    if (!view->frames) {
        camera->width = width;
        camera->height = height;
    }
    if (views->are_live) time = live_time(views, view, time);
    if (view->frames && !(time > view->last_time)) return FV_OK;
    if (!view->frames++) view->first_time = time;
    view->last_time = time;
    return cli_spool_add(&view->spool, people, time, err);
}

bool cli_views_have_reached(const cli_views *views, double time)
{
    double earliest = INFINITY, latest = -INFINITY;
    for (int i = 0; i < views->count; i++) {
        if (!views->items[i].frames) return false;
        const double reached = views->items[i].last_time + views->clocks[i].offset;
        earliest = fmin(earliest, reached);
        latest = fmax(latest, reached);
    }
    return earliest >= time || (views->are_live && latest >= time + LONGEST_STALL);
}

void cli_views_close(cli_views *views)
{
    for (int i = 0; i < views->count; i++) cli_spool_close(&views->items[i].spool);
}
