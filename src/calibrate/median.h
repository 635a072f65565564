#ifndef FV_CALIBRATE_MEDIAN_H
#define FV_CALIBRATE_MEDIAN_H

#include <stdlib.h>

static inline int fv_compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Sorts the values, and gives the lower of two in the middle; 0 if there are none. */
static inline double fv_median(double *values, size_t count)
{
    if (count == 0) return 0;
    qsort(values, count, sizeof *values, fv_compare_doubles);
    return values[(count - 1) / 2];
}

#endif
