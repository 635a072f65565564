/* What the pytest files cannot reach: seeded damage, and calls that the program never makes. */
#include "core/file.h"
#include "media/kind.h"
#include "media/picture/codecs.h"
#include "media/video/reader.h"
#include "media/video/report.h"
#include "media/video/writer.h"
#include "support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct scratch {
    char folder[32], path[64];
} scratch;

static scratch scratch_file(const char *name)
{
    scratch s = {.folder = "/tmp/foveal-test-XXXXXX"};
    assert_non_null(mkdtemp(s.folder));
    snprintf(s.path, sizeof s.path, "%s/%s", s.folder, name);
    return s;
}

/* Fails if anything else was left in the folder. */
static void remove_scratch(const scratch *s)
{
    unlink(s->path);
    assert_int_equal(rmdir(s->folder), 0);
}

static fv_picture *plain_picture(int32_t width, int32_t height, uint8_t value)
{
    fv_error err;
    fv_picture *picture;
    FV_ASSERT_OK(fv_picture_create(width, height, &picture, &err));
    memset(picture->pixels, value, 4 * (size_t)width * (size_t)height);
    return picture;
}

static void damage_copies(const char *name,
                          fv_status (*read)(const fv_file *, fv_picture **, int *, fv_error *))
{
    fv_error err;
    fv_random random = fv_random_seeded(2);
    const scratch s = scratch_file(name);
    fv_picture *picture = plain_picture(24, 17, 0);
    for (size_t i = 0; i < 24 * 17 * 4; i++) picture->pixels[i] = (uint8_t)fv_random_next(&random);
    FV_ASSERT_OK(fv_picture_write(picture, s.path, &err));
    fv_picture_free(picture);
    fv_file whole;
    FV_ASSERT_OK(fv_file_map(s.path, &whole, &err));
    for (size_t size = 1; size < 2 * whole.size; size++) {
        const bool is_cut = size < whole.size;
        const size_t kept = is_cut ? size : whole.size;
        uint8_t *bytes = fv_test_buffer(kept);
        memcpy(bytes, whole.data, kept);
        if (!is_cut) bytes[size - whole.size] = (uint8_t)fv_random_next(&random);
        int orientation;
        picture = NULL;
        const fv_status status = read(&(fv_file){bytes, kept}, &picture, &orientation, &err);
        assert_true(status == FV_OK || status == FV_ERR_FORMAT || status == FV_ERR_LIMIT);
        /* A JPEG may lack its two-byte end marker. */
        if (size + 2 < whole.size) assert_int_equal(status, FV_ERR_FORMAT);
        fv_picture_free(picture);
        fv_test_buffer_free(bytes, kept);
    }
    fv_file_unmap(&whole);
    remove_scratch(&s);
}

static fv_status read_png(const fv_file *file, fv_picture **out, int *orientation, fv_error *err)
{
    return fv_png_read(file, &(fv_depth){0}, out, orientation, err);
}

static void every_cut_is_noticed_and_no_damage_crashes(void **state)
{
    (void)state;
    damage_copies("a.jpg", fv_jpeg_read);
    damage_copies("a.png", read_png);
}

static void exif_of_any_length_and_content_is_survived(void **state)
{
    (void)state;
    static const uint8_t exif[] =
        "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0";
    assert_int_equal(fv_exif_orientation(exif, sizeof exif), 6);
    fv_random random = fv_random_seeded(3);
    for (int round = 0; round < 2000; round++) {
        const int32_t size = fv_random_int(&random, 1, sizeof exif);
        uint8_t *bytes = fv_test_buffer((size_t)size);
        memcpy(bytes, exif, (size_t)size);
        bytes[fv_random_int(&random, 0, size - 1)] = (uint8_t)fv_random_next(&random);
        assert_in_range(fv_exif_orientation(bytes, (size_t)size), 0, UINT16_MAX);
        fv_test_buffer_free(bytes, (size_t)size);
    }
}

/* A line of ffmpeg's, torn at every place by another thread's. */
static void a_torn_log_is_survived(void **state)
{
    (void)state;
    static const char line[] = "  Duration: 00:00:01.50, Stream #0:0: Video: 25 fps, config in "
                               "time_base: 1/1, frame_rate: 25/1n: 1 pts: 40000 fmt:yuv420p s:6x4";
    for (size_t size = 0; size < sizeof line; size++) {
        char *text = fv_test_buffer(size + 1);
        snprintf(text, size + 1, "%.*s", (int)size, line);
        fv_video_report report = {0};
        fv_video_report_line(&report, "info", text);
        fv_video_report_line(&report, "info", "Stream mapping:");
        fv_video_report_line(&report, "info", text);
        fv_frame_report frame;
        assert_int_equal(fv_video_report_take(&report, &frame), strstr(text, " fmt:") != NULL);
        if (size == sizeof line - 1) assert_true(frame.time == 0.04 && report.height == 4);
        fv_video_report_free(&report);
        fv_test_buffer_free(text, size + 1);
    }
}

