#ifndef FV_OPS_MATMUL_MATMUL_H
#define FV_OPS_MATMUL_MATMUL_H

#include "ops/conv/conv.h"

/* Elements between neighbours in a matrix, as it is multiplied: after any transpose. */
typedef struct fv_matrix_steps {
    int64_t row, column;
} fv_matrix_steps;

/* `count` products of rows x depth by depth x columns. Where they all share b and the matrices of a
 * follow each other, they count as one product with more rows. */
typedef struct fv_matmul_geometry {
    int64_t count, rows, depth, columns;
    fv_matrix_steps a, b, y;
    fv_shape batch;                                     /* of `count` elements */
    int64_t a_steps[FV_MAX_RANK], b_steps[FV_MAX_RANK]; /* along its axes; 0 where broadcast */
    int64_t y_step;                                     /* from one product to the next */
} fv_matmul_geometry;

fv_matmul_geometry fv_matmul_geometry_of(const fv_call *call);

/* Where the matrix of a product starts, given a_steps or b_steps. */
int64_t fv_matmul_offset(const fv_matmul_geometry *geometry, const int64_t *steps, int64_t product);

/* Whether it is a fully connected layer: b is one constant matrix, and a is not transposed. */
bool fv_matmul_is_layer(const fv_call *call);

/* A layer as the 1x1 convolution of one row of pixels, which lives in `room`. */
const fv_call *fv_matmul_as_conv(const fv_call *layer, fv_conv_call *room);

extern const fv_op fv_op_matmul;
fv_plan_fn fv_matmul_plan_cpu, fv_matmul_plan_cuda;

#endif
