/* Where the maximum of a pooling window is. Both C and CUDA read this file. */
#ifndef FV_OPS_POOL_MAXIMA_H
#define FV_OPS_POOL_MAXIMA_H

#include "core/element.h"
#include "ops/window.h"

typedef struct fv_maxima {
    const void *x;
    int64_t *out;
    fv_dtype type;
    fv_numbering numbering;
    int64_t x_pitch, out_pitch;
    int32_t count, channels;
    fv_sweep sweeps[3]; /* an image has a depth of 1 */
} fv_maxima;

FV_ELEMENT int64_t fv_place_numbered(const fv_maxima *m, int64_t image, int64_t pixel,
                                     int64_t channel)
{
    const int64_t depth = m->sweeps[0].in, height = m->sweeps[1].in, width = m->sweeps[2].in;
    const int64_t pixels = depth * height * width;
    if (m->numbering == FV_NUMBER_WITHIN_IMAGE) return pixel * m->channels + channel;
    if (m->numbering == FV_NUMBER_CHANNELS_LAST)
        return (image * pixels + pixel) * m->channels + channel;
    if (m->numbering == FV_NUMBER_COLUMNS_FIRST)
        pixel = (pixel % width * height + pixel / width % height) * depth + pixel / width / height;
    return (image * m->channels + channel) * pixels + pixel;
}

/* Writes one output, by its row-major index: -1 for a window that is all padding. */
FV_ELEMENT void fv_find_maximum(const fv_maxima *m, int32_t index)
{
    const fv_sweep d = m->sweeps[0], h = m->sweeps[1], w = m->sweeps[2];
    const int32_t output = index / m->channels, channel = index % m->channels;
    const int32_t row = output / w.out, slab = row / h.out, image = slab / d.out;
    int32_t found = -1;
    double best = 0;
    for (int32_t kz = 0, z = slab % d.out * d.stride - d.before; kz < d.taps; kz++, z += d.dilation)
        for (int32_t ky = 0, y = row % h.out * h.stride - h.before; ky < h.taps;
             ky++, y += h.dilation)
            for (int32_t kx = 0, x = output % w.out * w.stride - w.before; kx < w.taps;
                 kx++, x += w.dilation) {
                if (z < 0 || z >= d.in || y < 0 || y >= h.in || x < 0 || x >= w.in) continue;
                const int32_t pixel = (z * h.in + y) * w.in + x;
                const int64_t at = ((int64_t)image * d.in * h.in * w.in + pixel) * m->x_pitch;
                const double value = fv_element_real(m->x, m->type, at + channel);
                if (found >= 0 && !(value > best)) continue;
                found = pixel;
                best = value;
            }
    m->out[output * m->out_pitch + channel] =
        found < 0 ? -1 : fv_place_numbered(m, image, found, channel);
}

#endif
