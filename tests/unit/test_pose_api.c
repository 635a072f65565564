/* Skeletons, results and options: what needs no model. */
#include "pose/people.h"
#include "support/support.h"

#include <math.h>

enum { PEOPLE = 5 };

/* Part p of person i is at (p, i). */
static fv_people *numbered_people(fv_skeleton skeleton)
{
    fv_people *people = fv_people_create();
    fv_people_reset(people, skeleton);
    for (int i = 0; i < PEOPLE; i++) {
        fv_keypoint *keypoints = fv_people_add(people, 1);
        for (int part = 0; part < fv_skeleton_describe(skeleton)->part_count; part++)
            keypoints[part] = (fv_keypoint){(float)part, (float)i, 1};
    }
    return people;
}

/* `sources` has the part that each comes from: the mean of two for a midpoint, and -1 for none. */
static void check_conversion(fv_skeleton from, fv_skeleton to, const float *sources)
{
    fv_people *people = numbered_people(from);
    fv_people_convert(people, to);
    assert_int_equal(fv_people_skeleton(people), to);
    for (int i = 0; i < PEOPLE; i++) {
        for (int part = 0; part < fv_skeleton_describe(to)->part_count; part++) {
            const fv_keypoint want =
                sources[part] < 0 ? (fv_keypoint){0} : (fv_keypoint){sources[part], (float)i, 1};
            assert_memory_equal(fv_people_keypoints(people, i) + part, &want, sizeof want);
        }
    }
    fv_people_free(people);
}

static void parts_move_to_their_places_in_another_skeleton(void **state)
{
    (void)state;
    check_conversion(FV_SKELETON_BLAZEPOSE33, FV_SKELETON_COCO17,
                     (float[]){0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28});
    check_conversion(FV_SKELETON_BLAZEPOSE33, FV_SKELETON_BODY25,
                     (float[]){0,  11.5f, 12, 14, 16, 11, 13, 15, 23.5f, 24, 26, 28, 23,
                               25, 27,    5,  2,  8,  7,  31, -1, 29,    32, -1, 30});
    check_conversion(FV_SKELETON_BODY25, FV_SKELETON_COCO17,
                     (float[]){0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11});
    check_conversion(FV_SKELETON_COCO18, FV_SKELETON_BODY25,
                     (float[]){0,  1,  2,  3,  4,  5,  6,  7,  9.5f, 8,  9,  10, 11,
                               12, 13, 14, 15, 16, 17, -1, -1, -1,   -1, -1, -1});
    check_conversion(FV_SKELETON_MPI15, FV_SKELETON_COCO17,
                     (float[]){-1, -1, -1, -1, -1, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10});
}

static void a_midpoint_needs_both_ends(void **state)
{
    (void)state;
    fv_people *people = fv_people_create();
    fv_people_reset(people, FV_SKELETON_COCO17);
    fv_keypoint *given = fv_people_add(people, 1);
    given[5] = given[11] = (fv_keypoint){10, 20, 0.75f};
    given[6] = (fv_keypoint){30, 40, 0.5f};
    fv_people_convert(people, FV_SKELETON_BODY25);
    const fv_keypoint neck = {20, 30, 0.5f}, missing = {0};
    assert_memory_equal(fv_people_keypoints(people, 0) + 1, &neck, sizeof neck);
    assert_memory_equal(fv_people_keypoints(people, 0) + 8, &missing, sizeof missing);
    fv_people_free(people);
}

static void every_part_is_on_a_limb(void **state)
{
    (void)state;
    for (int id = FV_SKELETON_BODY25; id <= FV_SKELETON_BLAZEPOSE33; id++) {
        const fv_skeleton_info *info = fv_skeleton_describe(id);
        uint64_t parts = 0;
        for (int end = 0; end < 2 * info->limb_count; end++)
            parts |= UINT64_C(1) << info->limbs[end];
        assert_int_equal(parts, (UINT64_C(1) << info->part_count) - 1);
    }
    assert_null(fv_skeleton_describe(FV_SKELETON_NATIVE));
    assert_null(fv_skeleton_describe(FV_SKELETON_BLAZEPOSE33 + 1));
    assert_null(fv_skeleton_describe(-1));
}

