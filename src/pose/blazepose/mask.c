#include "pose/blazepose/mask.h"

#include "core/arith.h"
#include "pose/blazepose/points.h"

enum { SIDE = FV_BLAZE_CROP_SIDE, LEAST_LOGIT = -127 };
_Static_assert(SIDE == UINT8_MAX + 1, "a column's number fills a byte");

void fv_blaze_keep_mask(fv_blaze_mask *mask, const fv_affine *crop, const float *logits)
{
    mask->crop = *crop;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            const float raised = logits[y * SIDE + x] * 16 + 0.5f - LEAST_LOGIT;
            const float above = raised > 0 ? raised : 0; /* NaN too */
            mask->logits[y][x] = (int8_t)((int)(above < 254 ? above : 254) + LEAST_LOGIT);
        }
    }
}

static fv_affine inverse(const fv_affine *map)
{
    const double area = map->xx * map->yy - map->xy * map->yx;
    fv_affine back = {
        .xx = map->yy / area, .xy = -map->xy / area, .yx = -map->yx / area, .yy = map->xx / area};
    back.x0 = -(back.xx * map->x0 + back.xy * map->y0);
    back.y0 = -(back.yx * map->x0 + back.yy * map->y0);
    return back;
}

static float logit_at(const fv_blaze_mask *mask, int x, int y)
{
    return (unsigned)(x | y) < SIDE ? (float)mask->logits[y][x] : LEAST_LOGIT;
}

static inline bool covers(const fv_blaze_mask *mask, fv_point at)
{
    if (!(at.x > -1 && at.x < SIDE && at.y > -1 && at.y < SIDE)) return false;
    const int x = (int)(at.x + 1) - 1, y = (int)(at.y + 1) - 1;
    const float right = at.x - (float)x, down = at.y - (float)y;
    const float upper = logit_at(mask, x, y) * (1 - right) + logit_at(mask, x + 1, y) * right;
    const float lower =
        logit_at(mask, x, y + 1) * (1 - right) + logit_at(mask, x + 1, y + 1) * right;
    return upper * (1 - down) + lower * down > 0;
}

/* Cell x, y lies between the pixels x - 1 and x, and y - 1 and y. It holds how many of those four
 * are inside, so with 0 or 4 there is nothing to interpolate. */
enum { CELLS = SIDE + 1 };
typedef struct cells {
    uint8_t inside[CELLS][CELLS];
} cells;

static void count_corners(const fv_blaze_mask *mask, cells *c)
{
    uint8_t above[CELLS] = {0};
    for (int y = 0; y < CELLS; y++) {
        uint8_t row[CELLS + 1] = {0};
        for (int x = 0; y < SIDE && x < SIDE; x++) row[x + 1] = mask->logits[y][x] > 0;
        for (int x = 0; x < CELLS; x++) {
            const uint8_t pair = row[x] + row[x + 1];
            c->inside[y][x] = above[x] + pair;
            above[x] = pair;
        }
    }
}

/* How many of `most` points, from `at` on, lie in cells wholly on that side. It counts in 32.32
 * fixed point, as nearly all of a mask's time goes here. */
static int64_t plain_steps(const cells *c, fv_point at, fv_point step, bool inside, int64_t most)
{
    if (!(fabsf(at.x) + fabsf(at.y) + (fabsf(step.x) + fabsf(step.y)) * (float)(most + 1) <
          0x1p30f))
        return 0;
    int64_t x = (int64_t)((at.x + 1) * 0x1p32f), y = (int64_t)((at.y + 1) * 0x1p32f), i = 0;
    const int64_t step_x = (int64_t)(step.x * 0x1p32f), step_y = (int64_t)(step.y * 0x1p32f);
    for (; i < most; i++, x += step_x, y += step_y) {
        const uint64_t column = (uint64_t)x >> 32, row = (uint64_t)y >> 32;
        if ((column < CELLS && row < CELLS ? c->inside[row][column] : 0) != 4 * inside) break;
    }
    return i;
}

typedef struct region {
    int64_t left, top, right, bottom; /* the last two are past it */
} region;

static int64_t within(float value, int32_t limit)
{
    return (int64_t)fminf(fmaxf(value, 0), (float)limit);
}

