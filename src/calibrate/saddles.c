/* A saddle is a peak of the negated determinant of the smoothed picture's Hessian, around which a
 * ring of pixels is dark, bright, dark and bright, and alike on opposite sides. */
#include "calibrate/saddles.h"

#include "core/arith.h"
#include "core/error.h"

#include <math.h>
#include <stdlib.h>

enum { RING = 16, RING_RADIUS = 3, MARGIN = RING_RADIUS + 2 };
enum { LEAST_RESPONSE = 50 }; /* of a sharp corner whose squares differ by about 12 grey levels */

typedef struct search {
    fv_grey_level smooth;
    double ring[RING][2];
    fv_saddle *saddles; /* room for twice the most */
    int count;
} search;

/* By 1 4 6 4 1 in both directions. Two pixels of border stay zero. */
static void smooth(const fv_grey_level *level, uint16_t *restrict sums, uint8_t *restrict out)
{
    const int64_t width = level->width;
    for (int64_t y = 2; y < level->height - 2; y++) {
        const uint8_t *row = level->pixels + y * width;
        for (int64_t x = 0; x < width; x++)
            sums[x] = (uint16_t)(row[x - 2 * width] + row[x + 2 * width] +
                                 4 * (row[x - width] + row[x + width]) + 6 * row[x]);
        for (int64_t x = 2; x < width - 2; x++) {
            const uint16_t sum = (uint16_t)(sums[x - 2] + sums[x + 2] +
                                            4 * (sums[x - 1] + sums[x + 1]) + 6 * sums[x] + 128);
            out[y * width + x] = (uint8_t)(sum >> 8);
        }
    }
}

static void respond(const uint8_t *row, int64_t width, int32_t *restrict out)
{
    for (int64_t x = MARGIN - 1; x <= width - MARGIN; x++) {
        const int16_t xx = (int16_t)(row[x - 2] + row[x + 2] - 2 * row[x]);
        const int16_t yy = (int16_t)(row[x - 2 * width] + row[x + 2 * width] - 2 * row[x]);
        const int16_t xy = (int16_t)(row[x - width - 1] + row[x + width + 1] - row[x - width + 1] -
                                     row[x + width - 1]);
        out[x] = xy * xy - xx * yy;
    }
}

static bool read_ring(const search *s, fv_saddle *saddle)
{
    double ring[RING], even[RING / 2], low = INFINITY, high = -INFINITY, odd = 0;
    for (int i = 0; i < RING; i++)
        ring[i] = fv_grey_at(&s->smooth, saddle->x + s->ring[i][0], saddle->y + s->ring[i][1]);
    for (int i = 0; i < RING / 2; i++) {
        even[i] = (ring[i] + ring[i + RING / 2]) / 2;
        odd += fabs(ring[i] - even[i]) / (RING / 2.0);
        if (even[i] < low) low = even[i];
        if (even[i] > high) high = even[i];
    }
    if (odd > 0.15 * (high - low)) return false;
    int crossings = 0;
    for (int i = 0; i < RING / 2; i++) {
        const double here = even[i] - (low + high) / 2;
        const double next = even[(i + 1) % (RING / 2)] - (low + high) / 2;
        if ((here < 0) == (next < 0)) continue;
        if (crossings == 2) return false;
        const double angle = (i + here / (here - next)) * 2 * M_PI / RING;
        saddle->edges[crossings][0] = (float)cos(angle);
        saddle->edges[crossings++][1] = (float)sin(angle);
    }
    saddle->strength = (float)(high - low - 4 * odd);
    return crossings == 2;
}

static int stronger_first(const void *first, const void *second)
{
    const fv_saddle *a = first, *b = second;
    if (a->strength != b->strength) return a->strength > b->strength ? -1 : 1;
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : (a->x > b->x) - (a->x < b->x);
}

static void keep_strongest(search *s)
{
    qsort(s->saddles, s->count, sizeof *s->saddles, stronger_first);
    s->count = (int)fv_min(s->count, FV_MAX_SADDLES);
}

/* Of the parabola through three values, the middle one the highest. */
static double summit(double before, double peak, double after)
{
    return (after - before) / (2 * (2 * peak - before - after));
}

static void take_peaks(search *s, const int32_t *above, const int32_t *row, const int32_t *below,
                       int y)
{
    for (int x = MARGIN; x < s->smooth.width - MARGIN; x++) {
        const int32_t peak = row[x];
        if (peak < LEAST_RESPONSE || peak <= row[x - 1] || peak < row[x + 1]) continue;
        if (peak <= above[x - 1] || peak <= above[x] || peak <= above[x + 1]) continue;
        if (peak < below[x - 1] || peak < below[x] || peak < below[x + 1]) continue;
        fv_saddle saddle = {
            .x = (float)fv_from_level(&s->smooth, x + summit(row[x - 1], peak, row[x + 1])),
            .y = (float)fv_from_level(&s->smooth, y + summit(above[x], peak, below[x]))};
        if (!read_ring(s, &saddle)) continue;
        if (s->count == 2 * FV_MAX_SADDLES) keep_strongest(s);
        s->saddles[s->count++] = saddle;
    }
}

fv_status fv_find_saddles(const fv_grey_level *level, fv_region *memory, fv_saddle **saddles,
                          int *count, fv_error *err)
{
    const int64_t width = level->width;
    search s = {.smooth = *level};
    s.smooth.pixels = fv_region_alloc(memory, width, level->height);
    s.saddles = fv_region_alloc(memory, FV_MAX_SADDLES, 2 * sizeof *s.saddles);
    uint16_t *sums = fv_region_alloc(memory, width, sizeof *sums);
    int32_t *rows = fv_region_alloc(memory, 3 * width, sizeof *rows);
    if (!s.smooth.pixels || !s.saddles || !sums || !rows) return fv_fail_memory(err);
    for (int i = 0; i < RING; i++) {
        s.ring[i][0] = RING_RADIUS * level->scale * cos(i * 2 * M_PI / RING);
        s.ring[i][1] = RING_RADIUS * level->scale * sin(i * 2 * M_PI / RING);
    }
    smooth(level, sums, s.smooth.pixels);
    for (int y = MARGIN - 1; y <= level->height - MARGIN; y++) {
        respond(s.smooth.pixels + y * width, width, rows + y % 3 * width);
        if (y > MARGIN)
            take_peaks(&s, rows + (y - 2) % 3 * width, rows + (y - 1) % 3 * width,
                       rows + y % 3 * width, y - 1);
    }
    keep_strongest(&s);
    *saddles = s.saddles, *count = s.count;
    return FV_OK;
}
