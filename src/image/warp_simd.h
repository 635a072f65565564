/* Warps a vector of pixels at a time. Each tap is one 32-bit gather where a pixel's channels lie
 * within four bytes, and otherwise one for each channel. Gathers take most of the time, so in the
 * planes of a video one serves two neighbouring taps. */
#include "image/sample.h"

#include <string.h>

typedef uint32_t words __attribute__((vector_size(sizeof(fv_vec))));
typedef int32_t signed_words __attribute__((vector_size(sizeof(fv_vec))));

/* The level's file defines these. The first two take lanes as signed. */
FV_INLINE words at_most(words lanes, int32_t high);
FV_INLINE words clamp_from_zero(words lanes, int32_t high);
FV_INLINE words shift_each_right(words lanes, words bits);
FV_INLINE words load_words(const uint8_t *base, words offsets);
FV_INLINE words column_terms(double per_column, int32_t x); /* fv_warp_term, from column x on */
FV_INLINE void store_interleaved(fv_vec a, fv_vec b, fv_vec c, float *out);

/* Bytes addressed by 32-bit offsets from `base`. */
typedef struct gather_source {
    const uint8_t *base;
    int32_t origin, stride, row_stride, x_shift, y_shift;
    int32_t last_word; /* the highest offset at which four bytes may be read */
} gather_source;

typedef struct frame_reader {
    gather_source sources[3];
    bool interleaved;     /* sources[0] gives whole pixels */
    bool holds_pairs;     /* a word that starts at a sample also holds the next one */
    int32_t first_bit[3]; /* of each channel in such a pixel */
} frame_reader;

typedef struct rgb_lanes {
    words red, green, blue;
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
    reader->holds_pairs = true;
    for (int c = 0; c < 3; c++) {
        if (!open_source(frame, &channels[c], 0, &reader->sources[c])) return false;
        reader->holds_pairs &= channels[c].stride >= 0 && channels[c].stride < 4;
    }
    return true;
}

FV_INLINE words shift_right(words lanes, int32_t bits)
{
    return shift_each_right(lanes, (words){0} + bits);
}

FV_INLINE words low_byte(words lanes)
{
    return lanes & 255;
}

FV_INLINE fv_vec to_floats(words lanes)
{
    return __builtin_convertvector((signed_words)lanes, fv_vec);
}

/* A word that would pass the end is read further back, and shifted into place. */
FV_INLINE words gather(const gather_source *source, words x, words y)
{
    const words across = shift_right(x, source->x_shift) * source->stride;
    const words down = shift_right(y, source->y_shift) * source->row_stride;
    const words offset = down + source->origin + across;
    const words safe = at_most(offset, source->last_word);
    return shift_each_right(load_words(source->base, safe), (offset - safe) << 3);
}

FV_INLINE words to_byte(words luma, words chroma)
{
    return clamp_from_zero((words)((signed_words)(luma + chroma) >> 16), 255);
}

/* x[1] is x[0] or the column after it. */
FV_INLINE void gather_pair(const gather_source *source, bool holds_pairs, const words x[2], words y,
                           words *left, words *right)
{
    const words word = gather(source, x[0], y);
    const words step = shift_right(x[1], source->x_shift) - shift_right(x[0], source->x_shift);
    *left = low_byte(word);
    *right = low_byte(holds_pairs ? shift_each_right(word, -step & 8 * source->stride)
                                  : gather(source, x[1], y));
}

FV_INLINE rgb_lanes to_rgb(const fv_frame *frame, rgb_lanes raw)
{
    if (!frame->is_yuv) return raw;
    const fv_yuv_factors *factors = &frame->yuv;
    const words luma = raw.red * factors->luma + (32768 - factors->black * factors->luma);
    const words u = raw.green - 128, v = raw.blue - 128;
    return (rgb_lanes){to_byte(luma, v * factors->red_v),
                       to_byte(luma, u * factors->green_u + v * factors->green_v),
                       to_byte(luma, u * factors->blue_u)};
}

FV_INLINE rgb_lanes read_interleaved(const frame_reader *reader, words x, words y)
{
    const words word = gather(&reader->sources[0], x, y);
    return (rgb_lanes){low_byte(shift_right(word, reader->first_bit[0])),
                       low_byte(shift_right(word, reader->first_bit[1])),
                       low_byte(shift_right(word, reader->first_bit[2]))};
}

