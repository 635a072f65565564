/* Which pixels an output pixel is made of. Both C and CUDA read this file.
 *
 * A pixel has samples on a lattice (one, except in RoIAlign), and a sample has taps along each of
 * three axes, of which an image uses the last two. Pixels' centres are at whole numbers. */
#ifndef FV_OPS_SAMPLE_PROBE_H
#define FV_OPS_SAMPLE_PROBE_H

#include "device/both.h"
#include "ops/index/places.h"
#include "ops/resize/taps.h"

enum { FV_SAMPLE_AXES = 3 };
#define FV_REACH 0x1p30f /* places are held within this, so that they fit an int32_t */

typedef struct fv_sampler {
    fv_op_kind op;
    fv_sample_attrs attrs; /* with the border that taps are folded by */
    int32_t images, first_axis, in[FV_SAMPLE_AXES], out[FV_SAMPLE_AXES];
    const void *places, *owners; /* the boxes or the grid, and the image of each box */
    fv_dtype place_type, owner_type;
    int64_t place_pitch;
} fv_sampler;

/* Sample i, from `first` to before `end`, is at start + i * step. */
typedef struct fv_track {
    float start, step;
    int32_t first, end;
} fv_track;

typedef struct fv_probe {
    int64_t image; /* as given: it may be out of range */
    fv_track tracks[FV_SAMPLE_AXES];
    float gain;
    bool outside;  /* the pixel is attrs.outside */
    bool has_zero; /* there is no sample, or one is off the image: it matters to a maximum */
} fv_probe;

/* Takes NaN to the lower end. */
FV_ELEMENT float fv_within_reach(float place)
{
    return fminf(fmaxf(place, -FV_REACH), FV_REACH);
}

FV_ELEMENT float fv_place_number(const fv_sampler *s, int32_t row, int column)
{
    return (float)fv_element_real(s->places, s->place_type, row * s->place_pitch + column);
}

FV_ELEMENT void fv_probe_bin(const fv_sampler *s, int32_t box, int axis, int32_t bin,
                             fv_probe *probe)
{
    const float shift = s->attrs.aligned ? 0.5f : 0.0f, in = (float)s->in[axis];
    const float low = FV_PRODUCT(fv_place_number(s, box, 2 - axis), s->attrs.scale) - shift;
    const float length =
        FV_PRODUCT(fv_place_number(s, box, 4 - axis), s->attrs.scale) - shift - low;
    const float size = (s->attrs.aligned ? length : fmaxf(length, 1.0f)) / (float)s->out[axis];
    const float samples = s->attrs.samples ? (float)s->attrs.samples : ceilf(fv_within_reach(size));
    fv_track track = {0.0f, size / samples, 0, (int32_t)samples};
    track.start = low + FV_PRODUCT((float)bin, size) + 0.5f * track.step;
    const float last = track.start + FV_PRODUCT(samples - 1.0f, track.step);
    probe->has_zero |=
        !(samples >= 1.0f && fminf(track.start, last) >= -1.0f && fmaxf(track.start, last) <= in);
    if (!s->attrs.samples && samples > 1.0f) { /* steps are over half a pixel: few can count */
        const float first = fmaxf(fv_within_reach((-2.0f - track.start) / track.step), 0.0f);
        const float end = fv_within_reach((in + 1.0f - track.start) / track.step + 2.0f);
        track.first = (int32_t)first;
        track.end = (int32_t)fminf(fminf(samples, end), first + 2.0f * in + 8.0f);
    }
    probe->tracks[axis] = track;
    probe->gain /= fmaxf(samples, 1.0f);
}

FV_ELEMENT void fv_probe_crop(const fv_sampler *s, int32_t box, int axis, int32_t i,
                              fv_probe *probe)
{
    const float low = fv_place_number(s, box, axis - 1), high = fv_place_number(s, box, axis + 1);
    const float last = (float)(s->in[axis] - 1), steps = (float)(s->out[axis] - 1);
    const float place =
        steps > 0.0f ? FV_PRODUCT(low, last) + FV_PRODUCT((float)i, (high - low) * last / steps)
                     : 0.5f * (low + high) * last;
    probe->tracks[axis].start = place;
    probe->outside |= !(place >= 0.0f && place <= last);
}

/* A grid's numbers run from -1 to 1. */
FV_ELEMENT float fv_grid_place(const fv_sampler *s, int axis, float number)
{
    const float twice = number + 1.0f, in = (float)s->in[axis];
    return s->attrs.aligned ? twice * 0.5f * (in - 1.0f) : (FV_PRODUCT(twice, in) - 1.0f) * 0.5f;
}

