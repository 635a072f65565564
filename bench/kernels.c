/* Times the CPU kernels on the shapes of the pose networks and of ResNeXt, with warm caches.
 *
 *     kernels [THREADS [LEVEL [WORD]]]
 *
 * LEVEL is an fv_cpu_level, and 0 means the best for both numbers. Only lines whose label holds
 * WORD are run. GFLOP/s counts the operations of a direct convolution, whatever the variant. */
#include "core/arith.h"
#include "ops/conv/cpu/variants.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct layer {
    const char *network;
    int height, width, in, out, taps, stride; /* 0 for `out`: depthwise */
} layer;

static const layer layers[] = {
    {"body25", 368, 656, 3, 64, 3, 1},     {"body25", 368, 656, 64, 64, 3, 1},
    {"body25", 184, 328, 64, 128, 3, 1},   {"body25", 184, 328, 128, 128, 3, 1},
    {"body25", 92, 164, 256, 256, 3, 1},   {"body25", 46, 82, 512, 512, 3, 1},
    {"body25", 46, 82, 96, 96, 3, 1},      {"body25", 46, 82, 128, 128, 3, 1},
    {"body25", 46, 82, 384, 128, 3, 1},    {"body25", 46, 82, 384, 512, 1, 1},
    {"body25", 46, 82, 512, 52, 1, 1},     {"coco", 46, 82, 128, 128, 7, 1},
    {"coco", 46, 82, 185, 128, 7, 1},      {"blazepose", 256, 256, 3, 24, 3, 2},
    {"blazepose", 128, 128, 24, 0, 3, 1},  {"blazepose", 128, 128, 24, 16, 1, 1},
    {"blazepose", 128, 128, 16, 64, 1, 1}, {"blazepose", 128, 128, 64, 0, 3, 2},
    {"blazepose", 64, 64, 24, 144, 1, 1},  {"blazepose", 64, 64, 144, 0, 3, 1},
    {"blazepose", 64, 64, 144, 24, 1, 1},  {"blazepose", 64, 64, 144, 0, 5, 2},
    {"blazepose", 28, 28, 240, 40, 1, 1},  {"blazepose", 14, 14, 112, 672, 1, 1},
    {"blazepose", 14, 14, 672, 0, 5, 1},   {"blazepose", 14, 14, 672, 112, 1, 1},
    {"blazepose", 7, 7, 192, 1152, 1, 1},  {"blazepose", 7, 7, 1152, 0, 5, 1},
    {"blazepose", 7, 7, 1152, 192, 1, 1},  {"blazepose", 256, 256, 8, 0, 3, 1},
    {"blazepose", 256, 256, 8, 8, 1, 1},   {"blazepose", 256, 256, 8, 1, 3, 1},
};

typedef struct bench {
    fv_context *context;
    const char *word;
} bench;

/* `amount` is in operations or bytes. */
static void report(const bench *b, const char *label, const fv_case *test, double amount,
                   const char *unit)
{
    if (!strstr(label, b->word)) return;
    const char *kernel;
    const double seconds = fv_case_time(b->context, test, &kernel);
    printf("%-40s %-24s %9.1f us %7.1f %s\n", label, kernel, seconds * 1e6, amount / seconds / 1e9,
           unit);
}

static fv_case_operand floats(fv_shape shape)
{
    return (fv_case_operand){.dtype = FV_FLOAT32, .shape = shape};
}

enum { RESNEXT_GROUPS = 32 };

static const layer grouped_layers[] = {
    {"resnext", 200, 304, 128, 128, 3, 1}, {"resnext", 200, 304, 256, 256, 3, 1},
    {"resnext", 200, 304, 512, 512, 3, 2}, {"resnext", 100, 152, 512, 512, 3, 1},
    {"resnext", 50, 76, 1024, 1024, 3, 1}, {"resnext", 25, 38, 2048, 2048, 3, 1},
};

/* Shapes of no network in particular. */
static const layer wide_layers[] = {{"wide", 48, 64, 80, 0, 7, 1},  {"wide", 12, 16, 320, 0, 7, 1},
                                    {"wide", 48, 64, 80, 0, 7, 2},  {"wide", 48, 64, 80, 0, 9, 1},
                                    {"wide", 48, 64, 80, 0, 13, 1}, {"wide", 48, 64, 80, 0, 31, 1}};
static const int group_widths[] = {4, 8, 16, 20, 40, 56, 112};

