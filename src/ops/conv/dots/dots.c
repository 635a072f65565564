#include "ops/conv/dots/dots.h"

#include "device/bf16.h"

#include <string.h>

enum { PIECE_ROWS = 64, WIDEST_PANEL = FV_GEMM_MAX_VECTORS * 16 };

extern const fv_dot_kernels fv_dot_kernels_avx512;

const fv_dot_kernels *fv_dots_for(const fv_planner *planner, const fv_conv_kernels *kernels,
                                  int64_t depth)
{
    if (planner->precision != FV_PRECISION_BF16 || depth < FV_BF16_LEAST_DEPTH ||
        fv_cpu_claim_bf16(planner->context->cpu_level) != FV_BF16_DOTS)
        return NULL;
#ifdef FV_HAS_BF16
    if (kernels->lanes == fv_dot_kernels_avx512.lanes) return &fv_dot_kernels_avx512;
#endif
    (void)kernels;
    return NULL;
}

void fv_dots_pack(const fv_dot_kernels *dots, const fv_conv_kernels *kernels,
                  const fv_conv_geometry *g, const float *filter, int channels, float *to)
{
    const int64_t inputs = g->in_channels / g->groups, depth = inputs * g->y.taps * g->x.taps;
    const int64_t width = fv_round_up(channels, kernels->lanes);
    float piece[PIECE_ROWS * WIDEST_PANEL];
    for (int64_t first = 0; first < depth; first += PIECE_ROWS) {
        const int64_t rows = fv_min(depth - first, PIECE_ROWS);
        for (int64_t row = 0, run; row < rows; row += run) {
            const int64_t tap = (first + row) / inputs, input = (first + row) % inputs;
            const float *from = filter + tap / g->x.taps * g->filter_strides.y +
                                tap % g->x.taps * g->filter_strides.x + input * g->filter_strides.i;
            run = fv_min(inputs - input, rows - row);
            kernels->pack(
                &(fv_matrix){from, run, channels, g->filter_strides.i, g->filter_strides.o},
                piece + row * width, width);
        }
        if (rows % 2) memset(piece + rows * width, 0, (size_t)width * sizeof *piece);
        dots->pair(&(fv_matrix){piece, (rows + 1) / 2, width, 2 * width, 1}, piece + width,
                   to + first / 2 * width, width);
    }
}
