#include "core/arith.h"
#include "core/file.h"
#include "media/rig/cameras.h"
#include "support/support.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIXTURE "tests/media/cameras/version_1.xml"

enum { ROOM = 4096 };

static void read_fixture(char text[ROOM])
{
    fv_error err;
    fv_file file;
    FV_ASSERT_OK(fv_file_map(fv_test_source(FIXTURE).text, &file, &err));
    snprintf(text, ROOM, "%.*s", (int)file.size, (const char *)file.data);
    fv_file_unmap(&file);
}

static void a_file_of_version_1_opens(void **state)
{
    (void)state;
    fv_error err;
    fv_camera c;
    FV_ASSERT_OK(fv_camera_read(fv_test_source(FIXTURE).text, &c, &err));
    assert_true(c.width == 400 && c.height == 300 && c.on_floor);
    assert_true(c.fx == 3.5506075698642019e+02 && c.cy == 1.4393366156633485e+02);
    assert_true(c.distortion[FV_P2] == -2.0418036865261584e-03);
    assert_true(c.pose.rotation.at[3] == -3.2519946411239203e-01);
    assert_true(c.pose.translation.at[2] == 2.1226180348980983e+00);
}

static void a_file_of_openpose_opens(void **state)
{
    (void)state;
    fv_error err;
    fv_camera c;
    FV_ASSERT_OK(
        fv_camera_read(fv_test_shared("pose/golden/files/camera_example.xml").text, &c, &err));
    assert_true(c.width == 0 && !c.on_floor && c.pose.rotation.at[4] == 1);
    assert_true(fabs(c.fy - 816.518) < 1e-3 && fabs(c.distortion[FV_K6] - 4.791) < 1e-3);
}

static void cameras_come_back_exactly_in_any_locale(void **state)
{
    (void)state;
    fv_test_use_decimal_commas();
    fv_random random = fv_random_seeded(1);
    fv_camera cameras[3];
    const char *names[] = {"a <&> b", "b.2", "カメラ"};
    for (int i = 0; i < 3; i++) {
        double v[18];
        for (int k = 0; k < 18; k++) v[k] = fv_random_float(&random, -3, 3) / 1.1;
        cameras[i] = (fv_camera){640 * i,
                                 480 * i,
                                 900 + v[0],
                                 900 + v[1],
                                 v[2],
                                 v[3],
                                 .pose = {fv_rotation_about(v + 4), {{v[7], v[8], v[9]}}},
                                 .on_floor = i == 1};
        memcpy(cameras[i].distortion, v + 10, sizeof cameras[i].distortion);
    }
    char folder[] = "/tmp/foveal-test-XXXXXX", path[128];
    assert_non_null(mkdtemp(folder));
    fv_error err;
    fv_region memory = {0};
    fv_cameras got;
    FV_ASSERT_OK(fv_cameras_write(&(fv_cameras){cameras, names, .count = 3}, folder, &err));
    FV_ASSERT_OK(fv_cameras_read(folder, &memory, &got, &err));
    setlocale(LC_NUMERIC, "C");
    assert_int_equal(got.count, 3);
    for (int i = 0; i < 3; i++) {
        assert_string_equal(got.names[i], names[i]);
        assert_memory_equal(&got.cameras[i], &cameras[i], offsetof(fv_camera, on_floor) + 1);
        snprintf(path, sizeof path, "%s/%s.xml", folder, names[i]);
        unlink(path);
    }
    assert_int_equal(rmdir(folder), 0);
    fv_region_free(&memory);
}

static void faults_are_named(void **state)
{
    (void)state;
    static const struct {
        const char *from, *to, *words;
    } faults[] = {
        {"3.5506", "3,5506", "line 16: Intrinsics holds something other than numbers"},
        {"3.5506", "-3.5506", "above 0"},
        {"3.5506", "1 3.5506", "has 10 numbers"},
        {"-8.6021", "-80.6021", "rotation"},
        {">400<", ">400.5<", "ImageWidth"},
        {"<OnFloor>", "<ImageWidth>3</ImageWidth><OnFloor>", "twice"},
        {"<opencv_storage>", "<!DOCTYPE a><opencv_storage>", "DOCTYPE"},
        {"<opencv_storage>", "<calibration>", "opencv_storage"},
        {"</opencv_storage>", "", "not XML"},
        {"Version>1", "Version>2", "later release"},
    };
    char text[ROOM], changed[2 * ROOM];
    read_fixture(text);
    for (size_t i = 0; i < FV_COUNT_OF(faults); i++) {
        const char *at = strstr(text, faults[i].from);
        const int size = snprintf(changed, sizeof changed, "%.*s%s%s", (int)(at - text), text,
                                  faults[i].to, at + strlen(faults[i].from));
        fv_error err;
        fv_camera camera;
        assert_int_not_equal(fv_camera_parse(changed, size, &camera, &err), FV_OK);
        if (!strstr(err.message, faults[i].words)) FV_TEST_FAIL("%s", err.message);
    }
}

static void damage_is_refused_or_leaves_a_camera(void **state)
{
    (void)state;
    enum { TRIALS = 2000 };
    fv_random random = fv_random_seeded(2);
    char text[ROOM], changed[ROOM];
    read_fixture(text);
    const int32_t size = (int32_t)strlen(text);
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int32_t length = fv_random_int(&random, 1, trial % 2 ? 2 : 40);
        memcpy(changed, text, size + 1);
        memcpy(changed + fv_random_int(&random, 0, size - length),
               text + fv_random_int(&random, 0, size - length), length);
        fv_error err;
        fv_camera c;
        if (fv_camera_parse(changed, size, &c, &err) != FV_OK)
            refused++;
        else
            assert_true(c.fx > 0 && c.fy > 0 && c.width >= 0 && fabs(c.pose.rotation.at[0]) < 1.1);
    }
    assert_in_range(refused, TRIALS / 10, TRIALS * 9 / 10);
}

FV_TEST_MAIN(cmocka_unit_test(a_file_of_version_1_opens),
             cmocka_unit_test(a_file_of_openpose_opens),
             cmocka_unit_test(cameras_come_back_exactly_in_any_locale),
             cmocka_unit_test(faults_are_named),
             cmocka_unit_test(damage_is_refused_or_leaves_a_camera))
