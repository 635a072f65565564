#include "ops/reduce/lines.h"

#include "ops/elementwise/exact.h"

static void add_axis(fv_line_axes *axes, int64_t size, fv_places strides)
{
    axes->count *= size;
    const int32_t last = axes->rank - 1;
    if (size == 1) return;
    if (axes->dims[last] == 1 ||
        (axes->strides[last].x == size * strides.x && axes->strides[last].y == size * strides.y))
        axes->dims[last] *= size;
    else
        axes->dims[axes->rank++] = size;
    axes->strides[axes->rank - 1] = strides;
}

fv_lines fv_lines_of(const fv_call *call, uint32_t axes)
{
    const fv_shape *shape = &call->inputs[0].shape, *result = &call->output->shape;
    int64_t x[FV_MAX_RANK], y[FV_MAX_RANK];
    fv_view_strides(&call->inputs[0], x);
    fv_view_strides(call->output, y);
    const fv_line_axes none = {1, 1, {1}, {{1, 1}}};
    fv_lines lines = {none, none};
    const bool same_shape = fv_shape_equal(shape, result);
    for (int32_t axis = 0, kept = 0; axis < shape->rank; axis++) {
        const bool chosen = axes >> axis & 1;
        add_axis(chosen ? &lines.along : &lines.across, shape->dims[axis],
                 (fv_places){x[axis], chosen && !same_shape ? 0 : y[kept]});
        kept += !chosen || result->rank == shape->rank;
    }
    return lines;
}

uint32_t fv_axis_set(int64_t axis, int32_t rank, bool onward)
{
    const uint32_t one = 1u << (axis < 0 ? axis + rank : axis);
    return onward ? (1u << rank) - one : one;
}

void fv_each_line(const fv_call *call, uint32_t axes, void (*visit)(const fv_line *line))
{
    const fv_lines lines = fv_lines_of(call, axes);
    for (int64_t i = 0; i < lines.across.count; i++)
        visit(&(fv_line){call, &lines.along, fv_places_at(&lines.across, i), lines.along.count});
}

static fv_places place_of(const fv_line *line, int64_t index)
{
    if (!index) return line->start; /* where even an empty line has its result */
    const fv_places within = fv_places_at(line->along, index);
    return (fv_places){line->start.x + within.x, line->start.y + within.y};
}

double fv_line_get(const fv_line *line, int64_t index)
{
    const fv_view *x = &line->call->inputs[0];
    return fv_element_real(x->data, x->dtype, place_of(line, index).x);
}

uint64_t fv_line_get_integer(const fv_line *line, int64_t index)
{
    const fv_view *x = &line->call->inputs[0];
    return (uint64_t)fv_element_integer(x->data, x->dtype, place_of(line, index).x);
}

void fv_line_set(const fv_line *line, int64_t index, double value)
{
    const fv_view *y = line->call->output;
    fv_element_set_real(y->data, y->dtype, place_of(line, index).y, value);
}

void fv_line_set_integer(const fv_line *line, int64_t index, uint64_t value)
{
    const fv_view *y = line->call->output;
    fv_element_set_integer(y->data, y->dtype, place_of(line, index).y, (int64_t)value);
}

static bool beats(const fv_line *line, int64_t i, int64_t j, bool greatest)
{
    const fv_dtype dtype = line->call->inputs[0].dtype;
    if (!fv_dtype_is_float(dtype))
        return fv_integer_less(fv_line_get_integer(line, greatest ? j : i),
                               fv_line_get_integer(line, greatest ? i : j), dtype == FV_UINT64);
    const double a = fv_line_get(line, i), b = fv_line_get(line, j);
    return (greatest ? a > b : a < b) || (isnan(a) && !isnan(b));
}

int64_t fv_line_best(const fv_line *line, bool greatest, bool last_of_equals)
{
    int64_t best = 0;
    for (int64_t i = 1; i < line->length; i++)
        if (last_of_equals ? !beats(line, best, i, greatest) : beats(line, i, best, greatest))
            best = i;
    return best;
}
