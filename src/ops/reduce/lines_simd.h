/* Going through lines_cpu.h's lines by vectors. */
#ifndef FV_OPS_REDUCE_LINES_SIMD_H
#define FV_OPS_REDUCE_LINES_SIMD_H

#include "ops/elementwise/functions_simd.h"
#include "ops/reduce/folds.h"
#include "ops/reduce/lines_cpu.h"

enum { FOLDED_AT_ONCE = 1024 }; /* vectors; more in one sum would add to its rounding */

/* Part of a row, or of neighbouring lines: `whole` vectors of `lanes`, and in a row one of `rest`.
 */
typedef struct strip {
    const float *x;
    float *y;
    fv_places step;
    int64_t whole;
    int lanes, rest;
    int lines;
} strip;

/* The innermost axis of a line, and of as many after it as a vector can take. */
FV_INLINE strip strip_at(const fv_lines_work *work, int64_t line, int64_t end)
{
    const fv_line_axes *along = &work->lines->along, *across = &work->lines->across;
    const fv_places at = fv_places_at(across, line), next = across->strides[across->rank - 1];
    const int64_t length = along->dims[along->rank - 1], side = across->dims[across->rank - 1];
    const float *x = (const float *)work->call->inputs[0].data + at.x;
    const fv_view *y = work->call->output;
    strip s = {.x = x,
               .y = y->dtype == FV_FLOAT32 ? (float *)y->data + at.y : NULL,
               .step = {FV_LANES, FV_LANES},
               .whole = length / FV_LANES,
               .lanes = FV_LANES,
               .rest = (int)(length % FV_LANES),
               .lines = 1};
    if (work->rows) return s;
    const int64_t adjacent = next.x == 1 && next.y == 1 ? side - line % side : 1;
    s.lanes = s.lines = (int)fv_min(fv_min(adjacent, end - line), FV_LANES);
    s.step = along->strides[along->rank - 1];
    s.whole = length;
    s.rest = 0;
    return s;
}

FV_INLINE fv_vec lane_numbers(void)
{
    static const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return fv_vec_load(numbers);
}

FV_INLINE fv_vec first_lanes(fv_vec x, int count, float others)
{
    return fv_vec_if_less(lane_numbers(), fv_vec_all((float)count), x, fv_vec_all(others));
}

FV_INLINE fv_vec term_of(fv_reduction kind, fv_vec x, fv_vec centre)
{
    if (fv_fold_squares(kind)) return (x - centre) * (x - centre);
    return kind == FV_REDUCE_L1 ? fv_vec_abs(x) : x;
}

/* Lane by lane; squares are of the distance from `centre`. */
FV_INLINE fv_vec fold_strip(fv_reduction kind, const strip *s, const float *x, fv_vec centre)
{
    const fv_binary_kind joiner = fv_fold_joiner(kind);
    const fv_vec start = fv_vec_all(fv_fold_start(kind));
    fv_vec total = start;
    for (int64_t i = 0; i < s->whole;) {
        const int64_t end = fv_min(i + FOLDED_AT_ONCE, s->whole);
        fv_vec parts[4] = {start, start, start, start};
        for (; i < end; i += 4) {
            FV_UNROLL
            for (int k = 0; k < 4; k++) {
                if (i + k >= end) continue;
                const fv_vec next = fv_vec_load_some(x + (i + k) * s->step.x, s->lanes);
                parts[k] = fv_vec_combine(joiner, parts[k], term_of(kind, next, centre));
            }
        }
        const fv_vec first = fv_vec_combine(joiner, parts[0], parts[1]);
        const fv_vec second = fv_vec_combine(joiner, parts[2], parts[3]);
        total = fv_vec_combine(joiner, total, fv_vec_combine(joiner, first, second));
    }
    if (!s->rest) return total;
    const fv_vec last = term_of(kind, fv_vec_load_some(x + s->whole * FV_LANES, s->rest), centre);
    return fv_vec_combine(joiner, total, first_lanes(last, s->rest, fv_fold_start(kind)));
}

/* Gives each lane the result of its line. */
FV_INLINE fv_vec fold_lanes(fv_reduction kind, bool rows, fv_vec parts)
{
    if (!rows) return parts;
    if (fv_fold_joiner(kind) == FV_ADD) return fv_vec_all(fv_vec_sum(parts));
    float lanes[FV_LANES];
    fv_vec_store(lanes, parts);
    FV_UNROLL
    for (int half = FV_LANES / 2; half; half /= 2) {
        FV_UNROLL
        for (int i = 0; i < half; i++) {
            const float a = lanes[i], b = lanes[i + half];
            lanes[i] = kind == FV_REDUCE_PRODUCT   ? a * b
                       : kind == FV_REDUCE_MAXIMUM ? (a > b ? a : b)
                                                   : (a < b ? a : b);
        }
    }
    /* Looking for NaN by itself keeps branches out of the loop. */
    const float poison = fv_vec_sum(fv_vec_if_nan(parts, parts, fv_vec_all(-0.0f)));
    return fv_vec_all(lanes[0] + poison);
}

/* The body sees the index `i` of each vector, and its `count` of lanes. */
#define EACH_VECTOR(s, ...)              \
    do {                                 \
        int64_t i = 0;                   \
        for (; i < (s).whole; i++) {     \
            const int count = (s).lanes; \
            __VA_ARGS__;                 \
        }                                \
        const int count = (s).rest;      \
        if (count) {                     \
            __VA_ARGS__;                 \
        }                                \
    } while (0)

#endif
