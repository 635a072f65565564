#include "calibration/report.h"

#include "core/arith.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static __attribute__((format(printf, 2, 3))) cli_reason reason(const char *code, const char *format,
                                                               ...)
{
    cli_reason made = {.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(made.text, sizeof made.text, format, args);
    va_end(args);
    return made;
}

cli_reason cli_why_skipped(const cli_calibration *job, const cli_take *take, const cli_shot *shot)
{
    const fv_camera *camera = &job->cameras[take->camera];
    const fv_found_board *found = &shot->found;
    switch (shot->state) {
    case CLI_SHOT_UNREADABLE: return reason("unreadable", "it cannot be read");
    case CLI_SHOT_OTHER_SIZE:
        return reason("other_size", "it is %dx%d, not %dx%d: the camera was %s", shot->width,
                      shot->height, camera->width, camera->height,
                      shot->width == camera->height ? "held another way up" : "in another mode");
    case CLI_SHOT_NO_BOARD:
        return reason("no_board", "no board was found: it is out of view, too small or blurred");
    case CLI_SHOT_CUT_OFF:
        return reason("cut_off", "the board is cut off or partly hidden: only %d corners show",
                      found->count);
    case CLI_SHOT_OTHER_BOARD:
        return reason("other_board", "it shows another board, of %dx%d corners", found->columns,
                      found->rows);
    case CLI_SHOT_BLURRED:
        return reason("blurred", "the board is blurred, over about %.0f px", 3 * found->blur);
    default: break;
    }
    if (shot->sighting.verdict == FV_SIGHTING_MISFIT)
        return reason("misfit",
                      "its error is %.1f px: the board was bent or moving, or the zoom changed",
                      shot->sighting.error);
    if (shot->sighting.verdict == FV_SIGHTING_ELSEWHERE)
        return reason("moved", "the other cameras saw the board elsewhere: it or a camera moved");
    return (cli_reason){0};
}

cli_camera_summary cli_summarize_camera(const cli_calibration *job, int32_t number)
{
    enum { CELLS = 8 };
    const fv_camera *camera = &job->cameras[number];
    const fv_sightings all = job->fit.sightings;
    cli_camera_summary summary = {0};
    uint64_t touched = 0;
    for (size_t first = 0, end; first < all.count; first = end) {
        end = fv_moment_end(all, first);
        for (fv_sighting **s = all.at + first; s < all.at + end; s++) {
            if ((*s)->camera != number) continue;
            summary.used++, summary.shared += end - first > 1;
            summary.error += (*s)->error * (*s)->error;
            for (int i = 0; i < fv_board_count(&job->fit.board); i++) {
                const int64_t x = (int64_t)(*s)->corners[i].x * CELLS / camera->width;
                const int64_t y = (int64_t)(*s)->corners[i].y * CELLS / camera->height;
                touched |= 1ULL << (fv_clamp(y, 0, CELLS - 1) * CELLS + fv_clamp(x, 0, CELLS - 1));
            }
        }
    }
    summary.error = sqrt(summary.error / (double)summary.used);
    summary.coverage = (double)__builtin_popcountll(touched) / (CELLS * CELLS);
    return summary;
}

static cli_text name_of(const cli_shot *shot)
{
    cli_text name;
    if (shot->frame < 0) return cli_printable(shot->path);
    snprintf(name.text, sizeof name.text, "%s, frame %" PRId64, shot->path, shot->frame);
    return cli_printable(name.text);
}

/* A video has many frames without a usable board, and that is no news. */
static bool is_only_counted(const cli_shot *shot)
{
    return shot->frame >= 0 && shot->state != CLI_SHOT_GOOD;
}

static cli_reason count_frames(const cli_calibration *job, const cli_take *take)
{
    size_t counts[CLI_SHOT_BLURRED + 1] = {0};
    CLI_EACH_SHOT (shot, take) counts[shot->state]++;
    if (counts[CLI_SHOT_OTHER_SIZE]) return cli_why_skipped(job, take, take->shots);
    return reason("",
                  "of %zu frames examined, %zu have no board, %zu part of it and %zu a blurred one",
                  take->count, counts[CLI_SHOT_NO_BOARD] + counts[CLI_SHOT_OTHER_BOARD],
                  counts[CLI_SHOT_CUT_OFF], counts[CLI_SHOT_BLURRED]);
}

static void print_take(const cli_calibration *job, const cli_take *take)
{
    CLI_EACH_SHOT (shot, take) {
        if (is_only_counted(shot) || shot->state == CLI_SHOT_SPARE) continue;
        const cli_reason why = cli_why_skipped(job, take, shot);
        if (why.code)
            printf("    skipped  %s: %s\n", name_of(shot).text, why.text);
        else
            printf("   %5.2f px  %s\n", shot->sighting.error, name_of(shot).text);
    }
    if (take->is_video)
        printf("    %s: %s\n", cli_printable(take->path).text, count_frames(job, take).text);
}

static void print_camera(const cli_calibration *job, int32_t number)
{
    const fv_camera *c = &job->cameras[number];
    const cli_camera_summary summary = cli_summarize_camera(job, number);
    printf("%s: %dx%d, error %.2f px in %zu picture%s\n", cli_printable(job->names[number]).text,
           c->width, c->height, summary.error, summary.used, cli_plural(summary.used));
    printf("  focal length  %.1f, %.1f px ", c->fx, c->fy);
    if (job->given[number])
        printf("(given)");
    else
        printf("(give or take %.2f%%)", 100 * job->lenses[number].focal_doubt);
    printf("\n  centre        %.1f, %.1f px\n  distortion   ", c->cx, c->cy);
    int count = FV_DISTORTION_COUNT;
    while (count > 4 && c->distortion[count - 1] == 0) count--;
    for (int i = 0; i < count; i++) printf(" %.4g", c->distortion[i]);
    putchar('\n');
    fv_vec3 place = fv_camera_centre(c);
    for (int i = 0; i < 3; i++) place.at[i] = round(place.at[i] * 1000) / 1000 + 0.0; /* no -0 */
    if (job->has_places)
        printf("  place         %.3f, %.3f, %.3f m; %zu picture%s shared with others\n",
               place.at[0], place.at[1], place.at[2], summary.shared, cli_plural(summary.shared));
    CLI_EACH_TAKE (take, job, number)
        if (take->is_video && take->role == CLI_TAKE_TOGETHER && !isnan(take->start))
            printf("  video starts  at %.3f s\n", take->start);
}

void cli_calibration_print(const cli_calibration *job)
{
    const fv_calibration *fit = &job->fit;
    for (int32_t i = 0; i < fit->camera_count; i++) {
        printf("Pictures of %s:\n", cli_printable(job->names[i]).text);
        CLI_EACH_TAKE (take, job, i) print_take(job, take);
    }
    for (int32_t i = 0; i < fit->camera_count; i++) putchar('\n'), print_camera(job, i);
    printf("\nError %.2f px in all, with a board of %dx%d inner corners.\n",
           fv_sightings_error(fit->sightings), fit->board.columns, fit->board.rows);
    if (job->floor) puts("The origin is the first corner of the board on the floor, and z is up.");
    if (job->out)
        printf("Saved in %s.\n", cli_printable(job->out).text);
    else
        puts("To save the result, add --out FOLDER.");
}

void cli_calibration_note_skipped(const cli_calibration *job)
{
    for (const cli_take *take = job->takes; take < job->takes + job->take_count; take++) {
        if (take->is_video) cli_note("%s: %s.", take->path, count_frames(job, take).text);
        CLI_EACH_SHOT (shot, take) {
            if (is_only_counted(shot) || shot->state == CLI_SHOT_SPARE) continue;
            const cli_reason why = cli_why_skipped(job, take, shot);
            if (why.code && shot->state != CLI_SHOT_UNREADABLE)
                cli_note("%s is skipped: %s.", name_of(shot).text, why.text);
        }
    }
}

void cli_calibration_note_weaknesses(const cli_calibration *job)
{
    const bool is_rig = job->fit.camera_count > 1;
    if (is_rig && !job->has_places)
        cli_note("Only the lenses were found. For the cameras' places, add --together or --floor.");
    for (int32_t i = 0; i < job->fit.camera_count; i++) {
        const cli_camera_summary summary = cli_summarize_camera(job, i);
        const char *name = job->names[i];
        if (summary.error > fv_misfit_limit(&job->cameras[i], 0))
            cli_note("%s: the error is high. Check that the board is flat, that focus and zoom are "
                     "locked, and that video stabilisation is off.",
                     name);
        if (is_rig && job->has_places && summary.shared < 3)
            cli_note("%s: its place rests on %zu picture%s and may be rough. Show the cameras the "
                     "board in more places, with --together.",
                     name, summary.shared, cli_plural(summary.shared));
        if (job->given[i]) continue;
        if (job->lenses[i].focal_doubt > 0.01)
            cli_note("%s: the focal length is rough. Add pictures with the board near and tilted.",
                     name);
        if (summary.coverage < 0.5 || !fv_lens_reaches_corners(&job->cameras[i]))
            cli_note("%s: the board was seen in %.0f%% of the frame, and distortion elsewhere is a "
                     "guess. Add pictures with the board at the edges and in the corners.",
                     name, 100 * summary.coverage);
    }
}
