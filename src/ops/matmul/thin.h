/* Products with only a few rows or columns. Each number of the larger operand is used so few times
 * that packing it would take longer than multiplying, so it is read once, in order, where it lies.
 */
#ifndef FV_OPS_MATMUL_THIN_H
#define FV_OPS_MATMUL_THIN_H

#include "ops/conv/cpu/kernels.h"
#include "ops/matmul/matmul.h"

enum { FV_THIN = 4 };

typedef struct fv_thin_product {
    fv_matrix a, b;
    fv_conv_output out;
    fv_activation activation; /* in place of the epilogue's */
} fv_thin_product;

typedef void fv_thin_fn(const fv_thin_product *product);

/* Adds up multiples of b's rows, which are dense. `a` has FV_THIN rows at most. */
FV_SIMD_DECLARE(fv_thin_fn, fv_thin_by_rows);

/* Takes the dot products of a's rows and b's columns, which are all dense. */
FV_SIMD_DECLARE(fv_thin_fn, fv_thin_by_dots);

/* Declines a product that is not thin. */
fv_plan_fn fv_matmul_plan_thin;

#endif
