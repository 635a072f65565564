/* Hands a layer to the convolutions, and any other product to matmul.cu. */
#include "ops/matmul/matmul_cuda.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/cuda/launch.h"
#include "ops/matmul/matmul.h"
#include "ops/weights.h"

extern const fv_cuda_module fv_module_matmul, fv_module_matmul_tensor;

typedef struct plan {
    fv_kernel layer;
    const fv_cuda_module *module;
    const char *kernel;
    const void *constant_b; /* on the GPU */
} plan;

static fv_status run_layer(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_kernel *layer = &((const plan *)step->state)->layer;
    fv_conv_call room;
    fv_step own = *step;
    own.state = layer->state;
    return layer->run(fv_matmul_as_conv(call, &room), &own, err);
}

static void walk_products(const fv_matmul_geometry *g, fv_matmul_args *args)
{
    int64_t y_steps[FV_MAX_RANK];
    for (int64_t axis = g->batch.rank - 1, step = g->y_step; axis >= 0; axis--) {
        y_steps[axis] = step;
        step *= g->batch.dims[axis];
    }
    const fv_walker walkers[] = {{args->a.rows.data, .strides = g->a_steps},
                                 {args->b.rows.data, .strides = g->b_steps},
                                 {args->y.data, .strides = y_steps}};
    fv_walk_make(g->batch.rank, g->batch.dims, walkers, 1, &args->products);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const plan *p = step->state;
    const fv_view *in = call->inputs;
    const fv_matmul_geometry g = fv_matmul_geometry_of(call);
    fv_view b = in[FV_MATMUL_B];
    if (p->constant_b) b.data = (void *)p->constant_b;
    fv_matmul_args args = {
        .a = {fv_rows_of(&in[FV_MATMUL_A]), g.a.column == 1},
        .b = {fv_rows_of(&b), g.b.row == 1},
        .y = fv_rows_of(call->output),
        .residual = fv_rows_of(&in[FV_MATMUL_RESIDUAL]),
        .bias = fv_rows_of(&in[FV_MATMUL_BIAS]),
        .overflow = step->overflow,
        .gate = fv_gate_of(call->attrs->matmul.activation),
        .ramp = fv_ramp_of(call->attrs->matmul.activation),
        .rows = (int32_t)g.rows,
        .depth = (int32_t)g.depth,
        .columns = (int32_t)g.columns,
        .column_tiles = fv_divisor_of(fv_ceil_div(g.columns, FV_TILE_LINES)),
        .row_tiles = fv_divisor_of(fv_ceil_div(g.rows, FV_TILE_LINES)),
    };
    args.y.pitch = g.y.row;
    walk_products(&g, &args);
    const int64_t blocks = g.count * args.row_tiles.value * args.column_tiles.value;
    fv_cuda_kernel kernel = fv_kernel_over(p->module, p->kernel, blocks * FV_OP_THREADS);
    kernel.starts_early = g.depth <= FV_TILE_LINES; /* longer blocks would land unevenly */
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

/* A computed operand that was left in float32 is not to be rounded. */
static bool suits_tensor_cores(const fv_planner *planner, const fv_view *a, const fv_view *b)
{
    const int halves = (a->dtype == FV_FLOAT16) + (b->dtype == FV_FLOAT16);
    return fv_has_tensor_cores(planner) && halves + (a->constant || b->constant) == 2;
}

fv_status fv_matmul_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    const fv_view *a = &call->inputs[FV_MATMUL_A], *b = &call->inputs[FV_MATMUL_B];
    if (!fv_conv_activates_on_cuda(call->attrs->matmul.activation)) return FV_OK;
    plan *p = fv_region_alloc(planner->memory, 1, sizeof *p);
    if (!p) return fv_fail_memory(err);
    *p = suits_tensor_cores(planner, a, b)
             ? (plan){.module = &fv_module_matmul_tensor, .kernel = "fv_matmul_tensor"}
             : (plan){.module = &fv_module_matmul, .kernel = "fv_matmul_cores"};
    fv_conv_call room;
    if (fv_matmul_is_layer(call))
        FV_TRY(fv_conv_plan_cuda(planner, fv_matmul_as_conv(call, &room), &p->layer, err));
    if (p->layer.run) {
        *kernel = (fv_kernel){p->layer.name, run_layer, p, p->layer.scratch_bytes};
        return FV_OK;
    }
    if (b->constant) FV_TRY(fv_place_constant(planner, b, &p->constant_b, err));
    *kernel = (fv_kernel){.name = p->kernel, .run = run, .state = p};
    return FV_OK;
}
