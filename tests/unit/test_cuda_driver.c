/* The driver layer, on a GPU or on the stand-in. */
#include "device/cuda/state.h"
#include "support/support.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern const fv_cuda_module fv_module_probe;

static fv_cuda *open_gpu(void)
{
    fv_error err;
    fv_cuda *cuda;
    if (fv_cuda_open(0, &cuda, &err) != FV_OK) fv_test_skip(err.message);
    return cuda;
}

/* Adds 2 * 3 * 32 to `counter`. */
enum { PROBE_THREADS = 192 };
static fv_status probe(fv_cuda_queue *queue, void *counter, uint32_t shared_bytes, fv_error *err)
{
    const fv_cuda_kernel kernel = {&fv_module_probe, "fv_probe", {2, 3}, {32}, shared_bytes, true};
    return fv_cuda_launch(queue, &kernel, (const void *)&counter, sizeof counter, err);
}

static void bytes_pass_through_every_kind_of_memory(void **state)
{
    (void)state;
    fv_error err;
    fv_cuda *cuda = open_gpu();
    fv_cuda_queue *queue;
    void *device, *pinned;
    char back[8];
    FV_ASSERT_OK(fv_cuda_queue_create(cuda, &queue, &err));
    FV_ASSERT_OK(fv_cuda_alloc(cuda, FV_MEMORY_DEVICE, 8, &device, &err));
    FV_ASSERT_OK(fv_cuda_alloc(cuda, FV_MEMORY_PINNED, 8, &pinned, &err));
    FV_ASSERT_OK(fv_cuda_upload(cuda, device, "abcdefgh", 8, &err));
    FV_ASSERT_OK(fv_cuda_clear(queue, (char *)device + 2, 3, &err));
    FV_ASSERT_OK(fv_cuda_copy(queue, pinned, device, 8, &err));
    FV_ASSERT_OK(fv_cuda_copy(queue, back, device, 8, &err));
    FV_ASSERT_OK(fv_cuda_wait(queue, &err));
    assert_memory_equal(pinned, "ab\0\0\0fgh", 8);
    assert_memory_equal(back, "ab\0\0\0fgh", 8);
    fv_cuda_free(cuda, FV_MEMORY_PINNED, pinned);
    fv_cuda_free(cuda, FV_MEMORY_DEVICE, device);
    fv_cuda_queue_free(queue);
    fv_cuda_close(cuda);
}

typedef struct counting {
    fv_cuda *cuda;
    fv_status status;
    fv_error err;
    uint32_t after_recording, at_end;
    double seconds;
} counting;

/* One launch with all the shared memory there is, then three in a graph that runs twice. */
static fv_status count(counting *job, fv_cuda_queue *queue, uint32_t *counter)
{
    fv_error *err = &job->err;
    fv_cuda_replay *replay = NULL;
    *counter = 0;
    fv_status status = probe(queue, counter, fv_cuda_describe(job->cuda)->max_shared_bytes, err);
    if (!status) status = fv_cuda_record(queue, err);
    for (int i = 0; i < 3 && !status; i++) status = probe(queue, counter, 0, err);
    if (!status) status = fv_cuda_finish_recording(queue, &replay, err);
    if (!status) status = fv_cuda_wait(queue, err);
    job->after_recording = *counter;
    if (!status) status = fv_cuda_follow(queue, NULL, err);
    if (!status) status = fv_cuda_timer_start(queue, err);
    for (int i = 0; i < 2 && !status; i++) status = fv_cuda_replay_run(queue, replay, err);
    if (!status) status = fv_cuda_timer_stop(queue, &job->seconds, err);
    job->at_end = *counter;
    fv_cuda_replay_free(job->cuda, replay);
    return status;
}

static void *count_on_own_queue(void *work)
{
    counting *job = work;
    fv_cuda_queue *queue;
    void *counter = NULL;
    job->status = fv_cuda_queue_create(job->cuda, &queue, &job->err);
    if (!job->status)
        job->status = fv_cuda_alloc(job->cuda, FV_MEMORY_PINNED, 4, &counter, &job->err);
    if (!job->status) job->status = count(job, queue, counter);
    fv_cuda_free(job->cuda, FV_MEMORY_PINNED, counter);
    fv_cuda_queue_free(queue);
    return NULL;
}

static void eight_threads_launch_and_replay_at_once(void **state)
{
    (void)state;
    fv_cuda *cuda = open_gpu();
    counting jobs[8];
    pthread_t threads[8];
    for (int i = 0; i < 8; i++) {
        jobs[i] = (counting){.cuda = cuda};
        assert_int_equal(pthread_create(&threads[i], NULL, count_on_own_queue, &jobs[i]), 0);
    }
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < 8; i++) {
        if (jobs[i].status) FV_TEST_FAIL("%s", jobs[i].err.message);
        assert_int_equal(jobs[i].after_recording, PROBE_THREADS);
        assert_int_equal(jobs[i].at_end, 7 * PROBE_THREADS);
        assert_true(jobs[i].seconds > 0);
    }
    fv_cuda_close(cuda);
}

static void a_forked_child_is_told_why_it_has_no_gpu(void **state)
{
    (void)state;
    fv_cuda *cuda = open_gpu();
    const pid_t child = fork();
    if (child == 0) {
        fv_error used, opened;
        void *memory;
        fv_cuda *again;
        const bool told = fv_cuda_alloc(cuda, FV_MEMORY_DEVICE, 4, &memory, &used) != FV_OK &&
                          fv_cuda_open(0, &again, &opened) != FV_OK &&
                          strstr(used.message, "forked") && strstr(opened.message, "forked");
        fv_cuda_close(cuda);
        _exit(!told);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    fv_cuda_close(cuda);
}

static fv_cuda_rows random_rows(fv_random *random)
{
    const int32_t pitch = 4 * fv_random_int(random, 1, 2);
    return (fv_cuda_rows){fv_random_int(random, 0, 23), fv_random_int(random, 1, 3),
                          fv_random_int(random, 1, pitch), pitch};
}

/* A bit for each of the first `bytes` of every row. */
static uint64_t bits_of(const fv_cuda_rows *rows, size_t bytes)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < rows->count; i++)
        bits |= (((uint64_t)1 << bytes) - 1) << (rows->first + i * rows->pitch);
    return bits;
}

static void settled_bytes_are_never_ones_that_the_last_launch_writes(void **state)
{
    fv_cuda_queue recording = {.graph = state, .last_node = state};
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 5000; i++) {
        const fv_cuda_rows written = random_rows(&random), read = random_rows(&random);
        fv_cuda_note_result(&recording, &written);
        const size_t settled = fv_cuda_settled_bytes(&recording, &read);
        assert_true(settled <= read.bytes);
        assert_int_equal(bits_of(&read, settled) & bits_of(&written, written.bytes), 0);
    }
    const fv_cuda_rows whole = {256, 10, 768, 768}, last_third = {256 + 512, 10, 256, 768};
    fv_cuda_note_result(&recording, &last_third);
    assert_int_equal(fv_cuda_settled_bytes(&recording, &whole), 512);
    recording.last_node = NULL;
    assert_int_equal(fv_cuda_settled_bytes(&recording, &whole), 0);
}

FV_TEST_MAIN(cmocka_unit_test(settled_bytes_are_never_ones_that_the_last_launch_writes),
             cmocka_unit_test(bytes_pass_through_every_kind_of_memory),
             cmocka_unit_test(eight_threads_launch_and_replay_at_once),
             cmocka_unit_test(a_forked_child_is_told_why_it_has_no_gpu))
