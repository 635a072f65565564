#include "calibrate/levels.h"

#include "core/arith.h"
#include "core/error.h"
#include "device/cpu.h"
#include "image/grey.h"

enum { SMALLEST_SIDE = 48 };

static void halve(const fv_grey_level *from, const fv_grey_level *to)
{
    const int64_t width = to->width;
    for (int64_t y = 0; y < to->height; y++) {
        const uint8_t *above = from->pixels + 2 * y * from->width, *below = above + from->width;
        uint8_t *restrict out = to->pixels + y * width;
        for (int64_t x = 0; x < width; x++)
            out[x] =
                (uint8_t)((above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1] + 2) >>
                          2);
    }
}

fv_status fv_grey_levels_make(const fv_image *image, fv_region *memory, fv_grey_levels *levels,
                              fv_error *err)
{
    fv_frame frame;
    FV_TRY(fv_frame_from_image(image, &frame, err));
    fv_grey_level next = {.width = frame.width, .height = frame.height, .scale = 1};
    levels->count = 0;
    do {
        next.pixels = fv_region_alloc(memory, next.width, next.height);
        if (!next.pixels) return fv_fail_memory(err);
        levels->at[levels->count++] = next;
        next = (fv_grey_level){NULL, next.width / 2, next.height / 2, next.scale * 2};
    } while (levels->count < FV_MAX_GREY_LEVELS &&
             fv_min(next.width, next.height) >= SMALLEST_SIDE);
    fv_grey_row_fn *grey_row = FV_SIMD_PICK(fv_cpu_best_level(), fv_grey_row);
    for (int32_t y = 0; y < frame.height; y++)
        grey_row(&frame, y, levels->at[0].pixels + (int64_t)y * frame.width);
    for (int i = 1; i < levels->count; i++) halve(&levels->at[i - 1], &levels->at[i]);
    return FV_OK;
}

static double within(double value, double most)
{
    return value < 0 ? 0 : value > most ? most : value;
}

double fv_grey_at(const fv_grey_level *level, double x, double y)
{
    x = within(fv_to_level(level, x), level->width - 1);
    y = within(fv_to_level(level, y), level->height - 1);
    const int64_t left = (int64_t)x, top = (int64_t)y;
    const double across = x - (double)left, down = y - (double)top;
    const uint8_t *above = level->pixels + top * level->width + left;
    const uint8_t *below = down > 0 ? above + level->width : above;
    const int right = across > 0;
    return (above[0] + (above[right] - above[0]) * across) * (1 - down) +
           (below[0] + (below[right] - below[0]) * across) * down;
}
