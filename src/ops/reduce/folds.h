/* A reduction as a start, a term for each element, a way to join terms, and a finish; for all but
 * the last three of fv_reduction. Both C and CUDA read this file. */
#ifndef FV_OPS_REDUCE_FOLDS_H
#define FV_OPS_REDUCE_FOLDS_H

#include "ops/attrs.h"
#include "ops/elementwise/exact.h"

FV_SCALAR fv_binary_kind fv_fold_joiner(fv_reduction kind)
{
    switch (kind) {
    case FV_REDUCE_MAXIMUM: return FV_MAXIMUM;
    case FV_REDUCE_MINIMUM: return FV_MINIMUM;
    case FV_REDUCE_PRODUCT: return FV_MULTIPLY;
    default: return FV_ADD;
    }
}

FV_SCALAR bool fv_fold_squares(fv_reduction kind)
{
    return kind == FV_REDUCE_SUM_OF_SQUARES || kind == FV_REDUCE_L2;
}

FV_SCALAR float fv_fold_start(fv_reduction kind)
{
    if (kind == FV_REDUCE_MAXIMUM) return -INFINITY;
    return kind == FV_REDUCE_MINIMUM ? INFINITY : kind == FV_REDUCE_PRODUCT ? 1.0f : 0.0f;
}

FV_ELEMENT double fv_fold_term(fv_reduction kind, double x)
{
    return fv_fold_squares(kind) ? x * x : kind == FV_REDUCE_L1 ? fabs(x) : x;
}

FV_ELEMENT double fv_fold_join(fv_reduction kind, double a, double b)
{
    if (kind == FV_REDUCE_MAXIMUM) return fv_real_binary(FV_MAXIMUM, a, b, false);
    if (kind == FV_REDUCE_MINIMUM) return fv_real_binary(FV_MINIMUM, a, b, false);
    return kind == FV_REDUCE_PRODUCT ? a * b : a + b;
}

FV_ELEMENT double fv_fold_finish(fv_reduction kind, double total, int64_t count)
{
    if (kind == FV_REDUCE_MEAN) return total / (double)count;
    return kind == FV_REDUCE_L2 ? sqrt(total) : kind == FV_REDUCE_LOG_SUM ? log(total) : total;
}

/* The same on the bits of integers, for the reductions before FV_REDUCE_L2. */

FV_ELEMENT uint64_t fv_integer_fold_start(fv_reduction kind, fv_dtype dtype)
{
    if (kind != FV_REDUCE_MAXIMUM && kind != FV_REDUCE_MINIMUM) return kind == FV_REDUCE_PRODUCT;
    const bool greatest = kind == FV_REDUCE_MINIMUM;
    switch (dtype) {
    case FV_INT8: return (uint64_t)(greatest ? INT8_MAX : INT8_MIN);
    case FV_INT16: return (uint64_t)(greatest ? INT16_MAX : INT16_MIN);
    case FV_INT32: return (uint64_t)(greatest ? INT32_MAX : INT32_MIN);
    case FV_INT64: return (uint64_t)(greatest ? INT64_MAX : INT64_MIN);
    case FV_UINT64: return greatest ? UINT64_MAX : 0;
    default: return greatest ? UINT32_MAX : 0; /* which wraps round to the type's own */
    }
}

FV_ELEMENT uint64_t fv_integer_fold_term(fv_reduction kind, fv_dtype dtype, uint64_t x)
{
    if (fv_fold_squares(kind)) return x * x;
    return kind == FV_REDUCE_L1 && fv_integer_less(x, 0, dtype == FV_UINT64) ? 0 - x : x;
}

FV_ELEMENT uint64_t fv_integer_fold_join(fv_reduction kind, fv_dtype dtype, uint64_t a, uint64_t b)
{
    if (kind == FV_REDUCE_MAXIMUM || kind == FV_REDUCE_MINIMUM)
        return fv_integer_less(a, b, dtype == FV_UINT64) == (kind == FV_REDUCE_MINIMUM) ? a : b;
    return kind == FV_REDUCE_PRODUCT ? a * b : a + b;
}

FV_ELEMENT uint64_t fv_integer_fold_finish(fv_reduction kind, fv_dtype dtype, uint64_t total,
                                           int64_t count)
{
    if (kind != FV_REDUCE_MEAN) return total;
    return fv_integer_quotient(total, (uint64_t)count, dtype == FV_UINT64, false);
}

#endif
