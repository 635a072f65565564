/* The sights of a moving person cross only if both cameras saw the same instant. So each camera in
 * turn is slid along those that are already placed:
 *
 *  1. Each sampled instant gains, at each shift, by how much nearer the sights come than is usual
 *     for it. Someone who stands still gains nothing anywhere.
 *  2. The peaks of the summed gain are refined between frames.
 *  3. Two shifts are compared by a paired test on the instants that both cover, which does not
 *     favour a longer overlap. An offset is told only if it beats its neighbours and every other
 *     peak: a stride on a treadmill does not. */
#include "rig/sync.h"

#include "core/error.h"

#include <stdlib.h>

#define COARSE_STEP 0.05 /* seconds */
#define FINEST_STEP 1e-4
#define NEIGHBOUR 0.15    /* seconds: a shift of this much must show */
#define RIVAL_SHARE 0.4f  /* of the highest peak */
#define SIGNIFICANT 4.0   /* standard errors */
#define LEAST_EFFECT 0.02 /* of the gaps that are left, and less may be a bias of the model */
enum { INSTANTS = 160, PARTNERS = 3, ROWS = INSTANTS * PARTNERS, PEAKS = 12, MOST_MOVES = 60 };

/* For each instant and partner, the summed gaps of the camera's people; NaN where not covered. */
typedef struct fit {
    double offset;
    float gaps[ROWS];
} fit;

typedef struct slide {
    const fv_history *partners[PARTNERS];
    double partner_offsets[PARTNERS], times[INSTANTS];
    int partner_count, instant_count;
    fv_moment moments[INSTANTS];
    fit peaks[PEAKS];
} slide;

/* The partners are the nearest in the list for which `is_placed` holds. */
static void prepare(slide *s, const fv_history *histories, int count, const fv_clock *clocks,
                    const bool *is_placed, int camera)
{
    s->partner_count = s->instant_count = 0;
    for (int step = 1; step < count && s->partner_count < PARTNERS; step++) {
        const int other = (camera + (step % 2 ? count - (step + 1) / 2 : step / 2)) % count;
        if (!is_placed[other] || !histories[other].outline_count) continue;
        s->partners[s->partner_count] = &histories[other];
        s->partner_offsets[s->partner_count++] = clocks[other].offset;
    }
    const fv_history *own = &histories[camera];
    int peopled = 0;
    for (size_t i = 0; i < own->count && peopled < INSTANTS; i++)
        peopled += own->frames[i].count > 0;
    for (int i = 0; i < peopled; i++) {
        s->times[s->instant_count] = fv_history_sample(own, i, peopled);
        s->instant_count +=
            fv_history_at(own, s->times[s->instant_count], &s->moments[s->instant_count]);
    }
}

static int row_count(const slide *s)
{
    return s->instant_count * s->partner_count;
}

static float gaps_of_row(const slide *s, int row, double offset, bool is_fine)
{
    const int instant = row / s->partner_count, partner = row % s->partner_count;
    const double time = s->times[instant] + offset - s->partner_offsets[partner];
    fv_moment between;
    const fv_outline *others = between.outlines;
    if (is_fine)
        fv_history_at(s->partners[partner], time, &between);
    else
        between.count = fv_history_near(s->partners[partner], time, &others);
    if (!between.count) return NAN;
    const fv_moment *own = &s->moments[instant];
    float sum = 0;
    for (int i = 0; i < own->count; i++)
        sum += fv_least_gap(&own->outlines[i], others, between.count);
    return sum;
}

static fit fit_at(const slide *s, double offset)
{
    fit f = {.offset = offset};
    for (int row = 0; row < row_count(s); row++) f.gaps[row] = gaps_of_row(s, row, offset, true);
    return f;
}

typedef struct lead {
    double sum;
    bool is_clear;
} lead;

static lead lead_over(const slide *s, const fit *own, const fit *rival)
{
    double sum = 0, squares = 0, left = 0, count = 0;
    for (int row = 0; row < row_count(s); row++) {
        const double gain = rival->gaps[row] - own->gaps[row];
        if (isnan(gain)) continue;
        sum += gain;
        squares += gain * gain;
        left += fminf(own->gaps[row], FV_OUTLINE_AGREE);
        count++;
    }
    if (count < 2 * SIGNIFICANT) return (lead){sum, false};
    const double error = sqrt(fmax(squares - sum * sum / count, 0));
    return (lead){sum, sum > SIGNIFICANT * error && sum > LEAST_EFFECT * left};
}

static fit refined(const slide *s, double offset, double step)
{
    fit best = fit_at(s, offset);
    for (int move = 0; step > FINEST_STEP && move < MOST_MOVES; move++) {
        const fit later = fit_at(s, best.offset + step), earlier = fit_at(s, best.offset - step);
        const fit *trial = lead_over(s, &later, &earlier).sum > 0 ? &later : &earlier;
        if (lead_over(s, trial, &best).sum > 0)
            best = *trial;
        else
            step /= 2;
    }
    return best;
}

/* `gains` and `row_gaps` have `count` places, for the offsets from `first` on. */
static void sum_gains(const slide *s, double first, int count, float *gains, float *row_gaps)
{
    for (int i = 0; i < count; i++) gains[i] = 0;
    for (int row = 0; row < row_count(s); row++) {
        float usual = 0, covered = 0;
        for (int i = 0; i < count; i++) {
            row_gaps[i] = gaps_of_row(s, row, first + i * COARSE_STEP, false);
            if (!isnan(row_gaps[i])) usual += (row_gaps[i] - usual) / ++covered;
        }
        for (int i = 0; i < count; i++)
            if (!isnan(row_gaps[i])) gains[i] += usual - row_gaps[i];
    }
}

