/* Strided copies, fills and conversions, several in one launch.
 * Launch: each part has its own run of blocks, with one thread for each pack of its walk. Packs are
 *         up to 16 bytes in a copy, 4 elements between float32 and float16, and otherwise 1. */
#include "ops/move/copy.cuh"
#include "ops/move/move_cuda.h"

#include "core/element.h"

/* Any type to any other, by the rules of fv_view_set. */
FV_DEVICE void convert_element(const fv_move_part &part, char *to, const char *from,
                               uint32_t *overflow)
{
    const double real = fv_element_real(from, part.from_type, 0);
    if (part.to_type == FV_FLOAT16)
        fv_store(&fv_as<uint16_t>(to), fv_repeat<1>(float(real)), overflow);
    else if (part.from_float || fv_element_is_real(part.to_type))
        fv_element_set_real(to, part.to_type, 0, real);
    else
        fv_element_set_integer(to, part.to_type, 0, fv_element_integer(from, part.from_type, 0));
}

FV_OP_KERNEL(fv_move_parts, fv_move_args)
{
    fv_release_next();
    int which = 0;
#pragma unroll
    for (int i = 1; i < FV_MOVES_AT_ONCE; i++)
        if (i < args.count && blockIdx.x >= args.parts[i].first_block) which = i;
    const fv_move_part &part = args.parts[which];
    const uint32_t index = fv_thread_number() - part.first_block * FV_OP_THREADS;
    int64_t at[2];
    fv_walk_to(part.walk, index, at);
    fv_wait_for_previous();
    if (index >= part.walk.count) return;

    char *to = part.to + at[0] * part.to_size;
    const char *from = part.from ? part.from + at[1] * part.from_size : nullptr;
    const bool to_half = part.to_type == FV_FLOAT16;
    if (part.from_type == part.to_type)
        fv_copy_bytes(to, from, part.width * part.to_size,
                      make_uint4(part.fill[0], part.fill[1], part.fill[0], part.fill[1]));
    else if (!part.changes_precision)
        convert_element(part, to, from, args.overflow);
    else if (part.width == 4)
        fv_convert_floats<4>(to, from, to_half, args.overflow);
    else if (part.width == 2)
        fv_convert_floats<2>(to, from, to_half, args.overflow);
    else
        fv_convert_floats<1>(to, from, to_half, args.overflow);
}

/* A transpose of elements of 2 or 4 bytes, through shared memory, so that neighbouring threads read
 * neighbours and write neighbours.
 * Launch: a block for each tile. Barriers: one, between reading and writing. */
FV_OP_KERNEL(fv_move_turned, fv_turn_args)
{
    constexpr int TILE = 1 << FV_TURN_TILE_SHIFT, PASSES = TILE / FV_OP_THREADS;
    __shared__ uint32_t tile[TILE + TILE / 4];
    fv_release_next();
    const fv_move_part &part = args.part;
    const int width = 1 << args.width_shift, height_shift = FV_TURN_TILE_SHIFT - args.width_shift;
    const int height = 1 << height_shift, spacing = height + max(32 >> args.width_shift, 1);
    int64_t at[2];
    fv_walk_to(part.walk, blockIdx.x, at);
    uint32_t block = blockIdx.x;
    const int columns = args.columns - fv_split(block, part.walk.axes[0].size) * width;
    const int rows = args.rows - fv_split(block, part.walk.axes[1].size) * height;
    fv_wait_for_previous();

    uint32_t bits[PASSES];
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const int i = pass * FV_OP_THREADS + threadIdx.x, row = i & (height - 1);
        const int column = i >> height_shift;
        const int64_t offset = at[1] + column * args.from_pitch + row;
        bits[pass] = row >= rows || column >= columns ? 0
                     : part.from_size == 4            ? ((const uint32_t *)part.from)[offset]
                                                      : ((const uint16_t *)part.from)[offset];
    }
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const int i = pass * FV_OP_THREADS + threadIdx.x;
        tile[(i >> height_shift) * spacing + (i & (height - 1))] = bits[pass];
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const int i = pass * FV_OP_THREADS + threadIdx.x, column = i & (width - 1);
        const int row = i >> args.width_shift;
        if (row >= rows || column >= columns) continue;
        const uint32_t *from = &tile[column * spacing + row];
        char *to = part.to + (at[0] + row * args.to_pitch + column) * part.to_size;
        if (part.changes_precision)
            fv_convert_floats<1>(to, (const char *)from, part.to_size == 2, args.overflow);
        else if (part.to_size == 4)
            fv_as<uint32_t>(to) = *from;
        else
            fv_as<uint16_t>(to) = uint16_t(*from);
    }
}
