/* The matrix product behind direct and Winograd convolution. A tile of sums stays in registers for
 * the whole depth; `a` is read where it lies, a number at a time, so activations are never packed.
 * Each sum is added up in the same order whichever tile it falls in. */
#ifndef FV_OPS_CONV_CPU_GEMM_SIMD_H
#define FV_OPS_CONV_CPU_GEMM_SIMD_H

#include "ops/conv/cpu/tile_simd.h"

enum { COLUMN_ROWS = 4, FLOAT_BYTES = sizeof(float) };

#ifdef FV_NEON /* each row of `a` needs a register too */
enum { GEMM_BEST_VECTORS = 4, GEMM_MAX_VECTORS = 4 };
#define GEMM_ROWS(vectors) ((vectors) >= 3 ? 6 : 8)
#elif FV_VEC_REGISTERS == 32
enum { GEMM_BEST_VECTORS = 4, GEMM_MAX_VECTORS = 4 };
#define GEMM_ROWS(vectors) ((vectors) == 4 ? 6 : 8)
#elif FV_LANES == 8
enum { GEMM_BEST_VECTORS = 2, GEMM_MAX_VECTORS = 3 };
#define GEMM_ROWS(vectors) ((vectors) == 1 ? 8 : 12 / (vectors))
#else /* without FMA, each product needs a register too */
enum { GEMM_BEST_VECTORS = 2, GEMM_MAX_VECTORS = 2 };
#define GEMM_ROWS(vectors) (8 / (vectors))
#endif

/* Spreads the fetching of fv_gemm.next_b, and of the next tile's rows, evenly over the product.
 * The parts of next_b are fetched side by side, as memory delivers several streams sooner than one.
 */
typedef struct prefetcher {
    uintptr_t at, step, part, row_step;
} prefetcher;

FV_INLINE int lines_ahead(int vectors)
{
    return (int)fv_clamp(vectors * FV_LANES / 16, 1, 3);
}

/* Left to itself, GCC passes the sums from register to register, and then has too few. */
FV_INLINE void add_product(fv_vec *sum, fv_vec a, fv_vec b)
{
#if defined(__x86_64__) && FV_LANES > 4
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(*sum) : "v"(a), "v"(b));
#elif defined(FV_NEON)
    __asm__ volatile("fmla %0.4s, %1.4s, %2.4s" : "+w"(*sum) : "w"(a), "w"(b));
#else
    *sum = fv_vec_fma(a, b, *sum);
#endif
}

FV_INLINE void gemm_step(const float *const *a, int64_t bytes, const float *b,
                         fv_vec sums[][GEMM_MAX_ROWS], int rows, int vectors)
{
    fv_vec weights[FV_GEMM_MAX_VECTORS];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) weights[v] = fv_vec_load(b + v * FV_LANES);
    FV_UNROLL
    for (int r = 0; r < rows; r++) {
        const fv_vec input = fv_vec_all(*(const float *)((const char *)a[r] + bytes));
        FV_UNROLL
        for (int v = 0; v < vectors; v++) add_product(&sums[v][r], input, weights[v]);
    }
}

#ifdef FV_NEON
enum { GEMM_TURN = FV_LANES }; /* of the depth, in one turn of the inner loop */

