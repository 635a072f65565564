#include "core/arith.h"
#include "device/cpu.h"
#include "device/workspace.h"
#include "image/grey.h"
#include "support/image_checks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_warps_at(fv_cpu_level level, int threads)
{
    fv_context *context = fv_test_cpu(level, threads);
    fv_check_warps(context, FV_MEMORY_HOST, 150);
    fv_context_free(context);
}

static void portable_warps_match_the_reference(void **state)
{
    (void)state;
    check_warps_at(FV_CPU_PORTABLE, 1);
}

static void neon_warps_match_the_reference(void **state)
{
    (void)state;
    check_warps_at(FV_CPU_NEON, 3);
}

static void avx2_warps_match_the_reference(void **state)
{
    (void)state;
    check_warps_at(FV_CPU_AVX2, 3);
}

static void avx512_warps_match_the_reference(void **state)
{
    (void)state;
    check_warps_at(FV_CPU_AVX512, 3);
}

/* 9 x 7 results of OpenCV 4.13's warpAffine with WARP_INVERSE_MAP, on the pattern below. */
static const struct {
    bool cubic, replicate;
    fv_affine map;
    uint8_t want[63];
} opencv_warps[] = {
    {false, false, {2.9, 0, 0, 0, 2.9, 0}, {0,   150, 162, 111, 126, 131, 150, 111, 0,   111, 93,
                                            106, 109, 149, 93,  130, 189, 0,   185, 168, 91,  85,
                                            184, 146, 206, 167, 0,   40,  84,  198, 71,  158, 161,
                                            74,  186, 0,   63,  135, 97,  165, 93,  138, 107, 143,
                                            0,   177, 165, 144, 149, 119, 143, 157, 145, 0,   0,
                                            0,   0,   0,   0,   0,   0,   0,   0}},
    {true,
     false,
     {0.37, 0, 20.1, 0, 0.37, -0.8},
     {14,  20,  25, 33,  41,  42,  30,  12,  0,   47,  68,  91,  121, 148, 149, 107,
      45,  0,   90, 113, 137, 179, 225, 230, 167, 69,  0,   142, 131, 120, 144, 196,
      213, 157, 65, 0,   181, 122, 61,  54,  102, 132, 102, 42,  0,   192, 115, 37,
      18,  64,  99, 79,  33,  0,   154, 113, 71,  75,  124, 149, 114, 47,  0}},
    {true,
     true,
     {2.3, -1.7, 4.4, 1.7, 2.3, -3.1},
     {173, 78,  91,  36,  122, 200, 210, 166, 129, 129, 105, 84,  139, 163, 121, 63,
      77,  152, 73,  76,  104, 108, 189, 205, 182, 207, 80,  217, 137, 254, 226, 79,
      103, 185, 196, 148, 214, 71,  188, 198, 158, 143, 19,  92,  240, 44,  21,  125,
      165, 74,  76,  20,  36,  128, 27,  105, 240, 152, 77,  185, 56,  16,  51}},
    {false,
     true,
     {-1.93, 2.41, 13.2, -2.41, -1.93, 24.7},
     {74,  25,  26,  80,  135, 152, 178, 74,  127, 213, 96,  32,  48,  104, 96,  196,
      122, 151, 166, 224, 119, 106, 72,  58,  108, 69,  184, 106, 99,  106, 153, 169,
      176, 159, 153, 74,  198, 70,  223, 77,  138, 178, 121, 131, 103, 197, 46,  143,
      134, 161, 82,  75,  116, 211, 43,  161, 173, 97,  218, 121, 241, 51,  89}},
};

static void warps_match_opencv(void **state)
{
    (void)state;
    uint8_t pattern[17][23];
    for (int y = 0; y < 17; y++)
        for (int x = 0; x < 23; x++)
            pattern[y][x] = (uint8_t)(x * x * 7 + y * y * 13 + x * y * 5 + x * 31);
    const fv_image image = {
        .width = 23, .height = 17, .format = FV_PIXEL_GREY, .planes = {pattern}};
    fv_context *context = fv_test_cpu(FV_CPU_PORTABLE, 1);
    for (size_t i = 0; i < FV_COUNT_OF(opencv_warps); i++) {
        const fv_warp_style style = {9,
                                     7,
                                     opencv_warps[i].cubic,
                                     opencv_warps[i].replicate,
                                     .round = true,
                                     .scale = 0.5f,
                                     .offset = -3};
        float got[63 * 3];
        fv_test_warp(context, &image, &style, &opencv_warps[i].map, 1, got);
        float difference = 0;
        for (int j = 0; j < 63; j++)
            difference += fabsf((got[3 * j] + 3) * 2 - opencv_warps[i].want[j]);
        if (difference > (style.cubic ? 1 : 0))
            FV_TEST_FAIL("warp %zu is off by %g grey levels in all", i, difference);
    }
    fv_context_free(context);
}

