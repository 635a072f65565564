/* The pipeline with made-up sources. Its frames are plain memory, so that ThreadSanitizer sees any
 * hand-over that lacks a lock. No test goes by the clock: a stage waits for what must overlap it.
 */
#include "core/arith.h"
#include "core/clock.h"
#include "core/error.h"
#include "pipeline/pace.h"
#include "pipeline/pipeline.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ, COMPUTE, WRITE, REPORT, STAGES, OPEN, CLOSE };
enum { MAX_SOURCES = 12, MAX_REPORTS = 512, ENDLESS = INT32_MAX };
#define PATIENCE_SECONDS 20.0

typedef struct source {
    struct world *world;
    int frames;
    bool live, tells_last;
    bool hangs; /* after its frames, until it is interrupted */
    bool fails;
    int failing_stage, failing_frame;

    atomic_int begun[STAGES], passed[STAGES];
    int slots[FV_PIPELINE_SLOTS];
    fv_random random[STAGES];
    atomic_bool interrupted;
    int opened, closed;
    bool abandoned;
    fv_error outcome;
} source;

typedef struct world {
    source sources[MAX_SOURCES];
    int count, most_open, most_computing;
    bool dawdles;
    void (*hook)(source *s, int stage, int frame);
    atomic_bool stop;

    _Atomic(const char *) fault; /* cmocka cannot fail a test from another thread */
    atomic_int computing;
    int open, reports[MAX_REPORTS], report_count;
} world;

static void expect(world *w, bool holds, const char *fault)
{
    if (!holds) w->fault = fault;
}

static void wait_until(world *w, const atomic_int *count, int least)
{
    const double end = fv_seconds() + PATIENCE_SECONDS;
    while (*count < least && fv_seconds() < end) usleep(100);
    expect(w, *count >= least, "what should have happened meanwhile did not");
}

static int index_of(const source *s)
{
    return (int)(s - s->world->sources);
}

static fv_status fail_if_due(const source *s, int stage, int frame, fv_error *err)
{
    if (!s->fails || stage != s->failing_stage || frame != s->failing_frame) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT, "source %d broke", index_of(s));
}

static fv_status pass(source *s, int stage, int slot, fv_error *err)
{
    world *w = s->world;
    const int frame = s->begun[stage]++;
    if (w->hook) w->hook(s, stage, frame);
    if (w->dawdles && fv_random_int(&s->random[stage], 0, 3) == 0)
        usleep((useconds_t)fv_random_int(&s->random[stage], 0, 200));
    FV_TRY(fail_if_due(s, stage, frame, err));
    expect(w, frame - s->passed[REPORT] < FV_PIPELINE_SLOTS, "frames piled up");
    expect(w, stage == READ || s->slots[slot] == frame * STAGES + stage - 1,
           "the wrong frame came");
    s->slots[slot] = frame * STAGES + stage;
    s->passed[stage]++;
    return FV_OK;
}

static fv_status read_frame(void *state, int slot, fv_reading *reading, fv_error *err)
{
    source *s = state;
    const int left = s->frames - s->passed[READ];
    expect(s->world, left > 0 || !s->tells_last, "a source was read past its last frame");
    *reading = !left                        ? FV_READ_NOTHING
               : left == 1 && s->tells_last ? FV_READ_LAST_FRAME
                                            : FV_READ_FRAME;
    if (left) return pass(s, READ, slot, err);
    while (s->hangs && !s->interrupted) usleep(100);
    return s->hangs ? FV_ERR_CANCELLED : FV_OK;
}

static fv_status compute_frame(void *state, int slot, fv_error *err)
{
    world *w = ((source *)state)->world;
    expect(w, ++w->computing <= w->most_computing, "too many frames were computed at once");
    const fv_status status = pass(state, COMPUTE, slot, err);
    w->computing--;
    return status;
}

static fv_status write_frame(void *state, int slot, fv_error *err)
{
    return pass(state, WRITE, slot, err);
}

