/* Nister's method ("An efficient solution to the five-point relative pose problem", 2004).
 *
 * Five pairs leave E = x X + y Y + z Z + W. That E is essential gives ten cubics in x, y and z.
 * Elimination turns them into three equations that are linear in x, y and 1, and the determinant of
 * those is a polynomial of degree 10 in z. */
#include "geometry/five_points.h"

enum { TERMS = 20, CUBICS = 10, FIRST_KEPT_ROW = 4 };

/* The powers of x, y and z, in the paper's order of elimination. */
static const uint8_t terms[TERMS][3] = {{3, 0, 0}, {0, 3, 0}, {2, 1, 0}, {1, 2, 0}, {2, 0, 1},
                                        {2, 0, 0}, {0, 2, 1}, {0, 2, 0}, {1, 1, 1}, {1, 1, 0},
                                        {1, 0, 2}, {1, 0, 1}, {1, 0, 0}, {0, 1, 2}, {0, 1, 1},
                                        {0, 1, 0}, {0, 0, 3}, {0, 0, 2}, {0, 0, 1}, {0, 0, 0}};

/* Forms in (x, y, z, 1), as tensors that need not be symmetric. */
typedef double linear[4];
typedef double quadratic[16];
typedef double cubic[64];

static void add_product(double *sum, double factor, const double *form, int size, const linear by)
{
    for (int i = 0; i < size; i++)
        for (int k = 0; k < 4; k++) sum[4 * i + k] += factor * form[i] * by[k];
}

/* Gram-Schmidt on the five constraints and then on fixed vectors in no special position. */
static bool find_null_space(const fv_pair *sample, linear e[9])
{
    double rows[9][9];
    for (int row = 0; row < 9; row++) {
        for (int k = 0; k < 9; k++) rows[row][k] = (row * 9 + k) * (row * 9 + k + 7) % 23 - 11.3;
        if (row < 5) {
            const double from[] = {sample[row].x, sample[row].y, 1};
            const double to[] = {sample[row].to_x, sample[row].to_y, 1};
            for (int k = 0; k < 9; k++) rows[row][k] = to[k / 3] * from[k % 3];
        }
        for (int earlier = 0; earlier < row; earlier++) {
            const double along = fv_dot(rows[row], rows[earlier], 9);
            for (int k = 0; k < 9; k++) rows[row][k] -= along * rows[earlier][k];
        }
        if (!(fv_dot(rows[row], rows[row], 9) > 1e-20)) return false;
        fv_set_length(rows[row], 9, 1);
    }
    for (int k = 0; k < 9; k++)
        for (int i = 0; i < 4; i++) e[k][i] = rows[5 + i][k];
    return true;
}

/* (E E' - trace(E E') / 2) E = 0, and det E = 0. */
static void write_cubics(linear e[9], cubic cubics[CUBICS])
{
    quadratic square[9] = {{0}};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++) {
            add_product(square[i], 1, e[i / 3 * 3 + k], 4, e[i % 3 * 3 + k]);
            add_product(square[4 * k], -0.5, e[i], 4, e[i]);
        }
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            add_product(cubics[i], 1, square[i / 3 * 3 + k], 16, e[3 * k + i % 3]);
    for (int k = 0; k < 3; k++) {
        quadratic minor = {0};
        add_product(minor, 1, e[3 + (k + 1) % 3], 4, e[6 + (k + 2) % 3]);
        add_product(minor, -1, e[3 + (k + 2) % 3], 4, e[6 + (k + 1) % 3]);
        add_product(cubics[9], 1, minor, 16, e[k]);
    }
}

static void gather_terms(cubic cubics[CUBICS], double system[CUBICS][TERMS])
{
    uint8_t column_of[4][4][4];
    for (int t = 0; t < TERMS; t++) column_of[terms[t][0]][terms[t][1]][terms[t][2]] = (uint8_t)t;
    for (int i = 0; i < 64; i++) {
        int powers[4] = {0};
        for (int shift = 0; shift < 6; shift += 2) powers[i >> shift & 3]++;
        const int column = column_of[powers[0]][powers[1]][powers[2]];
        for (int row = 0; row < CUBICS; row++) system[row][column] += cubics[row][i];
    }
}

/* A polynomial in z, from the constant up. */
typedef struct polynomial {
    double at[FV_MAX_DEGREE + 1];
} polynomial;

static void add_polynomial_product(polynomial *sum, double factor, const polynomial *a,
                                   const polynomial *b)
{
    for (int i = 0; i <= 4; i++)
        for (int k = 0; i + k <= FV_MAX_DEGREE; k++) sum->at[i + k] += factor * a->at[i] * b->at[k];
}

/* Each pair of rows leads with a term times z and the term itself, which cancel. */
static void cancel_leading_terms(double system[CUBICS][TERMS], polynomial factors[9])
{
    for (int row = 0; row < 3; row++)
        for (int t = CUBICS; t < TERMS; t++) {
            polynomial *factor = &factors[3 * row + (terms[t][0] ? 0 : terms[t][1] ? 1 : 2)];
            factor->at[terms[t][2]] += system[FIRST_KEPT_ROW + 2 * row][t];
            factor->at[terms[t][2] + 1] -= system[FIRST_KEPT_ROW + 2 * row + 1][t];
        }
}

static polynomial determinant_of(const polynomial m[9])
{
    polynomial sum = {{0}};
    for (int k = 0; k < 3; k++) {
        polynomial minor = {{0}};
        add_polynomial_product(&minor, 1, &m[3 + (k + 1) % 3], &m[6 + (k + 2) % 3]);
        add_polynomial_product(&minor, -1, &m[3 + (k + 2) % 3], &m[6 + (k + 1) % 3]);
        add_polynomial_product(&sum, 1, &m[k], &minor);
    }
    return sum;
}

static fv_mat3 solution_at(linear e[9], const polynomial factors[9], double z)
{
    const double powers[] = {1, z, z * z, z * z * z, z * z * z * z};
    fv_mat3 matrix;
    for (int i = 0; i < 9; i++) matrix.at[i] = fv_dot(factors[i].at, powers, 5);
    const fv_vec3 xy1 = fv_mat3_null_vector(matrix);
    const linear weights = {xy1.at[0], xy1.at[1], z * xy1.at[2], xy1.at[2]};
    for (int i = 0; i < 9; i++) matrix.at[i] = fv_dot(e[i], weights, 4);
    return matrix;
}

int fv_five_points(const fv_pair *sample, fv_mat3 solutions[FV_MAX_SOLUTIONS])
{
    linear e[9];
    cubic cubics[CUBICS] = {{0}};
    double system[CUBICS][TERMS] = {{0}}, roots[FV_MAX_DEGREE];
    polynomial factors[9] = {{{0}}};
    if (!find_null_space(sample, e)) return 0;
    write_cubics(e, cubics);
    gather_terms(cubics, system);
    if (!fv_reduce_rows((double *)system, CUBICS, TERMS)) return 0;
    cancel_leading_terms(system, factors);
    const polynomial determinant = determinant_of(factors);
    const int count = fv_real_roots(determinant.at, FV_MAX_DEGREE, roots);
    for (int i = 0; i < count; i++) solutions[i] = solution_at(e, factors, roots[i]);
    return count;
}
