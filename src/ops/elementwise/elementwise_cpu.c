/* Element-wise operators: quick functions of float32 by vectors, and the rest one at a time. */
#include "ops/elementwise/elementwise_cpu.h"

#include "ops/cpu/plan.h"
#include "ops/elementwise/elementwise.h"

#include <string.h>

_Static_assert(FV_WALK_ARRAYS > (int)FV_FORMULA_OPERANDS, "a walk follows every operand");

typedef struct elementwise_plan {
    fv_walk walk;
    fv_sheet_fn *visit;
    double cycles;
    fv_formula formula;
} elementwise_plan;

static const fv_call *call_of(const void *work)
{
    return ((const fv_elementwise_work *)work)->call;
}

static void follow_recipe(const void *work, const fv_sheet *part)
{
    const fv_call *call = call_of(work);
    const fv_sheet sheet = *part;
    const fv_recipe recipe = fv_recipe_of(call);
    void *y = call->output->data;
    const void *a = call->inputs[0].data, *b = recipe.b ? call->inputs[1].data : a;
    FV_EACH_ELEMENT(sheet, 3, fv_follow_recipe(&recipe, y, a, b, at))
}

static void compare_floats(const void *work, const fv_sheet *part)
{
    const fv_call *call = call_of(work);
    const fv_sheet sheet = *part;
    const fv_binary_kind kind = call->attrs->binary.kind;
    const bool if_less = fv_real_binary(kind, 0, 1, true),
               if_equal = fv_real_binary(kind, 0, 0, true);
    const bool if_greater = fv_real_binary(kind, 1, 0, true), flips = kind == FV_NOT_EQUAL;
    uint8_t *y = call->output->data;
    const float *a = call->inputs[0].data, *b = call->inputs[1].data;
    if (flips)
        FV_EACH_ELEMENT(sheet, 3, y[at[0]] = a[at[1]] != b[at[2]])
    else
        FV_EACH_ELEMENT(sheet, 3,
                        y[at[0]] = (if_less & (a[at[1]] < b[at[2]])) |
                                   (if_equal & (a[at[1]] == b[at[2]])) |
                                   (if_greater & (a[at[1]] > b[at[2]])))
}

FV_INLINE void select_of_size(const fv_call *call, fv_sheet sheet, int64_t size)
{
    char *y = call->output->data;
    const uint8_t *condition = call->inputs[0].data;
    const char *a = call->inputs[1].data, *b = call->inputs[2].data;
    FV_EACH_ELEMENT(sheet, 4, const char *from[] = {b + at[3] * size, a + at[2] * size};
                    memcpy(y + at[0] * size, from[condition[at[1]] != 0], (size_t)size))
}

/* With constant steps and no branch, compilers make vectors of this. */
FV_INLINE void select_words(const fv_call *call, const fv_sheet *sheet, int64_t a_step,
                            int64_t b_step)
{
    typedef uint32_t __attribute__((may_alias, aligned(1))) word;
    const int64_t *at = sheet->offsets, *down = sheet->rows.strides, count = sheet->columns.size;
    for (int64_t row = 0; row < sheet->rows.size; row++) {
        word *restrict y = (word *)call->output->data + at[0] + row * down[0];
        const uint8_t *condition = (const uint8_t *)call->inputs[0].data + at[1] + row * down[1];
        const word *a = (const word *)call->inputs[1].data + at[2] + row * down[2];
        const word *b = (const word *)call->inputs[2].data + at[3] + row * down[3];
        for (int64_t i = 0; i < count; i++) {
            const uint32_t mask = condition[i] ? UINT32_MAX : 0;
            y[i] = (a[i * a_step] & mask) | (b[i * b_step] & ~mask);
        }
    }
}