static void time_layer(const bench *b, const layer *l, int groups)
{
    const int out = l->out ? l->out : l->in, depth = l->out ? l->in / groups : 1;
    fv_case test = {
        .op = FV_OP_CONV,
        .attrs.conv = {.window = {{l->stride, l->stride}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}},
                       .activation = FV_RELU},
        .inputs = {floats(FV_SHAPE(1, l->height, l->width, l->in)),
                   floats(FV_SHAPE(out, l->taps, l->taps, depth)), floats(FV_SHAPE(out))}};
    const int64_t pixels = fv_ceil_div(l->height, l->stride) * fv_ceil_div(l->width, l->stride);
    const double operations = 2.0 * (double)pixels * out * l->taps * l->taps * depth;
    char label[80];
    snprintf(label, sizeof label, "%s %dx%d %d>%d %dx%d/%d", l->network, l->height, l->width, l->in,
             out, l->taps, l->taps, l->stride);
    report(b, label, &test, operations, "GFLOP/s");
    if (l->taps == 1 || depth < 8 || out < 8) return;
    test.plan = fv_conv_plan_direct;
    report(b, label, &test, operations, "GFLOP/s");
}

static void time_groups(const bench *b)
{
    for (size_t i = 0; i < FV_COUNT_OF(group_widths); i++)
        for (int stride = 1; stride <= 2; stride++) {
            const int groups = 320 / group_widths[i] / 4 * 4 + 4,
                      channels = groups * group_widths[i];
            char name[32];
            snprintf(name, sizeof name, "groups of %d", group_widths[i]);
            time_layer(b, &(layer){name, 24 * stride, 32 * stride, channels, channels, 3, stride},
                       groups);
        }
}

static void time_other_operators(const bench *b)
{
    static const int32_t doubled[] = {184, 328};
    const fv_case_operand x = floats(FV_SHAPE(1, 92, 164, 48)), vector = floats(FV_SHAPE(48));
    const fv_case_operand size = {.dtype = FV_INT32, .shape = FV_SHAPE(2), .data = doubled};
    const fv_window halving = {{2, 2}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};
    const struct {
        const char *label;
        double traffic; /* read and written, in sizes of x */
        fv_case test;
    } cases[] = {
        {"other add", 3, {.op = FV_OP_BINARY, .inputs = {x, x}}},
        {"other sigmoid",
         2,
         {.op = FV_OP_UNARY, .attrs.unary.kind = FV_ACT_SIGMOID, .inputs = {x}}},
        {"other max pool",
         1.25,
         {.op = FV_OP_POOL, .attrs.pool = {.window = halving, .size = {2, 2}}, .inputs = {x}}},
        {"other bilinear x2",
         5,
         {.op = FV_OP_RESIZE, .attrs.resize.sampling = FV_SAMPLE_HALF_PIXEL, .inputs = {x, size}}},
        {"other normalize", 3, {.op = FV_OP_NORMALIZE, .inputs = {x, vector, vector}}},
        {"other concatenate", 4, {.op = FV_OP_CONCAT, .attrs.concat_axis = 3, .inputs = {x, x}}},
        {"other to channels first",
         2,
         {.op = FV_OP_TRANSPOSE, .attrs.transpose = {4, {0, 3, 1, 2}}, .inputs = {x}}},
    };
    const double bytes = (double)fv_shape_elements(&x.shape) * sizeof(float);
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++)
        report(b, cases[i].label, &cases[i].test, cases[i].traffic * bytes, "GB/s");
}

int main(int argc, char **argv)
{
    fv_context_options options;
    fv_context_options_init(&options, sizeof options);
    options.device = FV_DEVICE_CPU;
    if (argc > 1) options.threads = (int32_t)strtol(argv[1], NULL, 10);
    if (argc > 2) options.cpu_level = (fv_cpu_level)strtol(argv[2], NULL, 10);
    bench b = {.word = argc > 3 ? argv[3] : ""};
    fv_error err;
    if (fv_context_create(&options, &b.context, &err) != FV_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    puts(fv_context_description(b.context));
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++) time_layer(&b, &layers[i], 1);
    for (size_t i = 0; i < FV_COUNT_OF(grouped_layers); i++)
        time_layer(&b, &grouped_layers[i], RESNEXT_GROUPS);
    for (size_t i = 0; i < FV_COUNT_OF(wide_layers); i++) time_layer(&b, &wide_layers[i], 1);
    time_groups(&b);
    time_other_operators(&b);
    fv_context_free(b.context);
    return 0;
}