FV_INLINE void read_pair(const fv_frame *frame, const frame_reader *reader, const words x[2],
                         words y, rgb_lanes pair[2])
{
    if (reader->interleaved) {
        pair[0] = read_interleaved(reader, x[0], y);
        pair[1] = read_interleaved(reader, x[1], y);
        return;
    }
    rgb_lanes left, right;
    gather_pair(&reader->sources[0], reader->holds_pairs, x, y, &left.red, &right.red);
    gather_pair(&reader->sources[1], reader->holds_pairs, x, y, &left.green, &right.green);
    gather_pair(&reader->sources[2], reader->holds_pairs, x, y, &left.blue, &right.blue);
    pair[0] = to_rgb(frame, left);
    pair[1] = to_rgb(frame, right);
}

typedef struct axis_taps {
    words index[4];
    fv_vec weight[4];
} axis_taps;

FV_INLINE fv_vec tap_weight(int taps, int tap, fv_vec fraction)
{
    const fv_vec rest = 1.0f - fraction;
    if (taps == 2) return tap ? fraction : rest;
    const fv_vec t = tap < 2 ? fraction : rest;
    if (tap == 0 || tap == 3) return -0.75f * t * (t - 1.0f) * (t - 1.0f);
    return (1.25f * t - 2.25f) * t * t + 1.0f;
}

FV_INLINE void find_taps(double per_column, int32_t row_term, int32_t x, int32_t size,
                         bool replicate, int taps, axis_taps *axis)
{
    const signed_words steps = (signed_words)(column_terms(per_column, x) + row_term) >> 5;
    const fv_vec fraction = to_floats((words)steps & 31) * (1.0f / FV_WARP_STEPS);
    for (int tap = 0; tap < taps; tap++) {
        const words index = (words)(steps >> 5) + (tap + 1 - taps / 2);
        axis->index[tap] = clamp_from_zero(index, size - 1);
        const words counts = (words)(index == axis->index[tap]) | (replicate ? ~0u : 0);
        axis->weight[tap] = (fv_vec)((words)tap_weight(taps, tap, fraction) & counts);
    }
}

FV_INLINE fv_vec finish(const fv_warp_style *style, fv_vec value)
{
    if (style->round)
        value = to_floats(
            clamp_from_zero((words) __builtin_convertvector(value + 0.5f, signed_words), 255));
    return value * style->scale + style->offset;
}

FV_INLINE void warp_row(const fv_frame *frame, const frame_reader *reader,
                        const fv_warp_style *style, const fv_affine *map, int taps, int32_t y,
                        float *out)
{
    const int32_t u_term = fv_warp_row_term(map->xy, map->x0, y);
    const int32_t v_term = fv_warp_row_term(map->yy, map->y0, y);
    for (int32_t x = 0; x < style->width; x += FV_LANES) {
        axis_taps across, down;
        find_taps(map->xx, u_term, x, frame->width, style->replicate, taps, &across);
        find_taps(map->yx, v_term, x, frame->height, style->replicate, taps, &down);
        fv_vec red = fv_vec_all(0), green = red, blue = red;
        for (int j = 0; j < taps; j++) {
            rgb_lanes row[4];
            for (int i = 0; i < taps; i += 2)
                read_pair(frame, reader, &across.index[i], down.index[j], &row[i]);
            for (int i = 0; i < taps; i++) {
                const fv_vec weight = across.weight[i] * down.weight[j];
                red += weight * to_floats(row[i].red);
                green += weight * to_floats(row[i].green);
                blue += weight * to_floats(row[i].blue);
            }
        }
        float tail[3 * FV_LANES];
        const int32_t left = style->width - x;
        store_interleaved(finish(style, style->bgr ? blue : red), finish(style, green),
                          finish(style, style->bgr ? red : blue),
                          left < FV_LANES ? tail : out + 3 * x);
        if (left < FV_LANES) memcpy(out + 3 * x, tail, 3 * sizeof *tail * left);
    }
}

void FV_SIMD_NAME(fv_warp_row)(const fv_frame *frame, const fv_warp_style *style,
                               const fv_affine *map, int32_t y, float *out)
{
    frame_reader reader = {0};
    if (!open_reader(frame, &reader))
        fv_warp_row_ref(frame, style, map, y, out);
    else if (style->cubic)
        warp_row(frame, &reader, style, map, 4, y, out);
    else
        warp_row(frame, &reader, style, map, 2, y, out);
}
