#include "frames/track.h"

#include "core/arith.h"
#include "frames/walk.h"
#include "media/picture/picture.h"

#include <stdlib.h>
#include <string.h>

enum { WARM_UP_FRAMES = 300 };

typedef struct slot {
    cli_frame frame;
    int64_t turn; /* among the source's frames that were not dropped */
    void *result;
    char *json;
} slot;

/* A source on its way through the pipeline. */
typedef struct track {
    cli_run *all;
    size_t index;          /* among all sources */
    int64_t frames_before; /* that an earlier run has written */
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

static size_t index_at(const cli_run *r, size_t place)
{
    return r->order ? r->order[place] : place;
}

static bool is_live(void *user, size_t place)
{
    const cli_run *r = user;
    return is_live_source(&r->frames->sources.items[index_at(r, place)]);
}

/* Frames are dealt by their places and not to whichever device is free, so that unlike cards give
 * the same bytes on every run. */
static int first_device(const cli_run *r, size_t index, bool has_tracker)
{
    int best = (int)(index % (size_t)r->devices->count);
    for (int i = 0; has_tracker && i < r->devices->count; i++)
        if (r->trackers_on[i] < r->trackers_on[best]) best = i;
    return best;
}

/* A second frame on a device would make a live one's results later. */
static int width_for(const cli_run *r, const cli_source *source)
{
    if (source->kind == FV_MEDIA_PICTURE || r->job->has_memory) return 1;
    return r->devices->count * (is_live_source(source) ? 1 : r->most_computing);
}

/* Ids, smoothing and a drawn video depend on all earlier frames, so those are done again. A search
 * that builds on the last frame has soon found its people. */
static int64_t first_to_read(const track *t)
{
    const cli_job *job = t->all->job;
    if (job->follow || t->input.source->drawing) return 0;
    return fv_max(t->frames_before - (job->has_memory ? WARM_UP_FRAMES : 0), 0);
}

static bool is_new(const track *t, const slot *s)
{
    return s->frame.number >= t->frames_before;
}

static fv_status open_track(void *user, size_t place, void **out, fv_error *err)
{
    cli_run *r = user;
    const size_t index = index_at(r, place);
    const cli_job *job = r->job;
    const cli_source *source = &r->frames->sources.items[index];
    const int width = width_for(r, source);
    const int slot_count = fv_pipeline_slots(width, job->look_ahead + r->read_ahead);
    const bool has_tracker = job->create_tracker && source->kind != FV_MEDIA_PICTURE;
    track *t = *out = calloc(1, sizeof *t + slot_count * sizeof(slot));
    if (!t) return fv_fail_memory(err);
    t->all = r;
    t->index = index;
    t->frames_before = r->resume ? r->resume->done[index].frames : 0;
    t->counts.first = (uint64_t)t->frames_before;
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
    t->turns = t->input.first_number = first_to_read(t);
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
    if (!is_new(t, s)) return FV_OK;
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
    if (status == FV_OK && job->save && is_new(t, s))
        status = job->save(job->model, s->result, t->input.source, s->frame.number, err);
    if (status == FV_OK && t->all->draws) status = draw_frame(t, s, err);
    t->output_failed = status != FV_OK;
    return status;
}

fv_status cli_run_print(cli_run *r, const char *line, fv_error *err)
{
    if (r->lines.is_terminal) cli_progress_clear(&r->tally.bar);
    return cli_output_write(&r->lines, line, strlen(line), err);
}

static fv_status report_frame(void *source, int index, fv_error *err)
{
    track *t = source;
    cli_run *r = t->all;
    const slot *s = &t->slots[index];
    if (r->expected) {
        r->is_as_expected = !strcmp(s->json, r->expected);
        return fv_fail(err, FV_ERR_CANCELLED, "One frame is enough.");
    }
    if (!is_new(t, s)) {
        cli_tally_redone(&r->tally, (uint64_t)s->frame.number, (uint64_t)t->frames_before);
        return FV_OK;
    }
    if (r->may_note_depth && t->input.depth.largest) {
        cli_progress_clear(&r->tally.bar);
        r->may_note_depth = !cli_note_if_dark(t->input.source->name, t->input.depth);
    }
    if (is_still(t)) {
        const double time = (double)r->tally.all.frames / CLI_JOINT_VIDEO_RATE;
        FV_TRY(cli_film_add(&r->stills, s->frame.picture, time, err));
    }
    if (s->json) FV_TRY(cli_run_print(r, s->json, err));
    const cli_job *job = r->job;
    if (job->collect)
        FV_TRY(job->collect(job->collection, s->result, t->input.source, s->frame.number, err));
    if (job->name_finds && r->summarises && is_still(t))
        job->name_finds(s->result, t->counts.names, sizeof t->counts.names);
    cli_tally_frame(&r->tally, &t->counts, &t->input, &s->frame, r->job->count(s->result));
    const cli_headway headway = {s->frame.number + 1, is_still(t)};
    return r->resume ? cli_resume_step(r->resume, t->index, headway, err) : FV_OK;
}

/* A bad input concerns itself alone. A bad output or device would fail for all the others too. */
static fv_status conclude(track *t, const fv_error *outcome, fv_error *err)
{
    cli_run *r = t->all;
    if (t->output_failed || outcome->status == FV_ERR_DEVICE) {
        r->has_lost_device |= outcome->status == FV_ERR_DEVICE;
        *err = *outcome;
        return outcome->status;
    }
    if (r->summarises && t->counts.frames)
        FV_TRY(cli_run_print(r, cli_tally_source(&r->tally, t->input.source, t->counts).text, err));
    if (outcome->status != FV_OK && outcome->status != FV_ERR_CANCELLED) {
        cli_progress_clear(&r->tally.bar);
        cli_note("%s", outcome->message);
        r->failed++;
    }
    FV_TRY(cli_film_finish(&t->film, false, err));
    if (!r->resume || is_still(t) || outcome->status != FV_OK) return FV_OK;
    const cli_headway all = {r->resume->done[t->index].frames, true};
    return cli_resume_step(r->resume, t->index, all, err);
}

static fv_status close_track(void *source, const fv_error *outcome, bool abandoned, fv_error *err)
{
    track *t = source;
    const cli_job *job = t->all->job;
    const fv_status status = abandoned ? FV_OK : conclude(t, outcome, err);
    if (t->all->has_lost_device && !t->output_failed) cli_film_salvage(&t->film);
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

void cli_tracks_attach(cli_run *run, fv_pipeline *pipeline)
{
    pipeline->user = run;
    pipeline->is_live = is_live;
    pipeline->open = open_track;
    pipeline->width_of = width_of;
    pipeline->read = read_frame;
    pipeline->device_of = device_of;
    pipeline->compute = compute_frame;
    pipeline->digest = digest_frame;
    pipeline->follow = follow_frame;
    pipeline->write = write_frame;
    pipeline->report = report_frame;
    pipeline->interrupt = interrupt_track;
    pipeline->close = close_track;
}
