/* The table, for a file that has the instructions of device/bf16_x86.h. */
#ifndef FV_OPS_CONV_AMX_KERNELS_SIMD_H
#define FV_OPS_CONV_AMX_KERNELS_SIMD_H

#include "ops/conv/amx/finish_simd.h"
#include "ops/conv/amx/multiply_simd.h"

static void take_tiles(void)
{
    fv_tiles_take();
}

static void give_tiles_back(void)
{
    fv_tiles_give_back();
}

const fv_amx_kernels FV_SIMD_NAME(fv_amx_kernels) = {.round = round_rows,
                                                     .pack = pack_panel,
                                                     .begin = take_tiles,
                                                     .end = give_tiles_back,
                                                     .multiply = multiply_block,
                                                     .finish = finish_block};

#endif
