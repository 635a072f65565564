/* Finds each level's corners, a band of rows at a time, and chooses among them.
 *
 * A corner below the score that enough others have reached can neither stay nor suppress one that
 * stays. So each worker raises its threshold as it goes, which changes only the time taken. */
#include "core/error.h"
#include "orb/cpu/work.h"

#include <string.h>

/* How many of the best FAST scores matter. */
static size_t wanted_by(const fv_orb_options *options, const fv_orb_level *level)
{
    if (options->spread) return SIZE_MAX;
    return (size_t)level->quota * (options->score == FV_ORB_SCORE_HARRIS ? 2 : 1);
}

/* The `wanted`-th best score, or 0, and how many reach it. */
static int32_t weakest_score(const uint32_t tally[256], size_t wanted, size_t *count)
{
    int32_t score = 255;
    for (*count = tally[score]; score && *count < wanted;) *count += tally[--score];
    return score;
}

static size_t search_area(const fv_orb_work *work, fv_orb_search search, int32_t threshold,
                          int worker, fv_orb_hit *hits)
{
    search.threshold = fv_max(threshold, 1); /* a score of 0 beats no neighbour */
    return work->kernels->find_corners(&search, fv_orb_scratch(work, worker), hits);
}

/* Moves hits from a search's coordinates to the band's, and drops those outside the edge or mask.
 */
static size_t admit(const fv_orb_level_work *own, int32_t left, int32_t first_row, int32_t top,
                    fv_orb_hit *hits, size_t count, uint32_t *tally)
{
    const int32_t edge = own->level->edge, end = own->level->width - edge;
    const fv_orb_plane mask = own->mask;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const fv_orb_hit hit = {hits[i].x + left, hits[i].y - first_row, hits[i].score};
        if (hit.x < edge || hit.x >= end || (mask.pixels && !*fv_orb_at(&mask, hit.x, top + hit.y)))
            continue;
        hits[kept++] = hit;
        tally[hit.score]++;
    }
    return kept;
}

/* All cells at once, then each run of those that hold no corner again, at the lower threshold. */
static size_t search_cells(const fv_orb_work *work, const fv_orb_level_work *own, int32_t top,
                           int32_t rows, int worker, fv_orb_hit *hits, uint32_t *tally)
{
    const fv_orb_options *options = &work->orb->options;
    const int32_t edge = own->level->edge, width = own->level->width - 2 * edge;
    const int32_t cell = own->level->grid.cell_width;
    fv_orb_search search = {.pixels = fv_orb_at(&own->image, edge, top),
                            .stride = own->image.stride,
                            .width = width,
                            .height = rows,
                            .end_row = rows,
                            .cell_width = cell};
    size_t count = search_area(work, search, options->fast_threshold, worker, hits);
    bool filled[FV_MAX_IMAGE_SIDE / FV_ORB_SPREAD_CELL + 1] = {false};
    for (size_t i = 0; i < count; i++) filled[hits[i].x / cell] = true;
    count = admit(own, edge, 0, top, hits, count, tally);
    for (int32_t first = 0, end; first * cell < width; first = end + 1) {
        for (end = first; end * cell < width && !filled[end];) end++;
        if (end == first) continue;
        search.pixels = fv_orb_at(&own->image, edge + first * cell, top);
        search.width = fv_min(end * cell, width) - first * cell;
        const size_t found =
            search_area(work, search, options->fallback_threshold, worker, hits + count);
        count += admit(own, edge + first * cell, 0, top, hits + count, found, tally);
    }
    return count;
}

/* The pixels round the band are scored too, since they can suppress its own. */
static size_t search_rows(const fv_orb_work *work, const fv_orb_level_work *own, int32_t top,
                          int32_t rows, int worker, fv_orb_hit *hits, uint32_t *tally)
{
    const fv_orb_options *options = &work->orb->options;
    const fv_orb_level *level = own->level;
    const int32_t left = fv_max(level->edge - 1, FV_ORB_RING), above = fv_max(top - 1, FV_ORB_RING);
    const int32_t below = fv_min(top + rows + 1, level->height - FV_ORB_RING);
    const fv_orb_search search = {.pixels = fv_orb_at(&own->image, left, above),
                                  .stride = own->image.stride,
                                  .width = level->width - 2 * left,
                                  .height = below - above,
                                  .first_row = top - above,
                                  .end_row = top - above + rows,
                                  .cell_width = level->width};
    size_t count;
    const int32_t weakest = weakest_score(tally, wanted_by(options, level), &count);
    count = search_area(work, search, fv_max(options->fast_threshold, weakest), worker, hits);
    return admit(own, left, search.first_row, top, hits, count, tally);
}

