/* The peaks of a part's enlarged map: pixels above the threshold and above all eight neighbours.
 *
 * The map is searched a cell at a time. A cell's pixels, and the ring round them, depend on the
 * 5 x 5 cells about it, whose range rules most cells out. The result is a mask for each cell, with
 * bit 8 * y + x set for a peak, from which the peaks are then listed in row-major order. */
#ifndef FV_POSE_OPENPOSE_PEAKS_H
#define FV_POSE_OPENPOSE_PEAKS_H

#include "pose/openpose/maps.h"

#include <stdbool.h>

enum {
    FV_MAX_PEAKS = 127, /* of one part; as in OpenPose, later ones are lost whatever their score */
    FV_PATCH_CELLS = 5,
    FV_PATCH_PIXELS = FV_CELL + 2,
    FV_WINDOW_SIDE = 7, /* of the window whose centroid is a peak's position */
    FV_WINDOW_PIXELS = FV_WINDOW_SIDE * FV_WINDOW_SIDE
};

typedef struct fv_pixel {
    int32_t x, y;
} fv_pixel;

typedef struct fv_peak {
    float x, y, score;
} fv_peak;

typedef struct fv_part_peaks {
    int32_t count;
    fv_peak peaks[FV_MAX_PEAKS];
} fv_part_peaks;

typedef struct fv_patch {
    float cells[FV_PATCH_CELLS][FV_PATCH_CELLS];
} fv_patch;

FV_BOTH float fv_larger(float a, float b)
{
    return a > b ? a : b;
}

FV_BOTH float fv_smaller(float a, float b)
{
    return a < b ? a : b;
}

/* A pixel's negative weights add up to 0.314 at most, in the map's top left corner. */
FV_BOTH bool fv_patch_can_peak(float lowest, float highest, float threshold)
{
    return highest + FV_PRODUCT(0.32f, highest - lowest) > threshold;
}

FV_BOTH void fv_patch_load(const fv_maps *maps, int part, int column, int row, fv_patch *patch)
{
    FV_UNROLL_ON_GPU
    for (int j = 0; j < FV_PATCH_CELLS; j++) {
        const int y = fv_clamp_int(row + j - 2, 0, maps->height - 1);
        for (int i = 0; i < FV_PATCH_CELLS; i++) {
            const int x = fv_clamp_int(column + i - 2, 0, maps->width - 1);
            patch->cells[j][i] = maps->data[(y * maps->width + x) * maps->channels + part];
        }
    }
}

/* Pixel `index` of the ten along a patch, from its five cells on that line. */
FV_BOTH float fv_patch_blend(int index, bool first_cell, float a, float b, float c, float d,
                             float e)
{
    if (first_cell || index >= FV_PATCH_PIXELS / 2)
        return fv_cubic_blend(fv_cubic_at(2 * index - 9), b, c, d, e);
    return fv_cubic_blend(fv_cubic_at(2 * index + 7), a, b, c, d);
}

FV_BOTH void fv_patch_enlarge(const fv_patch *patch, bool first_column, bool first_row,
                              float pixels[FV_PATCH_PIXELS][FV_PATCH_PIXELS])
{
    float rows[FV_PATCH_CELLS][FV_PATCH_PIXELS];
    FV_UNROLL_ON_GPU
    for (int j = 0; j < FV_PATCH_CELLS; j++) {
        const float *cells = patch->cells[j];
        FV_UNROLL_ON_GPU
        for (int x = 0; x < FV_PATCH_PIXELS; x++)
            rows[j][x] =
                fv_patch_blend(x, first_column, cells[0], cells[1], cells[2], cells[3], cells[4]);
    }
    FV_UNROLL_ON_GPU
    for (int y = 0; y < FV_PATCH_PIXELS; y++) {
        FV_UNROLL_ON_GPU
        for (int x = 0; x < FV_PATCH_PIXELS; x++)
            pixels[y][x] = fv_patch_blend(y, first_row, rows[0][x], rows[1][x], rows[2][x],
                                          rows[3][x], rows[4][x]);
    }
}

