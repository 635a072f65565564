/* Seeded boards and rigs. The program's tests hold the same code to OpenCV. */
#include "calibrate/find.h"
#include "calibrate/joint.h"
#include "core/arith.h"
#include "support/support.h"

#include <stdlib.h>

/* In the picture: the first corner, and the steps along a row and a column. */
typedef struct layout {
    double origin[2], along[2], down[2];
} layout;

static uint8_t shade(const fv_board *board, const layout *l, int x, int y)
{
    const double dx = x - l->origin[0], dy = y - l->origin[1];
    const double area = l->along[0] * l->down[1] - l->along[1] * l->down[0];
    const double u = (dx * l->down[1] - dy * l->down[0]) / area;
    const double v = (dy * l->along[0] - dx * l->along[1]) / area, sharpness = sqrt(fabs(area)) / 3;
    if (u < -1 || v < -1 || u > board->columns || v > board->rows) return 220;
    return (uint8_t)lrint(128 -
                          92 * tanh(sharpness * sin(M_PI * u)) * tanh(sharpness * sin(M_PI * v)));
}

static fv_point corner_of(const fv_board *board, const layout *l, int corner)
{
    const int u = corner % board->columns, v = corner / board->columns;
    return (fv_point){(float)(l->origin[0] + u * l->along[0] + v * l->down[0]),
                      (float)(l->origin[1] + u * l->along[1] + v * l->down[1])};
}

static double farthest_miss(const fv_board *board, const layout *l, int turn, const fv_point *found)
{
    double farthest = 0;
    for (int i = 0; i < fv_board_count(board); i++) {
        const fv_point want = corner_of(board, l, fv_board_turned_corner(board, turn, i));
        farthest = fmax(farthest, hypotf(found[i].x - want.x, found[i].y - want.y));
    }
    return farthest;
}

static void boards_of_any_size_and_angle_are_found_in_order(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    int whole = 0, cut = 0;
    for (int trial = 0; trial < 40; trial++) {
        fv_board board = {.rows = fv_random_int(&random, 3, 5)};
        board.columns = board.rows + fv_random_int(&random, 0, 3);
        const int width = fv_random_int(&random, 60, 150), height = fv_random_int(&random, 60, 150);
        const double angle = fv_random_float(&random, 0, 7), side = fv_random_float(&random, 9, 16);
        const double across = angle - M_PI / 2 + fv_random_float(&random, -0.4f, 0.4f);
        layout l = {.along = {side * cos(angle), side * sin(angle)},
                    .down = {side * cos(across), side * sin(across)}};
        const fv_point last = corner_of(&board, &l, fv_board_count(&board) - 1);
        l.origin[0] = (width - (double)last.x) / 2, l.origin[1] = (height - (double)last.y) / 2;
        double room = INFINITY;
        for (int i = 0; i < fv_board_count(&board); i++) {
            const fv_point at = corner_of(&board, &l, i);
            room = fmin(room, fminf(at.x, at.y)); /* the board is centred */
        }
        const size_t bytes = (size_t)width * height;
        uint8_t *pixels = fv_test_buffer(bytes);
        for (int i = 0; i < width * height; i++)
            pixels[i] = shade(&board, &l, i % width, i / width);
        fv_error err;
        fv_found_board found;
        const fv_image image = {width, height, FV_PIXEL_GREY, .planes = {pixels}};
        FV_ASSERT_OK(fv_find_board(&image, trial % 2 ? &board : &(fv_board){0}, &found, &err));
        if (room < 0) {
            cut++;
            assert_true(found.count < fv_board_count(&board));
        } else if (room > 8) {
            whole++;
            assert_int_equal(found.count, fv_board_count(&board));
            double least = INFINITY;
            for (int turn = 0; turn < fv_board_turns(&board); turn++)
                least = fmin(least, farthest_miss(&board, &l, turn, found.corners));
            if (least > 0.03) FV_TEST_FAIL("trial %d is off by %g", trial, least);
        }
        free(found.corners);
        fv_test_buffer_free(pixels, bytes);
    }
    assert_true(whole > 10 && cut > 0);
}

