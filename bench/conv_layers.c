/* Times float16 convolution on the GPU's tensor cores, for the layers of the networks that we run.
 *
 *     conv_layers [--all] [BATCH [WORD]]
 *
 * It prints the chosen tile beside the quickest one, or with --all every tile. WORD picks layers by
 * name. A time is one launch's share of a replayed chain, with warm caches. Each tile's result is
 * compared with the first one's, at sizes that the reference would take too long over. */
#include "core/arith.h"
#include "core/half.h"
#include "ops/conv/cuda/tensor.h"
#include "ops/weights.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>

enum { CHAIN = 16, REPLAYS = 1, NOISE_VALUES = 1 << 20, COMPARED_VALUES = 1 << 19 };

typedef struct layer {
    const char *name;
    int32_t height, width, inputs, outputs, taps, stride;
    enum { PLAIN, POOLS, ADDS /* a residual */ } ending;
    int32_t boxes; /* images for each of the batch; 0 counts as 1 */
} layer;

static const layer layers[] = {
    {"body25/conv1_1", 368, 656, 3, 64, 3, 1, PLAIN, 0},
    {"body25/conv1_2", 368, 656, 64, 64, 3, 1, POOLS, 0},
    {"body25/conv2_1", 184, 328, 64, 128, 3, 1, PLAIN, 0},
    {"body25/conv2_2", 184, 328, 128, 128, 3, 1, POOLS, 0},
    {"body25/conv3_1", 92, 164, 128, 256, 3, 1, PLAIN, 0},
    {"body25/conv3_2", 92, 164, 256, 256, 3, 1, PLAIN, 0},
    {"body25/conv4_1", 46, 82, 256, 512, 3, 1, PLAIN, 0},
    {"body25/conv4_2", 46, 82, 512, 512, 3, 1, PLAIN, 0},
    {"body25/conv4_3", 46, 82, 512, 256, 3, 1, PLAIN, 0},
    {"body25/conv4_4", 46, 82, 256, 128, 3, 1, PLAIN, 0},
    {"body25/stage", 46, 82, 96, 96, 3, 1, PLAIN, 0},
    {"body25/stage", 46, 82, 288, 96, 3, 1, PLAIN, 0},
    {"body25/stage", 46, 82, 128, 128, 3, 1, PLAIN, 0},
    {"body25/stage", 46, 82, 180, 128, 3, 1, PLAIN, 0},
    {"body25/stage", 46, 82, 384, 128, 3, 1, PLAIN, 0},
    {"body25/head", 46, 82, 384, 512, 1, 1, PLAIN, 0},
    {"body25/head", 46, 82, 512, 52, 1, 1, PLAIN, 0},
    {"coco/stage", 46, 82, 185, 128, 7, 1, PLAIN, 0},
    {"coco/stage", 46, 82, 128, 128, 7, 1, PLAIN, 0},
    {"coco/head", 46, 82, 128, 128, 1, 1, PLAIN, 0},
    {"hand/stage", 46, 46, 128, 128, 7, 1, PLAIN, 0},
    {"blazepose/stem", 224, 224, 3, 24, 5, 2, PLAIN, 0},
    {"blazepose/point", 128, 128, 8, 32, 1, 1, PLAIN, 0},
    {"blazepose/point", 64, 64, 96, 24, 1, 1, PLAIN, 0},
    {"blazepose/point", 32, 32, 24, 144, 1, 1, PLAIN, 0},
    {"blazepose/point", 16, 16, 336, 56, 1, 1, PLAIN, 0},
    {"blazepose/point", 8, 8, 192, 1152, 1, 1, PLAIN, 0},
    {"blazepose/point", 8, 8, 1152, 192, 1, 1, PLAIN, 0},
    {"resnet/down", 100, 168, 256, 256, 3, 2, PLAIN, 0},
    {"resnet50/1", 56, 56, 64, 256, 1, 1, PLAIN, 0},
    {"resnet50/1", 56, 56, 64, 64, 3, 1, PLAIN, 0},
    {"resnet50/2", 56, 56, 128, 128, 3, 2, PLAIN, 0},
    {"resnet50/2", 28, 28, 512, 128, 1, 1, PLAIN, 0},
    {"resnet50/3", 28, 28, 512, 1024, 1, 2, PLAIN, 0},
    {"resnet50/3", 14, 14, 1024, 256, 1, 1, PLAIN, 0},
    {"resnet50/3", 14, 14, 256, 256, 3, 1, PLAIN, 0},
    {"resnet50/3", 14, 14, 256, 1024, 1, 1, PLAIN, 0},
    {"resnet50/4", 14, 14, 512, 512, 3, 2, PLAIN, 0},
    {"resnet50/4", 7, 7, 2048, 512, 1, 1, PLAIN, 0},
    {"resnet50/4", 7, 7, 512, 512, 3, 1, PLAIN, 0},
    {"resnet50/4", 7, 7, 512, 2048, 1, 1, PLAIN, 0},
    {"vit/qkv", 1, 197, 768, 2304, 1, 1, PLAIN, 0},
    {"vit/out", 1, 197, 768, 768, 1, 1, PLAIN, 0},
    {"vit/up", 1, 197, 768, 3072, 1, 1, PLAIN, 0},
    {"vit/down", 1, 197, 3072, 768, 1, 1, PLAIN, 0},
    {"rcnn/stem", 800, 1216, 3, 64, 7, 2, PLAIN, 0},
    {"rcnn/res2", 200, 304, 256, 64, 1, 1, PLAIN, 0},
    {"rcnn/res2", 200, 304, 64, 64, 3, 1, PLAIN, 0},
    {"rcnn/res2", 200, 304, 64, 256, 1, 1, ADDS, 0},
    {"rcnn/res3", 200, 304, 256, 128, 1, 1, PLAIN, 0},
    {"rcnn/res3", 200, 304, 128, 128, 3, 2, PLAIN, 0},
    {"rcnn/res3", 200, 304, 256, 512, 1, 2, ADDS, 0},
    {"rcnn/res3", 100, 152, 512, 128, 1, 1, PLAIN, 0},
    {"rcnn/res3", 100, 152, 128, 128, 3, 1, PLAIN, 0},
    {"rcnn/res3", 100, 152, 128, 512, 1, 1, ADDS, 0},
    {"rcnn/res4", 100, 152, 512, 256, 1, 1, PLAIN, 0},
    {"rcnn/res4", 100, 152, 256, 256, 3, 2, PLAIN, 0},
    {"rcnn/res4", 100, 152, 512, 1024, 1, 2, ADDS, 0},
    {"rcnn/res4", 50, 76, 1024, 256, 1, 1, PLAIN, 0},
    {"rcnn/res4", 50, 76, 256, 256, 3, 1, PLAIN, 0},
    {"rcnn/res4", 50, 76, 256, 1024, 1, 1, ADDS, 0},
    {"rcnn/res5", 50, 76, 1024, 512, 1, 1, PLAIN, 0},
    {"rcnn/res5", 50, 76, 512, 512, 3, 2, PLAIN, 0},
    {"rcnn/res5", 50, 76, 1024, 2048, 1, 2, ADDS, 0},
    {"rcnn/res5", 25, 38, 2048, 512, 1, 1, PLAIN, 0},
    {"rcnn/res5", 25, 38, 512, 512, 3, 1, PLAIN, 0},
    {"rcnn/res5", 25, 38, 512, 2048, 1, 1, ADDS, 0},
    {"rcnn/pyramid", 200, 304, 256, 256, 1, 1, ADDS, 0},
    {"rcnn/pyramid", 200, 304, 256, 256, 3, 1, PLAIN, 0},
    {"rcnn/pyramid", 100, 152, 256, 256, 3, 1, PLAIN, 0},
    {"rcnn/pyramid", 200, 304, 256, 15, 1, 1, PLAIN, 0},
    {"rcnn/boxes", 1, 1000, 12544, 1024, 1, 1, PLAIN, 0},
    {"rcnn/boxes", 1, 1000, 1024, 1024, 1, 1, PLAIN, 0},
    {"rcnn/boxes", 7, 7, 256, 256, 3, 1, PLAIN, 1000},
    {"rcnn/masks", 14, 14, 256, 256, 3, 1, PLAIN, 100},
    {"rcnn/masks", 14, 14, 256, 1024, 1, 1, PLAIN, 100},
    {"rcnn/points", 14, 14, 512, 512, 3, 1, PLAIN, 100},
};

