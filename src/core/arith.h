/* Small arithmetic that C lacks. */
#ifndef FV_CORE_ARITH_H
#define FV_CORE_ARITH_H

#include <stdint.h>

#define FV_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t fv_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t fv_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t fv_clamp(int64_t value, int64_t low, int64_t high)
{
    return fv_min(fv_max(value, low), high);
}

/* For a >= 0 and b > 0. */
static inline int64_t fv_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t fv_round_up(int64_t a, int64_t multiple)
{
    return fv_ceil_div(a, multiple) * multiple;
}

#endif