static fv_status report_frame(void *state, int slot, fv_error *err)
{
    world *w = ((source *)state)->world;
    if (w->report_count < MAX_REPORTS) w->reports[w->report_count++] = index_of(state);
    return pass(state, REPORT, slot, err);
}

static bool is_live(void *user, size_t index)
{
    return ((world *)user)->sources[index].live;
}

static fv_status open_source(void *user, size_t index, void **state, fv_error *err)
{
    world *w = user;
    source *s = *state = &w->sources[index];
    FV_TRY(fail_if_due(s, OPEN, 0, err));
    s->opened++;
    w->open += !s->live;
    expect(w, w->open <= w->most_open, "too many sources were open");
    return FV_OK;
}

static void interrupt_source(void *state)
{
    ((source *)state)->interrupted = true;
}

static fv_status close_source(void *state, const fv_error *outcome, bool abandoned, fv_error *err)
{
    source *s = state;
    s->closed++;
    s->world->open -= !s->live;
    s->outcome = *outcome;
    s->abandoned = abandoned;
    return fail_if_due(s, CLOSE, 0, err);
}

static fv_status run(world *w, fv_error *err)
{
    for (int i = 0; i < w->count; i++) {
        w->sources[i].world = w;
        for (int stage = 0; stage < STAGES; stage++)
            w->sources[i].random[stage] = fv_random_seeded(i * STAGES + stage);
    }
    const fv_pipeline pipeline = {.source_count = (size_t)w->count,
                                  .most_open = w->most_open,
                                  .most_computing = w->most_computing,
                                  .stop = &w->stop,
                                  .read = read_frame,
                                  .compute = compute_frame,
                                  .write = write_frame,
                                  .user = w,
                                  .is_live = is_live,
                                  .open = open_source,
                                  .report = report_frame,
                                  .interrupt = interrupt_source,
                                  .close = close_source};
    const fv_status status = fv_pipeline_run(&pipeline, err);
    if (w->fault) FV_TEST_FAIL("%s", w->fault);
    for (int i = 0; i < w->count; i++) assert_int_equal(w->sources[i].closed, w->sources[i].opened);
    return status;
}

static void make_up_world(world *w, uint64_t seed)
{
    fv_random random = fv_random_seeded(seed);
    memset(w, 0, sizeof *w);
    w->count = fv_random_int(&random, 0, MAX_SOURCES);
    w->most_open = fv_random_int(&random, 1, 5);
    for (source *s = w->sources; s < w->sources + w->count; s++) {
        s->frames = fv_random_int(&random, 0, 1) ? 1 : fv_random_int(&random, 0, 14);
        s->tells_last = s->frames && fv_random_int(&random, 0, 1);
        s->fails = s->frames && fv_random_int(&random, 0, 3) == 0;
        s->failing_stage = fv_random_int(&random, READ, WRITE);
        s->failing_frame = fv_random_int(&random, 0, (int)fv_max(s->frames - 1, 0));
    }
}

static void every_good_frame_is_reported_in_an_order_that_timing_cannot_change(void **state)
{
    (void)state;
    fv_error err;
    for (uint64_t seed = 0; seed < 60; seed++) {
        world quick, slow;
        make_up_world(&quick, seed);
        make_up_world(&slow, seed);
        quick.most_computing = 1;
        slow.most_computing = 3;
        slow.dawdles = true;
        FV_ASSERT_OK(run(&quick, &err));
        FV_ASSERT_OK(run(&slow, &err));
        assert_memory_equal(quick.reports, slow.reports, sizeof quick.reports);
        for (const source *s = slow.sources; s < slow.sources + slow.count; s++) {
            assert_int_equal(s->opened, 1);
            assert_int_equal(s->passed[REPORT], s->fails ? s->failing_frame : s->frames);
            assert_int_equal(s->outcome.status, s->fails ? FV_ERR_FORMAT : FV_OK);
            assert_int_equal(strstr(s->outcome.message, "broke") != NULL, s->fails);
            assert_false(s->abandoned);
        }
    }
}

static void finish_backwards(source *s, int stage, int frame)
{
    (void)frame;
    if (stage == READ && index_of(s) % 4 < 3) wait_until(s->world, &s[1].passed[WRITE], 1);
}

