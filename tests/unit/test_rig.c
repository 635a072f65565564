/* The rig's geometry on seeded scenes, and its manners on any numbers at all. */
#include "rig/between.h"
#include "rig/linear.h"
#include "rig/order.h"
#include "rig/rig.h"
#include "rig/scene.h"
#include "support/support.h"

enum { PARTS = 17, MOST_VIEWS = 6 };

/* On a circle of 4 m, and looking at its middle. The world's y points down. */
static fv_camera camera_at(double angle)
{
    return (fv_camera){.fx = 1000,
                       .fy = 1000,
                       .cx = 960,
                       .cy = 540,
                       .distortion = {-0.2, 0.05},
                       .pose = {fv_rotation_about((double[]){0, angle, 0}), {{0, 0, 4}}}};
}

static fv_keypoint keypoint_of(const fv_camera *camera, const double point[3])
{
    double pixel[2];
    assert_true(fv_camera_project(camera, point, pixel));
    return (fv_keypoint){(float)pixel[0], (float)pixel[1], 0.9f};
}

static void a_point_is_found_without_the_sight_that_misses_it(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    for (int trial = 0; trial < 300; trial++) {
        const int count = fv_random_int(&random, 4, FV_RIG_MAX_CAMERAS);
        const int wrong = fv_random_int(&random, 0, count - 1);
        double truth[3];
        for (int axis = 0; axis < 3; axis++) truth[axis] = fv_random_float(&random, -1, 1);
        fv_sight sights[FV_RIG_MAX_CAMERAS];
        for (int view = 0; view < count; view++) {
            const fv_camera camera = camera_at(5.0 * view / count);
            fv_keypoint seen = keypoint_of(&camera, truth);
            if (view == wrong) seen.y += fv_random_float(&random, 40, 200);
            sights[view] = fv_sight_of(&camera, seen, 0);
        }
        const fv_crossing found = fv_triangulate(sights, count, 0.03f, NULL);
        assert_int_equal(found.used, ~0u >> (32 - count) & ~(1u << wrong));
        for (int axis = 0; axis < 3; axis++)
            assert_float_equal(found.spot.at[axis], truth[axis], 1e-4);
    }
}

/* With its knee at 2 pixels. */
static double huber_loss(const fv_linear_view *views, int count, const double point[4])
{
    double loss = 0;
    for (const fv_linear_view *view = views; view < views + count; view++) {
        const double *p = view->projection, depth = fv_dot(p + 8, point, 4);
        const double miss = hypot(fv_dot(p, point, 4) / depth - view->keypoints->x,
                                  fv_dot(p + 4, point, 4) / depth - view->keypoints->y);
        loss += miss < 2 ? miss * miss : 4 * miss - 4;
    }
    return loss;
}

static void openposes_rough_points_have_the_least_huber_loss(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(5);
    for (int trial = 0; trial < 100; trial++) {
        fv_keypoint seen[3];
        fv_linear_view views[3];
        for (int i = 0; i < 3; i++) {
            const double c = cos(i + trial), s = sin(i + trial), far = 3 + i;
            seen[i] = (fv_keypoint){500 + fv_random_float(&random, -2, 2),
                                    500 + (i == trial % 3 ? 20.0f : 0), 1};
            views[i] = (fv_linear_view){{900 * c - 500 * s, 0, 900 * s + 500 * c, 500 * far,
                                         -500 * s, 900, 500 * c, 500 * far, -s, 0, c, far},
                                        1000,
                                        1000,
                                        &seen[i]};
        }
        fv_world_point found;
        fv_triangulate_linearly(views, 3, 2, 1, &found);
        assert_true(found.score == 1);
        const double least = huber_loss(views, 3, (double[]){found.x, found.y, found.z, 1});
        for (int way = 0; way < 6; way++) {
            double moved[4] = {found.x, found.y, found.z, 1};
            moved[way / 2] += way % 2 ? 0.001 : -0.001;
            assert_true(huber_loss(views, 3, moved) > least - 1e-3);
        }
    }
}

/* A cloud of points of a person's size, which turns and sways. */
static void see_dancer(fv_people *people, const fv_camera *camera, double time, double place)
{
    fv_random shape = fv_random_seeded(2);
    const fv_mat3 turn = fv_rotation_about((double[]){0, time * time, 0});
    assert_non_null(fv_people_add(people, 1));
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set += FV_SET_RIGHT_HAND) {
        fv_keypoint *points = fv_people_edit(people, fv_people_count(people) - 1, set);
        for (int part = 0; part < (set ? FV_HAND_PARTS : PARTS); part++) {
            const double own[3] = {fv_random_float(&shape, -0.2f, 0.2f), 0.08 * part - 0.7,
                                   part % 2 ? 0.15 : -0.15};
            fv_vec3 at = fv_mat3_apply(&turn, own);
            at.at[0] += place + 0.4 * time;
            at.at[1] += 0.2 * sin(2 * time * time);
            points[part] = keypoint_of(camera, at.at);
        }
    }
}

