/* One source whose frames are computed side by side, on several devices. */
#include "core/clock.h"
#include "core/error.h"
#include "pipeline/pipeline.h"
#include "support/support.h"

#include <unistd.h>

enum { MOST_DEVICES = 4, MOST_SLOTS = 20, FRAMES = 40 };

typedef struct video {
    int devices, each, look_ahead, read_ahead, failing_frame;
    bool meets; /* no frame is done until every device is full, and the reader is far ahead */
    uint64_t seed;

    int slots[MOST_SLOTS], digests[MOST_SLOTS];
    atomic_int computing[MOST_DEVICES], begun, read;
    int followed, reported;
    atomic_bool faulty;
    fv_error outcome;
} video;

static fv_status read_frame(void *source, int slot, fv_reading *reading, fv_error *err)
{
    (void)err;
    video *v = source;
    *reading = v->read < FRAMES ? FV_READ_FRAME : FV_READ_NOTHING;
    v->slots[slot] = v->read++;
    return FV_OK;
}

static int device_of(void *source, int slot)
{
    const video *v = source;
    return v->slots[slot] % v->devices;
}

static int width_of(void *source)
{
    const video *v = source;
    return v->meets ? v->devices * v->each : 2 * v->devices;
}

static bool is_met(video *v)
{
    return v->begun >= width_of(v) && v->read > width_of(v) + v->read_ahead;
}

static fv_status compute_frame(void *source, int slot, fv_error *err)
{
    video *v = source;
    atomic_int *computing = &v->computing[device_of(v, slot)];
    if (++*computing > v->each) v->faulty = true;
    v->begun++;
    for (const double end = fv_seconds() + 20; v->meets && !is_met(v); usleep(100))
        if (fv_seconds() > end) return fv_fail(err, FV_ERR_LIMIT, "the others never came");
    fv_random random = fv_random_seeded(v->seed * FRAMES + (uint64_t)v->slots[slot]);
    if (fv_random_int(&random, 0, 3) == 0) usleep((useconds_t)fv_random_int(&random, 0, 300));
    --*computing;
    return v->slots[slot] == v->failing_frame ? fv_fail(err, FV_ERR_DEVICE, "lost") : FV_OK;
}

static fv_status digest_frame(void *source, int slot, fv_error *err)
{
    (void)err;
    video *v = source;
    v->digests[slot] = -v->slots[slot];
    return FV_OK;
}

static fv_status expect_frame(const video *v, int slot, int frame, fv_error *err)
{
    if (v->slots[slot] == frame && v->digests[slot] == -frame) return FV_OK;
    return fv_fail(err, FV_ERR_LIMIT, "frame %d came in place of %d", v->slots[slot], frame);
}

static fv_status follow_frame(void *source, int slot, fv_error *err)
{
    return expect_frame(source, slot, ((video *)source)->followed++, err);
}

static fv_status write_frame(void *source, int slot, fv_error *err)
{
    return expect_frame(source, slot, ((video *)source)->slots[slot], err);
}

static fv_status report_frame(void *source, int slot, fv_error *err)
{
    return expect_frame(source, slot, ((video *)source)->reported++, err);
}

static bool is_live(void *user, size_t index)
{
    (void)user, (void)index;
    return false;
}

static fv_status open_video(void *user, size_t index, void **source, fv_error *err)
{
    (void)index, (void)err;
    *source = user;
    return FV_OK;
}

static void interrupt_video(void *source)
{
    (void)source;
}

static fv_status close_video(void *source, const fv_error *outcome, bool abandoned, fv_error *err)
{
    (void)abandoned, (void)err;
    ((video *)source)->outcome = *outcome;
    return FV_OK;
}

static void check(video v)
{
    const fv_pipeline pipeline = {.source_count = 1,
                                  .most_open = 1,
                                  .most_computing = v.each,
                                  .device_count = v.devices,
                                  .look_ahead = v.look_ahead,
                                  .read_ahead = v.read_ahead,
                                  .read = read_frame,
                                  .compute = compute_frame,
                                  .write = write_frame,
                                  .device_of = device_of,
                                  .digest = digest_frame,
                                  .follow = follow_frame,
                                  .user = &v,
                                  .is_live = is_live,
                                  .open = open_video,
                                  .width_of = width_of,
                                  .report = report_frame,
                                  .interrupt = interrupt_video,
                                  .close = close_video};
    fv_error err;
    FV_ASSERT_OK(fv_pipeline_run(&pipeline, &err));
    assert_false(v.faulty);
    assert_string_equal(v.outcome.message, v.failing_frame < FRAMES ? "lost" : "");
    assert_int_equal(v.reported, v.failing_frame);
    assert_int_equal(v.followed, v.failing_frame);
}

static void every_device_is_kept_full(void **state)
{
    (void)state;
    check((video){.devices = 3, .each = 2, .failing_frame = FRAMES, .meets = true});
}

static void the_reader_goes_ahead_as_far_as_asked(void **state)
{
    (void)state;
    check(
        (video){.devices = 1, .each = 1, .read_ahead = 12, .failing_frame = FRAMES, .meets = true});
}

static void frames_leave_in_order_up_to_the_first_that_fails(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        fv_random random = fv_random_seeded(seed);
        video v = {.seed = seed, .failing_frame = FRAMES};
        v.devices = fv_random_int(&random, 1, MOST_DEVICES);
        v.each = fv_random_int(&random, 1, 2);
        v.look_ahead = fv_random_int(&random, 0, 3);
        v.read_ahead = fv_random_int(&random, 0, 5);
        if (seed % 2) v.failing_frame = fv_random_int(&random, 0, FRAMES - 1);
        check(v);
    }
}

FV_TEST_MAIN(cmocka_unit_test(every_device_is_kept_full),
             cmocka_unit_test(the_reader_goes_ahead_as_far_as_asked),
             cmocka_unit_test(frames_leave_in_order_up_to_the_first_that_fails))
