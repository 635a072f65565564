/* The enlarged maps themselves, for callers who ask for them. */
#include "pose/openpose/grouping.h"

typedef struct enlarge_work {
    const fv_maps *maps;
    float *out;
} enlarge_work;

/* A strip of pixel columns: four rows of cells are enlarged across, and serve eight rows of pixels.
 */
enum { STRIP = 16 * FV_CELL };

static void enlarge_strip(const fv_maps *maps, const float *channel, int left, float *out)
{
    const int width = maps->width * FV_CELL, columns = fv_clamp_int(width - left, 0, STRIP);
    fv_map_taps across[STRIP];
    for (int x = 0; x < columns; x++)
        across[x] = fv_map_taps_at(left + x, maps->width, maps->channels);

    float rows[4][STRIP];
    for (int y = 0; y < maps->height * FV_CELL; y++) {
        const fv_map_taps down = fv_map_taps_at(y, maps->height, maps->width * maps->channels);
        if (y == 0 || y % FV_CELL == FV_CELL / 2)
            for (int j = 0; j < 4; j++)
                for (int x = 0; x < columns; x++)
                    rows[j][x] = fv_map_blend(channel + down.offsets[j], &across[x]);
        for (int x = 0; x < columns; x++)
            out[y * width + left + x] =
                fv_cubic_blend(down.cubic, rows[0][x], rows[1][x], rows[2][x], rows[3][x]);
    }
}

static void enlarge_channel(const void *opaque, int64_t channel, int worker)
{
    (void)worker;
    const enlarge_work *work = opaque;
    const fv_maps *maps = work->maps;
    float *out = work->out + channel * maps->height * maps->width * FV_CELL * FV_CELL;
    for (int left = 0; left < maps->width * FV_CELL; left += STRIP)
        enlarge_strip(maps, maps->data + channel, left, out);
}

void fv_enlarge_maps(const fv_maps *maps, fv_threads *threads, float *out)
{
    const enlarge_work work = {maps, out};
    fv_parallel_for(threads, maps->channels, enlarge_channel, &work);
}