static void select_four_bytes(const fv_call *call, const fv_sheet *sheet)
{
    const int64_t *along = sheet->columns.strides;
    const bool is_dense = along[0] == 1 && along[1] == 1;
    if (is_dense && along[2] == 1 && along[3] == 1)
        select_words(call, sheet, 1, 1);
    else if (is_dense && along[2] == 1 && !along[3])
        select_words(call, sheet, 1, 0);
    else if (is_dense && !along[2] && along[3] == 1)
        select_words(call, sheet, 0, 1);
    else
        select_of_size(call, *sheet, 4);
}

static void select_elements(const void *work, const fv_sheet *sheet)
{
    const fv_call *call = call_of(work);
    switch (fv_dtype_size(call->output->dtype)) {
    case 1: select_of_size(call, *sheet, 1); break;
    case 2: select_of_size(call, *sheet, 2); break;
    case 4: select_four_bytes(call, sheet); break;
    default: select_of_size(call, *sheet, 8);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const elementwise_plan *plan = step->state;
    fv_walk_run(&plan->walk, step->threads, plan->cycles, plan->visit,
                &(fv_elementwise_work){call, &plan->formula});
    return FV_OK;
}

static fv_walk walk_of(const fv_call *call, bool by_vectors)
{
    const fv_shape *shape = &call->output->shape;
    int64_t strides[FV_WALK_ARRAYS][FV_MAX_RANK] = {0};
    fv_view_strides(call->output, strides[0]);
    for (int32_t i = 0; i < call->input_count; i++) fv_operand_strides(call, i, strides[1 + i]);

    fv_walk walk = {0};
    bool adjacent = false;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] == 1) continue;
        fv_walk_axis axis = {.size = shape->dims[i]};
        adjacent = true;
        for (int array = 0; array < FV_WALK_ARRAYS; array++) {
            axis.strides[array] = strides[array][i];
            adjacent &= strides[array][i] <= 1 || !by_vectors;
        }
        fv_walk_add(&walk, axis);
    }
    if (!adjacent) walk.axes[walk.rank++] = (fv_walk_axis){1, {1}}; /* rows of one element */
    return walk;
}

static double cycles_of(const fv_formula *formula)
{
    double cycles = 0.3;
    for (const fv_term *term = formula->terms; term < formula->terms + formula->count; term++)
        cycles += term->operand == FV_TERM_UNARY && term->kind > FV_ACT_LEAKY_RELU ? 0.7 : 0.1;
    return cycles;
}

fv_status fv_elementwise_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                  fv_error *err)
{
    bool singles = true;
    for (int32_t i = 0; i < call->input_count; i++) singles &= call->inputs[i].dtype == FV_FLOAT32;
    elementwise_plan plan = {.visit = follow_recipe, .cycles = 15};
    const bool by_vectors = singles && fv_formula_of(call, &plan.formula);
    const bool waves =
        singles && call->op == FV_OP_UNARY &&
        (call->attrs->unary.kind == FV_ACT_SIN || call->attrs->unary.kind == FV_ACT_COS);
    if (by_vectors) {
        plan.visit = FV_SIMD_PICK(planner->context->cpu_level, fv_formula_sheet);
        plan.cycles = cycles_of(&plan.formula);
    } else if (waves) {
        plan = (elementwise_plan){.visit = FV_SIMD_PICK(planner->context->cpu_level, fv_wave_sheet),
                                  .cycles = 1};
    } else if (call->op == FV_OP_SELECT && call->inputs[1].dtype == call->inputs[2].dtype) {
        plan = (elementwise_plan){.visit = select_elements, .cycles = 3};
    } else if (call->op == FV_OP_BINARY && singles && call->attrs->binary.kind >= FV_EQUAL) {
        plan = (elementwise_plan){.visit = compare_floats, .cycles = 3};
    } else if (call->op == FV_OP_SELECT || call->op == FV_OP_FORMULA) {
        return FV_OK;
    }
    plan.walk = walk_of(call, by_vectors || waves);
    const char *name = by_vectors ? fv_op_of(call->op)->name : "elements";
    return fv_kernel_keep(planner, (fv_kernel){name, run, &plan, 0}, sizeof plan, kernel, err);
}
