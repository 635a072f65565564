/* Hands each convolution on CUDA to the tensor cores, or to the ordinary ones. */
#include "ops/conv/cuda/tensor.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/conv/cuda/cores.h"
#include "ops/conv/cuda/winograd.h"
#include "ops/cuda/launch.h"

extern const fv_cuda_module fv_module_conv_patches_sm90;

enum { HOPPER = 90, WINOGRAD_SCRATCH_BYTES = 128 << 20 };

/* In order of preference. */
static const fv_conv_family families[] = {FV_CONV_STEM, FV_CONV_PATCHES, FV_CONV_GEMM};

static const fv_conv_method *const methods[] = {
    [FV_CONV_STEM] = &fv_conv_stem_method,
    [FV_CONV_GEMM] = &fv_conv_gemm_method,
    [FV_CONV_PATCHES] = &fv_conv_patches_method,
};

static int32_t band_of(const fv_conv_geometry *g)
{
    const int32_t width = g->in_channels / g->groups, band = (int32_t)fv_max(width, FV_CONV_CHUNK);
    const bool is_power_of_two = width > 1 && !(width & (width - 1));
    return g->groups > 1 && g->in_channels == g->out_channels && is_power_of_two &&
                   g->in_channels % band == 0
               ? band
               : 0;
}

fv_conv_problem fv_conv_problem_of(const fv_cuda *cuda, const fv_call *call)
{
    const fv_cuda_info *card = fv_cuda_describe(cuda);
    fv_conv_geometry geometry = fv_conv_geometry_of(call);
    const int32_t band = band_of(&geometry);
    if (band) {
        geometry.groups = 1;
        geometry.in_channels = band;
    }
    return (fv_conv_problem){
        .geometry = geometry,
        .band = band,
        .pools = call->attrs->conv.max_pool,
        .card = *card,
        .has_hopper_code = card->capability == HOPPER && fv_module_conv_patches_sm90.image,
    };
}

static bool suits_tensor_cores(const fv_conv_problem *problem)
{
    return problem->geometry.groups == 1 && problem->card.capability >= FV_FIRST_WITH_MMA;
}

int fv_conv_list_tiles(const fv_conv_problem *problem, fv_conv_tile tiles[FV_CONV_MAX_TILES])
{
    int count = 0;
    if (!suits_tensor_cores(problem)) return 0;
    for (size_t i = 0; i < FV_COUNT_OF(families); i++)
        count += methods[families[i]]->list(problem, tiles + count);
    if (!problem->band) return count;
    int within_band = 0;
    for (int i = 0; i < count; i++)
        if (problem->band % tiles[i].columns == 0 && !tiles[i].stage_chunks)
            tiles[within_band++] = tiles[i];
    return within_band;
}

bool fv_conv_choose_tile(const fv_conv_problem *problem, fv_conv_tile *tile)
{
    fv_conv_tile tiles[FV_CONV_MAX_TILES];
    const int count = fv_conv_list_tiles(problem, tiles);
    double least = INFINITY;
    for (int i = 0; i < count && tiles[i].family == tiles[0].family; i++) {
        const double cost = methods[tiles[i].family]->cost(problem, &tiles[i]);
        if (cost >= least) continue;
        least = cost;
        *tile = tiles[i];
    }
    return least < INFINITY;
}

static fv_conv_axis axis_of(const fv_sweep *sweep)
{
    return (fv_conv_axis){sweep->in, sweep->taps, sweep->stride, sweep->dilation, sweep->before};
}

static fv_conv_ending ending_of(const fv_call *call, const fv_conv_geometry *geometry)
{
    const fv_conv_attrs *attrs = &call->attrs->conv;
    const fv_view *residual = &call->inputs[FV_CONV_RESIDUAL];
    return (fv_conv_ending){
        .channels = geometry->out_channels,
        .residual_channels = residual->dtype ? (int32_t)fv_shape_row_length(&residual->shape) : 0,
        .coarse_width = fv_conv_has_coarse_residual(call) ? geometry->x.out : 0,
        .height = geometry->y.out,
        .width = geometry->x.out,
        .gate = fv_gate_of(attrs->activation),
        .ramp = fv_ramp_of(attrs->activation),
        .clips = attrs->activation.kind == FV_ACT_CLIP,
        .pools = attrs->max_pool,
    };
}

static const void *data_if_given(const fv_view *operand)
{
    return operand->dtype ? operand->data : NULL;
}