static void every_format_converts_to_every_packed_one(void **state)
{
    (void)state;
    fv_error err;
    fv_random random = fv_random_seeded(1);
    for (int round = 0; round < 800; round++) {
        fv_test_image test = fv_test_image_create(&random, round % FV_PIXEL_GREY16 + 1);
        const fv_pixel_format format = fv_random_int(&random, FV_PIXEL_RGB, FV_PIXEL_BGRA);
        const int depth = format >= FV_PIXEL_RGBA ? 4 : 3, width = test.image.width;
        const int red = format == FV_PIXEL_BGR || format == FV_PIXEL_BGRA ? 2 : 0;
        const size_t stride = width * depth + 5, bytes = stride * test.image.height - 5;
        uint8_t *got = fv_test_buffer(bytes);
        memset(got, 0, bytes);
        FV_ASSERT_OK(fv_image_convert(&test.image, format, got, stride, &err));
        for (int i = 0; i < width * test.image.height; i++) {
            const uint8_t *pixel = got + i / width * stride + i % width * depth;
            const uint8_t rgb[3] = {pixel[red], pixel[1], pixel[2 - red]};
            assert_memory_equal(rgb, test.rgb + 3 * i, 3);
            if (depth == 4) assert_int_equal(pixel[3], 255);
        }
        fv_test_buffer_free(got, bytes);
        fv_test_image_free(&test);
    }
}

static void every_format_turns_grey_on_every_level(void **state)
{
    (void)state;
    fv_error err;
    fv_random random = fv_random_seeded(9);
    for (int round = 0; round < 450; round++) {
        fv_test_image test = fv_test_image_create(&random, round % FV_PIXEL_GREY16 + 1);
        fv_frame frame;
        FV_ASSERT_OK(fv_frame_from_image(&test.image, &frame, &err));
        const int32_t y = fv_random_int(&random, 0, frame.height - 1);
        for (fv_cpu_level level = fv_cpu_best_level(); level; level = fv_cpu_level_below(level)) {
            uint8_t *got = fv_test_buffer(frame.width);
            FV_SIMD_PICK(level, fv_grey_row)(&frame, y, got);
            for (int32_t x = 0; x < frame.width; x++) {
                const uint8_t *rgb = test.rgb + 3 * (y * frame.width + x);
                assert_int_equal(got[x], frame.is_yuv ? fv_channel_sample(frame.channels, x, y)
                                                      : fv_grey(rgb[0], rgb[1], rgb[2]));
            }
            fv_test_buffer_free(got, frame.width);
        }
        fv_test_image_free(&test);
    }
}

/* Each colour is encoded as ITU-R BT.601, 709 and 2020 define it; rounding costs up to 2 levels. */
static void yuv_decodes_what_the_standards_encode(void **state)
{
    (void)state;
    static const double luma_of[3][3] = {
        {0.299, 0.587, 0.114}, {0.2126, 0.7152, 0.0722}, {0.2627, 0.678, 0.0593}};
    static const double chroma_span[3][2] = {{1.772, 1.402}, {1.8556, 1.5748}, {1.8814, 1.4746}};
    fv_error err;
    fv_random random = fv_random_seeded(2);
    for (int round = 0; round < 6000; round++) {
        const int matrix = round % 3, full = round % 2;
        double rgb[3], luma = 0;
        for (int c = 0; c < 3; c++)
            luma += luma_of[matrix][c] * (rgb[c] = fv_random_float(&random, 0.005f, 0.995f));
        const uint8_t y = lround(full ? 255 * luma : 16 + 219 * luma);
        const uint8_t u =
            lround(128 + (full ? 255 : 224) * (rgb[2] - luma) / chroma_span[matrix][0]);
        const uint8_t v =
            lround(128 + (full ? 255 : 224) * (rgb[0] - luma) / chroma_span[matrix][1]);
        const fv_image image = {.width = 1,
                                .height = 1,
                                .format = FV_PIXEL_I420,
                                .planes = {&y, &u, &v},
                                .yuv_matrix = matrix,
                                .yuv_range = full};
        uint8_t got[3];
        FV_ASSERT_OK(fv_image_convert(&image, FV_PIXEL_RGB, got, 3, &err));
        for (int c = 0; c < 3; c++) assert_true(fabs(got[c] - 255 * rgb[c]) < 2.2);
    }
}

static void planar_rgb_needs_only_its_channel_stride(void **state)
{
    (void)state;
    fv_error err;
    const uint8_t planes[] = {1, 2, 3, 4, 11, 12, 13, 14, 21, 22, 23, 24};
    const fv_image image = {
        .width = 2, .height = 2, .format = FV_PIXEL_RGB, .planes = {planes}, .channel_stride = 4};
    uint8_t got[12];
    FV_ASSERT_OK(fv_image_convert(&image, FV_PIXEL_RGB, got, 6, &err));
    assert_memory_equal(got, ((const uint8_t[]){1, 11, 21, 2, 12, 22, 3, 13, 23, 4, 14, 24}), 12);
}

