/* The inner loops of products in bfloat16 with float32 sums. Both operands are rounded into
 * buffers of their own, so the kernels need no tails: they multiply a block of 32 rows by a panel
 * of 32 columns, in steps of 32 along the depth. */
#ifndef FV_OPS_CONV_AMX_KERNELS_H
#define FV_OPS_CONV_AMX_KERNELS_H

#include "ops/conv/cpu/kernels.h"
#include "ops/op.h"

enum {
    FV_AMX_STRIP = 16,                         /* rows that are evenly spaced: half a block */
    FV_AMX_SIDE = 32,                          /* of a block, a panel and a step */
    FV_AMX_SQUARE = FV_AMX_SIDE * FV_AMX_SIDE, /* a block's sums, and a panel's step */
};

/* Rows of floats to be rounded. Each is made up with zeros to `width`; `count` may be 0. */
typedef struct fv_amx_rows {
    const float *from;
    uint16_t *to;
    int64_t from_pitch, to_pitch, rows, count, width;
} fv_amx_rows;

typedef struct fv_amx_block {
    const uint16_t *strips[2];
    int64_t pitch;
    int rows, columns; /* that are wanted: the others' sums may be anything */
    /* The steps are: for each of `chunks` along a row, each tap, which is an offset from there. */
    int64_t chunks, taps;
    const int64_t *tap_offsets;
    const uint16_t *panel;
    float *sums;  /* rows of FV_AMX_SIDE */
    bool resumes; /* adds to them */
    /* Each step fetches so many cache lines of what is needed later. */
    const uint16_t *later;
    int64_t later_lines;
} fv_amx_block;

typedef struct fv_amx_kernels {
    void (*round)(const fv_amx_rows *rows);

    /* Writes a matrix of at most FV_AMX_SIDE columns as a panel, made up with zeros. A step has
     * the left 16 columns and then the right, each as 16 rows of pairs along the depth. */
    void (*pack)(const fv_matrix *matrix, uint16_t *panel);

    /* A thread multiplies only between `begin` and `end`. */
    void (*begin)(void), (*end)(void);
    void (*multiply)(const fv_amx_block *block);

    /* Sends row i of the sums, which it may change, through the epilogue to pixels[i], unless that
     * is negative. A pool takes rows i and i + 1 of both strips, for each even i. */
    void (*finish)(const fv_amx_block *block, const int64_t *pixels, const fv_conv_output *out);
} fv_amx_kernels;

/* NULL unless the planner's precision is bf16, and the processor has AMX. */
const fv_amx_kernels *fv_amx_kernels_for(const fv_planner *planner);

/* An odd number of cache lines, so that a strip's rows fall in different sets. */
static inline int64_t fv_amx_pitch(int64_t depth)
{
    return fv_round_up(depth, FV_AMX_SIDE) | FV_AMX_SIDE;
}

#endif
