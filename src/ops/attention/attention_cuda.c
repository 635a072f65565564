/* Chooses and launches the attention kernels. */
#include "ops/attention/attention_cuda.h"

#include "core/arith.h"
#include "ops/attention/attention.h"
#include "ops/cuda/launch.h"

extern const fv_cuda_module fv_module_attention_cores, fv_module_attention_tensor;

typedef struct variant {
    const char *name;
    int32_t depth; /* the most; 0 on CUDA cores, for any */
    int32_t shares;
} variant;

/* In order of preference. */
static const variant variants[] = {{"fv_attention_tensor_32_shared", 32, FV_ATTENTION_SHARES},
                                   {"fv_attention_tensor_32", 32, 1},
                                   {"fv_attention_tensor_64_shared", 64, FV_ATTENTION_SHARES},
                                   {"fv_attention_tensor_64", 64, 1},
                                   {"fv_attention_tensor_128", 128, 1},
                                   {"fv_attention_cores", 0, 1}};

static fv_heads heads_of(const fv_view *view, fv_head_steps steps, bool lines_are_tokens)
{
    fv_heads heads = {{fv_rows_of(view), lines_are_tokens}, steps.item, steps.head};
    heads.tokens.rows.pitch = steps.token;
    if (steps.head * fv_dtype_size(view->dtype) % 16) heads.tokens.rows.aligned = false;
    return heads;
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const variant *v = step->state;
    const fv_view *in = call->inputs;
    const fv_attention_geometry g = fv_attention_geometry_of(call);
    const fv_attention_args args = {
        .q = heads_of(&in[FV_ATTENTION_Q], g.q, true),
        .k = heads_of(&in[FV_ATTENTION_K], g.k, true),
        .v = heads_of(&in[FV_ATTENTION_V], g.v, false),
        .mask = heads_of(&in[FV_ATTENTION_MASK], g.mask, true),
        .y = heads_of(call->output, g.y, true),
        .overflow = step->overflow,
        .queries = (int32_t)g.queries,
        .keys = (int32_t)g.keys,
        .depth = (int32_t)g.depth,
        .value_depth = (int32_t)g.value_depth,
        .value_tiles = fv_divisor_of(v->depth ? 1 : fv_ceil_div(g.value_depth, FV_TILE_LINES)),
        .query_tiles = fv_divisor_of(fv_ceil_div(g.queries, FV_ATTENTION_QUERIES / v->shares)),
        .heads = fv_divisor_of(g.heads),
        .scale = call->attrs->attention.scale,
        .zeroes_masked_rows = call->attrs->attention.zeroes_masked_rows,
    };
    const fv_cuda_kernel kernel = {
        .module = v->depth ? &fv_module_attention_tensor : &fv_module_attention_cores,
        .name = v->name,
        .grid = {(uint32_t)(g.batch * g.heads * args.query_tiles.value * args.value_tiles.value)},
        .block = {v->depth ? FV_ATTENTION_TENSOR_THREADS : FV_OP_THREADS},
        /* Long blocks that start early crowd onto the multiprocessors that are idle just then. */
        .starts_early = v->depth != 0,
    };
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

static bool suits(const variant *v, const fv_planner *planner, const fv_call *call)
{
    const fv_attention_attrs *attrs = &call->attrs->attention;
    for (int i = FV_ATTENTION_Q; i <= FV_ATTENTION_MASK; i++)
        if ((call->inputs[i].dtype == FV_FLOAT16) == (i == FV_ATTENTION_MASK)) return false;
    const int64_t blocks =
        fv_ceil_div(attrs->queries, FV_ATTENTION_QUERIES) * attrs->batch * attrs->heads;
    if (v->shares > 1 && 2 * blocks > fv_cuda_describe(planner->context->cuda)->multiprocessors)
        return false;
    return fv_has_tensor_cores(planner) && (attrs->depth | attrs->value_depth) % 8 == 0 &&
           attrs->depth <= v->depth && attrs->value_depth <= v->depth;
}

fv_status fv_attention_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                 fv_error *err)
{
    (void)err;
    const variant *v = variants;
    while (v->depth && !suits(v, planner, call)) v++;
    *kernel = (fv_kernel){.name = v->name, .run = run, .state = v};
    return FV_OK;
}