static void wrong_images_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const uint8_t pixel;
    static const struct {
        fv_image image;
        fv_status status;
        const char *words;
    } cases[] = {
        {{0, 4, FV_PIXEL_RGB, .planes = {&pixel}}, FV_ERR_ARGUMENT, "0x4"},
        {{4, -1, FV_PIXEL_RGB, .planes = {&pixel}}, FV_ERR_ARGUMENT, "4x-1"},
        {{32769, 1, FV_PIXEL_RGB, .planes = {&pixel}}, FV_ERR_LIMIT, "32768"},
        {{32768, 8193, FV_PIXEL_RGB, .planes = {&pixel}}, FV_ERR_LIMIT, "Scale it down"},
        {{4, 4, FV_PIXEL_RGB, .planes = {&pixel}, .reserved[6] = 1}, FV_ERR_ARGUMENT, "reserved"},
        {{4, 4, .planes = {&pixel}}, FV_ERR_ARGUMENT, "format is 0"},
        {{4, 4, 10, .planes = {&pixel}}, FV_ERR_ARGUMENT, "format is 10"},
        {{4, 4, FV_PIXEL_RGB, 3, .planes = {&pixel}}, FV_ERR_ARGUMENT, "memory is 3"},
        {{4, 4, FV_PIXEL_YUYV, .planes = {&pixel}, .yuv_matrix = 3}, FV_ERR_ARGUMENT, "yuv_matrix"},
        {{4, 4, FV_PIXEL_GREY16, .planes = {&pixel}, .sample_bits = 7}, FV_ERR_ARGUMENT, "8 to 16"},
        {{4, 4, FV_PIXEL_GREY16, .planes = {&pixel}, .row_strides = {4}},
         FV_ERR_ARGUMENT,
         "in bytes"},
        {{4, 4, FV_PIXEL_YUYV, .planes = {&pixel}, .yuv_range = 2}, FV_ERR_ARGUMENT, "yuv_range"},
        {{4, 4, FV_PIXEL_I420, .planes = {&pixel, &pixel}}, FV_ERR_ARGUMENT, "planes[2]"},
        {{4, 4, FV_PIXEL_YUYV, .planes = {&pixel}, .pixel_stride = 2},
         FV_ERR_ARGUMENT,
         "Set both to 0"},
        {{4, 4, FV_PIXEL_RGB, .planes = {&pixel}, .row_strides = {4}}, FV_ERR_ARGUMENT, "12 bytes"},
        {{4, 4, FV_PIXEL_RGB, .planes = {&pixel}, .row_strides = {INT64_MIN}},
         FV_ERR_ARGUMENT,
         "row stride"},
    };
    fv_error err;
    fv_frame frame;
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++)
        FV_ASSERT_FAILS(fv_frame_from_image(&cases[i].image, &frame, &err), cases[i].status,
                        cases[i].words);
    FV_ASSERT_FAILS(fv_frame_from_image(NULL, &frame, &err), FV_ERR_ARGUMENT, "NULL");
}

static void the_cpu_refuses_gpu_memory(void **state)
{
    (void)state;
    fv_error err;
    fv_frame frame;
    fv_workspace *workspace;
    uint8_t pixel[3] = {0};
    const fv_image image = {1, 1, FV_PIXEL_RGB, FV_MEMORY_DEVICE, .planes = {pixel}};
    fv_context *context = fv_test_cpu(FV_CPU_PORTABLE, 1);
    FV_ASSERT_OK(fv_workspace_borrow(context, NULL, &workspace, &err));
    FV_ASSERT_OK(fv_frame_from_image(&image, &frame, &err));
    FV_ASSERT_FAILS(fv_frames_to_device(workspace, &frame, 1, &err), FV_ERR_ARGUMENT, "GPU memory");
    FV_ASSERT_FAILS(fv_image_convert(&image, FV_PIXEL_RGB, pixel, 3, &err), FV_ERR_ARGUMENT,
                    "GPU memory");
    fv_workspace_give_back(workspace);
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(portable_warps_match_the_reference),
             cmocka_unit_test(neon_warps_match_the_reference),
             cmocka_unit_test(avx2_warps_match_the_reference),
             cmocka_unit_test(avx512_warps_match_the_reference),
             cmocka_unit_test(warps_match_opencv),
             cmocka_unit_test(every_format_converts_to_every_packed_one),
             cmocka_unit_test(every_format_turns_grey_on_every_level),
             cmocka_unit_test(yuv_decodes_what_the_standards_encode),
             cmocka_unit_test(planar_rgb_needs_only_its_channel_stride),
             cmocka_unit_test(wrong_images_are_refused_with_the_cause),
             cmocka_unit_test(the_cpu_refuses_gpu_memory))