static void search_band(const void *opaque, int64_t band, int worker)
{
    const fv_orb_work *work = opaque;
    int32_t l = 0;
    for (; band >= work->levels[l].bands; l++) band -= work->levels[l].bands;
    const fv_orb_level_work *own = &work->levels[l];
    const int32_t top = own->level->edge + band * own->band_rows;
    const int32_t rows = fv_min(own->band_rows, own->level->height - own->level->edge - top);
    own->hit_counts[band] = (work->orb->options.spread ? search_cells : search_rows)(
        work, own, top, rows, worker, own->hits + band * own->band_capacity,
        work->tallies[worker * work->count + l]);
}

static void gather(const fv_orb_level_work *own)
{
    fv_orb_corner *next = own->corners;
    for (int32_t band = 0; band < own->bands; band++) {
        const fv_orb_hit *hits = own->hits + band * own->band_capacity;
        const int32_t top = own->level->edge + band * own->band_rows;
        for (uint32_t i = 0, count = own->hit_counts[band]; i < count; i++) {
            *next = (fv_orb_corner){hits[i].x, top + hits[i].y, hits[i].score};
            next += hits[i].score >= own->weakest;
        }
    }
}

static void choose_in_level(const void *opaque, int64_t l, int worker)
{
    (void)worker;
    fv_orb_work *work = *(fv_orb_work *const *)opaque;
    fv_orb_level_work *own = &work->levels[l];
    const fv_orb_level *level = own->level;
    gather(own);
    if (work->orb->options.spread) {
        own->count = fv_orb_spread(level, own->corners, own->count, own->spread_scratch);
        return;
    }
    if (work->orb->options.score == FV_ORB_SCORE_HARRIS)
        work->kernels->score_harris(&own->image, own->corners, own->count);
    own->count = fv_orb_keep_best(own->corners, own->count, level->quota, level->cap);
}

static void count_candidates(fv_orb_work *work, int32_t l)
{
    fv_orb_level_work *own = &work->levels[l];
    uint32_t *tally = work->tallies[l];
    for (int worker = 1; worker < fv_threads_count(work->threads); worker++)
        for (int score = 0; score < 256; score++)
            tally[score] += work->tallies[worker * work->count + l][score];
    own->weakest = weakest_score(tally, wanted_by(&work->orb->options, own->level), &own->count);
}

static size_t lay_out_lists(fv_orb_work *work, uintptr_t start, fv_orb_site **sites)
{
    uintptr_t next = start;
    size_t total = 0;
    for (int32_t l = 0; l < work->count; l++) {
        fv_orb_level_work *own = &work->levels[l];
        own->corners = fv_orb_take(&next, (own->count + 1) * sizeof *own->corners);
        if (work->orb->options.spread)
            own->spread_scratch =
                fv_orb_take(&next, fv_orb_spread_scratch_bytes(own->level, own->count));
        total += own->count;
    }
    *sites = fv_orb_take(&next, total * sizeof **sites);
    return next - start;
}

fv_status fv_orb_choose_corners(fv_orb_work *work, fv_orb_site **sites, fv_error *err)
{
    *sites = NULL;
    if (!work->count) return FV_OK;
    int64_t bands = 0;
    for (int32_t l = 0; l < work->count; l++) bands += work->levels[l].bands;
    memset(work->tallies, 0, sizeof *work->tallies * fv_threads_count(work->threads) * work->count);
    fv_parallel_for(work->threads, bands, search_band, work);
    for (int32_t l = 0; l < work->count; l++) count_candidates(work, l);

    /* A power of two, so that a video does not allocate whenever it has a few more corners. */
    const size_t bytes = (size_t)2 << (63 - __builtin_clzll(lay_out_lists(work, 0, sites)));
    void *memory;
    FV_TRY(fv_workspace_reserve(work->workspace, FV_SLOT_JOB_PINNED, bytes, &memory, err));
    lay_out_lists(work, (uintptr_t)memory, sites);
    fv_parallel_for(work->threads, work->count, choose_in_level, &work);
    return FV_OK;
}