static void inputs_are_told_apart(void **state)
{
    (void)state;
    assert_int_equal(fv_input_kind("camera:0"), FV_MEDIA_CAMERA);
    assert_int_equal(fv_input_kind("RTSP://host/a.jpg"), FV_MEDIA_STREAM);
    assert_int_equal(fv_input_kind("/"), FV_MEDIA_FOLDER);
    assert_int_equal(fv_extension_kind("a.b/IMG.JPeG"), FV_MEDIA_PICTURE);
    assert_int_equal(fv_extension_kind("a.mp4/notes"), FV_MEDIA_OTHER);
    char name[64];
    fv_input_name("rtsp://me:p@ss@host:554/a@b", name, sizeof name);
    assert_string_equal(name, "rtsp://me@host:554/a@b");
    fv_input_name("a:b@c.mp4", name, sizeof name);
    assert_string_equal(name, "a:b@c.mp4");
}

static void *interrupt(void *video)
{
    fv_video_interrupt(video);
    return NULL;
}

static void a_video_takes_mixed_sizes_and_stalled_times(void **state)
{
    (void)state;
    fv_error err;
    const scratch s = scratch_file("a.mp4");
    static const double given[] = {7, 7.5, 7.5, NAN, 9}, want[] = {0, 0.5, 0.6, 0.7, 2};
    fv_video_writer *writer;
    FV_ASSERT_OK(fv_video_writer_open(s.path, 10, &writer, &err));
    for (size_t i = 0; i < 5; i++) {
        fv_picture *picture = plain_picture(i ? 16 : 64, 32, 255);
        FV_ASSERT_OK(fv_video_writer_add(writer, picture, given[i], &err));
        fv_picture_free(picture);
    }
    assert_int_not_equal(access(s.path, F_OK), 0);
    FV_ASSERT_OK(fv_video_writer_finish(writer, &err));
    fv_video_writer_free(writer);

    fv_video *video;
    FV_ASSERT_OK(fv_video_open(s.path, &video, &err));
    uint8_t buffer[64 * 32 * 3 / 2];
    fv_image frame;
    bool ended;
    for (size_t i = 0; i < 5; i++) {
        FV_ASSERT_OK(fv_video_read(video, buffer, &frame, &ended, &err));
        assert_true(!ended && fabs(frame.time - want[i]) < 1e-5);
        assert_in_range(buffer[32], 230, 240);
        assert_int_equal(buffer[0]<25, i> 0); /* the narrow ones stand on black */
    }
    pthread_t thread;
    pthread_create(&thread, NULL, interrupt, video);
    pthread_join(thread, NULL);
    FV_ASSERT_FAILS(fv_video_read(video, buffer, &frame, &ended, &err), FV_ERR_CANCELLED, "a.mp4");
    fv_video_close(video);
    remove_scratch(&s);
}

static void an_interrupt_ends_the_wait_for_a_silent_source(void **state)
{
    (void)state;
    fv_error err;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    char name[32];
    snprintf(name, sizeof name, "/dev/fd/%d", ends[0]);
    fv_video *video;
    FV_ASSERT_OK(fv_video_open(name, &video, &err));
    pthread_t thread;
    pthread_create(&thread, NULL, interrupt, video);
    FV_ASSERT_FAILS(fv_video_describe(video, &(fv_video_info){0}, &err), FV_ERR_CANCELLED, name);
    pthread_join(thread, NULL);
    fv_video_close(video);
    close(ends[0]);
    close(ends[1]);
}

static void an_unfinished_video_leaves_nothing(void **state)
{
    (void)state;
    fv_error err;
    const scratch s = scratch_file("a.mkv");
    fv_video_writer *writer;
    FV_ASSERT_FAILS(fv_video_writer_open("a.xyz", 0, &writer, &err), FV_ERR_UNSUPPORTED, ".mp4");
    FV_ASSERT_OK(fv_video_writer_open(s.path, 0, &writer, &err));
    fv_picture *picture = plain_picture(8, 8, 255);
    FV_ASSERT_OK(fv_video_writer_add(writer, picture, 0, &err));
    fv_picture_free(picture);
    fv_video_writer_free(writer);
    assert_int_equal(rmdir(s.folder), 0);
}

static void the_public_calls_refuse_bad_arguments(void **state)
{
    (void)state;
    fv_error err;
    fv_picture *picture;
    char path[8];
    FV_ASSERT_FAILS(fv_picture_read(NULL, &picture, &err), FV_ERR_ARGUMENT, "NULL");
    FV_ASSERT_FAILS(fv_picture_from_image(NULL, &picture, &err), FV_ERR_ARGUMENT, "NULL");
    FV_ASSERT_FAILS(fv_picture_write(NULL, "a.png", &err), FV_ERR_ARGUMENT, "NULL");
    FV_ASSERT_FAILS(fv_model_find("nothing", path, sizeof path, &err), FV_ERR_IO, "foveal models");
    FV_ASSERT_FAILS(fv_model_find("/dev/null", path, sizeof path, &err), FV_ERR_ARGUMENT, "bytes");
    FV_ASSERT_OK(fv_model_find("/dev", path, sizeof path, &err));
    assert_string_equal(path, "/dev");
}

FV_TEST_MAIN(cmocka_unit_test(every_cut_is_noticed_and_no_damage_crashes),
             cmocka_unit_test(exif_of_any_length_and_content_is_survived),
             cmocka_unit_test(a_torn_log_is_survived), cmocka_unit_test(inputs_are_told_apart),
             cmocka_unit_test(a_video_takes_mixed_sizes_and_stalled_times),
             cmocka_unit_test(an_interrupt_ends_the_wait_for_a_silent_source),
             cmocka_unit_test(an_unfinished_video_leaves_nothing),
             cmocka_unit_test(the_public_calls_refuse_bad_arguments))