/* For an output pixel, counted through the batch. */
FV_ELEMENT fv_probe fv_probe_of(const fv_sampler *s, int32_t pixel)
{
    const fv_track single = {0.0f, 0.0f, 0, 1};
    const int32_t row = pixel / s->out[2], item = row / (s->out[0] * s->out[1]);
    fv_probe probe = {item, {single, single, single}, 1.0f, false, false};
    if (s->op == FV_OP_GRID_SAMPLE) {
        for (int axis = 0; axis < FV_SAMPLE_AXES; axis++) {
            if (axis < s->first_axis) continue;
            probe.tracks[axis].start = fv_grid_place(s, axis, fv_place_number(s, pixel, 2 - axis));
        }
        return probe;
    }
    probe.image = fv_element_integer(s->owners, s->owner_type, item);
    for (int axis = 1; axis < FV_SAMPLE_AXES; axis++) {
        const int32_t i = axis == 1 ? row - item * s->out[1] : pixel - row * s->out[2];
        if (s->op == FV_OP_CROP)
            fv_probe_crop(s, item, axis, i, &probe);
        else
            fv_probe_bin(s, item, axis, i, &probe);
    }
    return probe;
}

/* The taps of one sample along one axis. */
typedef struct fv_spot {
    int32_t first, count;
    float past_first;
} fv_spot;

FV_ELEMENT fv_spot fv_spot_of(const fv_sampler *s, const fv_probe *probe, int axis, int32_t sample)
{
    fv_spot spot = {0, 1, 0.0f};
    if (axis < s->first_axis) return spot;
    const fv_track track = probe->tracks[axis];
    float place = fv_within_reach(track.start + FV_PRODUCT((float)sample, track.step));
    if (s->op == FV_OP_ROI_ALIGN) {
        if (place < -1.0f || place > (float)s->in[axis]) spot.count = 0;
        place = fminf(fmaxf(place, 0.0f), (float)(s->in[axis] - 1));
    }
    if (s->attrs.interpolation != FV_LINEAR && s->attrs.interpolation != FV_CUBIC) {
        spot.first = (int32_t)(s->op == FV_OP_CROP ? roundf(place) : rintf(place));
        return spot;
    }
    const int32_t radius = s->attrs.interpolation == FV_CUBIC ? 2 : 1;
    const float below = floorf(place);
    spot.first = (int32_t)below - (radius - 1);
    spot.count *= 2 * radius;
    spot.past_first = place - below + (float)(radius - 1);
    return spot;
}

typedef struct fv_tap {
    int32_t input; /* -1: it reads zero */
    float weight;
} fv_tap;

FV_ELEMENT fv_tap fv_tap_of(const fv_sampler *s, int axis, fv_spot spot, int32_t index)
{
    const float distance = fabsf(spot.past_first - (float)index);
    fv_tap tap = {spot.first + index,
                  spot.count == 4 ? fv_cubic_weight(distance, -0.75f) : 1.0f - distance};
    if (tap.input < 0 || tap.input >= s->in[axis])
        tap.input = s->attrs.border == FV_BORDER_ZEROS
                        ? -1
                        : (int32_t)fv_fold(s->attrs.border, tap.input, s->in[axis]);
    return tap;
}

#ifdef __CUDACC__
#define FV_ROLLED _Pragma("unroll 1")
#else
#define FV_ROLLED
#endif

/* Runs `statement` for each tap of each sample, with the input's `tap_pixel`, counted through the
 * batch, and `tap_weight`. It passes over those that read zero. */
#define FV_EACH_TAP(s, probe, statement)                                                     \
    for (int32_t sy = (probe)->tracks[1].first; sy < (probe)->tracks[1].end; sy++) {         \
        const fv_spot deep = fv_spot_of(s, probe, 0, 0), down = fv_spot_of(s, probe, 1, sy); \
        for (int32_t sx = (probe)->tracks[2].first; sx < (probe)->tracks[2].end; sx++) {     \
            const fv_spot across = fv_spot_of(s, probe, 2, sx);                              \
            FV_ROLLED for (int32_t iz = 0; iz < deep.count; iz++)                            \
                FV_ROLLED for (int32_t iy = 0; iy < down.count; iy++)                        \
            {                                                                                \
                const fv_tap tz = fv_tap_of(s, 0, deep, iz), ty = fv_tap_of(s, 1, down, iy); \
                const int64_t tap_row =                                                      \
                    ((probe)->image * (s)->in[0] + tz.input) * (s)->in[1] + ty.input;        \
                FV_ROLLED for (int32_t ix = 0; ix < across.count; ix++)                      \
                {                                                                            \
                    const fv_tap tx = fv_tap_of(s, 2, across, ix);                           \
                    if ((tz.input | ty.input | tx.input) < 0) continue;                      \
                    const int64_t tap_pixel = tap_row * (s)->in[2] + tx.input;               \
                    const float tap_weight = tz.weight * ty.weight * tx.weight;              \
                    statement;                                                               \
                }                                                                            \
            }                                                                                \
        }                                                                                    \
    }

#endif