FV_BOTH float fv_largest_of_three(const float *values)
{
    return fv_larger(fv_larger(values[0], values[1]), values[2]);
}

/* The mask of the cell at the patch's centre. The map's outermost pixels are never peaks. */
FV_BOTH uint64_t fv_patch_peaks(const fv_maps *maps, const fv_patch *patch, int column, int row,
                                float threshold)
{
    float pixels[FV_PATCH_PIXELS][FV_PATCH_PIXELS];
    fv_patch_enlarge(patch, column == 0, row == 0, pixels);
    uint64_t mask = 0;
    FV_UNROLL_ON_GPU
    for (int y = 0; y < FV_CELL; y++) {
        float rivals[FV_CELL];
        FV_UNROLL_ON_GPU
        for (int x = 0; x < FV_CELL; x++) {
            const float beside = fv_larger(pixels[y + 1][x], pixels[y + 1][x + 2]);
            const float over = fv_larger(fv_largest_of_three(&pixels[y][x]),
                                         fv_largest_of_three(&pixels[y + 2][x]));
            rivals[x] = fv_larger(fv_larger(beside, over), threshold);
        }
        FV_UNROLL_ON_GPU
        for (int x = 0; x < FV_CELL; x++) {
            const float value = pixels[y + 1][x + 1];
            if (value > rivals[x] && value < FV_MAP_LIMIT) mask |= (uint64_t)1 << (FV_CELL * y + x);
        }
    }
    const uint64_t left_edge = 0x0101010101010101u, top_edge = 0xff;
    if (column == 0) mask &= ~left_edge;
    if (row == 0) mask &= ~top_edge;
    if (column == maps->width - 1) mask &= ~(left_edge << 7);
    if (row == maps->height - 1) mask &= ~(top_edge << 56);
    return mask;
}

/* Appends the peaks in row `y` of pixels to the `count` in `found`, while there is room, and gives
 * the new count. `masks` are one part's. */
FV_BOTH int fv_list_row_peaks(const uint64_t *masks, int width, int y, fv_pixel *found, int count)
{
    masks += y / FV_CELL * width;
    for (int column = 0; column < width; column++) {
        uint32_t bits = (uint32_t)(masks[column] >> (y % FV_CELL * FV_CELL)) & 0xff;
        for (int x = column * FV_CELL; bits && count < FV_MAX_PEAKS; x++, bits >>= 1) {
            const fv_pixel pixel = {x, y};
            if (bits & 1) found[count++] = pixel;
        }
    }
    return count;
}

/* What pixel `index` of the window round a peak weighs. */
FV_BOTH float fv_window_weight(const fv_maps *maps, int part, fv_pixel peak, int index)
{
    const int x = peak.x + index % FV_WINDOW_SIDE - FV_WINDOW_SIDE / 2;
    const int y = peak.y + index / FV_WINDOW_SIDE - FV_WINDOW_SIDE / 2;
    if (x < 0 || y < 0 || x >= maps->width * FV_CELL || y >= maps->height * FV_CELL) return 0;
    const float value = fv_map_pixel(maps, part, x, y);
    return value > 0 && value < FV_MAP_LIMIT ? value : 0;
}

FV_BOTH fv_peak fv_window_centroid(const float *weights, fv_pixel peak, float shift)
{
    float x = 0, y = 0, total = 0;
    for (int j = 0; j < FV_WINDOW_SIDE; j++) {
        for (int i = 0; i < FV_WINDOW_SIDE; i++) {
            const int pixel_x = peak.x + i - FV_WINDOW_SIDE / 2,
                      pixel_y = peak.y + j - FV_WINDOW_SIDE / 2;
            const float weight = weights[j * FV_WINDOW_SIDE + i];
            x += FV_PRODUCT((float)pixel_x, weight);
            y += FV_PRODUCT((float)pixel_y, weight);
            total += weight;
        }
    }
    const fv_peak result = {x / total + shift, y / total + shift, weights[FV_WINDOW_PIXELS / 2]};
    return result;
}

#endif
