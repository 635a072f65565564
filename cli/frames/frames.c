#include "frames/frames.h"

#include "claims.h"
#include "core/arith.h"
#include "frames/film.h"
#include "frames/walk.h"
#include "interrupt.h"
#include "media/picture/picture.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

#define JOINT_VIDEO_RATE 30.0
enum { VIDEOS_AT_ONCE = 4, MOST_PICTURES_AT_ONCE = 8 };

typedef struct run {
    const cli_frames *frames;
    const cli_job *job;
    const cli_devices *devices;
    int most_computing;               /* on each */
    int trackers_on[CLI_MAX_DEVICES]; /* of the videos that are open */
    const atomic_bool *stop;
    bool draws, summarises;
    bool may_note_depth; /* once is enough for a whole folder */
    cli_output lines;    /* of JSON, or else of the summary */
    cli_film stills;
    cli_tally tally;
    size_t failed;
} run;

typedef struct slot {
    cli_frame frame;
    int64_t turn; /* among the source's frames that were not dropped */
    void *result;
    char *json;
} slot;

/* A source on its way through the pipeline. */
typedef struct track {
    run *all;
    cli_input input;
    void *tracker;
    int device; /* of the tracker, and of the first frame */
    int width;
    int64_t turns;
    cli_film film;
    cli_counts counts;
    bool output_failed;
    fv_picture *canvas; /* for a video's drawings */
    int slot_count;
    slot slots[];
} track;

static bool is_still(const track *t)
{
    return t->input.source->kind == FV_MEDIA_PICTURE;
}

static bool is_live_source(const cli_source *source)
{
    return source->kind == FV_MEDIA_CAMERA || source->kind == FV_MEDIA_STREAM;
}

static bool is_live(void *user, size_t index)
{
    const run *r = user;
    return is_live_source(&r->frames->sources.items[index]);
}

/* Frames are dealt by their places and not to whichever device is free, so that unlike cards give
 * the same bytes on every run. */
static int first_device(const run *r, size_t index, bool has_tracker)
{
    int best = (int)(index % (size_t)r->devices->count);
    for (int i = 0; has_tracker && i < r->devices->count; i++)
        if (r->trackers_on[i] < r->trackers_on[best]) best = i;
    return best;
}

/* A second frame on a device would make a live one's results later. */
static int width_for(const run *r, const cli_source *source)
{
    if (source->kind == FV_MEDIA_PICTURE || r->job->has_memory) return 1;
    return r->devices->count * (is_live_source(source) ? 1 : r->most_computing);
}

static fv_status open_track(void *user, size_t index, void **out, fv_error *err)
{
    run *r = user;
    const cli_job *job = r->job;
    const cli_source *source = &r->frames->sources.items[index];
    const int width = width_for(r, source), slot_count = fv_pipeline_slots(width, job->look_ahead);
    const bool has_tracker = job->create_tracker && source->kind != FV_MEDIA_PICTURE;
    track *t = *out = calloc(1, sizeof *t + slot_count * sizeof(slot));
    if (!t) return fv_fail_memory(err);
    t->all = r;
    t->width = width;
    t->slot_count = slot_count;
    t->device = first_device(r, index, has_tracker);
    if (has_tracker &&
        job->create_tracker(job->model, t->device, is_live_source(source), &t->tracker, err)) {
        job->free_tracker(t->tracker);
        free(t);
        return err->status;
    }
    r->trackers_on[t->device] += has_tracker;
    cli_input_open(&t->input, source, r->frames->bits, r->devices->contexts[t->device]);
    if (*r->stop) t->input.refusal.status = FV_ERR_CANCELLED; /* the signal broke off the opening */
    t->film = (cli_film){.path = source->drawing, .title = r->frames->show ? source->name : NULL};
    return FV_OK;
}

static int width_of(void *source)
{
    return ((const track *)source)->width;
}

static fv_status read_frame(void *source, int index, fv_reading *reading, fv_error *err)
{
    track *t = source;
    t->slots[index].turn = t->turns++;
    return cli_input_read(&t->input, &t->slots[index].frame, reading, err);
}

static void interrupt_track(void *source)
{
    track *t = source;
    cli_input_interrupt(&t->input);
}

static bool is_searched(const track *t, const slot *s)
{
    return s->turn % ((int64_t)t->all->job->skip + 1) == 0;
}

static int device_of(void *source, int index)
{
    const track *t = source;
    const cli_job *job = t->all->job;
    const int64_t searches = job->has_memory ? 0 : t->slots[index].turn / ((int64_t)job->skip + 1);
    return (int)((t->device + searches) % t->all->devices->count);
}

static fv_status named(const track *t, fv_status status, fv_error *err)
{
    if (status != FV_OK) fv_error_prefix(err, "%s", t->input.source->name);
    return status;
}