static void stills_report_in_the_order_given_however_they_finish(void **state)
{
    (void)state;
    world w = {.count = MAX_SOURCES, .most_open = 4, .most_computing = 2, .hook = finish_backwards};
    for (int i = 0; i < w.count; i++) w.sources[i] = (source){.frames = 1, .tells_last = true};
    fv_error err;
    FV_ASSERT_OK(run(&w, &err));
    assert_int_equal(w.report_count, w.count);
    for (int i = 0; i < w.count; i++) assert_int_equal(w.reports[i], i);
}

static void videos_take_turns(void **state)
{
    (void)state;
    world w = {.sources = {{.frames = 3}, {.frames = 1}, {.frames = 3}},
               .count = 3,
               .most_open = 2,
               .most_computing = 2,
               .dawdles = true};
    fv_error err;
    FV_ASSERT_OK(run(&w, &err));
    const int expected[] = {0, 1, 0, 0, 2, 2, 2};
    assert_int_equal(w.report_count, FV_COUNT_OF(expected));
    assert_memory_equal(w.reports, expected, sizeof expected);
}

static void meet_in_all_stages(source *s, int stage, int frame)
{
    if (frame != REPORT - stage) return;
    for (int other = 0; other < STAGES; other++)
        wait_until(s->world, &s->begun[other], REPORT - other + 1);
}

static void the_four_stages_run_at_the_same_time(void **state)
{
    (void)state;
    world w = {.sources = {{.frames = 8}},
               .count = 1,
               .most_open = 1,
               .most_computing = 1,
               .hook = meet_in_all_stages};
    fv_error err;
    FV_ASSERT_OK(run(&w, &err));
    assert_int_equal(w.report_count, 8);
}

static void hold_the_file_until_the_camera_has_ended(source *s, int stage, int frame)
{
    source *camera = &s->world->sources[2];
    if (index_of(s) == 0 && stage == READ && frame == 0)
        wait_until(s->world, &camera->passed[REPORT], camera->frames);
}

static void a_live_source_never_waits_for_a_file(void **state)
{
    (void)state;
    world w = {.sources = {{.frames = 2}, {.frames = 2}, {.frames = 20, .live = true}},
               .count = 3,
               .most_open = 1,
               .most_computing = 1,
               .hook = hold_the_file_until_the_camera_has_ended};
    fv_error err;
    FV_ASSERT_OK(run(&w, &err));
    assert_int_equal(w.report_count, 24);
}

static void stop_at_the_tenth_frame(source *s, int stage, int frame)
{
    if (stage == REPORT && frame == 9) s->world->stop = true;
}

static void stopping_reports_what_was_computed_and_wakes_a_silent_camera(void **state)
{
    (void)state;
    for (int round = 0; round < 20; round++) {
        world w = {.sources = {{.live = true, .hangs = true},
                               {.frames = ENDLESS},
                               {.frames = ENDLESS},
                               {.frames = 1}},
                   .count = 4,
                   .most_open = 2,
                   .most_computing = 1,
                   .dawdles = round % 2,
                   .hook = stop_at_the_tenth_frame};
        fv_error err;
        FV_ASSERT_OK(run(&w, &err));
        for (const source *s = w.sources; s < w.sources + 3; s++) {
            assert_int_equal(s->passed[REPORT], s->passed[COMPUTE]);
            assert_in_range(s->passed[REPORT], 0, 10 + FV_PIPELINE_SLOTS);
            assert_int_equal(s->outcome.status, FV_ERR_CANCELLED);
            assert_false(s->abandoned);
        }
        assert_int_equal(w.sources[3].opened, 0);
    }
}

