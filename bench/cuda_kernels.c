/* Times the kernels that run on CUDA cores, on the shapes of the pose networks, with warm caches.
 *
 *     cuda_kernels [all]
 *
 * Each line gives the chosen variant's time in microseconds; with `all`, the others' follow. */
#include "core/arith.h"
#include "ops/conv/cuda/cores.h"
#include "support/gpu_cases.h"

#include <stdio.h>
#include <string.h>

typedef struct layer {
    int batch, height, width, in, out, taps, stride; /* 0 for `out`: depthwise */
} layer;

static const layer body25[] = {
    {1, 368, 656, 3, 64, 3, 1},   {1, 368, 656, 64, 64, 3, 1}, {1, 184, 328, 128, 128, 3, 1},
    {1, 92, 164, 256, 256, 3, 1}, {1, 46, 82, 512, 512, 3, 1}, {1, 46, 82, 96, 96, 3, 1},
    {1, 46, 82, 384, 128, 3, 1},  {1, 46, 82, 384, 512, 1, 1}, {1, 46, 82, 512, 52, 1, 1}};

static const layer blazepose[] = {
    {1, 256, 256, 3, 24, 3, 2},  {1, 128, 128, 24, 16, 1, 1}, {1, 128, 128, 16, 64, 1, 1},
    {1, 64, 64, 24, 144, 1, 1},  {1, 64, 64, 144, 24, 1, 1},  {1, 28, 28, 240, 40, 1, 1},
    {1, 14, 14, 112, 672, 1, 1}, {1, 14, 14, 672, 112, 1, 1}, {1, 7, 7, 192, 1152, 1, 1},
    {1, 7, 7, 1152, 192, 1, 1},  {1, 2, 2, 288, 288, 1, 1},   {1, 128, 128, 24, 0, 3, 1},
    {1, 128, 128, 64, 0, 3, 2},  {1, 64, 64, 144, 0, 3, 1},   {1, 64, 64, 144, 0, 5, 2},
    {1, 32, 32, 192, 0, 5, 1},   {1, 16, 16, 384, 0, 3, 1},   {1, 14, 14, 672, 0, 5, 1},
    {1, 7, 7, 1152, 0, 5, 1},    {1, 4, 4, 288, 0, 3, 1}};

static void time_variant(fv_case test, const char *name)
{
    test.plan = fv_force_cores_variant(name);
    printf(" %s %.1f", strchr(name, '_') + 1, fv_case_time(fv_test_kept_cuda(), &test, NULL) * 1e6);
}

static void time_others(const layer *l, const fv_case *test)
{
    char name[64];
    for (int i = 0; l->out && i < fv_cores_variant_count(); i++)
        if (strstr(fv_cores_variant_name(i), "product"))
            time_variant(*test, fv_cores_variant_name(i));
    for (int strips = 0; !l->out && strips <= (l->stride == 1); strips++) {
        snprintf(name, sizeof name, "depthwise_%dx%d%s", l->taps, l->taps, strips ? "_strips" : "");
        time_variant(*test, name);
    }
}

/* Depthwise layers are timed in float16, which is how they run beside the tensor cores. */
static void time_layer(const layer *l, bool all)
{
    const int out = l->out ? l->out : l->in, depth = l->out ? l->in : 1;
    const fv_case test = {
        .op = FV_OP_CONV,
        .attrs.conv = {.window = {{l->stride, l->stride}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}},
                       .activation = FV_RELU},
        .inputs = {{.dtype = l->out ? FV_FLOAT32 : FV_FLOAT16,
                    .shape = FV_SHAPE(l->batch, l->height, l->width, l->in)},
                   {.dtype = FV_FLOAT32, .shape = FV_SHAPE(out, l->taps, l->taps, depth)},
                   {.dtype = FV_FLOAT32, .shape = FV_SHAPE(out)}},
        .precision = l->out ? FV_PRECISION_FLOAT32 : FV_PRECISION_FLOAT16,
        .plan = fv_conv_plan_cuda_cores};
    const char *name;
    const double seconds = fv_case_time(fv_test_kept_cuda(), &test, &name);
    const int64_t pixels = fv_ceil_div(l->height, l->stride) * fv_ceil_div(l->width, l->stride);
    const double operations = 2.0 * l->batch * (double)pixels * out * l->taps * l->taps * depth;
    printf("%dx%dx%d %d>%d %dx%d/%d: %s %.1f (%.1f TFLOP/s)", l->batch, l->height, l->width, l->in,
           out, l->taps, l->taps, l->stride, name, seconds * 1e6, operations / seconds / 1e12);
    if (all) time_others(l, &test);
    putchar('\n');
}

int main(int argc, char **argv)
{
    const bool all = argc > 1 && !strcmp(argv[1], "all");
    puts(fv_context_description(fv_test_kept_cuda()));
    for (size_t i = 0; i < FV_COUNT_OF(body25); i++) time_layer(&body25[i], all);
    for (size_t i = 0; i < FV_COUNT_OF(blazepose); i++)
        for (layer l = blazepose[i]; l.batch <= 16; l.batch *= 4) time_layer(&l, all);
    return 0;
}
