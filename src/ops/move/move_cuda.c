#include "ops/move/move_cuda.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/cuda/launch.h"
#include "ops/move/move.h"

#include <string.h>

extern const fv_cuda_module fv_module_move;

static void set_fill(fv_move_part *part, const fv_view *value)
{
    uint64_t bytes = 0;
    const int64_t count = (int64_t)sizeof bytes / part->to_size;
    const fv_view elements = fv_view_dense(part->to_type, &FV_SHAPE(count), &bytes);
    for (int64_t i = 0; value && i < count; i++) fv_copy_element(&elements, i, value, 0);
    memcpy(part->fill, &bytes, sizeof bytes);
}

static fv_move_part part_for(const fv_call *call, const fv_move *move)
{
    const fv_view *to = call->output, *from = move->input < 0 ? to : &call->inputs[move->input];
    fv_move_part part = {.to_type = to->dtype,
                         .from_type = from->dtype,
                         .to_size = (int32_t)fv_dtype_size(to->dtype),
                         .from_size = (int32_t)fv_dtype_size(from->dtype),
                         .from_float = fv_dtype_is_float(from->dtype),
                         .changes_precision =
                             (from->dtype == FV_FLOAT32 && to->dtype == FV_FLOAT16) ||
                             (from->dtype == FV_FLOAT16 && to->dtype == FV_FLOAT32)};
    part.to = (char *)to->data + move->to_offset * part.to_size;
    if (move->input < 0)
        set_fill(&part, move->fill);
    else
        part.from = (const char *)from->data + move->from_offset * part.from_size;

    const fv_walker walkers[FV_WALK_OPERANDS] = {
        {part.to, (size_t)part.to_size, move->to_strides, false},
        {part.from, (size_t)part.from_size, move->from_strides, false}};
    int32_t widest = part.changes_precision ? 4 : 1;
    if (from->dtype == to->dtype) widest = 16 / part.to_size;
    part.width = fv_walk_make(move->rank, move->dims, walkers, widest, &part.walk);
    return part;
}

/* Whether it transposes the last two axes, and is large enough to gain by tiles. */
static bool is_large_turn(const fv_move *move, const fv_move_part *part)
{
    enum { FEWEST_ELEMENTS = 1 << 12 };
    const int last = move->rank - 1;
    const bool is_plain = part->to_type == part->from_type || part->changes_precision;
    return part->from && is_plain && (part->to_size == 2 || part->to_size == 4) && last > 0 &&
           move->to_strides[last] == 1 && move->from_strides[last - 1] == 1 &&
           move->dims[last] * move->dims[last - 1] >= FEWEST_ELEMENTS;
}

/* A square, unless a side is short. */
static int32_t width_shift_for(int64_t rows, int64_t columns)
{
    enum { NARROWEST = 2 };
    int32_t shift = FV_TURN_TILE_SHIFT / 2;
    while (shift > NARROWEST && columns <= 1 << (shift - 1)) shift--;
    while (FV_TURN_TILE_SHIFT - shift > NARROWEST && rows <= 1 << (FV_TURN_TILE_SHIFT - shift - 1))
        shift++;
    return shift;
}

static fv_status launch_turn(const fv_move *move, const fv_move_part *part, fv_cuda_queue *queue,
                             uint32_t *overflow, fv_error *err)
{
    const int last = move->rank - 1;
    fv_turn_args args = {.part = *part,
                         .overflow = overflow,
                         .rows = (int32_t)move->dims[last - 1],
                         .columns = (int32_t)move->dims[last],
                         .width_shift = width_shift_for(move->dims[last - 1], move->dims[last]),
                         .to_pitch = move->to_strides[last - 1],
                         .from_pitch = move->from_strides[last]};
    const int64_t sides[] = {1 << args.width_shift, 1 << (FV_TURN_TILE_SHIFT - args.width_shift)};
    fv_walk *tiles = &args.part.walk;
    *tiles = (fv_walk){.count = 1, .rank = move->rank};
    for (int i = 0; i < move->rank; i++) {
        const int64_t side = i < 2 ? sides[i] : 1, count = fv_ceil_div(move->dims[last - i], side);
        tiles->axes[i] = (struct fv_walk_axis){
            fv_divisor_of(count),
            {move->to_strides[last - i] * side, move->from_strides[last - i] * side}};
        tiles->count *= (uint32_t)count;
    }
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_move, "fv_move_turned", (int64_t)tiles->count * FV_OP_THREADS);
    return fv_cuda_launch(queue, &kernel, &args, sizeof args, err);
}

fv_status fv_move_launch(const fv_call *call, fv_cuda_queue *queue, uint32_t *overflow,
                         fv_error *err)
{
    const int32_t count = fv_move_count(call);
    for (int32_t next = 0; next < count;) {
        fv_move_args args = {.overflow = overflow};
        int64_t blocks = 0;
        for (fv_move move; next < count && args.count < FV_MOVES_AT_ONCE; next++) {
            if (!fv_move_at(call, next, &move)) continue;
            fv_move_part *part = &args.parts[args.count];
            *part = part_for(call, &move);
            if (is_large_turn(&move, part)) {
                FV_TRY(launch_turn(&move, part, queue, overflow, err));
                continue;
            }
            args.count++;
            part->first_block = (uint32_t)blocks;
            blocks += fv_ceil_div(part->walk.count, FV_OP_THREADS);
        }
        const fv_cuda_kernel kernel =
            fv_kernel_over(&fv_module_move, "fv_move_parts", blocks * FV_OP_THREADS);
        if (blocks) FV_TRY(fv_cuda_launch(queue, &kernel, &args, sizeof args, err));
    }
    return FV_OK;
}

static fv_status run_in_float16(const fv_call *call, const fv_step *step, fv_error *err)
{
    return fv_move_launch(call, step->queue, step->overflow, err);
}

/* Here a float16 is the graph's own, and may become infinite as it would in the framework. */
static fv_status run_in_float32(const fv_call *call, const fv_step *step, fv_error *err)
{
    return fv_move_launch(call, step->queue, NULL, err);
}

fv_status fv_move_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    (void)call, (void)err;
    const bool half = planner->precision == FV_PRECISION_FLOAT16;
    *kernel = (fv_kernel){.name = "move_cuda", .run = half ? run_in_float16 : run_in_float32};
    return FV_OK;
}
