/* The places of pooled maxima, a vector of channels at a time. */
#ifndef FV_OPS_POOL_MAXIMA_SIMD_H
#define FV_OPS_POOL_MAXIMA_SIMD_H

#include "ops/pool/pool_cpu.h"

/* Each lane's pixel within the image, or -1. */
FV_INLINE fv_vec pixels_of_maxima(const fv_maxima *m, const float *image, const fv_reached at[3],
                                  int lanes)
{
    const fv_sweep d = m->sweeps[0], h = m->sweeps[1], w = m->sweeps[2];
    fv_vec found = fv_vec_all(-1), best = found;
    bool is_first = true;
    for (int32_t z = at[0].first; z < at[0].end; z += d.dilation)
        for (int32_t y = at[1].first; y < at[1].end; y += h.dilation)
            for (int32_t x = at[2].first; x < at[2].end; x += w.dilation, is_first = false) {
                const int32_t pixel = (z * h.in + y) * w.in + x;
                const fv_vec value = fv_vec_load_some(image + pixel * m->x_pitch, lanes);
                const fv_vec place = fv_vec_all((float)pixel);
                found = is_first ? place : fv_vec_if_less(best, value, place, found);
                best = is_first ? value : fv_vec_max(value, best);
            }
    return found;
}

void FV_SIMD_NAME(fv_find_maxima)(const fv_maxima *given, fv_span outputs)
{
    const fv_maxima m = *given;
    const fv_sweep d = m.sweeps[0], h = m.sweeps[1], w = m.sweeps[2];
    const int64_t pixel_step = fv_place_numbered(&m, 0, 1, 0);
    const int64_t channel_step = fv_place_numbered(&m, 0, 0, 1);
    for (int32_t output = (int32_t)outputs.first; output < outputs.end; output++) {
        const int32_t row = output / w.out, slab = row / h.out, image = slab / d.out;
        const fv_reached at[] = {fv_reached_by(d, slab % d.out), fv_reached_by(h, row % h.out),
                                 fv_reached_by(w, output % w.out)};
        const float *x = (const float *)m.x + (int64_t)image * d.in * h.in * w.in * m.x_pitch;
        for (int32_t first = 0; first < m.channels; first += FV_LANES) {
            const int lanes = (int)fv_min(m.channels - first, FV_LANES);
            float pixels[FV_LANES];
            fv_vec_store(pixels, pixels_of_maxima(&m, x + first, at, lanes));
            const int64_t start = fv_place_numbered(&m, image, 0, first);
            int64_t *to = m.out + output * m.out_pitch + first;
            for (int i = 0; i < lanes; i++)
                to[i] =
                    pixels[i] < 0 ? -1 : start + i * channel_step + (int32_t)pixels[i] * pixel_step;
        }
    }
}

#endif
