/* Warps eight pixels at a time. Each tap is one 32-bit gather where a pixel's channels lie within
 * four bytes, and otherwise one for each channel. */
#include "image/sample.h"

#include <immintrin.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Bytes addressed by 32-bit offsets from `base`. */
typedef struct gather_source {
    const uint8_t *base;
    int32_t origin, stride, row_stride, x_shift, y_shift;
    int32_t last_word; /* the highest offset at which four bytes may be read */
} gather_source;

typedef struct frame_reader {
    gather_source sources[3];
    bool interleaved;     /* sources[0] gives whole pixels */
    int32_t first_bit[3]; /* of each channel in such a pixel */
} frame_reader;

typedef struct rgb_lanes {
    __m256i red, green, blue;
} rgb_lanes;

static bool open_source(const fv_frame *frame, const fv_channel *channel, int64_t further_bytes,
                        gather_source *source)
{
    const fv_byte_range range = fv_channel_range(frame, channel);
    const int64_t bytes = range.end - range.begin + further_bytes;
    *source = (gather_source){.base = range.begin,
                              .origin = (int32_t)(channel->data - range.begin),
                              .stride = (int32_t)channel->stride,
                              .row_stride = (int32_t)channel->row_stride,
                              .x_shift = channel->x_shift,
                              .y_shift = channel->y_shift,
                              .last_word = (int32_t)(bytes - 4)};
    return bytes >= 4 && bytes <= INT32_MAX && !channel->wide_bits;
}

/* False for a frame too small or too widely spread to gather from, or of wide samples. */
static bool open_reader(const fv_frame *frame, frame_reader *reader)
{
    const fv_channel *channels = frame->channels;
    const bool rising = (uintptr_t)channels[0].data <= (uintptr_t)channels[2].data;
    const fv_channel *lowest = &channels[rising ? 0 : 2], *highest = &channels[rising ? 2 : 0];
    const uintptr_t spread = (uintptr_t)highest->data - (uintptr_t)lowest->data;
    reader->interleaved = !frame->is_yuv && spread < 4;
    if (reader->interleaved) {
        for (int c = 0; c < 3; c++) reader->first_bit[c] = 8 * (channels[c].data - lowest->data);
        return open_source(frame, lowest, spread, &reader->sources[0]);
    }
    for (int c = 0; c < 3; c++)
        if (!open_source(frame, &channels[c], 0, &reader->sources[c])) return false;
    return true;
}

INLINE __m256i times(__m256i lanes, int32_t factor)
{
    return _mm256_mullo_epi32(lanes, _mm256_set1_epi32(factor));
}

INLINE __m256i plus(__m256i lanes, int32_t term)
{
    return _mm256_add_epi32(lanes, _mm256_set1_epi32(term));
}

INLINE __m256i clamp_from_zero(__m256i lanes, int32_t high)
{
    return _mm256_min_epi32(_mm256_max_epi32(lanes, _mm256_setzero_si256()),
                            _mm256_set1_epi32(high));
}

INLINE __m256i shift_right(__m256i lanes, int32_t bits)
{
    return _mm256_srlv_epi32(lanes, _mm256_set1_epi32(bits));
}

INLINE __m256i low_byte(__m256i lanes)
{
    return _mm256_and_si256(lanes, _mm256_set1_epi32(255));
}

/* A word that would pass the end is read further back, and shifted into place. */
INLINE __m256i gather(const gather_source *source, __m256i x, __m256i y)
{
    const __m256i across = times(shift_right(x, source->x_shift), source->stride);
    const __m256i down = times(shift_right(y, source->y_shift), source->row_stride);
    const __m256i offset = _mm256_add_epi32(plus(down, source->origin), across);
    const __m256i safe = _mm256_min_epi32(offset, _mm256_set1_epi32(source->last_word));
    const __m256i words = _mm256_i32gather_epi32((const int *)(const void *)source->base, safe, 1);
    return _mm256_srlv_epi32(words, _mm256_slli_epi32(_mm256_sub_epi32(offset, safe), 3));
}

INLINE __m256i to_byte(__m256i luma, __m256i chroma)
{
    return clamp_from_zero(_mm256_srai_epi32(_mm256_add_epi32(luma, chroma), 16), 255);
}

INLINE rgb_lanes read_pixels(const fv_frame *frame, const frame_reader *reader, __m256i x,
                             __m256i y)
{
    const __m256i first = gather(&reader->sources[0], x, y);
    if (reader->interleaved)
        return (rgb_lanes){low_byte(shift_right(first, reader->first_bit[0])),
                           low_byte(shift_right(first, reader->first_bit[1])),
                           low_byte(shift_right(first, reader->first_bit[2]))};
    const rgb_lanes raw = {low_byte(first), low_byte(gather(&reader->sources[1], x, y)),
                           low_byte(gather(&reader->sources[2], x, y))};
    if (!frame->is_yuv) return raw;
    const fv_yuv_factors *factors = &frame->yuv;
    const __m256i luma =
        plus(times(raw.red, factors->luma), 32768 - factors->black * factors->luma);
    const __m256i u = plus(raw.green, -128), v = plus(raw.blue, -128);
    return (rgb_lanes){
        to_byte(luma, times(v, factors->red_v)),
        to_byte(luma, _mm256_add_epi32(times(u, factors->green_u), times(v, factors->green_v))),
        to_byte(luma, times(u, factors->blue_u))};
}

