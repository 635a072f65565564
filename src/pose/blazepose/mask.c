#include "pose/blazepose/mask.h"

#include "core/arith.h"
#include "pose/blazepose/points.h"

enum { SIDE = FV_BLAZE_CROP_SIDE, LEAST_LOGIT = -127 };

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
        int first = 0, last = SIDE - 1;
        while (first < SIDE && mask->logits[y][first] <= 0) first++;
        if (first == SIDE) continue;
        while (mask->logits[y][last] <= 0) last--;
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

typedef struct run_writer {
    uint32_t *runs;
    size_t capacity, count;
    int64_t start; /* of the present run */
} run_writer;

static void change_at(run_writer *writer, int64_t pixel)
{
    if (writer->count < writer->capacity)
        writer->runs[writer->count] = (uint32_t)(pixel - writer->start);
    writer->count++;
    writer->start = pixel;
}

static fv_point in_crop(const fv_affine *to_crop, int64_t x, int64_t y)
{
    return fv_point_map(to_crop, (fv_point){(float)x, (float)y});
}

size_t fv_blaze_mask_runs(const fv_blaze_mask *mask, int32_t width, int32_t height, uint32_t *runs,
                          size_t capacity)
{
    const fv_affine to_crop = inverse(&mask->crop);
    const region box = find_region(mask, width, height);
    cells corners;
    count_corners(mask, &corners);
    /* Nothing much smaller than a pixel of the crop can lie between two samples. */
    const int64_t stride = fv_max(1, within((float)hypot(mask->crop.xx, mask->crop.yx), height));
    const fv_point step = {(float)(to_crop.xy * (double)stride),
                           (float)(to_crop.yy * (double)stride)};
    run_writer writer = {.runs = runs, .capacity = capacity};
    for (int64_t x = box.left; x < box.right; x++) {
        for (int64_t y = box.top; y < box.bottom;) {
            const bool is_inside = writer.count % 2;
            const int64_t ahead = y == box.top ? y : fv_min(y + stride, box.bottom) - 1;
            const fv_point at = in_crop(&to_crop, x, ahead);
            if (covers(mask, at) == is_inside) {
                const int64_t most = (box.bottom - 1 - ahead) / stride;
                const fv_point next = {at.x + step.x, at.y + step.y};
                y = ahead + 1 + stride * plain_steps(&corners, next, step, is_inside, most);
                continue;
            }
            while (covers(mask, in_crop(&to_crop, x, y)) == is_inside) y++;
            change_at(&writer, x * height + y++);
        }
        const bool adjoins = box.top == 0 && box.bottom == height && x + 1 < box.right;
        if (writer.count % 2 && !adjoins) change_at(&writer, x * height + box.bottom);
    }
    const int64_t pixels = (int64_t)width * height;
    if (writer.start < pixels) change_at(&writer, pixels);
    return writer.count;
}
