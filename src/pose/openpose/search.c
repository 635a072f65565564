/* Peaks and link scores on the CPU. */
#include "pose/openpose/grouping.h"

/* The range of each part's values over some cells. NaN is left out. */
typedef struct part_ranges {
    float lowest[FV_OPENPOSE_MAX_PARTS], highest[FV_OPENPOSE_MAX_PARTS];
} part_ranges;

/* Of the five cells of a column that lie round `row`. */
static void find_column_ranges(const fv_search *search, int column, int row,
                               part_ranges *restrict ranges)
{
    const fv_maps *maps = &search->maps;
    const int parts = search->rules.part_count, x = fv_clamp_int(column, 0, maps->width - 1);
    for (int part = 0; part < parts; part++) {
        ranges->lowest[part] = INFINITY;
        ranges->highest[part] = -INFINITY;
    }
    for (int j = row - 2; j <= row + 2; j++) {
        const int y = fv_clamp_int(j, 0, maps->height - 1);
        const float *cell = maps->data + (y * maps->width + x) * maps->channels;
        for (int part = 0; part < parts; part++) {
            ranges->lowest[part] = fv_smaller(cell[part], ranges->lowest[part]);
            ranges->highest[part] = fv_larger(cell[part], ranges->highest[part]);
        }
    }
}

static part_ranges join_ranges(const part_ranges columns[FV_PATCH_CELLS])
{
    part_ranges all = columns[0];
    for (int i = 1; i < FV_PATCH_CELLS; i++) {
        for (int part = 0; part < FV_OPENPOSE_MAX_PARTS; part++) {
            all.lowest[part] = fv_smaller(columns[i].lowest[part], all.lowest[part]);
            all.highest[part] = fv_larger(columns[i].highest[part], all.highest[part]);
        }
    }
    return all;
}

static void mark_row(const void *work, int64_t row, int worker)
{
    (void)worker;
    const fv_search *search = work;
    const fv_maps *maps = &search->maps;
    const float threshold = search->rules.peak_threshold;
    part_ranges columns[FV_PATCH_CELLS] = {0}; /* a ring that slides along the row */
    for (int i = 0; i < FV_PATCH_CELLS - 1; i++)
        find_column_ranges(search, i - 2, row, &columns[i]);

    for (int column = 0; column < maps->width; column++) {
        find_column_ranges(search, column + 2, row, &columns[(column + 4) % FV_PATCH_CELLS]);
        const part_ranges ranges = join_ranges(columns);
        for (int part = 0; part < search->rules.part_count; part++) {
            uint64_t mask = 0;
            if (fv_patch_can_peak(ranges.lowest[part], ranges.highest[part], threshold)) {
                fv_patch patch;
                fv_patch_load(maps, part, column, row, &patch);
                mask = fv_patch_peaks(maps, &patch, column, row, threshold);
            }
            search->masks[(part * maps->height + row) * maps->width + column] = mask;
        }
    }
}

static bool any_set(const uint64_t *masks, int count)
{
    uint64_t all = 0;
    for (int i = 0; i < count; i++) all |= masks[i];
    return all != 0;
}

static void list_part(const void *work, int64_t part, int worker)
{
    (void)worker;
    const fv_search *search = work;
    const fv_maps *maps = &search->maps;
    const uint64_t *masks = search->masks + part * maps->height * maps->width;
    fv_pixel pixels[FV_MAX_PEAKS];
    int count = 0;
    for (int row = 0; row < maps->height; row++) {
        if (!any_set(masks + row * maps->width, maps->width)) continue;
        for (int y = row * FV_CELL; y < (row + 1) * FV_CELL; y++)
            count = fv_list_row_peaks(masks, maps->width, y, pixels, count);
    }

    fv_part_peaks *found = &search->found[part];
    found->count = count;
    for (int peak = 0; peak < count; peak++) {
        float weights[FV_WINDOW_PIXELS];
        for (int i = 0; i < FV_WINDOW_PIXELS; i++)
            weights[i] = fv_window_weight(maps, part, pixels[peak], i);
        found->peaks[peak] = fv_window_centroid(weights, pixels[peak], search->shift);
    }
}

static void score_limb(const void *work, int64_t limb, int worker)
{
    (void)worker;
    fv_score_pairs(work, limb, 0, 1);
}

void fv_search_on_cpu(const fv_search *search, fv_threads *threads)
{
    fv_parallel_for(threads, search->maps.height, mark_row, search);
    fv_parallel_for(threads, search->rules.part_count, list_part, search);
    fv_parallel_for(threads, search->rules.limb_count, score_limb, search);
}