static void clocks_and_a_wrong_order_are_found(void **state)
{
    (void)state;
    fv_error err;
    const double starts[3] = {0, 0.4321, -0.25}, rates[3] = {30, 24, 60};
    const fv_camera cameras[3] = {camera_at(0), camera_at(1.2), camera_at(3.7)};
    fv_people *people = fv_people_create();
    for (int swap = 0; swap < 2; swap++) {
        fv_history histories[3];
        for (int view = 0; view < 3; view++) {
            histories[view] = (fv_history){.camera = &cameras[swap && view ? 3 - view : view]};
            for (int frame = 0; frame < 1.5 * rates[view]; frame++) {
                fv_people_reset(people, FV_SKELETON_COCO17);
                see_dancer(people, &cameras[view], 0.5 + starts[view] + frame / rates[view], 0.5);
                FV_ASSERT_OK(fv_history_add(&histories[view], people, frame / rates[view], &err));
            }
        }
        fv_clock clocks[3] = {0};
        fv_order order;
        if (!swap) FV_ASSERT_OK(fv_sync_clocks(histories, 3, 2, clocks, &err));
        FV_ASSERT_OK(fv_check_order(histories, 3, clocks, 0.6, &order, &err));
        assert_int_equal(order.is_wrong, swap);
        for (int view = 0; view < 3; view++) {
            if (swap) assert_int_equal(order.views[view], view ? 3 - view : 0);
            if (!swap) assert_true(clocks[view].is_told);
            if (!swap) assert_float_equal(clocks[view].offset, starts[view], 0.002);
            fv_history_free(&histories[view]);
        }
    }
    fv_people_free(people);
}

static void spoil(fv_people *people, fv_random *random)
{
    const float odd[] = {NAN, INFINITY, -INFINITY, 1e30f, -1, 0, 1e-40f, 5000};
    for (size_t person = 0; person < fv_people_count(people); person++)
        for (int turn = fv_random_int(random, 0, 12); turn > 0; turn--) {
            fv_keypoint *p =
                &fv_people_edit(people, person, FV_SET_BODY)[fv_random_int(random, 0, PARTS - 1)];
            float *fields[] = {&p->x, &p->y, &p->score};
            *fields[turn % 3] = odd[fv_random_int(random, 0, 7)];
        }
}

static void check_scene(const fv_scene *scene, fv_people *const *views, int count)
{
    for (size_t person = 0; person < fv_scene_count(scene); person++) {
        assert_true(fv_scene_id(scene, person) > fv_scene_id(scene, person - 1));
        assert_true(isfinite(fv_scene_error(scene, person)));
        assert_null(fv_scene_parts(scene, person, FV_SET_FACE));
        for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set += FV_SET_RIGHT_HAND) {
            const fv_world_point *p = fv_scene_parts(scene, person, set);
            for (int i = 0; i < PARTS; i++)
                assert_true(isfinite(p[i].x + p[i].y + p[i].z) && p[i].score >= 0 &&
                            p[i].score <= 1);
        }
        for (int view = 0; view < count; view++) {
            const int32_t match = fv_scene_match(scene, person, (size_t)view);
            assert_true(match >= -1 && match < (int32_t)fv_people_count(views[view]));
            for (size_t other = 0; match >= 0 && other < person; other++)
                assert_int_not_equal(match, fv_scene_match(scene, other, (size_t)view));
        }
    }
}

static void any_numbers_give_a_sound_scene(void **state)
{
    (void)state;
    fv_error err;
    fv_random random = fv_random_seeded(3);
    fv_scene *scene = fv_scene_create();
    fv_people *views[MOST_VIEWS], *between = fv_people_create();
    for (int view = 0; view < MOST_VIEWS; view++) views[view] = fv_people_create();
    size_t found = 0;
    for (int count = 2; count <= MOST_VIEWS; count++) {
        fv_rig *rig;
        fv_camera cameras[MOST_VIEWS];
        FV_ASSERT_OK(fv_rig_create(NULL, &rig, &err));
        for (int view = 0; view < count; view++) {
            cameras[view] = camera_at(view);
            FV_ASSERT_OK(fv_rig_add(rig, &cameras[view], &err));
        }
        for (int frame = 0; frame < 12; frame++) {
            const int most = count == 2 && frame % 6 == 0 ? 2 * FV_RIG_MAX_PEOPLE : 4;
            for (int view = 0; view < count; view++) {
                fv_people_reset(views[view], FV_SKELETON_COCO17);
                for (int i = most > 4 ? most : fv_random_int(&random, 0, most); i > 0; i--)
                    see_dancer(views[view], &cameras[view], frame / 30.0, 3.0 * i / most - 1.7);
                spoil(views[view], &random);
            }
            const double times[] = {frame / 30.0, NAN, -1e300, 1e300};
            FV_ASSERT_OK(fv_rig_triangulate(rig, (const fv_people *const *)views, (size_t)count,
                                            times[frame < 6 ? 0 : frame % 4], scene, &err));
            check_scene(scene, views, count);
            found += fv_scene_count(scene);
            FV_ASSERT_OK(fv_people_between(views[0], views[1], 0.3f, between, &err));
            assert_int_equal(fv_people_count(between), fv_people_count(views[0]));
        }
        FV_ASSERT_FAILS(fv_rig_triangulate(rig, (const fv_people *const *)views, 1, 0, scene, &err),
                        FV_ERR_ARGUMENT, "one for each");
        assert_int_equal(fv_scene_count(scene), 0);
        fv_rig_free(rig);
    }
    assert_true(found > 60);
    for (int view = 0; view < MOST_VIEWS; view++) fv_people_free(views[view]);
    fv_people_free(between);
    fv_scene_free(scene);
}

FV_TEST_MAIN(cmocka_unit_test(a_point_is_found_without_the_sight_that_misses_it),
             cmocka_unit_test(openposes_rough_points_have_the_least_huber_loss),
             cmocka_unit_test(clocks_and_a_wrong_order_are_found),
             cmocka_unit_test(any_numbers_give_a_sound_scene))