typedef struct bench {
    fv_context *context;
    fv_cuda_queue *queue;
    bool prints_all;
    fv_buffer x, y, residual, constants;
    float noise[NOISE_VALUES];
    uint16_t half_noise[NOISE_VALUES], first[COMPARED_VALUES], latest[COMPARED_VALUES];
} bench;

typedef struct tile_text {
    char text[48];
} tile_text;

static tile_text text_of(const fv_conv_tile *tile)
{
    static const char *const families[] = {"stem", "gemm", "patches"};
    static const char *const rooms[] = {"", "-half", "-smaller", "-larger"};
    static const char *const chunks[] = {"", "", "-2chunks", "-3chunks", "-4chunks"};
    static const char *const slices[] = {"", "-2slices", "", "-4slices"};
    tile_text name;
    snprintf(name.text, sizeof name.text, "%s-%dx%d%s%s%s%s%s%s", families[tile->family],
             tile->rows, tile->columns, rooms[tile->room], tile->row_stages ? "-rows" : "",
             tile->tap_halos ? "-taps" : "", chunks[tile->stage_chunks],
             tile->lone_halo ? "-lone" : "", slices[tile->extra_slices]);
    return name;
}

/* Random values, as zeros would run faster. */
static void *noisy(bench *b, fv_buffer *buffer, size_t bytes, fv_dtype dtype)
{
    fv_error err;
    FV_ASSERT_OK(fv_buffer_reserve(b->context, buffer, FV_MEMORY_DEVICE, bytes, &err));
    char *data = buffer->data;
    size_t done = fv_min((int64_t)bytes, sizeof b->half_noise);
    FV_ASSERT_OK(fv_cuda_copy(b->queue, data,
                              dtype == FV_FLOAT16 ? (void *)b->half_noise : b->noise, done, &err));
    for (; done < bytes; done *= 2)
        FV_ASSERT_OK(fv_cuda_copy(b->queue, data + done, data,
                                  fv_min((int64_t)done, (int64_t)(bytes - done)), &err));
    return data;
}

