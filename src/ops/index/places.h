/* The arithmetic of index.h's operators. Both C and CUDA read this file. */
#ifndef FV_OPS_INDEX_PLACES_H
#define FV_OPS_INDEX_PLACES_H

#include "core/element.h"
#include "ops/attrs.h"
#include "ops/elementwise/exact.h"

/* How `depth` adjacent indices become an offset. */
typedef struct fv_lookup {
    fv_dtype type;
    int32_t depth;
    bool wraps, drops_negative;
    int64_t limits[FV_MAX_RANK], steps[FV_MAX_RANK];
} fv_lookup;

enum { FV_INDEX_DROPPED = -1, FV_INDEX_OUTSIDE = -2 };

/* For the indices from `at` on: the offset, or one of those two. */
FV_ELEMENT int64_t fv_look_up(const fv_lookup *lookup, const void *indices, int64_t at)
{
    int64_t offset = 0;
    for (int32_t i = 0; i < lookup->depth; i++) {
        int64_t index = fv_element_integer(indices, lookup->type, at + i);
        if (index < 0 && lookup->drops_negative) return FV_INDEX_DROPPED;
        if (index < 0 && lookup->wraps) index += lookup->limits[i];
        if (index < 0 || index >= lookup->limits[i]) return FV_INDEX_OUTSIDE;
        offset += index * lookup->steps[i];
    }
    return offset;
}

/* Joins an update to an element of the same type, or of another if both are floats. */
FV_ELEMENT void fv_combine_into(fv_binary_kind kind, void *to, fv_dtype to_type, int64_t target,
                                const void *from, fv_dtype from_type, int64_t source)
{
    if (fv_element_is_real(to_type)) {
        const double old = fv_element_real(to, to_type, target);
        const double update = fv_element_real(from, from_type, source);
        fv_element_set_real(to, to_type, target, fv_real_binary(kind, old, update, false));
    } else {
        const uint64_t old = (uint64_t)fv_element_integer(to, to_type, target);
        const uint64_t update = (uint64_t)fv_element_integer(from, from_type, source);
        fv_element_set_integer(to, to_type, target,
                               (int64_t)fv_integer_binary(kind, old, update, to_type == FV_UINT64));
    }
}

/* Brings any place within 0 to size - 1. */
FV_SCALAR int64_t fv_fold(fv_border border, int64_t place, int64_t size)
{
    if (place >= 0 && place < size) return place;
    if (border == FV_BORDER_EDGE || size == 1) return place < 0 ? 0 : size - 1;
    const int64_t repeats_ends = border == FV_BORDER_SYMMETRIC;
    const int64_t period = border == FV_BORDER_WRAP ? size : 2 * (size - 1 + repeats_ends);
    place %= period;
    if (place < 0) place += period;
    return place < size ? place : period - repeats_ends - place;
}

/* Along one axis, `kept` inputs from `first` on lie `before` from the start of the output. */
typedef struct fv_extension {
    int32_t first, kept, before;
} fv_extension;

FV_SCALAR int64_t fv_extension_source(fv_extension axis, fv_border border, int64_t output)
{
    return axis.first + fv_fold(border, output - axis.before, axis.kept);
}

typedef struct fv_progression {
    double start, step;
    uint64_t whole_start, whole_step;
} fv_progression;

FV_ELEMENT void fv_progression_set(const fv_progression *range, void *to, fv_dtype type, int64_t i)
{
    if (fv_element_is_real(type))
        fv_element_set_real(to, type, i, range->start + (double)i * range->step);
    else
        fv_element_set_integer(to, type, i,
                               (int64_t)(range->whole_start + (uint64_t)i * range->whole_step));
}

#endif
