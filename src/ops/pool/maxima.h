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

/* The positions of a window that are on the image, which may be far smaller. */
typedef struct fv_reached {
    int32_t first, end;
} fv_reached;

FV_ELEMENT fv_reached fv_reached_by(fv_sweep sweep, int32_t output)
{
    const int32_t origin = output * sweep.stride - sweep.before;
    const int32_t end = origin + (sweep.taps - 1) * sweep.dilation + 1;
    const fv_reached reached = {
        origin < 0 ? (origin % sweep.dilation + sweep.dilation) % sweep.dilation : origin,
        end < sweep.in ? end : sweep.in};
    return reached;
}

/* Writes one output, by its row-major index: -1 for a window that is all padding. */
FV_ELEMENT void fv_find_maximum(const fv_maxima *m, int32_t index)
{
    const fv_sweep d = m->sweeps[0], h = m->sweeps[1], w = m->sweeps[2];
    const int32_t output = index / m->channels, channel = index % m->channels;
    const int32_t row = output / w.out, slab = row / h.out, image = slab / d.out;
    int32_t found = -1;
    double best = 0;
    const fv_reached zs = fv_reached_by(d, slab % d.out), ys = fv_reached_by(h, row % h.out);
    const fv_reached xs = fv_reached_by(w, output % w.out);
    for (int32_t z = zs.first; z < zs.end; z += d.dilation)
        for (int32_t y = ys.first; y < ys.end; y += h.dilation)
            for (int32_t x = xs.first; x < xs.end; x += w.dilation) {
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