/* Takes the highest peak with its slopes out of `gains`, and gives its place and its height. */
static int take_peak(float *gains, int count, float *height)
{
    int top = 0;
    for (int i = 0; i < count; i++)
        if (gains[i] > gains[top]) top = i;
    *height = gains[top];
    int low = top, high = top;
    while (low > 0 && gains[low - 1] <= gains[low]) low--;
    while (high + 1 < count && gains[high + 1] <= gains[high]) high++;
    for (int i = low; i <= high; i++) gains[i] = -INFINITY;
    return top;
}

static bool is_sharp(const slide *s, const fit *f)
{
    const fit later = fit_at(s, f->offset + NEIGHBOUR), earlier = fit_at(s, f->offset - NEIGHBOUR);
    return lead_over(s, f, &later).is_clear && lead_over(s, f, &earlier).is_clear;
}

/* Whether the cameras see the same people at all. */
static bool is_credible(const slide *s, const fit *f)
{
    int agreeing = 0;
    for (int row = 0; row < row_count(s); row++) {
        const int people = s->moments[row / s->partner_count].count;
        const float strangers = FV_OUTLINE_FAR * (float)people;
        agreeing += strangers - f->gaps[row] > FV_OUTLINE_FAR - FV_OUTLINE_AGREE;
    }
    return 5 * agreeing > s->instant_count;
}

static fv_clock decide(const slide *s, int peak_count, double assumed)
{
    const fit *best = s->peaks, *end = s->peaks + peak_count;
    for (const fit *f = s->peaks; f < end; f++)
        if (lead_over(s, f, best).is_clear) best = f;
    if (!peak_count || !is_credible(s, best)) return (fv_clock){assumed, false};
    fv_clock clock = {best->offset, is_sharp(s, best)};
    for (const fit *f = s->peaks; f < end; f++) {
        if (fabs(f->offset - best->offset) < NEIGHBOUR || lead_over(s, best, f).is_clear) continue;
        clock.is_told = false;
        if (fabs(f->offset - assumed) < fabs(clock.offset - assumed)) clock.offset = f->offset;
    }
    const fit unmoved = fit_at(s, assumed);
    if (!clock.is_told && !lead_over(s, best, &unmoved).is_clear) clock.offset = assumed;
    return clock;
}

static fv_clock search(slide *s, double assumed, int steps, float *scratch)
{
    const int count = 2 * steps + 1;
    const double first = assumed - steps * COARSE_STEP;
    sum_gains(s, first, count, scratch, scratch + count);
    int peak_count = 0;
    for (float highest = 0, height; peak_count < PEAKS; highest = fmaxf(highest, height)) {
        const int top = take_peak(scratch, count, &height);
        if (!(height > RIVAL_SHARE * highest)) break;
        s->peaks[peak_count++] = refined(s, first + top * COARSE_STEP, COARSE_STEP / 2);
    }
    return decide(s, peak_count, assumed);
}

/* Cameras that cannot be told from the first may still be told from each other: one of them is
 * then placed at its guess, and the rest beside it. */
static void place_all(slide *s, const fv_history *histories, int count, int steps, float *scratch,
                      fv_clock *clocks)
{
    bool is_placed[FV_RIG_MAX_CAMERAS], has_guessed = false;
    fv_clock found[FV_RIG_MAX_CAMERAS];
    for (int camera = 0; camera < count; camera++) is_placed[camera] = clocks[camera].is_told;
    for (;;) {
        int unplaced = -1;
        bool has_grown = false;
        for (int camera = count; camera-- > 0;) {
            if (is_placed[camera]) continue;
            prepare(s, histories, count, clocks, is_placed, camera);
            found[camera] = search(s, clocks[camera].offset, steps, scratch);
            if (found[camera].is_told) {
                clocks[camera] = (fv_clock){found[camera].offset, !has_guessed};
                is_placed[camera] = has_grown = true;
            } else {
                unplaced = camera;
            }
        }
        if (unplaced < 0) return;
        if (has_grown) continue;
        clocks[unplaced] = found[unplaced];
        is_placed[unplaced] = has_guessed = true;
    }
}

/* Each against all the others, as the first to be placed had one partner only. */
static void polish(slide *s, const fv_history *histories, int count, fv_clock *clocks)
{
    bool is_told[FV_RIG_MAX_CAMERAS] = {0};
    for (int camera = 0; camera < count; camera++) is_told[camera] = clocks[camera].is_told;
    for (int turn = 0; turn < 2 * count; turn++) {
        const int camera = turn % count;
        if (!is_told[camera]) continue;
        prepare(s, histories, count, clocks, is_told, camera);
        clocks[camera].offset = refined(s, clocks[camera].offset, COARSE_STEP / 8).offset;
    }
}

fv_status fv_sync_clocks(const fv_history *histories, int count, double reach, fv_clock *clocks,
                         fv_error *err)
{
    const int steps = (int)ceil(reach / COARSE_STEP);
    slide *s = calloc(1, sizeof *s + 2 * (2 * (size_t)steps + 1) * sizeof(float));
    if (!s) return fv_fail_memory(err);
    const double origin = clocks[0].offset;
    clocks[0].is_told = true;
    place_all(s, histories, count, steps, (float *)(s + 1), clocks);
    polish(s, histories, count, clocks);
    const double drift = clocks[0].offset - origin;
    for (int camera = 0; camera < count; camera++)
        if (clocks[camera].is_told) clocks[camera].offset -= drift;
    free(s);
    return FV_OK;
}
