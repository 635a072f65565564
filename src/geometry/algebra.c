#include "geometry/algebra.h"

#include <float.h>
#include <string.h>

fv_mat3 fv_mat3_product(fv_mat3 a, fv_mat3 b)
{
    fv_mat3 product = {{0}};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++) product.at[i] += a.at[i / 3 * 3 + k] * b.at[3 * k + i % 3];
    return product;
}

fv_mat3 fv_mat3_transposed(fv_mat3 m)
{
    fv_mat3 result;
    for (int i = 0; i < 9; i++) result.at[i] = m.at[i % 3 * 3 + i / 3];
    return result;
}

fv_mat3 fv_mat3_cofactors(fv_mat3 m)
{
    fv_mat3 result;
    for (int row = 0; row < 3; row++) {
        const fv_vec3 normal = fv_cross(m.at + (row + 1) % 3 * 3, m.at + (row + 2) % 3 * 3);
        memcpy(result.at + 3 * row, normal.at, sizeof normal.at);
    }
    return result;
}

fv_vec3 fv_mat3_null_vector(fv_mat3 m)
{
    const fv_mat3 normals = fv_mat3_cofactors(m);
    const double *longest = normals.at;
    for (const double *row = normals.at + 3; row < normals.at + 9; row += 3)
        if (fv_dot(row, row, 3) > fv_dot(longest, longest, 3)) longest = row;
    fv_vec3 result = {{longest[0], longest[1], longest[2]}};
    fv_set_length(result.at, 3, 1);
    return result;
}

fv_mat3 fv_mat3_cross(const double v[3])
{
    return (fv_mat3){{0, -v[2], v[1], v[2], 0, -v[0], -v[1], v[0], 0}};
}

bool fv_reduce_rows(double *matrix, int rows, int columns)
{
    for (int step = 0; step < rows; step++) {
        double *row = matrix + step * columns, *largest = row;
        for (double *other = row; other < matrix + rows * columns; other += columns)
            if (fabs(other[step]) > fabs(largest[step])) largest = other;
        if (!(fabs(largest[step]) >= DBL_MIN)) return false;
        const double inverse = 1 / largest[step];
        for (int i = step; i < columns; i++) {
            const double scaled = largest[i] * inverse;
            largest[i] = row[i];
            row[i] = scaled;
        }
        for (double *other = matrix; other < matrix + rows * columns; other += columns) {
            const double factor = other == row ? 0 : other[step];
            for (int i = step; i < columns; i++) other[i] -= factor * row[i];
        }
    }
    return true;
}

static double evaluate(const double *coefficients, int degree, double x, double *slope)
{
    double value = coefficients[degree];
    *slope = 0;
    for (int i = degree - 1; i >= 0; i--) {
        *slope = *slope * x + value;
        value = value * x + coefficients[i];
    }
    return value;
}

/* Newton's steps, and a halving for each that would leave the bracket. */
static double root_between(const double *coefficients, int degree, double low, double high,
                           bool rises)
{
    enum { MAX_STEPS = 200 };
    double x = (low + high) / 2, slope;
    for (int i = 0; i < MAX_STEPS; i++) {
        const double value = evaluate(coefficients, degree, x, &slope);
        *((value < 0) == rises ? &low : &high) = x;
        const double newton = x - value / slope;
        if (fabs(newton - x) <= 1e-13 * fabs(x) || high - low <= 1e-13 * fabs(x)) break;
        x = newton > low && newton < high ? newton : (low + high) / 2;
    }
    return x;
}

/* Between two roots of the derivative there is at most one, and none is past Fujiwara's bound. */
int fv_real_roots(const double *coefficients, int degree, double roots[FV_MAX_DEGREE])
{
    while (degree > 0 && coefficients[degree] == 0) degree--;
    double bound = DBL_MIN, derivatives[FV_MAX_DEGREE + 1][FV_MAX_DEGREE + 1], slope;
    for (int i = 0; i < degree; i++)
        bound = fmax(bound,
                     2.1 * pow(fabs(coefficients[i] / coefficients[degree]), 1.0 / (degree - i)));
    if (degree < 1 || !isfinite(bound)) return 0;
    memcpy(derivatives[degree], coefficients, (size_t)(degree + 1) * sizeof *coefficients);
    for (int d = degree; d > 1; d--)
        for (int i = 0; i < d; i++) derivatives[d - 1][i] = (i + 1) * derivatives[d][i + 1];
    int count = 0;
    for (int d = 1; d <= degree; d++) {
        const int turns = count;
        double low = -bound;
        count = 0;
        for (int i = 0; i <= turns; i++) {
            const double high = i < turns ? roots[i] : bound;
            const bool rises = evaluate(derivatives[d], d, low, &slope) < 0;
            if (rises != (evaluate(derivatives[d], d, high, &slope) < 0))
                roots[count++] = root_between(derivatives[d], d, low, high, rises);
            low = high;
        }
    }
    return count;
}