static void noise_of_any_size_has_no_board(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(2);
    for (int trial = 0; trial < 60; trial++) {
        const int width = fv_random_int(&random, 1, trial % 3 ? 12 : 130), height = 1 + 2 * trial;
        const size_t bytes = (size_t)width * height;
        uint8_t *pixels = fv_test_buffer(bytes);
        for (size_t i = 0; i < bytes; i++) pixels[i] = fv_random_next(&random) % 2 * 255;
        fv_error err;
        fv_found_board found;
        const fv_image image = {width, height, FV_PIXEL_GREY, .planes = {pixels}};
        FV_ASSERT_OK(fv_find_board(&image, &(fv_board){0}, &found, &err));
        assert_true(found.count < 9);
        free(found.corners);
        fv_test_buffer_free(pixels, bytes);
    }
}

enum { CAMERAS = 3, MOMENTS = 7, ROWS = 4, MOST_CORNERS = 6 * ROWS };

static fv_rigid random_pose(fv_random *random, float turn, float shift, double depth)
{
    double v[6];
    for (int i = 0; i < 6; i++) v[i] = fv_random_float(random, -1, 1) * (i < 3 ? turn : shift);
    return (fv_rigid){fv_rotation_about(v), {{v[3], v[4], v[5] + depth}}};
}

static void a_rig_is_recovered_however_its_corners_are_listed(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(3);
    for (int columns = 4; columns <= 6; columns++) {
        const fv_board board = {columns, ROWS, 0.2}; /* of 4, 1 and 2 turns */
        fv_camera truth[CAMERAS], cameras[CAMERAS];
        fv_rigid places[MOMENTS];
        fv_lens_fit lenses[CAMERAS] = {0};
        fv_point corners[MOMENTS][CAMERAS][MOST_CORNERS];
        fv_sighting sightings[MOMENTS][CAMERAS], *all[MOMENTS * CAMERAS], *own[MOMENTS];
        fv_error err;
        for (int m = 0; m < MOMENTS; m++) places[m] = random_pose(&random, 0.6f, 0.5f, 2.5);
        for (int c = 0; c < CAMERAS; c++) {
            const double focal = fv_random_float(&random, 500, 1200);
            truth[c] = (fv_camera){1600,
                                   1200,
                                   focal,
                                   focal,
                                   810,
                                   590,
                                   .distortion = {-0.1, 0.03},
                                   c ? random_pose(&random, 0.2f, 0.5f, 0) : FV_RIGID_IDENTITY};
            for (int m = 0; m < MOMENTS; m++) {
                const fv_rigid pose = fv_rigid_product(truth[c].pose, places[m]);
                for (int i = 0; i < fv_board_count(&board); i++) {
                    double at[2];
                    assert_true(fv_sighting_project(&board, &truth[c], &pose, i, at));
                    corners[m][c][i] = (fv_point){(float)at[0], (float)at[1]};
                }
                fv_board_turn_corners(&board, fv_random_int(&random, 0, fv_board_turns(&board) - 1),
                                      corners[m][c]);
                sightings[m][c] = (fv_sighting){c, m, .corners = corners[m][c]};
                all[m * CAMERAS + c] = own[m] = &sightings[m][c];
            }
            cameras[c] = (fv_camera){.width = 1600, .height = 1200};
            FV_ASSERT_OK(
                fv_fit_lens(&board, &(fv_sightings){own, MOMENTS}, &cameras[c], &lenses[c], &err));
        }
        fv_calibration rig = {board,   cameras,
                              lenses,  (const char *[]){"a", "b", "c"},
                              CAMERAS, {all, FV_COUNT_OF(all)}};
        FV_ASSERT_OK(fv_fit_jointly(&rig, &err));
        assert_true(rig.sightings.count == FV_COUNT_OF(all) &&
                    fv_sightings_error(rig.sightings) < 1e-3);
        for (int c = 0; c < CAMERAS; c++) {
            assert_true(fabs(cameras[c].fx - truth[c].fx) < 0.05);
            for (int i = 0; i < 3; i++)
                assert_true(fabs(cameras[c].pose.translation.at[i] -
                                 truth[c].pose.translation.at[i]) < 2e-4);
        }
    }
}

FV_TEST_MAIN(cmocka_unit_test(boards_of_any_size_and_angle_are_found_in_order),
             cmocka_unit_test(noise_of_any_size_has_no_board),
             cmocka_unit_test(a_rig_is_recovered_however_its_corners_are_listed))