static fv_status compute_frame(void *source, int index, fv_error *err)
{
    track *t = source;
    const cli_job *job = t->all->job;
    const cli_devices *devices = t->all->devices;
    slot *s = &t->slots[index];
    if (!s->result) s->result = job->create_result();
    if (!s->result) return fv_fail_memory(err);
    if (!is_searched(t, s)) return FV_OK;
    const int device = device_of(t, index);
    const fv_status status =
        job->find(job->model, device, t->tracker, &s->frame.image, s->result, err);
    if (status == FV_ERR_DEVICE && devices->count > 1)
        fv_error_prefix(err, "%s", fv_context_description(devices->contexts[device]));
    return named(t, status, err);
}

static bool is_followed(const track *t)
{
    return t->tracker && t->all->job->follow;
}

static fv_status follow_frame(void *source, int index, fv_error *err)
{
    track *t = source;
    const slot *s = &t->slots[index];
    if (!is_followed(t)) return FV_OK;
    return named(
        t, t->all->job->follow(t->tracker, &s->frame.image, is_searched(t, s), s->result, err),
        err);
}

static fv_status describe_frame(const track *t, slot *s, fv_error *err)
{
    const fv_image *image = &s->frame.image;
    json_t *record =
        json_pack("{so sI so si si}", "source", cli_json_text(t->input.source->name), "frame",
                  (json_int_t)s->frame.number, "time", cli_json_number(image->time, 6), "width",
                  image->width, "height", image->height);
    free(s->json);
    s->json = cli_json_line(cli_json_merge(record, t->all->job->describe(s->result)));
    return s->json ? FV_OK : fv_fail_memory(err);
}

/* Where several threads can share it, the JSON is made as soon as a result is final. */
static bool describes_early(const track *t)
{
    return t->width > 1 && !is_followed(t);
}

static fv_status digest_frame(void *source, int index, fv_error *err)
{
    track *t = source;
    return t->all->frames->json && describes_early(t) ? describe_frame(t, &t->slots[index], err)
                                                      : FV_OK;
}

static fv_status draw_frame(track *t, slot *s, fv_error *err)
{
    cli_frame *frame = &s->frame;
    if (!is_still(t)) FV_TRY(fv_picture_assign(&t->canvas, &frame->image, err));
    FV_TRY(t->all->job->draw(s->result, is_still(t) ? frame->picture : t->canvas, err));
    const char *path = t->input.source->drawing, *folder = t->all->frames->sources.drawing_folder;
    if (folder && !t->film.file) FV_TRY(cli_mirror_folders(folder, t->input.source->label, err));
    if (is_still(t)) return path ? fv_picture_write(frame->picture, path, err) : FV_OK;
    t->film.rate = t->input.info.rate;
    t->film.in_real_time = !t->input.info.live;
    return cli_film_add(&t->film, t->canvas, frame->image.time, err);
}

static fv_status write_frame(void *source, int index, fv_error *err)
{
    track *t = source;
    const cli_job *job = t->all->job;
    slot *s = &t->slots[index];
    fv_status status = job->settle && t->tracker ? job->settle(t->tracker, s->result, err) : FV_OK;
    if (status == FV_OK && t->all->frames->json && !describes_early(t))
        status = describe_frame(t, s, err);
    if (status == FV_OK && job->save)
        status = job->save(job->model, s->result, t->input.source, s->frame.number, err);
    if (status == FV_OK && t->all->draws) status = draw_frame(t, s, err);
    t->output_failed = status != FV_OK;
    return status;
}

static fv_status print_line(run *r, const char *line, fv_error *err)
{
    if (r->lines.is_terminal) cli_progress_clear(&r->tally.bar);
    return cli_output_write(&r->lines, line, strlen(line), err);
}

static fv_status report_frame(void *source, int index, fv_error *err)
{
    track *t = source;
    run *r = t->all;
    const slot *s = &t->slots[index];
    if (r->may_note_depth && t->input.depth.largest) {
        cli_progress_clear(&r->tally.bar);
        r->may_note_depth = !cli_note_if_dark(t->input.source->name, t->input.depth);
    }
    if (is_still(t)) {
        const double time = (double)r->tally.all.frames / JOINT_VIDEO_RATE;
        FV_TRY(cli_film_add(&r->stills, s->frame.picture, time, err));
    }
    if (s->json) FV_TRY(print_line(r, s->json, err));
    const cli_job *job = r->job;
    if (job->collect)
        FV_TRY(job->collect(job->collection, s->result, t->input.source, s->frame.number, err));
    if (job->name_finds && r->summarises && is_still(t))
        job->name_finds(s->result, t->counts.names, sizeof t->counts.names);
    cli_tally_frame(&r->tally, &t->counts, &t->input, &s->frame, r->job->count(s->result));
    return FV_OK;
}

/* A bad input concerns itself alone. A bad output or device would fail for all the others too. */
static fv_status conclude(track *t, const fv_error *outcome, fv_error *err)
{
    run *r = t->all;
    if (t->output_failed || outcome->status == FV_ERR_DEVICE) {
        *err = *outcome;
        return outcome->status;
    }
    if (r->summarises && t->counts.frames)
        FV_TRY(print_line(r, cli_tally_source(&r->tally, t->input.source, t->counts).text, err));
    if (outcome->status != FV_OK && outcome->status != FV_ERR_CANCELLED) {
        cli_progress_clear(&r->tally.bar);
        cli_note("%s", outcome->message);
        r->failed++;
    }
    return cli_film_finish(&t->film, false, err);
}