/* The frame's pixels that the mask can cover. */
static region find_region(const fv_blaze_mask *mask, int32_t width, int32_t height)
{
    fv_point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int y = 0; y < SIDE; y++) {
        uint8_t first = SIDE - 1, last = 0, column = 0; /* in bytes, so that it is vectorised */
        for (int x = 0; x < SIDE; x++, column++) {
            const uint8_t inside = mask->logits[y][x] > 0 ? UINT8_MAX : 0;
            const uint8_t as_first = column | (uint8_t)~inside, as_last = column & inside;
            first = as_first < first ? as_first : first;
            last = as_last > last ? as_last : last;
        }
        if (first > last) continue;
        for (int corner = 0; corner < 4; corner++) {
            const int x = corner % 2 ? last + 1 : first - 1, line = corner / 2 ? y + 1 : y - 1;
            const fv_point at = fv_point_map(&mask->crop, (fv_point){(float)x, (float)line});
            low = (fv_point){fminf(low.x, at.x), fminf(low.y, at.y)};
            high = (fv_point){fmaxf(high.x, at.x), fmaxf(high.y, at.y)};
        }
    }
    return (region){within(low.x, width), within(low.y, height), within(high.x + 1, width),
                    within(high.y + 1, height)};
}

/* The pixels, counted down the columns, at which the mask begins or ends. */
typedef struct changes {
    uint32_t *at;
    size_t capacity, count; /* those past the capacity are only counted */
    int64_t last;
} changes;

/* An end at the foot of a column and a beginning at the head of the next undo each other. */
static void change_at(changes *c, int64_t pixel)
{
    if (pixel == c->last) {
        c->count--;
        c->last = -1;
        return;
    }
    if (c->count < c->capacity) c->at[c->count] = (uint32_t)pixel;
    c->count++;
    c->last = pixel;
}

/* Threads take bands of columns. One with more changes than usual is traced again, in its turn. */
enum { BANDS = 8, USUAL_CHANGES = 1024 };

typedef struct tracing {
    const fv_blaze_mask *mask;
    fv_affine to_crop;
    region box;
    int64_t height, stride;
    cells corners;
    changes *bands;
} tracing;

static fv_point in_crop(const tracing *t, int64_t x, int64_t y)
{
    return fv_point_map(&t->to_crop, (fv_point){(float)x, (float)y});
}

static void trace_column(const tracing *t, int64_t x, changes *found)
{
    const int64_t stride = t->stride, top = t->box.top, bottom = t->box.bottom;
    const fv_point step = {(float)(t->to_crop.xy * (double)stride),
                           (float)(t->to_crop.yy * (double)stride)};
    bool is_inside = false;
    for (int64_t y = top; y < bottom;) {
        const int64_t ahead = y == top ? y : fv_min(y + stride, bottom) - 1;
        const fv_point at = in_crop(t, x, ahead);
        if (covers(t->mask, at) == is_inside) {
            const int64_t most = (bottom - 1 - ahead) / stride;
            const fv_point next = {at.x + step.x, at.y + step.y};
            y = ahead + 1 + stride * plain_steps(&t->corners, next, step, is_inside, most);
            continue;
        }
        while (covers(t->mask, in_crop(t, x, y)) == is_inside) y++;
        change_at(found, x * t->height + y++);
        is_inside = !is_inside;
    }
    if (is_inside) change_at(found, x * t->height + bottom);
}

static void trace_band(const tracing *t, int64_t band, changes *found)
{
    const int64_t left = t->box.left, width = t->box.right - left;
    for (int64_t x = width * band / BANDS; x < width * (band + 1) / BANDS; x++)
        trace_column(t, left + x, found);
}

static void trace_task(const void *work, int64_t band, int worker)
{
    (void)worker;
    const tracing *t = work;
    changes found = t->bands[band]; /* neighbours share a cache line */
    trace_band(t, band, &found);
    t->bands[band] = found;
}

size_t fv_blaze_mask_runs(const fv_blaze_mask *mask, int32_t width, int32_t height,
                          fv_threads *threads, uint32_t *runs, size_t capacity)
{
    uint32_t kept[BANDS][USUAL_CHANGES];
    changes bands[BANDS], all = {runs, capacity, .last = -1};
    for (int i = 0; i < BANDS; i++) bands[i] = (changes){kept[i], USUAL_CHANGES, .last = -1};
    /* Nothing much smaller than a pixel of the crop can lie between two samples. */
    const int64_t stride = fv_max(1, within((float)hypot(mask->crop.xx, mask->crop.yx), height));
    tracing t = {mask,   inverse(&mask->crop), find_region(mask, width, height), height,
                 stride, .bands = bands};
    count_corners(mask, &t.corners);
    fv_parallel_for(threads, BANDS, trace_task, &t);
    for (int i = 0; i < BANDS; i++) {
        if (bands[i].count > USUAL_CHANGES)
            trace_band(&t, i, &all);
        else
            for (size_t j = 0; j < bands[i].count; j++) change_at(&all, kept[i][j]);
    }
    const int64_t pixels = (int64_t)width * height;
    if (all.last != pixels) change_at(&all, pixels);
    for (size_t i = fv_min(all.count, capacity); i > 1; i--) runs[i - 1] -= runs[i - 2];
    return all.count;
}
