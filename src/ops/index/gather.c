/* Gathers and scatters of every kind: the shape rules and references. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/index/index.h"
#include "ops/move/rules.h"

#include <inttypes.h>
#include <string.h>

enum { X, INDICES, AXIS, UPDATES = AXIS };

/* The indices run along `depth` axes of x from `axis` on, after `batch` that both have. */
typedef struct roles {
    int32_t batch, axis, depth;
    int32_t index_axes; /* those of the indices that the picks have too */
} roles;

static fv_status assign_roles(const fv_call *call, roles *r, fv_error *err)
{
    const fv_index_attrs *attrs = &call->attrs->index;
    const fv_shape *x = &call->inputs[X].shape, *indices = &call->inputs[INDICES].shape;
    const bool tuples = attrs->kind == FV_INDEX_TUPLES;
    *r = (roles){.batch = attrs->batch_axes + (attrs->batch_axes < 0 ? indices->rank : 0),
                 .depth = tuples ? (int32_t)fv_shape_row_length(indices) : 1,
                 .index_axes = indices->rank - tuples};
    r->axis = r->batch;
    if (!tuples) {
        const bool given = call->op == FV_OP_GATHER && call->inputs[AXIS].dtype;
        if (given) FV_TRY(fv_one_number_check(&call->inputs[AXIS], "axis", err));
        FV_TRY(fv_axis_resolve(given ? fv_view_get_int(&call->inputs[AXIS], 0) : attrs->axis,
                               x->rank, &r->axis, err));
    }
    bool fits = r->batch >= 0 && r->batch <= fv_min(r->axis, r->index_axes) &&
                r->depth <= x->rank - r->axis;
    for (int i = 0; fits && i < r->batch; i++) fits = x->dims[i] == indices->dims[i];
    if (attrs->kind == FV_INDEX_ELEMENTS) {
        fits &= x->rank == indices->rank;
        for (int i = 0; fits && i < x->rank; i++)
            fits = i == r->axis || indices->dims[i] <= x->dims[i];
    }
    if (!fits)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "indices of %s do not fit %s. Check the input's shape.",
                       fv_shape_text(indices).text, fv_shape_text(x).text);
    if (attrs->kind == FV_INDEX_ELEMENTS) return FV_OK;
    return fv_result_rank_check(x->rank - r->depth + r->index_axes - r->batch, err);
}

static void add_axis(fv_indexing *g, int64_t size, int64_t table_stride, int64_t index_stride)
{
    g->strides[FV_TABLE][g->shape.rank] = table_stride;
    g->strides[FV_INDICES][g->shape.rank] = index_stride;
    g->shape.dims[g->shape.rank++] = size;
}

/* All but the picks' strides. */
static fv_indexing lay_out(const fv_call *call, const roles *r, const fv_view *table)
{
    const fv_index_attrs *attrs = &call->attrs->index;
    const fv_view *indices = &call->inputs[INDICES];
    const int64_t *dims = table->shape.dims;
    int64_t in_table[FV_MAX_RANK], in_indices[FV_MAX_RANK];
    fv_view_strides(table, in_table);
    fv_view_strides(indices, in_indices);
    fv_indexing g = {
        .lookup = {.type = indices->dtype,
                   .depth = r->depth,
                   .wraps = attrs->wraps,
                   .drops_negative = attrs->drops_negative && call->op == FV_OP_SCATTER}};
    memcpy(g.lookup.limits, dims + r->axis, (size_t)r->depth * sizeof *dims);
    memcpy(g.lookup.steps, in_table + r->axis, (size_t)r->depth * sizeof *in_table);
    if (attrs->kind == FV_INDEX_ELEMENTS) {
        for (int i = 0; i < r->index_axes; i++)
            add_axis(&g, indices->shape.dims[i], i == r->axis ? 0 : in_table[i], in_indices[i]);
        g.entry_axes = g.shape.rank;
        return g;
    }
    for (int i = 0; i < r->axis; i++)
        add_axis(&g, dims[i], in_table[i], i < r->batch ? in_indices[i] : 0);
    for (int i = r->batch; i < r->index_axes; i++)
        add_axis(&g, indices->shape.dims[i], 0, in_indices[i]);
    g.entry_axes = g.shape.rank;
    for (int i = r->axis + r->depth; i < table->shape.rank; i++)
        add_axis(&g, dims[i], in_table[i], 0);
    return g;
}

fv_indexing fv_indexing_of(const fv_call *call)
{
    const bool gathers = call->op == FV_OP_GATHER;
    roles r;
    assign_roles(call, &r, NULL);
    fv_indexing g = lay_out(call, &r, gathers ? &call->inputs[X] : call->output);
    fv_view_strides(gathers ? call->output : &call->inputs[UPDATES], g.strides[FV_PICKS]);
    return g;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_view *x = &call->inputs[X], *updates = &call->inputs[UPDATES];
    const fv_dtype index_type = call->inputs[INDICES].dtype;
    if (fv_dtype_is_float(index_type))
        return fv_fail(err, FV_ERR_ARGUMENT, "its indices are %s, and must be integers.",
                       fv_dtype_name(index_type));
    roles r;
    FV_TRY(assign_roles(call, &r, err));
    const fv_shape picks = lay_out(call, &r, x).shape;
    if (call->op == FV_OP_GATHER) {
        call->output->shape = picks;
        return FV_OK;
    }
    const bool floats = fv_dtype_is_float(x->dtype) && fv_dtype_is_float(updates->dtype);
    if ((updates->dtype != x->dtype && !floats) || !fv_shape_is_valid(&picks) ||
        (updates->shape.rank && !fv_shape_equal(&updates->shape, &picks)))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "its updates are %s %s, and must be %s %s. Check the input's shape.",
                       fv_dtype_name(updates->dtype), fv_shape_text(&updates->shape).text,
                       fv_dtype_name(x->dtype), fv_shape_text(&picks).text);
    return FV_OK;
}

