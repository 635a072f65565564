#include "support/image_checks.h"

#include "core/arith.h"
#include "device/workspace.h"
#include "image/sample.h"

#include <stdlib.h>
#include <string.h>

/* Where sample (x, y, c) of one plane lies: at origin + x * steps[0] + y * steps[1] + c * steps[2].
 */
typedef struct plane_layout {
    int64_t origin, steps[3];
} plane_layout;

/* Lays the axes out in `order`, innermost first, from `*end` on. */
static plane_layout lay_out(const int64_t sizes[3], const int order[3], const int64_t gaps[3],
                            const bool reversed[3], size_t *end)
{
    plane_layout plane = {.origin = (int64_t)*end};
    int64_t extent = 1;
    for (int i = 0; i < 3; i++) {
        const int axis = order[i];
        const int64_t step = extent + gaps[axis];
        plane.steps[axis] = reversed[axis] ? -step : step;
        if (reversed[axis]) plane.origin += (sizes[axis] - 1) * step;
        extent += (sizes[axis] - 1) * step;
    }
    *end += extent;
    return plane;
}

static bool one_in(fv_random *random, int32_t count)
{
    return fv_random_int(random, 1, count) == 1;
}

/* Packed, padded, upside down or a thin slice; and where `any_view`, whatever NumPy can make. */
static plane_layout random_plane(fv_random *random, const int64_t sizes[3], bool any_view,
                                 size_t *end)
{
    static const int orders[][3] = {{2, 0, 1}, {0, 1, 2}, {2, 1, 0}};
    int64_t gaps[3] = {0, one_in(random, 2) ? 0 : fv_random_int(random, 1, 9), 0};
    if (one_in(random, 6)) gaps[1] = 1500;
    bool reversed[3] = {false, one_in(random, 4), false};
    if (!any_view) return lay_out(sizes, orders[0], gaps, reversed, end);
    gaps[0] = fv_random_int(random, 0, 2);
    reversed[0] = one_in(random, 3);
    reversed[2] = one_in(random, 3);
    return lay_out(sizes, orders[fv_random_int(random, 0, 2)], gaps, reversed, end);
}

static int sample(const fv_test_image *test, const plane_layout *plane, int x, int y, int c)
{
    return test
        ->memory[plane->origin + x * plane->steps[0] + y * plane->steps[1] + c * plane->steps[2]];
}

static fv_rgb pixel_at(const fv_test_image *test, const plane_layout *planes,
                       const fv_yuv_factors *yuv, int x, int y)
{
    switch (test->image.format) {
    case FV_PIXEL_NV12:
        return fv_yuv_to_rgb(yuv, sample(test, planes, x, y, 0),
                             sample(test, planes + 1, x / 2, y / 2, 0),
                             sample(test, planes + 1, x / 2, y / 2, 1));
    case FV_PIXEL_I420:
        return fv_yuv_to_rgb(yuv, sample(test, planes, x, y, 0),
                             sample(test, planes + 1, x / 2, y / 2, 0),
                             sample(test, planes + 2, x / 2, y / 2, 0));
    case FV_PIXEL_YUYV:
        return fv_yuv_to_rgb(yuv, sample(test, planes, x / 2, y, x % 2 * 2),
                             sample(test, planes, x / 2, y, 1), sample(test, planes, x / 2, y, 3));
    case FV_PIXEL_GREY16: {
        const int bits = test->image.sample_bits ? test->image.sample_bits : 16;
        const int word = sample(test, planes, x, y, 0) + 256 * sample(test, planes, x, y, 1);
        const int grey = fv_min(word * 256 / (1 << bits), 255);
        return (fv_rgb){grey, grey, grey};
    }
    default: break;
    }
    const bool bgr = test->image.format == FV_PIXEL_BGR || test->image.format == FV_PIXEL_BGRA;
    const int step = test->image.format != FV_PIXEL_GREY;
    return (fv_rgb){sample(test, planes, x, y, bgr ? 2 : 0), sample(test, planes, x, y, step),
                    sample(test, planes, x, y, bgr ? 0 : 2 * step)};
}

