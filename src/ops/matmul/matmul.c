/* Matrix products: their shape rule and reference. */
#include "ops/matmul/matmul.h"

#include "core/arith.h"
#include "core/error.h"

typedef struct matrices {
    int64_t rows, columns;
    fv_matrix_steps steps;
    int32_t batch_rank;
} matrices;

/* A vector is a row on the left, and a column on the right. */
static matrices matrices_of(const fv_call *call, int operand)
{
    const fv_view *view = &call->inputs[operand];
    const int32_t rank = view->shape.rank;
    const int64_t length = fv_shape_row_length(&view->shape);
    const int64_t lines = rank > 1 ? view->shape.dims[rank - 2] : 1;
    const bool turned = rank > 1 ? call->attrs->matmul.transposes[operand] : operand == FV_MATMUL_B;
    const int32_t batch_rank = (int32_t)fv_max(rank - 2, 0);
    return turned ? (matrices){length, lines, {1, view->pitch}, batch_rank}
                  : (matrices){lines, length, {view->pitch, 1}, batch_rank};
}

/* The size along an axis of a batch of that rank, with the operand's axes lined up at its end. */
static int64_t batch_size(const fv_view *view, int32_t batch_rank, int32_t axis)
{
    const int32_t own = axis - batch_rank + view->shape.rank - 2;
    return own < 0 ? 1 : view->shape.dims[own];
}

static void batch_steps(const fv_view *view, int32_t batch_rank, int64_t *steps)
{
    int64_t step = view->shape.rank > 1 ? view->shape.dims[view->shape.rank - 2] * view->pitch : 0;
    for (int32_t axis = batch_rank - 1; axis >= 0; axis--) {
        const int64_t size = batch_size(view, batch_rank, axis);
        steps[axis] = size == 1 ? 0 : step;
        step *= size;
    }
}

static bool is_one_matrix(const fv_view *view)
{
    return view->shape.rank > 1 &&
           fv_shape_rows(&view->shape) == view->shape.dims[view->shape.rank - 2];
}

fv_matmul_geometry fv_matmul_geometry_of(const fv_call *call)
{
    const matrices a = matrices_of(call, FV_MATMUL_A), b = matrices_of(call, FV_MATMUL_B);
    const fv_view *y = call->output;
    const bool by_vector = call->inputs[FV_MATMUL_B].shape.rank == 1;
    fv_matmul_geometry g = {.rows = a.rows,
                            .depth = a.columns,
                            .columns = b.columns,
                            .a = a.steps,
                            .b = b.steps,
                            .y = {by_vector ? 1 : y->pitch, 1},
                            .batch = y->shape,
                            .y_step = by_vector ? y->pitch : a.rows * y->pitch};
    g.batch.rank = (int32_t)fv_max(a.batch_rank, b.batch_rank);
    if (is_one_matrix(&call->inputs[FV_MATMUL_B]) && !call->attrs->matmul.transposes[FV_MATMUL_A]) {
        g.rows *= fv_shape_elements(&g.batch);
        g.batch.rank = 0;
    }
    g.count = fv_shape_elements(&g.batch);
    batch_steps(&call->inputs[FV_MATMUL_A], g.batch.rank, g.a_steps);
    batch_steps(&call->inputs[FV_MATMUL_B], g.batch.rank, g.b_steps);
    return g;
}

int64_t fv_matmul_offset(const fv_matmul_geometry *geometry, const int64_t *steps, int64_t product)
{
    int64_t at[FV_MAX_RANK], offset = 0;
    fv_shape_unravel(&geometry->batch, product, at);
    for (int32_t axis = 0; axis < geometry->batch.rank; axis++) offset += at[axis] * steps[axis];
    return offset;
}

static double work(const fv_call *call)
{
    return (double)fv_shape_elements(&call->output->shape) *
           (double)matrices_of(call, FV_MATMUL_A).columns;
}

bool fv_matmul_is_layer(const fv_call *call)
{
    const fv_view *b = &call->inputs[FV_MATMUL_B];
    return b->constant && is_one_matrix(b) && !call->attrs->matmul.transposes[FV_MATMUL_A];
}

static fv_view as_pixels(fv_view view)
{
    if (view.dtype)
        view.shape = FV_SHAPE(1, 1, fv_shape_rows(&view.shape), fv_shape_row_length(&view.shape));
    return view;
}

