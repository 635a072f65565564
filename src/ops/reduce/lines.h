/* A tensor as lines: the elements that share their place on all but some chosen axes. Reductions,
 * running sums and normalisations take each line by itself. */
#ifndef FV_OPS_REDUCE_LINES_H
#define FV_OPS_REDUCE_LINES_H

#include "ops/op.h"

/* Offsets or strides, in elements, in the operand and in the result. */
typedef struct fv_places {
    int64_t x, y;
} fv_places;

/* Outermost first, merged where they can be. There is at least one. */
typedef struct fv_line_axes {
    int32_t rank;
    int64_t count;
    int64_t dims[FV_MAX_RANK];
    fv_places strides[FV_MAX_RANK];
} fv_line_axes;

typedef struct fv_lines {
    fv_line_axes across; /* from one line to another */
    fv_line_axes along;  /* within a line */
} fv_lines;

/* Of a call's first operand. Bit i of `axes` chooses axis i. The result has the same shape, or one
 * element for each line. */
fv_lines fv_lines_of(const fv_call *call, uint32_t axes);

/* For a row-major index below axes->count. */
static inline fv_places fv_places_at(const fv_line_axes *axes, int64_t index)
{
    fv_places at = {0, 0};
    for (int32_t i = axes->rank - 1; i >= 0; i--) {
        const int64_t position = i ? index % axes->dims[i] : index;
        at.x += position * axes->strides[i].x;
        at.y += position * axes->strides[i].y;
        if (i) index /= axes->dims[i];
    }
    return at;
}

/* An axis that may count from the end, as a set; with `onward`, those after it too. */
uint32_t fv_axis_set(int64_t axis, int32_t rank, bool onward);

/* For references: one line of a call, whose elements are read and written by their index. */
typedef struct fv_line {
    const fv_call *call;
    const fv_line_axes *along;
    fv_places start;
    int64_t length;
} fv_line;

void fv_each_line(const fv_call *call, uint32_t axes, void (*visit)(const fv_line *line));
double fv_line_get(const fv_line *line, int64_t index);
uint64_t fv_line_get_integer(const fv_line *line, int64_t index);
void fv_line_set(const fv_line *line, int64_t index, double value);
void fv_line_set_integer(const fv_line *line, int64_t index, uint64_t value);

/* The index of the greatest or least element, where NaN beats all. */
int64_t fv_line_best(const fv_line *line, bool greatest, bool last_of_equals);

#endif