static void fill_rgb(fv_test_image *test, const plane_layout *planes)
{
    fv_error err;
    fv_frame frame;
    FV_ASSERT_OK(fv_frame_from_image(&test->image, &frame, &err));
    uint8_t *next = test->rgb = malloc((size_t)3 * frame.width * frame.height);
    for (int y = 0; y < frame.height; y++) {
        for (int x = 0; x < frame.width; x++) {
            const fv_rgb pixel = pixel_at(test, planes, &frame.yuv, x, y);
            *next++ = pixel.red;
            *next++ = pixel.green;
            *next++ = pixel.blue;
        }
    }
}

fv_test_image fv_test_image_create(fv_random *random, fv_pixel_format format)
{
    const int32_t largest = one_in(random, 4) ? 2 : one_in(random, 8) ? 300 : 40;
    fv_test_image test = {.image = {.format = format}};
    fv_image *image = &test.image;
    const int32_t width = image->width = fv_random_int(random, 1, largest);
    const int32_t height = image->height = fv_random_int(random, 1, fv_min(largest, 40));
    image->yuv_matrix = fv_random_int(random, FV_YUV_BT601, FV_YUV_BT2020);
    image->yuv_range = fv_random_int(random, FV_YUV_LIMITED, FV_YUV_FULL);

    static const int64_t depths[FV_PIXEL_GREY16 + 1][3] = {
        [FV_PIXEL_GREY] = {1},       [FV_PIXEL_RGB] = {3},  [FV_PIXEL_BGR] = {3},
        [FV_PIXEL_RGBA] = {4},       [FV_PIXEL_BGRA] = {4}, [FV_PIXEL_NV12] = {1, 2},
        [FV_PIXEL_I420] = {1, 1, 1}, [FV_PIXEL_YUYV] = {4}, [FV_PIXEL_GREY16] = {2}};
    const bool any_view = format < FV_PIXEL_NV12 && one_in(random, 2);
    plane_layout planes[3] = {{0}};
    for (int i = 0; i < 3 && depths[format][i]; i++) {
        const int64_t sizes[3] = {i || format == FV_PIXEL_YUYV ? (width + 1) / 2 : width,
                                  i ? (height + 1) / 2 : height, depths[format][i]};
        planes[i] = random_plane(random, sizes, any_view, &test.bytes);
        const bool packed = !any_view && planes[i].steps[1] == sizes[0] * sizes[2];
        image->row_strides[i] = packed ? 0 : planes[i].steps[1];
    }
    if (any_view) {
        image->pixel_stride = planes[0].steps[0];
        image->channel_stride = planes[0].steps[2];
    }
    test.memory = fv_test_buffer(test.bytes);
    for (size_t i = 0; i < test.bytes; i++) test.memory[i] = (uint8_t)fv_random_next(random);
    if (format == FV_PIXEL_GREY16 && !one_in(random, 4)) {
        image->sample_bits = fv_random_int(random, 8, 16);
        for (size_t i = 0; i < test.bytes; i++) /* so that most samples are within range */
            if (one_in(random, 2)) test.memory[i] >>= 16 - image->sample_bits;
    }
    for (int i = 0; i < 3 && depths[format][i]; i++)
        image->planes[i] = test.memory + planes[i].origin;
    fill_rgb(&test, planes);
    return test;
}

void fv_test_image_free(fv_test_image *test)
{
    fv_test_buffer_free(test->memory, test->bytes);
    free(test->rgb);
}

void fv_test_warp(fv_context *context, const fv_image *image, const fv_warp_style *style,
                  const fv_affine *maps, size_t count, float *out)
{
    fv_error err;
    fv_frame frame;
    fv_workspace *workspace;
    FV_ASSERT_OK(fv_frame_from_image(image, &frame, &err));
    FV_ASSERT_OK(fv_workspace_borrow(context, NULL, &workspace, &err));
    FV_ASSERT_OK(fv_frames_to_device(workspace, &frame, 1, &err));
    const size_t bytes = count * style->height * style->width * 3 * sizeof *out;
    void *warped = out;
    if (workspace->queue)
        FV_ASSERT_OK(fv_workspace_reserve(workspace, FV_SLOT_JOB_DEVICE, bytes, &warped, &err));
    FV_ASSERT_OK(fv_warp(workspace, &frame, style, maps, count, warped, &err));
    if (workspace->queue) FV_ASSERT_OK(fv_cuda_copy(workspace->queue, out, warped, bytes, &err));
    FV_ASSERT_OK(fv_workspace_wait(workspace, &err));
    fv_workspace_give_back(workspace);
}