static fv_status close_track(void *source, const fv_error *outcome, bool abandoned, fv_error *err)
{
    track *t = source;
    const cli_job *job = t->all->job;
    const fv_status status = abandoned ? FV_OK : conclude(t, outcome, err);
    for (slot *s = t->slots; s < t->slots + t->slot_count; s++) {
        cli_frame_free(&t->input, &s->frame);
        job->free_result(s->result);
        free(s->json);
    }
    if (t->tracker) job->free_tracker(t->tracker);
    t->all->trackers_on[t->device] -= t->tracker != NULL;
    fv_picture_free(t->canvas);
    cli_film_free(&t->film);
    cli_input_close(&t->input);
    free(t);
    return status;
}

static fv_status run_pipeline(run *r, fv_error *err)
{
    const cli_sources *sources = &r->frames->sources;
    const int devices = r->devices->count;
    const int threads = fv_threads_count(r->devices->contexts[0]->threads);
    /* A second frame fills the gaps that one leaves; each more costs a workspace. */
    r->most_computing = threads > 1 ? 2 : 1;
    /* With videos the order of the results depends on this number, so it is the same everywhere. */
    const int most_open = sources->pictures < sources->count
                              ? VIDEOS_AT_ONCE
                              : (int)fv_min(threads + 2 * devices, MOST_PICTURES_AT_ONCE * devices);
    const fv_pipeline pipeline = {.source_count = sources->count,
                                  .most_open = most_open,
                                  .most_computing = r->most_computing,
                                  .device_count = devices,
                                  .look_ahead = r->job->look_ahead,
                                  .stop = r->stop,
                                  .read = read_frame,
                                  .compute = compute_frame,
                                  .write = write_frame,
                                  .device_of = device_of,
                                  .digest = digest_frame,
                                  .follow = follow_frame,
                                  .user = r,
                                  .is_live = is_live,
                                  .open = open_track,
                                  .width_of = width_of,
                                  .report = report_frame,
                                  .interrupt = interrupt_track,
                                  .close = close_track};
    const fv_status status = fv_pipeline_run(&pipeline, err);
    cli_progress_clear(&r->tally.bar);
    return status;
}

static fv_status produce(run *r, fv_error *err)
{
    const cli_frames *frames = r->frames;
    if (frames->sources.drawing_folder)
        FV_TRY(fv_make_folders(frames->sources.drawing_folder, err));
    if (frames->json || r->summarises)
        FV_TRY(cli_output_open(&r->lines, r->summarises ? "-" : frames->json, CLI_OUTPUT_GROWING,
                               err));
    FV_TRY(run_pipeline(r, err));
    if (!r->tally.all.frames) return FV_OK; /* an earlier file is worth more than an empty one */

    const cli_text total = cli_tally_total(&r->tally, r->devices);
    if (r->summarises && r->tally.all.frames > 1)
        FV_TRY(print_line(r, total.text, err));
    else if (!r->summarises && r->tally.bar.enabled)
        fputs(total.text, stderr);
    FV_TRY(cli_output_finish(&r->lines, err));
    if (r->job->finish) FV_TRY(r->job->finish(r->job->collection, err));
    return cli_film_finish(&r->stills, !*r->stop, err);
}

fv_status cli_frames_run(const cli_call *call, const cli_frames *frames, const cli_job *job,
                         const cli_devices *devices, bool quiet, fv_error *err)
{
    const cli_sources *sources = &frames->sources;
    run r = {.frames = frames,
             .job = job,
             .devices = devices,
             .stop = cli_catch_interrupts(),
             .draws = frames->draw || frames->show,
             .summarises =
                 !frames->draw && !frames->show && !frames->json && !job->save && !job->collect,
             .may_note_depth = !quiet,
             .stills = {sources->joint_video, frames->show ? "foveal" : NULL, JOINT_VIDEO_RATE},
             .tally = cli_tally_start(sources, call->command->name, job->finds, quiet),
             .failed = sources->missing};
    const fv_status status = produce(&r, err);
    cli_film_free(&r.stills);
    cli_output_drop(&r.lines);
    if (status != FV_OK || !r.failed) return status;
    const size_t count = sources->count + sources->missing;
    if (count > 1) cli_note("%zu of %zu inputs failed.", r.failed, count);
    return fv_fail(err, FV_ERR_IO, "%s", ""); /* all has been said */
}

fv_status cli_frames_plan(cli_call *call, cli_frames *frames, fv_error *err)
{
    FV_TRY(cli_check_json_name(frames->json, err));
    frames->sources.passed_over = frames->draw;
    FV_TRY(cli_sources_list(call, &frames->sources, err));
    if (frames->draw) FV_TRY(cli_sources_place_drawings(call, &frames->sources, frames->draw, err));
    return cli_claim_output(call, frames->json, "--json", err);
}
