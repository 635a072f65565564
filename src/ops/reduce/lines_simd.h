/* Reductions, softmax and normalisations of lines_cpu.h's lines. */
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
    float *y = (float *)work->call->output->data + at.y;
    if (work->rows)
        return (strip){
            x, y, {FV_LANES, FV_LANES}, length / FV_LANES, FV_LANES, (int)(length % FV_LANES), 1};
    const int64_t adjacent = next.x == 1 && next.y == 1 ? side - line % side : 1;
    const int lanes = (int)fv_min(fv_min(adjacent, end - line), FV_LANES);
    return (strip){x, y, along->strides[along->rank - 1], length, lanes, 0, lanes};
}

FV_INLINE fv_vec first_lanes(fv_vec x, int count, float others)
{
    static const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return fv_vec_if_less(fv_vec_load(numbers), fv_vec_all((float)count), x, fv_vec_all(others));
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
    float total = parts[0];
    for (int i = 1; i < FV_LANES; i++) total = fv_combine(fv_fold_joiner(kind), total, parts[i]);
    return fv_vec_all(total);
}

FV_INLINE fv_vec fold_line(fv_reduction kind, const fv_lines_work *work, const strip *s)
{
    const fv_line_axes *along = &work->lines->along;
    fv_vec total = fv_vec_all(fv_fold_start(kind));
    for (int64_t i = 0; i < along->count; i += along->dims[along->rank - 1])
        total = fv_vec_combine(fv_fold_joiner(kind), total,
                               fold_strip(kind, s, s->x + fv_places_at(along, i).x, fv_vec_all(0)));
    return fold_lanes(kind, work->rows, total);
}