void fv_conv_bind(const fv_call *call, const fv_step *step, fv_conv_source *source,
                  fv_conv_ending *ending)
{
    const fv_view *in = call->inputs;
    source->x = in[FV_CONV_X].data;
    source->pitch = (int32_t)in[FV_CONV_X].pitch;
    ending->y = call->output->data;
    ending->pitch = (int32_t)call->output->pitch;
    ending->is_float32 = call->output->dtype == FV_FLOAT32;
    ending->residual = data_if_given(&in[FV_CONV_RESIDUAL]);
    ending->residual_pitch = (int32_t)in[FV_CONV_RESIDUAL].pitch;
    ending->bias = data_if_given(&in[FV_CONV_BIAS]);
    ending->slopes = data_if_given(&in[FV_CONV_SLOPES]);
    ending->overflow = step->overflow;
}

fv_status fv_conv_plan_tile(const fv_planner *planner, const fv_call *call,
                            const fv_conv_problem *problem, const fv_conv_tile *tile,
                            fv_kernel *kernel, fv_error *err)
{
    const fv_conv_method *method = methods[tile->family];
    const fv_conv_geometry *geometry = &problem->geometry;
    fv_conv_launch *launch = fv_region_alloc(planner->memory, 1, sizeof *launch);
    if (!launch) return fv_fail_memory(err);
    fv_conv_source source = {
        .channels = geometry->in_channels,
        .columns = (int32_t)fv_round_up(geometry->out_channels, FV_CONV_GROUP),
        .band_mask = -problem->band,
        .down = axis_of(&geometry->y),
        .across = axis_of(&geometry->x),
    };
    FV_TRY(method->pack(planner, call, &source.filters, err));
    const fv_conv_ending ending = ending_of(call, geometry);
    method->lay_out(problem, tile, &source, &ending, launch);
    *kernel = (fv_kernel){.name = launch->kernel.name, .run = method->run, .state = launch};
    return FV_OK;
}

/* The kernels read these as float32, and before the kernel ahead of them has finished. */
static bool is_absent_or_constant(const fv_view *vector)
{
    return !vector->dtype ||
           (vector->constant && vector->dtype == FV_FLOAT32 && fv_view_is_dense(vector));
}

static bool has_tensor_weights(const fv_planner *planner, const fv_call *call)
{
    return planner->precision == FV_PRECISION_FLOAT16 && call->inputs[FV_CONV_FILTER].constant &&
           call->inputs[FV_CONV_FILTER].dtype == FV_FLOAT32 &&
           fv_conv_activates_on_cuda(call->attrs->conv.activation) &&
           is_absent_or_constant(&call->inputs[FV_CONV_BIAS]) &&
           is_absent_or_constant(&call->inputs[FV_CONV_SLOPES]);
}

static bool reads_halves(const fv_call *call)
{
    const fv_view *x = &call->inputs[FV_CONV_X];
    return (x->dtype == FV_FLOAT16 || x->shape.dims[3] <= FV_STEM_CHANNELS) &&
           call->inputs[FV_CONV_RESIDUAL].dtype != FV_FLOAT32;
}

fv_status fv_conv_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    const fv_conv_problem problem = fv_conv_problem_of(planner->context->cuda, call);
    fv_conv_tile tile;
    if (has_tensor_weights(planner, call) && reads_halves(call) &&
        fv_conv_choose_tile(&problem, &tile))
        return fv_conv_plan_tile(planner, call, &problem, &tile, kernel, err);
    if (fv_winograd_pays_on_cuda(planner, call))
        return fv_winograd_plan_cuda(planner, call, WINOGRAD_SCRATCH_BYTES, kernel, err);
    return fv_conv_plan_cuda_cores(planner, call, kernel, err);
}

bool fv_conv_activates_on_cuda(fv_activation activation)
{
    return activation.kind <= FV_ACT_LEAKY_RELU || fv_gate_of(activation).kind;
}

/* For a call whose types are yet to be chosen. */
static bool will_take_tensor_cores(const fv_planner *planner, const fv_call *call, bool pools)
{
    fv_conv_problem problem = fv_conv_problem_of(planner->context->cuda, call);
    fv_conv_tile tile;
    problem.pools = pools;
    return has_tensor_weights(planner, call) && fv_conv_choose_tile(&problem, &tile);
}

bool fv_conv_takes_coarse_residual_on_cuda(const fv_planner *planner, const fv_call *call)
{
    return will_take_tensor_cores(planner, call, false);
}

bool fv_conv_pools_on_cuda(const fv_planner *planner, const fv_call *call)
{
    return will_take_tensor_cores(planner, call, true) || fv_winograd_pays_on_cuda(planner, call);
}
