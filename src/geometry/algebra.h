/* The little linear algebra that two-view geometry needs. Matrices are row-major. */
#ifndef FV_GEOMETRY_ALGEBRA_H
#define FV_GEOMETRY_ALGEBRA_H

#include <math.h>
#include <stdbool.h>

typedef struct fv_vec3 {
    double at[3];
} fv_vec3;

typedef struct fv_mat3 {
    double at[9];
} fv_mat3;

static inline double fv_dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static inline void fv_set_length(double *values, int count, double length)
{
    const double factor = length / sqrt(fv_dot(values, values, count));
    for (int i = 0; i < count; i++) values[i] *= factor;
}

static inline fv_vec3 fv_cross(const double a[3], const double b[3])
{
    return (fv_vec3){
        {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}};
}

static inline fv_vec3 fv_mat3_apply(const fv_mat3 *m, const double v[3])
{
    return (fv_vec3){{fv_dot(m->at, v, 3), fv_dot(m->at + 3, v, 3), fv_dot(m->at + 6, v, 3)}};
}

fv_mat3 fv_mat3_product(fv_mat3 a, fv_mat3 b);
fv_mat3 fv_mat3_transposed(fv_mat3 m);

/* The transposed inverse, times the determinant. */
fv_mat3 fv_mat3_cofactors(fv_mat3 m);

/* Of length 1, for a matrix of rank 2. */
fv_vec3 fv_mat3_null_vector(fv_mat3 m);

/* The matrix that takes the cross product with `v`. */
fv_mat3 fv_mat3_cross(const double v[3]);

/* Gauss-Jordan: turns the first `rows` columns into the identity. False if they are singular. */
bool fv_reduce_rows(double *matrix, int rows, int columns);

enum { FV_MAX_DEGREE = 10 };

/* Coefficients start with the constant. Gives the count of the roots, which rise. */
int fv_real_roots(const double *coefficients, int degree, double roots[FV_MAX_DEGREE]);

#endif