INLINE __m128i column_terms(double per_column, int32_t x)
{
    const __m256d columns = _mm256_set1_pd(x) + _mm256_setr_pd(0, 1, 2, 3);
    const __m256d scaled = columns * _mm256_set1_pd(per_column) * _mm256_set1_pd(1024);
    const __m256d above = _mm256_max_pd(scaled, _mm256_set1_pd(-FV_WARP_TERM_LIMIT));
    return _mm256_cvtpd_epi32(_mm256_min_pd(above, _mm256_set1_pd(FV_WARP_TERM_LIMIT)));
}

typedef struct axis_taps {
    __m256i index[4];
    __m256 weight[4];
} axis_taps;

INLINE __m256 tap_weight(int taps, int tap, __m256 fraction)
{
    const __m256 rest = 1.0f - fraction;
    if (taps == 2) return tap ? fraction : rest;
    const __m256 t = tap < 2 ? fraction : rest;
    if (tap == 0 || tap == 3) return -0.75f * t * (t - 1.0f) * (t - 1.0f);
    return (1.25f * t - 2.25f) * t * t + 1.0f;
}

INLINE void find_taps(double per_column, int32_t row_term, int32_t x, int32_t size, bool replicate,
                      int taps, axis_taps *axis)
{
    const __m256i terms =
        _mm256_setr_m128i(column_terms(per_column, x), column_terms(per_column, x + 4));
    const __m256i steps = _mm256_srai_epi32(plus(terms, row_term), 5);
    const __m256 fraction =
        _mm256_cvtepi32_ps(_mm256_and_si256(steps, _mm256_set1_epi32(31))) * (1.0f / FV_WARP_STEPS);
    for (int tap = 0; tap < taps; tap++) {
        const __m256i index = plus(_mm256_srai_epi32(steps, 5), tap + 1 - taps / 2);
        axis->index[tap] = clamp_from_zero(index, size - 1);
        const __m256i counts = _mm256_or_si256(_mm256_cmpeq_epi32(index, axis->index[tap]),
                                               _mm256_set1_epi32(replicate ? -1 : 0));
        axis->weight[tap] =
            _mm256_and_ps(tap_weight(taps, tap, fraction), _mm256_castsi256_ps(counts));
    }
}

INLINE __m256 finish(const fv_warp_style *style, __m256 value)
{
    if (style->round)
        value = _mm256_cvtepi32_ps(clamp_from_zero(_mm256_cvttps_epi32(value + 0.5f), 255));
    return value * style->scale + style->offset;
}

INLINE void store_interleaved(__m256 a, __m256 b, __m256 c, float *out)
{
    /* Each value moves to the lane that it has in one of the three vectors that are stored. */
    a = _mm256_permutevar8x32_ps(a, _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5));
    b = _mm256_permutevar8x32_ps(b, _mm256_setr_epi32(5, 0, 3, 6, 1, 4, 7, 2));
    c = _mm256_permutevar8x32_ps(c, _mm256_setr_epi32(2, 5, 0, 3, 6, 1, 4, 7));
    _mm256_storeu_ps(out, _mm256_blend_ps(_mm256_blend_ps(a, b, 0x92), c, 0x24));
    _mm256_storeu_ps(out + 8, _mm256_blend_ps(_mm256_blend_ps(a, b, 0x24), c, 0x49));
    _mm256_storeu_ps(out + 16, _mm256_blend_ps(_mm256_blend_ps(a, b, 0x49), c, 0x92));
}

INLINE void warp_row(const fv_frame *frame, const frame_reader *reader, const fv_warp_style *style,
                     const fv_affine *map, int taps, int32_t y, float *out)
{
    const int32_t u_term = fv_warp_row_term(map->xy, map->x0, y);
    const int32_t v_term = fv_warp_row_term(map->yy, map->y0, y);
    for (int32_t x = 0; x < style->width; x += 8) {
        axis_taps across, down;
        find_taps(map->xx, u_term, x, frame->width, style->replicate, taps, &across);
        find_taps(map->yx, v_term, x, frame->height, style->replicate, taps, &down);
        __m256 red = _mm256_setzero_ps(), green = red, blue = red;
        for (int j = 0; j < taps; j++) {
            for (int i = 0; i < taps; i++) {
                const __m256 weight = across.weight[i] * down.weight[j];
                const rgb_lanes pixels = read_pixels(frame, reader, across.index[i], down.index[j]);
                red += weight * _mm256_cvtepi32_ps(pixels.red);
                green += weight * _mm256_cvtepi32_ps(pixels.green);
                blue += weight * _mm256_cvtepi32_ps(pixels.blue);
            }
        }
        float tail[24];
        const int32_t left = style->width - x;
        store_interleaved(finish(style, style->bgr ? blue : red), finish(style, green),
                          finish(style, style->bgr ? red : blue), left < 8 ? tail : out + 3 * x);
        if (left < 8) memcpy(out + 3 * x, tail, 3 * sizeof *tail * left);
    }
}

void fv_warp_row_avx2(const fv_frame *frame, const fv_warp_style *style, const fv_affine *map,
                      int32_t y, float *out)
{
    frame_reader reader = {0};
    if (!open_reader(frame, &reader))
        fv_warp_row_ref(frame, style, map, y, out);
    else if (style->cubic)
        warp_row(frame, &reader, style, map, 4, y, out);
    else
        warp_row(frame, &reader, style, map, 2, y, out);
}