static fv_affine random_map(fv_random *random, const fv_image *image)
{
    static const double extremes[] = {NAN, INFINITY, -INFINITY, 1e300, -3e9, 524287.99};
    double terms[6];
    for (int i = 0; i < 6; i++) terms[i] = fv_random_float(random, -1.5f, 1.5f);
    terms[2] = fv_random_float(random, -2, (float)image->width + 2);
    terms[5] = fv_random_float(random, -2, (float)image->height + 2);
    if (one_in(random, 10)) {
        const double extreme = extremes[fv_random_int(random, 0, FV_COUNT_OF(extremes) - 1)];
        terms[fv_random_int(random, 0, 5)] = extreme;
    }
    return (fv_affine){terms[0], terms[1], terms[2], terms[3], terms[4], terms[5]};
}

static fv_warp_style random_style(fv_random *random)
{
    const uint64_t flags = fv_random_next(random);
    fv_warp_style style = {
        .cubic = flags & 1, .replicate = flags & 2, .bgr = flags & 4, .round = flags & 8};
    style.width = fv_random_int(random, 1, 41);
    style.height = fv_random_int(random, 1, 11);
    style.scale = fv_random_float(random, 0.001f, 1);
    style.offset = fv_random_float(random, -1, 1);
    return style;
}

void *fv_test_image_move(fv_context *context, const fv_test_image *test, fv_memory memory,
                         fv_image *moved)
{
    *moved = test->image;
    if (memory == FV_MEMORY_HOST) return NULL;
    fv_error err;
    void *block;
    FV_ASSERT_OK(fv_context_alloc(context, memory, test->bytes, &block, &err));
    if (memory == FV_MEMORY_DEVICE)
        FV_ASSERT_OK(fv_cuda_upload(context->cuda, block, test->memory, test->bytes, &err));
    else
        memcpy(block, test->memory, test->bytes);
    moved->memory = memory;
    for (int i = 0; i < 3 && moved->planes[i]; i++)
        moved->planes[i] = (uint8_t *)block + ((const uint8_t *)moved->planes[i] - test->memory);
    return block;
}

static void compare_with_reference(const fv_test_image *test, const fv_warp_style *style,
                                   const fv_affine *maps, size_t count, const float *got)
{
    const fv_image *image = &test->image;
    const fv_image packed = {.width = image->width,
                             .height = image->height,
                             .format = FV_PIXEL_RGB,
                             .planes = {test->rgb}};
    fv_error err;
    fv_frame frame;
    FV_ASSERT_OK(fv_frame_from_image(&packed, &frame, &err));
    float *want = calloc(3 * style->width, sizeof *want);
    for (size_t row = 0; row < count * style->height; row++) {
        fv_warp_row_ref(&frame, style, &maps[row / style->height], row % style->height, want);
        for (int i = 0; i < 3 * style->width; i++, got++)
            if (*got != want[i])
                FV_TEST_FAIL("format %d, %dx%d, cubic %d: row %zu, value %d is %.9g, not %.9g",
                             image->format, image->width, image->height, style->cubic, row, i, *got,
                             want[i]);
    }
    free(want);
}

void fv_check_warps(fv_context *context, fv_memory memory, int rounds)
{
    fv_random random = fv_random_seeded(memory);
    for (int round = 0; round < rounds * FV_PIXEL_GREY16; round++) {
        fv_test_image test = fv_test_image_create(&random, round % FV_PIXEL_GREY16 + 1);
        const fv_warp_style style = random_style(&random);
        fv_affine maps[FV_WARPS_PER_LAUNCH + 1];
        const size_t count = round % 41 ? (size_t)fv_random_int(&random, 1, 3) : FV_COUNT_OF(maps);
        for (size_t i = 0; i < count; i++) maps[i] = random_map(&random, &test.image);

        const size_t bytes = count * style.height * style.width * 3 * sizeof(float);
        float *got = fv_test_buffer(bytes);
        fv_image image;
        void *block = fv_test_image_move(context, &test, memory, &image);
        fv_test_warp(context, &image, &style, maps, count, got);
        compare_with_reference(&test, &style, maps, count, got);
        if (block) fv_context_release(context, memory, block);
        fv_test_buffer_free(got, bytes);
        fv_test_image_free(&test);
    }
}