static double time_kernel(bench *b, const fv_call *call, const fv_kernel *kernel)
{
    fv_error err;
    const fv_step step = {.state = kernel->state, .queue = b->queue, .overflow = b->constants.data};
    fv_cuda_replay *chain;
    FV_ASSERT_OK(fv_cuda_clear(b->queue, b->y.data, fv_view_bytes(call->output), &err));
    FV_ASSERT_OK(fv_cuda_record(b->queue, &err));
    const fv_cuda_rows input = fv_conv_rows_of(&call->inputs[FV_CONV_X]);
    for (int i = 0; i < CHAIN; i++) {
        FV_ASSERT_OK(kernel->run(call, &step, &err));
        fv_cuda_note_result(b->queue, &input); /* as if the next one read this one's result */
    }
    FV_ASSERT_OK(fv_cuda_finish_recording(b->queue, &chain, &err));
    double seconds;
    FV_ASSERT_OK(fv_cuda_replay_run(b->queue, chain, &err));
    FV_ASSERT_OK(fv_cuda_timer_start(b->queue, &err));
    for (int i = 0; i < REPLAYS; i++) FV_ASSERT_OK(fv_cuda_replay_run(b->queue, chain, &err));
    FV_ASSERT_OK(fv_cuda_timer_stop(b->queue, &seconds, &err));
    fv_cuda_replay_free(b->context->cuda, chain);
    return seconds / (CHAIN * REPLAYS);
}

/* Compares the end of the output, which blocks reach last. */
static bool agrees(bench *b, const fv_view *output, bool is_first)
{
    fv_error err;
    const int64_t total = (int64_t)(fv_view_bytes(output) / sizeof(uint16_t));
    const int64_t count = fv_min(total, COMPARED_VALUES);
    FV_ASSERT_OK(fv_cuda_copy(b->queue, is_first ? b->first : b->latest,
                              (uint16_t *)output->data + total - count, count * sizeof(uint16_t),
                              &err));
    FV_ASSERT_OK(fv_cuda_wait(b->queue, &err));
    for (int64_t i = 0; i < count && !is_first; i++) {
        if (b->first[i] == b->latest[i]) continue;
        const float want = fv_half_to_float(b->first[i]), got = fv_half_to_float(b->latest[i]);
        if (!(fabsf(got - want) <= 2e-3f * (1 + fabsf(want)))) return false;
    }
    return true;
}

static void print_time(const char *label, const fv_conv_problem *problem, const fv_conv_tile *tile,
                       double seconds, const char *note)
{
    printf("%-38s %-40s %8.2f us %6.1f TFLOP/s %s\n", label, text_of(tile).text, seconds * 1e6,
           2e-12 * fv_conv_work(&problem->geometry) / seconds, note);
}

static bool time_tiles(bench *b, const char *label, const fv_call *call)
{
    fv_error err;
    fv_region memory = {0};
    fv_weights weights = {0};
    const fv_planner planner = {b->context, FV_PRECISION_FLOAT16, &memory, &weights, &weights};
    const fv_conv_problem problem = fv_conv_problem_of(b->context->cuda, call);
    fv_conv_tile tiles[FV_CONV_MAX_TILES], chosen;
    double seconds[FV_CONV_MAX_TILES];
    if (!fv_conv_choose_tile(&problem, &chosen)) FV_TEST_FAIL("This GPU has no tensor cores.");
    const int count = fv_conv_list_tiles(&problem, tiles);
    int best = count - 1;
    bool all_agree = true;
    for (int i = count - 1; i >= 0; i--) {
        fv_kernel kernel;
        FV_ASSERT_OK(fv_conv_plan_tile(&planner, call, &problem, &tiles[i], &kernel, &err));
        seconds[i] = time_kernel(b, call, &kernel);
        if (seconds[i] < seconds[best]) best = i;
        const bool right = agrees(b, call->output, i == count - 1);
        const bool is_chosen = fv_conv_same_tile(&tiles[i], &chosen);
        if (!right || is_chosen || b->prints_all)
            print_time(label, &problem, &tiles[i], seconds[i],
                       right ? is_chosen ? "chosen" : "" : "DIFFERS");
        all_agree &= right;
    }
    if (count > 0) print_time(label, &problem, &tiles[best], seconds[best], "quickest");
    fv_weights_free(b->context, &weights);
    fv_region_free(&memory);
    return all_agree;
}