void FV_SIMD_NAME(fv_reduce_lines)(const fv_lines_work *work, fv_span which)
{
    const fv_reduction kind = work->call->attrs->reduce.kind;
    for (int64_t line = which.first; line < which.end;) {
        const strip s = strip_at(work, line, which.end);
        fv_vec total;
        switch (kind) {
        case FV_REDUCE_MAXIMUM: total = fold_line(FV_REDUCE_MAXIMUM, work, &s); break;
        case FV_REDUCE_MINIMUM: total = fold_line(FV_REDUCE_MINIMUM, work, &s); break;
        case FV_REDUCE_PRODUCT: total = fold_line(FV_REDUCE_PRODUCT, work, &s); break;
        case FV_REDUCE_L1: total = fold_line(FV_REDUCE_L1, work, &s); break;
        case FV_REDUCE_SUM_OF_SQUARES:
        case FV_REDUCE_L2: total = fold_line(FV_REDUCE_L2, work, &s); break;
        default: total = fold_line(FV_REDUCE_SUM, work, &s);
        }
        if (kind == FV_REDUCE_MEAN) total /= fv_vec_all((float)work->lines->along.count);
        if (kind == FV_REDUCE_L2) total = fv_vec_sqrt(total);
        if (kind == FV_REDUCE_LOG_SUM) total = fv_vec_log(total);
        fv_vec_store_some(s.y, total, s.lines);
        line += s.lines;
    }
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

/* Leaves the powers in y, and gives their sum. */
FV_INLINE fv_vec store_powers(const strip s, fv_vec most)
{
    fv_vec sum = fv_vec_all(0), part = sum;
    int64_t i = 0;
    for (; i < s.whole; i++) {
        const fv_vec power = fv_vec_small_exp(fv_vec_load_some(s.x + i * s.step.x, s.lanes) - most);
        fv_vec_store_some(s.y + i * s.step.y, power, s.lanes);
        part += power;
        if (i % FOLDED_AT_ONCE != FOLDED_AT_ONCE - 1) continue;
        sum += part;
        part = fv_vec_all(0);
    }
    if (!s.rest) return sum + part;
    const fv_vec below = fv_vec_load_some(s.x + i * FV_LANES, s.rest) - most;
    const fv_vec power = fv_vec_small_exp(first_lanes(below, s.rest, -INFINITY));
    fv_vec_store_some(s.y + i * FV_LANES, power, s.rest);
    return sum + part + power;
}

/* The logarithm of the sum of the powers. Those of 1 are kept apart, or they would swamp the rest.
 */
FV_INLINE fv_vec log_of_powers(const strip s, bool rows, fv_vec most)
{
    const fv_vec zero = fv_vec_all(0), one = fv_vec_all(1);
    fv_vec small = zero, ones = zero;
    EACH_VECTOR(s, const fv_vec x = fv_vec_load_some(s.x + i * s.step.x, count);
                const fv_vec below = first_lanes(x - most, count, -INFINITY);
                const fv_vec power = fv_vec_small_exp(below);
                small += fv_vec_if_less(below, zero, power, zero);
                ones += fv_vec_if_less(below, zero, zero, power));
    const fv_vec others =
        fold_lanes(FV_REDUCE_SUM, rows, ones) - one + fold_lanes(FV_REDUCE_SUM, rows, small);
    return fv_vec_if_less(others, one, fv_vec_log1p(others), fv_vec_log(one + others));
}

void FV_SIMD_NAME(fv_softmax_lines)(const fv_lines_work *work, fv_span which)
{
    for (int64_t line = which.first; line < which.end;) {
        const strip s = strip_at(work, line, which.end);
        const fv_vec most = fold_lanes(FV_REDUCE_MAXIMUM, work->rows,
                                       fold_strip(FV_REDUCE_MAXIMUM, &s, s.x, fv_vec_all(0)));
        if (work->call->attrs->softmax.kind == FV_SOFTMAX) {
            const fv_vec share =
                fv_vec_all(1) / fold_lanes(FV_REDUCE_SUM, work->rows, store_powers(s, most));
            EACH_VECTOR(s, float *y = s.y + i * s.step.y;
                        fv_vec_store_some(y, fv_vec_load_some(y, count) * share, count));
        } else {
            const fv_vec excess = log_of_powers(s, work->rows, most);
            EACH_VECTOR(s, const fv_vec x = fv_vec_load_some(s.x + i * s.step.x, count);
                        fv_vec_store_some(s.y + i * s.step.y, x - most - excess, count));
        }
        line += s.lines;
    }
}

FV_INLINE fv_vec mean_of_row(fv_reduction kind, const strip *s, fv_vec centre, int64_t length)
{
    return fv_vec_all(fv_vec_sum(fold_strip(kind, s, s->x, centre)) / (float)length);
}

void FV_SIMD_NAME(fv_layer_norm_lines)(const fv_lines_work *work, fv_span which)
{
    const fv_call *call = work->call;
    const float *scale = call->inputs[1].dtype ? call->inputs[1].data : NULL;
    const float *bias = call->inputs[2].dtype ? call->inputs[2].data : NULL;
    const fv_vec epsilon = fv_vec_all(call->attrs->layer_norm.epsilon);
    const int64_t length = work->lines->along.count;
    for (int64_t line = which.first; line < which.end; line++) {
        strip s = strip_at(work, line, which.end);
        s.lanes = FV_LANES; /* as it is in any row, but now the compiler knows */
        const fv_vec mean = mean_of_row(FV_REDUCE_SUM, &s, fv_vec_all(0), length);
        const fv_vec variance = mean_of_row(FV_REDUCE_SUM_OF_SQUARES, &s, mean, length);
        const fv_vec factor = fv_vec_all(1) / fv_vec_sqrt(variance + epsilon);
        EACH_VECTOR(s, const int64_t at = i * FV_LANES;
                    fv_vec y = (fv_vec_load_some(s.x + at, count) - mean) * factor;
                    if (scale) y *= fv_vec_load_some(scale + at, count);
                    if (bias) y += fv_vec_load_some(bias + at, count);
                    fv_vec_store_some(s.y + at, y, count));
    }
}

void FV_SIMD_NAME(fv_lrn_lines)(const fv_lines_work *work, fv_span which)
{
    enum { PIECE = 256 };
    const fv_lrn_attrs lrn = work->call->attrs->lrn;
    const int64_t length = work->lines->along.count;
    float squares[PIECE + 2 * FV_LRN_REACH];
    for (int64_t line = which.first; line < which.end; line++) {
        const strip s = strip_at(work, line, which.end);
        for (int64_t first = 0; first < length; first += PIECE) {
            const int64_t size = fv_min(PIECE, length - first);
            for (int64_t i = 0, at = first - lrn.before; at < first + size + lrn.after; i++, at++)
                squares[i] = at >= 0 && at < length ? s.x[at] * s.x[at] : 0;
            for (int64_t i = 0; i < size; i += FV_LANES) {
                const int count = (int)fv_min(FV_LANES, size - i);
                fv_vec sum = fv_vec_all(0);
                for (int k = 0; k <= lrn.before + lrn.after; k++)
                    sum += fv_vec_load_some(squares + i + k, count);
                const fv_vec base = fv_vec_fma(sum, fv_vec_all(lrn.alpha), fv_vec_all(lrn.bias));
                const fv_vec factor = fv_vec_exp(fv_vec_log(base) * fv_vec_all(-lrn.beta));
                fv_vec_store_some(s.y + first + i,
                                  fv_vec_load_some(s.x + first + i, count) * factor, count);
            }
        }
    }
}

#endif
