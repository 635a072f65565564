#include "ops/elementwise/elementwise_cuda.h"

#include "core/arith.h"
#include "ops/cuda/launch.h"
#include "ops/elementwise/elementwise.h"

extern const fv_cuda_module fv_module_elementwise;

_Static_assert(FV_ELEMENTWISE_ARRAYS <= 2 * FV_WALK_OPERANDS, "two walks follow every array");

/* Gives the width of a pack, which is at most `widest`. */
static int32_t lay_out(const fv_call *call, int32_t widest, fv_elementwise_args *args)
{
    const fv_shape *shape = &call->output->shape;
    int64_t strides[FV_ELEMENTWISE_ARRAYS][FV_MAX_RANK];
    fv_walker walkers[2][FV_WALK_OPERANDS] = {{{0}}};
    for (int i = 0; i < args->count; i++) {
        const fv_view *view = i ? &call->inputs[i - 1] : call->output;
        if (i)
            fv_operand_strides(call, i - 1, strides[i]);
        else
            fv_view_strides(view, strides[i]);
        args->arrays[i] = fv_rows_of(view);
        args->arrays[i].aligned = true; /* enough for the width that comes out */
        walkers[i / FV_WALK_OPERANDS][i % FV_WALK_OPERANDS] =
            (fv_walker){view->data, fv_dtype_size(view->dtype), strides[i], i > 0};
    }
    int32_t width = widest;
    while (fv_walk_make(shape->rank, shape->dims, walkers[0], width, &args->walks[0]) < width ||
           fv_walk_make(shape->rank, shape->dims, walkers[1], width, &args->walks[1]) < width)
        width = width > 4 ? 4 : 1;
    for (int i = 0; i < args->count; i++)
        if (!args->walks[i / FV_WALK_OPERANDS].axes[0].strides[i % FV_WALK_OPERANDS])
            args->repeating |= 1u << i;
    return width;
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    static const char *const names[] = {
        [1] = "fv_formula_1", [4] = "fv_formula_4", [8] = "fv_formula_8"};
    fv_elementwise_args args = {.count = 1 + call->input_count, .overflow = step->overflow};
    const fv_dtype dtype = call->output->dtype;
    const bool quick = fv_formula_of(call, &args.formula), selects = call->op == FV_OP_SELECT;
    const int32_t width = lay_out(call, !quick ? 1 : dtype == FV_FLOAT16 ? 8 : 4, &args);
    if (selects)
        args.recipe =
            (fv_recipe){.y = dtype, .a = call->inputs[1].dtype, .b = call->inputs[2].dtype};
    else if (!quick)
        args.recipe = fv_recipe_of(call);
    const char *name = quick ? names[width] : selects ? "fv_select" : "fv_elements";
    const fv_cuda_kernel kernel = fv_kernel_over(&fv_module_elementwise, name, args.walks[0].count);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_elementwise_plan_cuda(const fv_planner *planner, const fv_call *call,
                                   fv_kernel *kernel, fv_error *err)
{
    (void)planner, (void)err;
    fv_formula formula;
    const bool quick = fv_formula_of(call, &formula);
    if (quick || call->op != FV_OP_FORMULA)
        *kernel = (fv_kernel){.name = quick ? "formula_cuda" : "elements_cuda", .run = run};
    return FV_OK;
}
