/* Softmax, layer normalisation and local response normalisation of float32. */
#ifndef FV_OPS_NORMALIZE_BY_LINE_SIMD_H
#define FV_OPS_NORMALIZE_BY_LINE_SIMD_H

#include "ops/reduce/lines_simd.h"

/* Changes nothing in a row, but the compiler then knows its steps. */
FV_INLINE strip as_row(strip s)
{
    s.lanes = FV_LANES;
    s.step = (fv_places){FV_LANES, FV_LANES};
    return s;
}

/* Leaves the powers in y, and gives their sum. Meanwhile it fetches what lies so far `ahead`. */
FV_INLINE fv_vec store_powers(const strip s, fv_vec most, fv_places ahead)
{
    fv_vec sum = fv_vec_all(0), part = sum;
    int64_t i = 0;
    for (; i < s.whole; i++) {
        const fv_vec power = fv_vec_small_exp(fv_vec_load_some(s.x + i * s.step.x, s.lanes) - most);
        fv_vec_store_some(s.y + i * s.step.y, power, s.lanes);
        fv_fetch_soon((uintptr_t)s.x + (uintptr_t)(i * s.step.x + ahead.x) * sizeof(float));
        fv_fetch_soon((uintptr_t)s.y + (uintptr_t)(i * s.step.y + ahead.y) * sizeof(float));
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

FV_INLINE void scale_powers(const strip s, fv_vec share)
{
    EACH_VECTOR(s, float *y = s.y + i * s.step.y;
                fv_vec_store_some(y, fv_vec_load_some(y, count) * share, count));
}

FV_INLINE void softmax_strip(const strip s, bool rows, bool plain)
{
    const fv_vec most =
        fold_lanes(FV_REDUCE_MAXIMUM, rows, fold_strip(FV_REDUCE_MAXIMUM, &s, s.x, fv_vec_all(0)));
    if (plain) {
        scale_powers(s, fv_vec_all(1) / store_powers(s, most, (fv_places){FV_LANES, FV_LANES}));
    } else {
        const fv_vec excess = log_of_powers(s, rows, most);
        EACH_VECTOR(s, const fv_vec x = fv_vec_load_some(s.x + i * s.step.x, count);
                    fv_vec_store_some(s.y + i * s.step.y, x - most - excess, count));
    }
}

/* Lane by lane. It may miss a NaN, which spoils the sum of the powers anyway. */
FV_INLINE fv_vec largest_in_row(const strip s)
{
    fv_vec even = fv_vec_all(-INFINITY), odd = even;
    if (s.rest)
        odd = first_lanes(fv_vec_load_some(s.x + s.whole * FV_LANES, s.rest), s.rest, -INFINITY);
    if (s.whole % 2) even = fv_vec_load(s.x);
    for (int64_t i = s.whole % 2; i < s.whole; i += 2) {
        even = fv_vec_max(even, fv_vec_load(s.x + i * FV_LANES));
        odd = fv_vec_max(odd, fv_vec_load(s.x + (i + 1) * FV_LANES));
    }
    return fv_vec_max(even, odd);
}

/* Lane i gets what the lanes of parts[i] come to. */
FV_INLINE fv_vec fold_each(fv_vec parts[FV_LANES], bool adds)
{
    fv_vec_transpose(parts);
    FV_UNROLL
    for (int i = FV_LANES - 1; i; i--)
        if (adds)
            parts[(i - 1) / 2] += parts[i];
        else
            parts[(i - 1) / 2] = fv_vec_max(parts[(i - 1) / 2], parts[i]);
    return parts[0];
}

/* The usual case. Each stage of a row waits long for the one before, so several neighbouring rows
 * go through it together. Gives their count. */
static int softmax_rows(const fv_lines_work *work, int64_t line, int64_t end)
{
    enum { CACHED_FLOATS = 2048 };
    const fv_line_axes *across = &work->lines->across;
    const fv_places next = across->strides[across->rank - 1];
    const int64_t side = across->dims[across->rank - 1];
    const int count = (int)fv_min(fv_min(side - line % side, end - line),
                                  fv_clamp(CACHED_FLOATS / work->lines->along.count, 1, FV_LANES));
    const strip first = as_row(strip_at(work, line, end));
    const fv_places ahead = {count * next.x, count * next.y};
    fv_vec parts[FV_LANES] = {0};
    float each[FV_LANES];
#define EACH_ROW(statement)                   \
    for (int r = 0; r < count; r++) {         \
        strip s = first;                      \
        s.x += r * next.x, s.y += r * next.y; \
        statement;                            \
    }
    EACH_ROW(parts[r] = largest_in_row(s))
    fv_vec_store(each, fold_each(parts, false));
    EACH_ROW(parts[r] = store_powers(s, fv_vec_all(each[r]), ahead))
    fv_vec_store(each, fv_vec_all(1) / fold_each(parts, true));
    EACH_ROW(scale_powers(s, fv_vec_all(each[r])))
#undef EACH_ROW
    return count;
}

void FV_SIMD_NAME(fv_softmax_lines)(const fv_lines_work *work, fv_span which)
{
    const bool plain = work->call->attrs->softmax.kind == FV_SOFTMAX;
    for (int64_t line = which.first; line < which.end;) {
        if (work->rows && plain) {
            line += softmax_rows(work, line, which.end);
            continue;
        }
        const strip s = strip_at(work, line, which.end);
        softmax_strip(s, work->rows, plain);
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
        const strip s = as_row(strip_at(work, line, which.end));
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