const fv_call *fv_matmul_as_conv(const fv_call *layer, fv_conv_call *room)
{
    const fv_matmul_attrs *attrs = &layer->attrs->matmul;
    const bool unit_rows = attrs->transposes[FV_MATMUL_B];
    *room = (fv_conv_call){
        .call = {FV_OP_CONV, &room->attrs, room->inputs, FV_CONV_OPERANDS, &room->output},
        .attrs.conv = {.window = {.strides = {1, 1}, .dilations = {1, 1}},
                       .layout = unit_rows ? FV_FILTER_OHWI : FV_FILTER_HWIO,
                       .groups = 1,
                       .activation = attrs->activation},
        .inputs = {[FV_CONV_X] = as_pixels(layer->inputs[FV_MATMUL_A]),
                   [FV_CONV_FILTER] = as_pixels(layer->inputs[FV_MATMUL_B]),
                   [FV_CONV_BIAS] = layer->inputs[FV_MATMUL_BIAS],
                   [FV_CONV_RESIDUAL] = as_pixels(layer->inputs[FV_MATMUL_RESIDUAL])},
        .output = as_pixels(*layer->output)};
    fv_shape *filter = &room->inputs[FV_CONV_FILTER].shape;
    if (unit_rows) *filter = FV_SHAPE(filter->dims[2], 1, 1, filter->dims[3]);
    return &room->call;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_view *left = &call->inputs[FV_MATMUL_A], *right = &call->inputs[FV_MATMUL_B];
    if (left->dtype != right->dtype || left->dtype == FV_BOOL)
        return fv_fail(err, FV_ERR_FORMAT, "it cannot multiply %s by %s.",
                       fv_dtype_name(left->dtype), fv_dtype_name(right->dtype));
    const matrices a = matrices_of(call, FV_MATMUL_A), b = matrices_of(call, FV_MATMUL_B);
    fv_shape *shape = &call->output->shape;
    *shape = (fv_shape){.rank = (int32_t)fv_max(a.batch_rank, b.batch_rank)};
    bool fits = left->shape.rank && right->shape.rank && a.columns == b.rows;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        const int64_t m = batch_size(left, shape->rank, axis);
        const int64_t n = batch_size(right, shape->rank, axis);
        fits &= m == n || m == 1 || n == 1;
        shape->dims[axis] = m == 1 ? n : m;
    }
    if (!fits)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "it cannot multiply %s%s by %s%s. Check the input's shape.",
                       fv_shape_text(&left->shape).text,
                       call->attrs->matmul.transposes[FV_MATMUL_A] ? " (transposed)" : "",
                       fv_shape_text(&right->shape).text,
                       call->attrs->matmul.transposes[FV_MATMUL_B] ? " (transposed)" : "");
    if (left->shape.rank > 1) shape->dims[shape->rank++] = a.rows;
    if (right->shape.rank > 1) shape->dims[shape->rank++] = b.columns;
    return FV_OK;
}

static void set_element(const fv_call *call, const fv_matmul_geometry *g, int64_t index, int64_t a,
                        int64_t b)
{
    const fv_view *in = call->inputs;
    if (!fv_dtype_is_float(call->output->dtype)) {
        uint64_t sum = 0;
        for (int64_t k = 0; k < g->depth; k++)
            sum += (uint64_t)fv_view_get_int(&in[FV_MATMUL_A], a + k * g->a.column) *
                   (uint64_t)fv_view_get_int(&in[FV_MATMUL_B], b + k * g->b.row);
        fv_view_set_int(call->output, index, (int64_t)sum);
        return;
    }
    double sum = 0;
    for (int64_t k = 0; k < g->depth; k++)
        sum += fv_view_get(&in[FV_MATMUL_A], a + k * g->a.column) *
               fv_view_get(&in[FV_MATMUL_B], b + k * g->b.row);
    if (in[FV_MATMUL_BIAS].dtype) sum += fv_view_get(&in[FV_MATMUL_BIAS], index % g->columns);
    if (in[FV_MATMUL_RESIDUAL].dtype) sum += fv_view_get(&in[FV_MATMUL_RESIDUAL], index);
    const fv_activation activation = call->attrs->matmul.activation;
    fv_view_set(call->output, index, activation.kind ? fv_activate(activation, (float)sum) : sum);
}

static void reference(const fv_call *call)
{
    /* The steps of dense operands are those of row-major indices. */
    fv_view dense[2];
    for (int i = 0; i < 2; i++)
        dense[i] = fv_view_dense(call->inputs[i].dtype, &call->inputs[i].shape, NULL);
    const fv_matmul_geometry g =
        fv_matmul_geometry_of(&(fv_call){call->op, call->attrs, dense, 2, call->output});
    for (int64_t product = 0, index = 0; product < g.count; product++) {
        const int64_t a = fv_matmul_offset(&g, g.a_steps, product);
        const int64_t b = fv_matmul_offset(&g, g.b_steps, product);
        for (int64_t row = 0; row < g.rows; row++)
            for (int64_t column = 0; column < g.columns; column++)
                set_element(call, &g, index++, a + row * g.a.row, b + column * g.b.column);
    }
}

const fv_op fv_op_matmul = {
    .name = "matrix_product",
    .required = 2,
    .operands = FV_MATMUL_OPERANDS,
    .packed_operands = 1 << FV_MATMUL_B,
    .infer = infer,
    .work = work,
    .reference = reference,
    .plan_cpu = fv_matmul_plan_cpu,
    .plan_cuda = fv_matmul_plan_cuda,
};
