/* Reductions of float32. */
#ifndef FV_OPS_REDUCE_REDUCE_SIMD_H
#define FV_OPS_REDUCE_REDUCE_SIMD_H

#include "ops/reduce/lines_simd.h"

enum { SHORT_ROW = 64 };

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

/* Indices are floats here, and negated to find the last. */
FV_INLINE fv_vec index_of_extreme(fv_reduction kind, const strip s, bool rows, float direction)
{
    const fv_vec best = fold_lanes(kind, rows, fold_strip(kind, &s, s.x, fv_vec_all(0)));
    const fv_vec none = fv_vec_all(INFINITY),
                 step = fv_vec_all(rows ? FV_LANES * direction : direction);
    fv_vec index = lane_numbers() * fv_vec_all(rows ? direction : 0), least = none;
    EACH_VECTOR(s, const fv_vec x = fv_vec_load_some(s.x + i * s.step.x, count);
                const fv_vec if_equal = kind == FV_REDUCE_MAXIMUM
                                            ? fv_vec_if_less(x, best, none, index)
                                            : fv_vec_if_less(best, x, none, index);
                const fv_vec found = fv_vec_if_nan(best, fv_vec_if_nan(x, index, none), if_equal);
                least = fv_vec_min(least, first_lanes(found, count, INFINITY)); index += step);
    return fv_vec_abs(fold_lanes(FV_REDUCE_MINIMUM, rows, least));
}

/* Short rows, turned so that each has a lane, as folding a vector's own lanes takes long. */
FV_INLINE strip turned_rows(const fv_lines_work *work, int64_t line, int64_t end,
                            fv_vec turned[SHORT_ROW])
{
    const int64_t length = work->lines->along.count;
    const int lines = (int)fv_min(FV_LANES, end - line);
    const float *x = work->call->inputs[0].data;
    for (int64_t first = 0; first < length; first += FV_LANES) {
        for (int i = 0; i < FV_LANES; i++) {
            const int64_t row = fv_places_at(&work->lines->across, line + (i < lines ? i : 0)).x;
            turned[first + i] =
                fv_vec_load_some(x + row + first, (int)fv_min(FV_LANES, length - first));
        }
        fv_vec_transpose(turned + first);
    }
    return (strip){.x = (const float *)turned,
                   .step.x = FV_LANES,
                   .whole = length,
                   .lanes = FV_LANES,
                   .lines = lines};
}

void FV_SIMD_NAME(fv_arg_extreme_lines)(const fv_lines_work *work, fv_span which)
{
    const fv_reduce_attrs attrs = work->call->attrs->reduce;
    const fv_view y = *work->call->output;
    const float direction = attrs.last_of_equals ? -1 : 1;
    const bool rows = work->rows && work->lines->along.count > SHORT_ROW;
    fv_vec turned[SHORT_ROW];
    for (int64_t line = which.first; line < which.end;) {
        const strip s = work->rows && !rows ? turned_rows(work, line, which.end, turned)
                                            : strip_at(work, line, which.end);
        float indices[FV_LANES];
        fv_vec_store(indices, attrs.kind == FV_REDUCE_ARG_MAXIMUM
                                  ? index_of_extreme(FV_REDUCE_MAXIMUM, s, rows, direction)
                                  : index_of_extreme(FV_REDUCE_MINIMUM, s, rows, direction));
        for (int i = 0; i < s.lines; i++, line++)
            fv_element_set_integer(y.data, y.dtype, fv_places_at(&work->lines->across, line).y,
                                   (int64_t)indices[i]);
    }
}

#endif
