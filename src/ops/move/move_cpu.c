/* The strided copies of move.h: by vectors for float32, and element by element for other types and
 * for conversions. */
#include "ops/move/move_cpu.h"

#include "core/element.h"
#include "ops/cpu/plan.h"
#include "ops/move/move.h"

typedef union element {
    float single;
    uint64_t widest;
} element;

typedef struct planned_move {
    fv_walk walk;
    fv_sheet_fn *visit;
    int32_t input;
    int64_t from_offset, to_offset;
    element fill;
} planned_move;

typedef struct move_plan {
    const planned_move *moves;
    int32_t count;
} move_plan;

#define ELEMENT_MOVER(name, to_type, from_type, convert)                                        \
    static void name(const void *argument, const fv_sheet *sheet)                               \
    {                                                                                           \
        typedef to_type target;                                                                 \
        typedef from_type source;                                                               \
        const fv_move_work *work = argument;                                                    \
        const fv_walk_axis rows = sheet->rows, columns = sheet->columns;                        \
        for (int64_t r = 0; r < rows.size; r++) {                                               \
            target *to =                                                                        \
                (target *)work->to + sheet->offsets[FV_MOVE_TO] + r * rows.strides[FV_MOVE_TO]; \
            const source *from = (const source *)work->from + sheet->offsets[FV_MOVE_FROM] +    \
                                 r * rows.strides[FV_MOVE_FROM];                                \
            for (int64_t c = 0; c < columns.size; c++)                                          \
                to[c * columns.strides[FV_MOVE_TO]] =                                           \
                    (target)convert(from[c * columns.strides[FV_MOVE_FROM]]);                   \
        }                                                                                       \
    }

/* Whatever the elements' real type, and wherever a file has put them. */
typedef uint16_t __attribute__((may_alias, aligned(1))) two_bytes;
typedef uint32_t __attribute__((may_alias, aligned(1))) four_bytes;
typedef uint64_t __attribute__((may_alias, aligned(1))) eight_bytes;

ELEMENT_MOVER(move_1_byte, uint8_t, uint8_t, )
ELEMENT_MOVER(move_2_bytes, two_bytes, two_bytes, )
ELEMENT_MOVER(move_4_bytes, four_bytes, four_bytes, )
ELEMENT_MOVER(move_8_bytes, eight_bytes, eight_bytes, )
ELEMENT_MOVER(float_from_uint8, float, uint8_t, )
ELEMENT_MOVER(float_from_half, float, two_bytes, fv_half_to_float)

static void convert_any(const void *argument, const fv_sheet *part)
{
    const fv_move_work work = *(const fv_move_work *)argument;
    const fv_sheet sheet = *part;
    if (fv_element_is_real(work.to_type) || fv_element_is_real(work.from_type))
        FV_EACH_ELEMENT(
            sheet, 2,
            fv_element_set_real(work.to, work.to_type, at[FV_MOVE_TO],
                                fv_element_real(work.from, work.from_type, at[FV_MOVE_FROM])))
    else
        FV_EACH_ELEMENT(
            sheet, 2,
            fv_element_set_integer(work.to, work.to_type, at[FV_MOVE_TO],
                                   fv_element_integer(work.from, work.from_type, at[FV_MOVE_FROM])))
}

static fv_sheet_fn *element_mover(fv_dtype to, fv_dtype from)
{
    if (to == FV_FLOAT32 && from == FV_UINT8) return float_from_uint8;
    if (to == FV_FLOAT32 && from == FV_FLOAT16) return float_from_half;
    if (to != from) return convert_any;
    switch (fv_dtype_size(to)) {
    case 1: return move_1_byte;
    case 2: return move_2_bytes;
    case 4: return move_4_bytes;
    default: return move_8_bytes;
    }
}

/* Makes the axis that is read in order the walk's rows, if there is one. */
static bool turn_for_transpose(fv_walk *walk)
{
    for (int i = 0; i + 1 < walk->rank; i++) {
        const fv_walk_axis axis = walk->axes[i];
        if (axis.strides[FV_MOVE_FROM] != 1) continue;
        walk->axes[i] = walk->axes[walk->rank - 2];
        walk->axes[walk->rank - 2] = axis;
        return true;
    }
    return false;
}

static fv_sheet_fn *vector_mover(const fv_planner *planner, planned_move *move)
{
    const fv_cpu_level level = planner->context->cpu_level;
    const fv_walk_axis *columns = &move->walk.axes[move->walk.rank - 1];
    if (columns->strides[FV_MOVE_TO] != 1) return NULL;
    if (columns->strides[FV_MOVE_FROM] == 0) return FV_SIMD_PICK(level, fv_fill_sheet);
    if (columns->strides[FV_MOVE_FROM] == 1) return FV_SIMD_PICK(level, fv_copy_sheet);
    return turn_for_transpose(&move->walk) ? FV_SIMD_PICK(level, fv_transpose_sheet) : NULL;
}

static planned_move plan_move(const fv_planner *planner, const fv_call *call, const fv_move *move)
{
    const bool fills = move->input < 0;
    const fv_dtype to = call->output->dtype, from = fills ? to : call->inputs[move->input].dtype;
    planned_move planned = {.input = move->input,
                            .from_offset = fills ? 0 : move->from_offset,
                            .to_offset = move->to_offset};
    for (int i = 0; i < move->rank; i++)
        fv_walk_add(&planned.walk,
                    (fv_walk_axis){move->dims[i],
                                   {move->to_strides[i], fills ? 0 : move->from_strides[i]}});
    if (move->fill) {
        const fv_view scalar = fv_view_dense(to, &FV_SHAPE(1), &planned.fill);
        fv_copy_element(&scalar, 0, move->fill, 0);
    }
    if (to == FV_FLOAT32 && from == FV_FLOAT32) planned.visit = vector_mover(planner, &planned);
    if (!planned.visit) planned.visit = element_mover(to, from);
    return planned;
}

static void *element_at(const fv_view *view, int64_t offset)
{
    return (char *)view->data + offset * (int64_t)fv_dtype_size(view->dtype);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const move_plan *plan = step->state;
    for (const planned_move *move = plan->moves; move < plan->moves + plan->count; move++) {
        fv_move_work work = {element_at(call->output, move->to_offset), &move->fill,
                             call->output->dtype, call->inputs[fv_max(move->input, 0)].dtype};
        if (move->input >= 0) work.from = element_at(&call->inputs[move->input], move->from_offset);
        fv_walk_run(&move->walk, step->threads, 0.3, move->visit, &work);
    }
    return FV_OK;
}

fv_status fv_move_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                           fv_error *err)
{
    const int32_t count = fv_move_count(call);
    planned_move *moves = fv_region_alloc(planner->memory, (size_t)count, sizeof *moves);
    if (!moves) return fv_fail_memory(err);
    move_plan plan = {moves, 0};
    for (int32_t i = 0; i < count; i++) {
        fv_move move;
        if (!fv_move_at(call, i, &move)) continue;
        moves[plan.count++] = plan_move(planner, call, &move);
    }
    return fv_kernel_keep(planner, (fv_kernel){"move", run, &plan, 0}, sizeof plan, kernel, err);
}
