#include "frames/frames.h"

#include "claims.h"
#include "core/arith.h"
#include "frames/track.h"
#include "interrupt.h"
#include "resume/adopt.h"
#include "resume/sweep.h"

#include <inttypes.h>

enum { VIDEOS_AT_ONCE = 4, MOST_PICTURES_AT_ONCE = 8, READ_AHEAD_FRAMES = 12 };

static fv_status run_pipeline(cli_run *r, fv_error *err)
{
    const cli_sources *sources = &r->frames->sources;
    const int devices = r->devices->count;
    const int threads = fv_threads_count(r->devices->contexts[0]->threads);
    /* A second frame, or batch, fills the gaps that one leaves; each more costs a workspace. */
    r->most_computing = (threads > 1 ? 2 : 1) * (int)fv_max(r->job->batch, 1);
    /* With videos the order of the results depends on this number, so threads do not change it.
     * A video whose frames build on each other fills only one device. */
    const int videos = (int)fv_max(VIDEOS_AT_ONCE, r->job->has_memory ? 2 * devices : 0);
    const int most_open = sources->pictures < sources->count
                              ? videos
                              : (int)fv_min(threads + 2 * devices, MOST_PICTURES_AT_ONCE * devices);
    /* On a GPU, decoding and a search that builds on the last frame are about as fast, and both go
     * in fits and starts. Several videos fill each other's gaps. */
    const bool is_close_race = r->job->has_memory && r->devices->contexts[0]->cuda && r->count == 1;
    r->read_ahead = is_close_race ? READ_AHEAD_FRAMES : 0;
    fv_pipeline pipeline = {.source_count = r->count,
                            .most_open = most_open,
                            .most_computing = r->most_computing,
                            .device_count = devices,
                            .look_ahead = r->job->look_ahead,
                            .read_ahead = r->read_ahead,
                            .stop = r->stop};
    cli_tracks_attach(r, &pipeline);
    const fv_status status = fv_pipeline_run(&pipeline, err);
    cli_progress_clear(&r->tally.bar);
    return status;
}

/* Results without a record are taken for this call's if it makes the same first line. */
static fv_status check_sample(const cli_run *r, cli_resume *resume, fv_error *err)
{
    cli_run trial = {r->frames,
                     r->job,
                     r->devices,
                     .stop = r->stop,
                     .order = &resume->sample_source,
                     .count = 1,
                     .expected = resume->sample};
    const fv_status status = run_pipeline(&trial, err);
    if (trial.is_as_expected) return FV_OK;
    if (status != FV_OK && status != FV_ERR_CANCELLED) return status;
    if (trial.failed || *r->stop) return fv_fail(err, FV_ERR_IO, "%s", ""); /* all has been said */
    return cli_adopt_fail_foreign(resume, err);
}

static fv_status leave_out_what_is_done(cli_call *call, cli_run *r, bool quiet, fv_error *err)
{
    const cli_sources *sources = &r->frames->sources;
    r->order = fv_region_alloc(&call->memory, sources->count, sizeof *r->order);
    if (!r->order) return fv_fail_memory(err);
    r->count = 0;
    for (size_t i = 0; i < sources->count; i++) {
        const cli_headway done = r->resume->done[i];
        r->tally.earlier_frames += (uint64_t)done.frames;
        if (done.ended)
            cli_tally_leave_out(&r->tally, &sources->items[i]);
        else
            r->order[r->count++] = i;
    }
    const uint64_t frames = r->tally.earlier_frames;
    if (quiet || !frames) return FV_OK;
    if (r->count)
        cli_note("Going on after %" PRIu64 " frame%s, with %zu of %zu input%s left.", frames,
                 cli_plural(frames), r->count, sources->count, cli_plural(sources->count));
    else
        cli_note("Nothing is left to do: the earlier run was complete.");
    return FV_OK;
}

static fv_status take_up(cli_call *call, cli_run *r, bool quiet, fv_error *err)
{
    const cli_frames *frames = r->frames;
    const cli_job *job = r->job;
    *r->resume = (cli_resume){.sources = &frames->sources,
                              .paths = {frames->json, job->collection_path},
                              .outputs = {&r->lines, job->collection_output},
                              .folders = {job->save_folder, frames->sources.drawing_folder}};
    FV_TRY(cli_resume_read(call, r->resume, err));
    if (r->resume->sample) FV_TRY(check_sample(r, r->resume, err));
    FV_TRY(cli_resume_begin(r->resume, err));
    FV_TRY(leave_out_what_is_done(call, r, quiet, err));
    cli_sweep(r->resume, r->order, r->count);
    return FV_OK;
}

static fv_status produce(cli_call *call, cli_run *r, bool quiet, fv_error *err)
{
    const cli_frames *frames = r->frames;
    if (r->resume) FV_TRY(take_up(call, r, quiet, err));
    if (frames->sources.drawing_folder)
        FV_TRY(fv_make_folders(frames->sources.drawing_folder, err));
    if (!r->resume && (frames->json || r->summarises))
        FV_TRY(cli_output_open(&r->lines, r->summarises ? "-" : frames->json, CLI_OUTPUT_GROWING,
                               err));
    FV_TRY(run_pipeline(r, err));
    /* A killed run's encoder may have been busy still when this one began. */
    if (r->resume) cli_sweep(r->resume, r->order, r->count);
    /* An earlier file is worth more than an empty one. */
    if (!r->tally.all.frames && !r->tally.earlier_frames) return FV_OK;

    const cli_text total = cli_tally_total(&r->tally, r->devices);
    if (r->summarises && r->tally.all.frames > 1)
        FV_TRY(cli_run_print(r, total.text, err));
    else if (!r->summarises && r->tally.bar.enabled && r->tally.all.frames)
        fputs(total.text, stderr);
    FV_TRY(cli_output_finish(&r->lines, err));
    if (r->job->finish) FV_TRY(r->job->finish(r->job->collection, err));
    return cli_film_finish(&r->stills, !*r->stop, err);
}

fv_status cli_frames_run(cli_call *call, const cli_frames *frames, const cli_job *job,
                         const cli_devices *devices, bool quiet, fv_error *err)
{
    const cli_sources *sources = &frames->sources;
    cli_resume resume = {0};
    cli_run r = {
        .frames = frames,
        .job = job,
        .devices = devices,
        .stop = cli_catch_interrupts(),
        .draws = frames->draw || frames->show,
        .summarises =
            !frames->draw && !frames->show && !frames->json && !job->save && !job->collect,
        .may_note_depth = !quiet,
        .stills = {sources->joint_video, frames->show ? "foveal" : NULL, CLI_JOINT_VIDEO_RATE},
        .tally = cli_tally_start(sources, call->command->name, job->finds, quiet),
        .failed = sources->missing,
        .count = sources->count,
        .resume = frames->resume ? &resume : NULL};
    const fv_status status = produce(call, &r, quiet, err);
    cli_resume_close(&resume);
    if (r.has_lost_device) cli_film_salvage(&r.stills);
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
    FV_TRY(cli_claim_output(call, frames->json, "--json", err));
    cli_source *first = frames->sources.items;
    if (first->kind == FV_MEDIA_VIDEO && !frames->resume)
        first->head_start = cli_head_start_begin(first->input);
    return FV_OK;
}
