#include "frames/tally.h"

#include "core/clock.h"

#include <inttypes.h>
#include <stdio.h>

cli_tally cli_tally_start(const cli_sources *sources, const char *label, cli_noun noun, bool quiet)
{
    const char *unit = sources->pictures == sources->count ? "pictures" : "frames";
    return (cli_tally){noun, cli_progress_start(label, unit, quiet), .pictures = sources->pictures,
                       .videos = sources->count - sources->pictures};
}

void cli_tally_leave_out(cli_tally *tally, const cli_source *source)
{
    --*(source->kind == FV_MEDIA_PICTURE ? &tally->pictures : &tally->videos);
}

void cli_tally_redone(cli_tally *tally, uint64_t frame, uint64_t count)
{
    if (!tally->all.frames) cli_progress_update(&tally->bar, frame, count);
}

/* Videos that have not begun are taken to be like those that have. */
static uint64_t expected_frames(const cli_tally *tally)
{
    const size_t videos = tally->videos;
    if (tally->endless || (videos && !tally->videos_begun)) return 0;
    const double each = videos ? tally->video_frames / (double)tally->videos_begun : 0;
    const uint64_t all = tally->pictures + (uint64_t)(each * (double)videos + 0.5);
    return all > tally->resumed_frames ? all - tally->resumed_frames : 0;
}

void cli_tally_frame(cli_tally *tally, cli_counts *counts, const cli_input *input,
                     const cli_frame *frame, size_t found)
{
    if (input->source->kind != FV_MEDIA_PICTURE && !counts->frames) {
        const double claimed = input->info.duration * input->info.rate;
        tally->videos_begun++;
        tally->resumed_frames += counts->first;
        tally->video_frames += claimed;
        tally->endless |= !(claimed > 0 && claimed < UINT32_MAX);
    }
    const uint64_t skipped =
        (uint64_t)frame->number - counts->first - counts->frames - counts->skipped;
    cli_counts *const both[] = {counts, &tally->all};
    for (int i = 0; i < 2; i++) {
        both[i]->frames++;
        both[i]->skipped += skipped;
        both[i]->found += found;
    }
    cli_progress_update(&tally->bar, tally->all.frames, expected_frames(tally));
}

typedef struct phrase {
    char text[160];
} phrase;

static phrase describe_finds(const cli_tally *tally, cli_counts counts, bool are_stills)
{
    phrase finds;
    char skipped[64] = "";
    if (counts.skipped)
        snprintf(skipped, sizeof skipped, " (%" PRIu64 " more skipped to keep up)", counts.skipped);
    if (are_stills)
        snprintf(finds.text, sizeof finds.text, "%" PRIu64 " %s", counts.found,
                 counts.found == 1 ? tally->noun.one : tally->noun.many);
    else
        snprintf(finds.text, sizeof finds.text, "%" PRIu64 " frame%s%s, %.1f %s a frame",
                 counts.frames, cli_plural(counts.frames), skipped,
                 (double)counts.found / (double)counts.frames, tally->noun.many);
    return finds;
}

cli_text cli_tally_source(const cli_tally *tally, const cli_source *source, cli_counts counts)
{
    cli_text line;
    snprintf(line.text, sizeof line.text, "%.3700s: %s%s%.160s\n", cli_printable(source->name).text,
             describe_finds(tally, counts, source->kind == FV_MEDIA_PICTURE).text,
             counts.names[0] ? ": " : "", cli_printable(counts.names).text);
    return line;
}

cli_text cli_tally_total(const cli_tally *tally, const cli_devices *devices)
{
    const bool are_stills = !tally->videos_begun;
    char pictures[48] = "", others[32] = "";
    if (devices->count > 1) snprintf(others, sizeof others, " and %d more", devices->count - 1);
    if (are_stills)
        snprintf(pictures, sizeof pictures, "%" PRIu64 " picture%s, ", tally->all.frames,
                 cli_plural(tally->all.frames));
    cli_text line;
    snprintf(line.text, sizeof line.text, "%s%s, in %.2f s on %s%s\n", pictures,
             describe_finds(tally, tally->all, are_stills).text, fv_seconds() - tally->bar.start,
             fv_context_description(devices->contexts[0]), others);
    return line;
}