static bool time_layer(bench *b, const layer *l, int32_t batch)
{
    fv_error err;
    const fv_attrs attrs = {.conv = {.window = {{l->stride, l->stride}, {1, 1}, FV_PAD_SAME_UPPER},
                                     .groups = 1,
                                     .activation = FV_RELU,
                                     .max_pool = l->ending == POOLS}};
    fv_view in[FV_CONV_OPERANDS] = {
        fv_view_dense(l->inputs <= FV_STEM_CHANNELS ? FV_FLOAT32 : FV_FLOAT16,
                      &FV_SHAPE(batch, l->height, l->width, l->inputs), NULL),
        fv_view_dense(FV_FLOAT32, &FV_SHAPE(l->outputs, l->taps, l->taps, l->inputs), NULL),
        fv_view_dense(FV_FLOAT32, &FV_SHAPE(l->outputs), (float *)b->constants.data + 4)};
    fv_view *x = &in[FV_CONV_X], *filter = &in[FV_CONV_FILTER], y = {0};
    const fv_call call = {FV_OP_CONV, &attrs, in, FV_CONV_OPERANDS, &y};
    FV_ASSERT_OK(fv_call_infer(&call, &err));
    y.dtype = FV_FLOAT16;
    y.pitch = fv_round_up(y.pitch, 8);
    y.data = noisy(b, &b->y, fv_view_bytes(&y), y.dtype);
    if (l->ending == ADDS) {
        in[FV_CONV_RESIDUAL] = y;
        in[FV_CONV_RESIDUAL].data = noisy(b, &b->residual, fv_view_bytes(&y), y.dtype);
    }
    if (x->dtype == FV_FLOAT16) x->pitch = fv_round_up(x->pitch, 8);
    x->data = noisy(b, &b->x, fv_view_bytes(x), x->dtype);
    float *weights = fv_test_buffer(fv_view_bytes(filter));
    for (int64_t i = fv_shape_elements(&filter->shape) - 1; i >= 0; i--)
        weights[i] = b->noise[i % NOISE_VALUES] / 16;
    filter->data = weights;
    filter->constant = 1;

    char label[96];
    snprintf(label, sizeof label, "%s %dx%dx%d %d>%d k%d/%d", l->name, batch, l->height, l->width,
             l->inputs, l->outputs, l->taps, l->stride);
    const bool all_agree = time_tiles(b, label, &call);
    fv_test_buffer_free(weights, fv_view_bytes(filter));
    fflush(stdout);
    return all_agree;
}

int main(int argc, char **argv)
{
    fv_error err;
    bench *b = fv_test_buffer(sizeof *b);
    memset(b, 0, sizeof *b);
    b->prints_all = argc > 1 && strcmp(argv[1], "--all") == 0;
    const int first = 1 + b->prints_all;
    const long batch = argc > first ? strtol(argv[first], NULL, 10) : 1;
    const char *word = argc > first + 1 ? argv[first + 1] : "";
    if (batch < 1 || batch > 64) {
        fputs("usage: conv_layers [--all] [BATCH, 1 to 64 [WORD]]\n", stderr);
        return 2;
    }
    const fv_context_options options = {.size = sizeof options, .device = FV_DEVICE_CUDA};
    if (fv_context_create(&options, &b->context, &err) != FV_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    FV_ASSERT_OK(fv_cuda_queue_create(b->context->cuda, &b->queue, &err));
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < NOISE_VALUES; i++) {
        b->noise[i] = fv_random_float(&random, -1, 1);
        b->half_noise[i] = fv_half_from_float(b->noise[i]);
    }
    noisy(b, &b->constants, sizeof b->half_noise, FV_FLOAT32);
    puts(fv_context_description(b->context));
    bool all_agree = true;
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++)
        if (strstr(layers[i].name, word))
            all_agree &= time_layer(b, &layers[i], (int32_t)(batch * fv_max(layers[i].boxes, 1)));
    fv_buffer_free(b->context, &b->x);
    fv_buffer_free(b->context, &b->y);
    fv_buffer_free(b->context, &b->residual);
    fv_buffer_free(b->context, &b->constants);
    fv_cuda_queue_free(b->queue);
    fv_context_free(b->context);
    fv_test_buffer_free(b, sizeof *b);
    return !all_agree;
}
