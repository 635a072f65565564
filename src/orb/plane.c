#include "orb/plane.h"

#include <stdlib.h>
#include <string.h>

static int32_t smooth_in_floats(int32_t pixels[7][7])
{
    static const float weights[4] = {FV_ORB_G0, FV_ORB_G1, FV_ORB_G2, FV_ORB_G3};
    float rows[7] = {0};
    for (int j = 0; j < 7; j++)
        for (int i = 0; i < 7; i++)
            rows[j] = fmaf(weights[abs(i - 3)], (float)pixels[j][i], rows[j]);
    float sum = weights[0] * rows[3];
    for (int j = 1; j <= 3; j++) sum = fmaf(weights[j], rows[3 + j] + rows[3 - j], sum);
    return (int32_t)rintf(sum);
}

static int32_t smooth_in_integers(int32_t pixels[7][7])
{
    static const int32_t weights[4] = {FV_ORB_W0, FV_ORB_W1, FV_ORB_W2, FV_ORB_W3};
    int32_t sum = 32768;
    for (int j = 0; j < 7; j++)
        for (int i = 0; i < 7; i++) sum += weights[abs(j - 3)] * weights[abs(i - 3)] * pixels[j][i];
    return sum >> 16;
}

int32_t fv_orb_smoothed(const fv_orb_plane *plane, int32_t x, int32_t y, bool spread)
{
    if (x < 0 || y < 0 || x >= plane->width || y >= plane->height)
        return fv_orb_mirrored(plane, x, y);
    int32_t columns[7], pixels[7][7];
    for (int i = 0; i < 7; i++) columns[i] = fv_orb_mirror(x + i - 3, plane->width);
    for (int j = 0; j < 7; j++) {
        const uint8_t *row = fv_orb_at(plane, 0, fv_orb_mirror(y + j - 3, plane->height));
        for (int i = 0; i < 7; i++) pixels[j][i] = row[columns[i]];
    }
    return spread ? smooth_in_integers(pixels) : smooth_in_floats(pixels);
}

void fv_orb_describe_slowly(const fv_orb *orb, const fv_orb_plane *plane, const fv_orb_site *site,
                            uint8_t *descriptor)
{
    const fv_orb_rotation by = fv_orb_rotation_by(site->angle);
    const int32_t k = orb->tables.k, bits = k == 2 ? 1 : 2;
    memset(descriptor, 0, FV_ORB_DESCRIPTOR_BYTES);
    for (int32_t bit = 0; bit < 8 * FV_ORB_DESCRIPTOR_BYTES; bit += bits) {
        int32_t samples[4] = {0};
        for (int32_t i = 0; i < k; i++) {
            const int8_t *point = orb->tables.points[bit / bits * k + i];
            samples[i] = fv_orb_smoothed(plane, site->x + fv_orb_rotated_x(by, point[0], point[1]),
                                         site->y + fv_orb_rotated_y(by, point[0], point[1]),
                                         orb->options.spread);
        }
        descriptor[bit / 8] |= fv_orb_compare(k, samples[0], samples[1], samples[2], samples[3])
                               << bit % 8;
    }
}
