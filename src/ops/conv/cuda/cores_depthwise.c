/* Chooses and launches the kernels of cores_depthwise.cu. */
#include "core/arith.h"
#include "ops/conv/cuda/cores_launch.h"
#include "ops/cuda/launch.h"

extern const fv_cuda_module fv_module_cores_depthwise;

#define NAMES(name) \
    "depthwise_" #name, "fv_depthwise_" #name "_float", "fv_depthwise_" #name "_half"

/* In order of preference. 0 stands for any taps. */
static const struct variant {
    const char *name, *for_floats, *for_halves;
    int32_t pack, taps, strip;
} variants[] = {
    {NAMES(3x3_strips), FV_CORES_QUAD, 3, FV_CORES_STRIP},
    {NAMES(5x5_strips), FV_CORES_QUAD, 5, FV_CORES_STRIP},
    {NAMES(7x7_strips), FV_CORES_QUAD, 7, FV_CORES_STRIP},
    {NAMES(3x3), FV_CORES_QUAD, 3, 1},
    {NAMES(5x5), FV_CORES_QUAD, 5, 1},
    {NAMES(7x7), FV_CORES_QUAD, 7, 1},
    {NAMES(quads), FV_CORES_QUAD, 0, 1},
    {NAMES(singles), 1, 0, 1},
};
enum { COUNT = FV_COUNT_OF(variants), SINGLES = COUNT - 1 };

static const char *name_of(int index)
{
    return variants[index].name;
}

static bool suits(int index, const fv_conv_geometry *g)
{
    const struct variant *v = &variants[index];
    return g->groups == g->in_channels &&
           (v->pack == 1 || (g->out_channels == g->groups && g->groups % v->pack == 0)) &&
           (!v->taps || (g->y.taps == v->taps && g->x.taps == v->taps)) &&
           (v->strip == 1 || (g->x.stride == 1 && g->x.dilation == 1));
}

/* Strips need fewer loads but make fewer threads, so they wait until the GPU is full. */
static int choose(const fv_conv_geometry *g, const fv_cuda_info *card)
{
    const int64_t quads = (int64_t)g->batch * g->y.out * g->x.out * g->out_channels / FV_CORES_QUAD;
    const bool large = quads >= 900 * card->multiprocessors && g->x.out >= FV_CORES_STRIP;
    for (int index = 0; index < COUNT; index++)
        if (suits(index, g) && (large || variants[index].strip == 1)) return index;
    return -1;
}

/* Packs in a band: a divisor of them all, and if possible whole 32-byte sectors of halves. */
static int64_t band_for(int64_t packs)
{
    static const int64_t widths[] = {8, 12, 4, 10, 6, 14};
    for (size_t i = 0; i < FV_COUNT_OF(widths) && packs > 16; i++)
        if (packs % widths[i] == 0) return widths[i];
    return packs;
}

static fv_cuda_kernel launch(int index, const fv_conv_geometry *g, fv_cores_args *args)
{
    const struct variant *v = &variants[args->x.aligned ? index : SINGLES];
    const int64_t packs = g->out_channels / v->pack, band = v->pack > 1 ? band_for(packs) : packs;
    args->bands = fv_divisor_of(packs / band);
    args->grid = fv_pixel_grid_of(g->batch * (packs / band), g->y.out,
                                  fv_ceil_div(g->x.out, v->strip), band);
    return (fv_cuda_kernel){.module = &fv_module_cores_depthwise,
                            .name = args->x.half ? v->for_halves : v->for_floats,
                            .grid = {(uint32_t)fv_ceil_div(args->grid.count, FV_DEPTHWISE_THREADS)},
                            .block = {FV_DEPTHWISE_THREADS},
                            .starts_early = true};
}

const fv_cores_family fv_cores_depthwise = {COUNT, 1, name_of, suits, choose, launch};