/* As an intrinsic, the lane would have to be a literal, and compilers would reorder these. */
FV_INLINE void add_lane_product(fv_vec *sum, fv_vec a, int lane, fv_vec b)
{
#define BY_LANE(n)   \
    if (lane == (n)) \
    __asm__ volatile("fmla %0.4s, %1.4s, %2.s[" #n "]" : "+w"(*sum) : "w"(b), "w"(a))
    BY_LANE(0);
    BY_LANE(1);
    BY_LANE(2);
    BY_LANE(3);
#undef BY_LANE
}

/* Four steps from one load of each row. The widest tile takes all 32 registers: 24 sums, 6 rows,
 * the weights in use and the next ones. */
FV_INLINE void gemm_turn(const float *const *a, int64_t bytes, const float *b,
                         fv_vec sums[][GEMM_MAX_ROWS], int rows, int vectors)
{
    fv_vec inputs[GEMM_MAX_ROWS], next = fv_vec_load(b);
    FV_UNROLL
    for (int r = 0; r < rows; r++) inputs[r] = fv_vec_load(OFFSET_BY(a[r], bytes));
    FV_UNROLL
    for (int i = 0; i < FV_LANES * vectors; i++) {
        const fv_vec weights = next;
        if (i + 1 < FV_LANES * vectors) next = fv_vec_load(b + (i + 1) * FV_LANES);
        FV_UNROLL
        for (int r = 0; r < rows; r++)
            add_lane_product(&sums[i % vectors][r], inputs[r], i / vectors, weights);
    }
}
#else
enum { GEMM_TURN = 2 };

FV_INLINE void gemm_turn(const float *const *a, int64_t bytes, const float *b,
                         fv_vec sums[][GEMM_MAX_ROWS], int rows, int vectors)
{
    gemm_step(a, bytes, b, sums, rows, vectors);
    gemm_step(a, bytes + FLOAT_BYTES, b + vectors * FV_LANES, sums, rows, vectors);
}
#endif

/* Adds `depth` products to the sums. One index, which counts up to zero, serves all the rows: each
 * instruction saved here counts when a core's other hyperthread takes half of its issue slots. */
FV_INLINE void gemm_run(const float **a, const float *b, int64_t depth, prefetcher *ahead,
                        uintptr_t next_rows, fv_vec sums[][GEMM_MAX_ROWS], int rows, int vectors)
{
    const int64_t whole = depth & -GEMM_TURN;
    FV_UNROLL
    for (int r = 0; r < rows; r++) {
        const float *end = a[r] + whole;
        FV_KEEP(end);
        a[r] = end;
    }
    for (int64_t at = whole * -FLOAT_BYTES; at; at += GEMM_TURN * FLOAT_BYTES) {
        FV_KEEP(at);
        gemm_turn(a, at, b, sums, rows, vectors);
        FV_UNROLL
        for (int i = 0; i < lines_ahead(vectors); i++) fv_fetch_soon(ahead->at + i * ahead->part);
        fv_fetch_soon(next_rows);
        ahead->at += ahead->step;
        next_rows += ahead->row_step;
        b += GEMM_TURN * vectors * FV_LANES;
    }
    for (int64_t k = 0; k < (depth & (GEMM_TURN - 1)); k++, b += vectors * FV_LANES) {
        if (GEMM_TURN > 2) FV_KEEP(k); /* or this is unrolled */
        gemm_step(a, k * FLOAT_BYTES, b, sums, rows, vectors);
    }
}

FV_INLINE void gemm_tile(const fv_gemm *gemm, const channel_terms *terms, int64_t row,
                         prefetcher *ahead, int rows, int vectors)
{
    fv_vec sums[FV_GEMM_MAX_VECTORS][GEMM_MAX_ROWS] = {0};
    start_tile(gemm, terms, row, sums, rows, vectors);

    const int64_t run_depth = gemm->runs ? gemm->run_depth : gemm->depth;
    const bool has_next = row + rows < gemm->rows;
    for (int64_t done = 0, entry = row; done < gemm->depth;
         done += run_depth, entry += gemm->rows) {
        const float *a[GEMM_MAX_ROWS], *next_rows;
        if (gemm->runs) {
            FV_UNROLL
            for (int r = 0; r < rows; r++) a[r] = gemm->runs[entry + r];
            next_rows = gemm->runs[entry + (has_next ? rows : 0)];
        } else {
            FV_UNROLL
            for (int r = 0; r < rows; r++) a[r] = gemm->a + (row + r) * gemm->a_pitch;
            next_rows = has_next ? gemm->a + (row + rows) * gemm->a_pitch : gemm->next_a;
        }
        gemm_run(a, gemm->b + done * vectors * FV_LANES, run_depth, ahead, (uintptr_t)next_rows,
                 sums, rows, vectors);
    }
    finish_tile(gemm, terms, row, sums, rows, vectors);
}

FV_INLINE void gemm_panel(const fv_gemm *gemm, int vectors)
{
    const int rows = GEMM_ROWS(vectors);
    const int64_t turns = fv_max(fv_ceil_div(gemm->depth, GEMM_TURN), 1),
                  steps = fv_ceil_div(gemm->rows, rows) * turns;
    const int64_t tile_bytes = rows * gemm->a_pitch * (int64_t)sizeof(float);
    const int64_t wanted = fv_ceil_div(gemm->next_b_floats * FLOAT_BYTES, lines_ahead(vectors));
    const int64_t part = fv_min(fv_round_up(wanted, CACHE_LINE), steps * CACHE_LINE);
    prefetcher ahead = {(uintptr_t)gemm->next_b, (uintptr_t)fv_ceil_div(part, steps),
                        (uintptr_t)part,
                        (uintptr_t)fv_min(fv_ceil_div(tile_bytes, turns), CACHE_LINE)};
    channel_terms terms[FV_GEMM_MAX_VECTORS];
    load_panel_terms(gemm, terms, vectors);
    int64_t row = 0;
    /* Tiles of 4 or 5 rows are nearly as quick as those of 6, and shorter ones are not. */
    const int64_t lacking = (rows - gemm->rows % rows) % rows;
    const int64_t fives = rows == 6 && gemm->rows >= 5 * lacking ? lacking : 0;
    for (; row + rows + 5 * fives <= gemm->rows; row += rows)
        gemm_tile(gemm, terms, row, &ahead, rows, vectors);
    for (; rows == 6 && row + 5 <= gemm->rows; row += 5)
        gemm_tile(gemm, terms, row, &ahead, 5, vectors);
    if (rows > 4 && row + 4 <= gemm->rows) {
        gemm_tile(gemm, terms, row, &ahead, 4, vectors);
        row += 4;
    }
    if (row + 2 <= gemm->rows) {
        gemm_tile(gemm, terms, row, &ahead, 2, vectors);
        row += 2;
    }
    if (row < gemm->rows) gemm_tile(gemm, terms, row, &ahead, 1, vectors);
}

FV_INLINE void column_step(const fv_gemm *gemm, const float *a, int64_t k, int count, fv_vec *sums,
                           int rows)
{
    const fv_vec weights = fv_vec_load_some(gemm->b + k, count);
    FV_UNROLL
    for (int r = 0; r < rows; r++)
        sums[r] = fv_vec_fma(fv_vec_load_some(a + r * gemm->a_pitch + k, count), weights, sums[r]);
}

/* With a single column, vectors run along the depth. */
FV_INLINE void column_tile(const fv_gemm *gemm, channel_terms terms, int64_t row, int rows)
{
    const float *a = gemm->a + row * gemm->a_pitch;
    fv_vec sums[COLUMN_ROWS] = {0};
    int64_t k = 0;
    for (; k + FV_LANES <= gemm->depth; k += FV_LANES)
        column_step(gemm, a, k, FV_LANES, sums, rows);
    if (k < gemm->depth) column_step(gemm, a, k, (int)(gemm->depth - k), sums, rows);
    FV_UNROLL
    for (int r = 0; r < rows; r++) sums[r] = fv_vec_all(fv_vec_sum(sums[r])) + terms.bias;
    add_residual(&gemm->epilogue, row, 0, 1, sums, rows, rows);
    apply_ramp(&gemm->epilogue, terms.slope, sums, rows);
    store_pixels(gemm->c + row * gemm->c_pitch, gemm->c_pitch, 1, sums, rows, rows);
}

static void gemm_column(const fv_gemm *gemm)
{
    const channel_terms terms = load_terms(&gemm->epilogue, 0, 1);
    int64_t row = 0;
    for (; row + COLUMN_ROWS <= gemm->rows; row += COLUMN_ROWS)
        column_tile(gemm, terms, row, COLUMN_ROWS);
    for (; row < gemm->rows; row++) column_tile(gemm, terms, row, 1);
    if (gemm->epilogue.function.kind)
        apply_function(&gemm->epilogue, gemm->c, gemm->c_pitch, gemm->rows, 1);
}

static void gemm_1(const fv_gemm *gemm)
{
    gemm_panel(gemm, 1);
}

static void gemm_2(const fv_gemm *gemm)
{
    gemm_panel(gemm, 2);
}

static void gemm_3(const fv_gemm *gemm)
{
    if (GEMM_MAX_VECTORS >= 3) gemm_panel(gemm, 3);
}

static void gemm_4(const fv_gemm *gemm)
{
    if (GEMM_MAX_VECTORS >= 4) gemm_panel(gemm, 4);
}

#endif