static void the_most_prominent_are_kept_in_their_order(void **state)
{
    (void)state;
    const float scores[PEOPLE] = {0.5f, 0.9f, 0.25f, 1, 0.5f},
                sides[PEOPLE] = {40, 10, 400, 15, 40};
    fv_people *people = fv_people_create();
    fv_people_reset(people, FV_SKELETON_MPI15);
    for (int i = 0; i < PEOPLE; i++) {
        fv_keypoint *keypoints = fv_people_add(people, scores[i]);
        keypoints[0] = (fv_keypoint){(float)i, 0, 1};
        keypoints[1] = (fv_keypoint){(float)i + sides[i], sides[i], 1};
    }
    fv_people_keep_best(people, 2);
    assert_int_equal(fv_people_count(people), 2);
    assert_true(fv_people_keypoints(people, 0)->x == 0 && fv_people_keypoints(people, 1)->x == 2);
    assert_true(fv_people_score(people, 1) == scores[2]);
    assert_null(fv_people_keypoints(people, 2));
    fv_people_free(people);
}

static void wrong_options_are_named(void **state)
{
    (void)state;
    fv_error err;
    fv_pose *pose;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
#define CHECK_REFUSED(field, value, status, words)                                         \
    do {                                                                                   \
        fv_pose_options options;                                                           \
        fv_pose_options_init(&options, sizeof options);                                    \
        options.field = (value);                                                           \
        FV_ASSERT_FAILS(fv_pose_open(context, "x", &options, &pose, &err), status, words); \
        assert_null(pose);                                                                 \
    } while (0)
    CHECK_REFUSED(size, 0, FV_ERR_ARGUMENT, "fv_pose_options");
    CHECK_REFUSED(batch, 33, FV_ERR_ARGUMENT, "1 to 32");
    CHECK_REFUSED(tiles, 5, FV_ERR_ARGUMENT, "0 to 4");
    CHECK_REFUSED(max_people, -1, FV_ERR_ARGUMENT, "0 for all");
    CHECK_REFUSED(skeleton, 99, FV_ERR_ARGUMENT, "skeleton 99");
    CHECK_REFUSED(net_height, 100, FV_ERR_ARGUMENT, "multiples of 16");
    CHECK_REFUSED(net_width, 8192, FV_ERR_LIMIT, "4096");
    CHECK_REFUSED(net_dynamic, NAN, FV_ERR_ARGUMENT, "not a number");
    FV_ASSERT_FAILS(fv_pose_open(context, "absent.tflite", NULL, &pose, &err), FV_ERR_IO,
                    "absent.tflite");
    fv_context_free(context);
}

static void null_is_an_error_and_never_a_crash(void **state)
{
    (void)state;
    fv_error err;
    fv_pose *pose;
    fv_job *job;
    fv_pose_tracker *tracker;
    FV_ASSERT_FAILS(fv_pose_open(NULL, NULL, NULL, &pose, &err), FV_ERR_ARGUMENT, "NULL");
    FV_ASSERT_FAILS(fv_pose_detect(NULL, NULL, NULL, &err), FV_ERR_ARGUMENT, "NULL");
    FV_ASSERT_FAILS(fv_pose_submit(NULL, NULL, 1, NULL, &job, &err), FV_ERR_ARGUMENT, "NULL");
    FV_ASSERT_FAILS(fv_pose_tracker_create(NULL, &tracker, &err), FV_ERR_ARGUMENT, "NULL");
    FV_ASSERT_FAILS(fv_pose_tracker_next(NULL, NULL, NULL, &err), FV_ERR_ARGUMENT, "NULL");
    assert_true(!pose && !job && !tracker);
    assert_int_equal(fv_people_count(NULL), 0);
    assert_null(fv_people_maps(NULL, NULL));
    fv_pose_tracker_free(NULL);
    fv_people_free(NULL);
    fv_pose_free(NULL);
}

FV_TEST_MAIN(cmocka_unit_test(parts_move_to_their_places_in_another_skeleton),
             cmocka_unit_test(a_midpoint_needs_both_ends),
             cmocka_unit_test(every_part_is_on_a_limb),
             cmocka_unit_test(the_most_prominent_are_kept_in_their_order),
             cmocka_unit_test(wrong_options_are_named),
             cmocka_unit_test(null_is_an_error_and_never_a_crash))
