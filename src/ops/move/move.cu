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