static void a_failure_on_the_callers_thread_ends_the_run(void **state)
{
    (void)state;
    const int stages[] = {OPEN, REPORT, CLOSE}, reports[] = {0, 2, 3};
    for (size_t i = 0; i < FV_COUNT_OF(stages); i++) {
        world w = {.sources = {{.frames = ENDLESS},
                               {.frames = 1, .fails = true, .failing_stage = stages[i]},
                               {.frames = 1},
                               {.live = true, .hangs = true}},
                   .count = 4,
                   .most_open = 2,
                   .most_computing = 2};
        fv_error err;
        FV_ASSERT_FAILS(run(&w, &err), FV_ERR_FORMAT, "source 1 broke");
        assert_int_equal(w.report_count, reports[i]);
        assert_true(w.sources[0].abandoned && w.sources[3].abandoned);
        assert_int_equal(w.sources[2].opened, 0);
    }
}

/* A camera of 30 frames a second whose frames all wait for us, for ten minutes. */
typedef struct camera {
    double work_seconds;    /* on a frame that is kept */
    double burst_seconds;   /* it hands over so much at a time; 0 for each frame at once */
    double clock_speed;     /* of its time stamps */
    double stall_seconds;   /* halfway it stops, and its time stamps with it */
    double backlog_seconds; /* of frames that are waiting when we begin */
} camera;

typedef struct pacing {
    double kept_share, worst_delay, last_delay;
} pacing;

static pacing follow_reading(camera c, double read_seconds)
{
    enum { FRAMES = 18000 };
    fv_pace pace = {0};
    pacing result = {0};
    double now = c.backlog_seconds;
    for (int i = 0; i < FRAMES; i++) {
        const double time = i / 30.0, asked = now;
        double ready = c.burst_seconds > 0 ? ceil(time / c.burst_seconds) * c.burst_seconds : time;
        if (i > FRAMES / 2) ready += c.stall_seconds;
        now = fmax(now, ready) + read_seconds;
        if (fv_pace_skips(&pace, time * c.clock_speed, asked, now)) continue;
        result.kept_share += 1.0 / FRAMES;
        result.worst_delay = fmax(result.worst_delay, now - ready);
        result.last_delay = now - ready;
        now += c.work_seconds;
    }
    return result;
}

static pacing follow(camera c)
{
    return follow_reading(c, 0.002);
}

static void no_frame_is_skipped_while_we_keep_up(void **state)
{
    (void)state;
    const camera cameras[] = {{0.02, 0, 1, 0, 0},   {0.02, 6, 1, 0, 0},  {0.02, 0, 0.9, 0, 0},
                              {0.02, 0, 1.1, 0, 0}, {0.02, 0, 1, 30, 0}, {0.02, 0, 0, 0, 0},
                              {0.02, 0, 1, 0, 5}};
    for (size_t i = 0; i < FV_COUNT_OF(cameras); i++)
        assert_true(follow(cameras[i]).kept_share > 0.999999);
}

static void slow_work_skips_enough_to_stay_close_and_no_more(void **state)
{
    (void)state;
    const double work[] = {0.04, 0.1, 1.5};
    for (size_t i = 0; i < FV_COUNT_OF(work); i++) {
        const pacing result = follow((camera){work[i], 0, 1, 30, 0});
        assert_true(result.worst_delay < 0.2);
        assert_true(result.kept_share > 0.9 / (30 * work[i]));
        assert_true(follow((camera){work[i], 0, 1, 0, 5}).last_delay < 0.2);
        assert_true(follow_reading((camera){work[i], 0, 1, 0, 0}, 0.02).last_delay < 0.2);
    }
}

FV_TEST_MAIN(cmocka_unit_test(every_good_frame_is_reported_in_an_order_that_timing_cannot_change),
             cmocka_unit_test(stills_report_in_the_order_given_however_they_finish),
             cmocka_unit_test(videos_take_turns),
             cmocka_unit_test(the_four_stages_run_at_the_same_time),
             cmocka_unit_test(a_live_source_never_waits_for_a_file),
             cmocka_unit_test(stopping_reports_what_was_computed_and_wakes_a_silent_camera),
             cmocka_unit_test(a_failure_on_the_callers_thread_ends_the_run),
             cmocka_unit_test(no_frame_is_skipped_while_we_keep_up),
             cmocka_unit_test(slow_work_skips_enough_to_stay_close_and_no_more))
