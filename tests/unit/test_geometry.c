/* The solvers of two-view geometry, and flow's use of memory, on seeded problems. */
#include "geometry/five_points.h"
#include "support/support.h"

static void a_product_of_factors_gives_its_roots_back(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    for (int round = 0; round < 200; round++) {
        double coefficients[FV_MAX_DEGREE + 1] = {1, 0, 1}, want[FV_MAX_DEGREE], got[FV_MAX_DEGREE];
        const int count = round % (FV_MAX_DEGREE - 1);
        for (int i = 0; i < count; i++) {
            want[i] = (i ? want[i - 1] : -6) + fv_random_float(&random, 0.1f, 3);
            for (int k = i + 3; k >= 0; k--)
                coefficients[k] = (k ? coefficients[k - 1] : 0) - want[i] * coefficients[k];
        }
        assert_int_equal(fv_real_roots(coefficients, FV_MAX_DEGREE, got), count);
        for (int i = 0; i < count; i++) assert_true(fabs(got[i] - want[i]) < 1e-6);
    }
}

static void five_pairs_give_their_essential_matrix_among_others(void **state)
{
    (void)state;
    enum { ROUNDS = 500 };
    fv_random random = fv_random_seeded(2);
    int solved = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const double angle = fv_random_float(&random, -0.4f, 0.4f), c = cos(angle), s = sin(angle);
        const fv_mat3 rotation = {{c, 0, s, 0, 1, 0, -s, 0, c}};
        double shift[3];
        for (int i = 0; i < 3; i++) shift[i] = fv_random_float(&random, -1, 1);
        fv_pair sample[5];
        for (fv_pair *pair = sample; pair < sample + 5; pair++) {
            const double x = fv_random_float(&random, -2, 2), y = fv_random_float(&random, -2, 2);
            const double z = fv_random_float(&random, 4, 8);
            const fv_vec3 turned = fv_mat3_apply(&rotation, (double[]){x, y, z});
            const double depth = turned.at[2] + shift[2];
            *pair = (fv_pair){x / z, y / z, (turned.at[0] + shift[0]) / depth,
                              (turned.at[1] + shift[1]) / depth};
        }
        fv_mat3 truth = fv_mat3_product(fv_mat3_cross(shift), rotation), found[FV_MAX_SOLUTIONS];
        fv_set_length(truth.at, 9, 1);
        double nearest = 0;
        for (int i = fv_five_points(sample, found) - 1; i >= 0; i--) {
            fv_set_length(found[i].at, 9, 1);
            nearest = fmax(nearest, fabs(fv_dot(found[i].at, truth.at, 9)));
        }
        solved += nearest > 1 - 1e-8;
    }
    assert_in_range(solved, ROUNDS * 98 / 100, ROUNDS);
}

static float texture(float x, float y)
{
    return 128 + 50 * sinf(0.31f * x + 0.13f * y) + 50 * cosf(0.27f * y - 0.11f * x);
}

static void flow_finds_a_shift_and_stays_inside_images_of_any_size(void **state)
{
    (void)state;
    enum { POINTS = 60 };
    fv_random random = fv_random_seeded(3);
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 2);
    for (int32_t width = 1; width < 90; width += 3) {
        const int32_t height =
            fv_random_int(&random, 1, 2) == 1 ? 64 : fv_random_int(&random, 1, 30);
        const size_t bytes = (size_t)width * (size_t)height;
        uint8_t *pixels[2] = {fv_test_buffer(bytes), fv_test_buffer(bytes)};
        fv_image images[2];
        for (int k = 0; k < 2; k++) {
            for (int32_t y = 0; y < height; y++)
                for (int32_t x = 0; x < width; x++)
                    pixels[k][y * width + x] = (uint8_t)lrintf(
                        texture((float)x - 1.5f * (float)k, (float)y + 0.75f * (float)k));
            images[k] = (fv_image){width, height, FV_PIXEL_GREY, .planes = {pixels[k]}};
        }
        fv_point points[POINTS] = {{20, 30}};
        for (int i = 1; i < POINTS; i++)
            points[i] = (fv_point){fv_random_float(&random, -20, (float)width + 20),
                                   fv_random_float(&random, -20, (float)height + 20)};
        uint8_t found[POINTS];
        fv_error err;
        FV_ASSERT_OK(fv_flow_track(context, &images[0], &images[1], points, POINTS, NULL, points,
                                   found, NULL, &err));
        if (width > 40 && height == 64)
            assert_true(found[0] && hypotf(points[0].x - 21.5f, points[0].y - 29.25f) < 0.05f);
        for (int k = 0; k < 2; k++) fv_test_buffer_free(pixels[k], bytes);
    }
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(a_product_of_factors_gives_its_roots_back),
             cmocka_unit_test(five_pairs_give_their_essential_matrix_among_others),
             cmocka_unit_test(flow_finds_a_shift_and_stays_inside_images_of_any_size))