/* Without a branch, so that it is done by vectors. One of these differences is negative for an
 * index that is outside. */
static bool all_inside(const int64_t *indices, int64_t count, int64_t low, int64_t limit)
{
    uint64_t signs = 0;
    for (int64_t i = 0; i < count; i++)
        signs |=
            ((uint64_t)indices[i] - (uint64_t)low) | ((uint64_t)limit - 1 - (uint64_t)indices[i]);
    return !(signs >> 63);
}

/* The first of `count` indices, `step` apart, that is outside `low` to limit - 1; or `count`. */
static int64_t first_outside(const fv_view *indices, int64_t at, int64_t step, int64_t count,
                             int64_t low, int64_t limit)
{
    const fv_view given = *indices;
    if (given.dtype == FV_INT64 && step == 1 && count &&
        all_inside((const int64_t *)given.data + at, count, low, limit))
        return count;
    for (int64_t i = 0; i < count; i++, at += step) {
        const int64_t index = given.dtype == FV_INT64
                                  ? ((const int64_t *)given.data)[at]
                                  : fv_element_integer(given.data, given.dtype, at);
        if (index < low || index >= limit) return i;
    }
    return count;
}

/* A line is a row of the indices, or one member of every tuple. */
static fv_status check(const fv_call *call, fv_error *err)
{
    const fv_view *indices = &call->inputs[INDICES];
    const fv_lookup lookup = fv_indexing_of(call).lookup;
    const int64_t rows = fv_shape_rows(&indices->shape);
    const bool tuples = call->attrs->index.kind == FV_INDEX_TUPLES;
    const int64_t count = tuples ? rows : fv_shape_row_length(&indices->shape);
    const int64_t step = tuples ? indices->pitch : 1;
    for (int64_t line = 0; line < (tuples ? lookup.depth : rows); line++) {
        const int64_t limit = lookup.limits[tuples ? line : 0];
        const int64_t low = lookup.drops_negative ? INT64_MIN : lookup.wraps ? -limit : 0;
        const int64_t start = tuples ? line : line * indices->pitch;
        const int64_t i = first_outside(indices, start, step, count, low, limit);
        if (i < count)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "index %" PRId64 " is out of range for an axis of %" PRId64
                           " in %s. Check the input's values.",
                           fv_element_integer(indices->data, indices->dtype, start + i * step),
                           limit, fv_shape_text(&call->inputs[X].shape).text);
    }
    return FV_OK;
}

static void reference(const fv_call *call)
{
    const fv_index_attrs *attrs = &call->attrs->index;
    const bool gathers = call->op == FV_OP_GATHER;
    const fv_view to = fv_view_flattened(call->output);
    const fv_view from = fv_view_flattened(&call->inputs[gathers ? X : UPDATES]);
    const fv_indexing g = fv_indexing_of(call);
    const fv_call copy = fv_scatter_copy(call);
    if (!gathers) fv_move_reference(&copy);
    for (int64_t i = 0; i < fv_shape_elements(&g.shape); i++) {
        int64_t place[FV_MAX_RANK], at[3] = {0};
        fv_shape_unravel(&g.shape, i, place);
        for (int array = 0; array < 3; array++)
            for (int axis = 0; axis < g.shape.rank; axis++)
                at[array] += place[axis] * g.strides[array][axis];
        const int64_t offset = fv_look_up(&g.lookup, call->inputs[INDICES].data, at[FV_INDICES]);
        if (offset < 0) continue;
        if (gathers)
            fv_copy_element(&to, at[FV_PICKS], &from, at[FV_TABLE] + offset);
        else if (!attrs->combines)
            fv_copy_element(&to, at[FV_TABLE] + offset, &from, at[FV_PICKS]);
        else
            fv_combine_into(attrs->combination, to.data, to.dtype, at[FV_TABLE] + offset, from.data,
                            from.dtype, at[FV_PICKS]);
    }
}

const fv_op fv_op_gather = {
    .name = "gather",
    .required = 2,
    .operands = 3,
    .static_operands = 1 << AXIS,
    .any_type = true,
    .infer = infer,
    .check = check,
    .reference = reference,
    .plan_cpu = fv_index_plan_cpu,
    .plan_cuda = fv_gather_plan_cuda,
};

const fv_op fv_op_scatter = {
    .name = "scatter",
    .required = 3,
    .operands = 3,
    .any_type = true,
    .infer = infer,
    .check = check,
    .reference = reference,
    .plan_cpu = fv_index_plan_cpu,
    .plan_cuda = fv_scatter_plan_cuda,
};
