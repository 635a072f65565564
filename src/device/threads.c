/* A caller opens its loop in one of a few slots that the pool's threads watch. Layers of a network
 * follow each other within microseconds, so an idle thread spins for a moment before it sleeps.
 * Nothing here takes a lock, and a caller waits only for tasks that have been claimed: after
 * fork(), where the pool's threads are gone, loops still finish.
 *
 * A loop is cut into one share for each thread, which turns to the others' once its own is done.
 * Layer after layer a thread thus gets the same part of the image, and finds it in its own cache.
 */
#include "device/threads.h"

#include "core/arith.h"
#include "core/clock.h"
#include "core/error.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOTS = 16, MAX_SHARES = 64, SPINS_BETWEEN_YIELDS = 128 };
static const double spin_seconds = 300e-6;

typedef struct share {
    alignas(64) atomic_llong next;
    int64_t end;
} share;

typedef struct loop {
    share shares[MAX_SHARES];
    int share_count;
    fv_task_fn *task;
    const void *work;
} loop;

typedef struct slot {
    alignas(64) _Atomic(loop *) open;
    atomic_int helpers; /* threads that may still touch the loop, which is on its caller's stack */
    atomic_bool taken;
} slot;

typedef struct worker {
    fv_threads *pool;
    pthread_t thread;
    int index;
} worker;

struct fv_threads {
    slot slots[SLOTS];
    alignas(64) atomic_uint opened; /* counts loops; also the futex that sleepers wait on */
    atomic_int sleepers;
    atomic_bool stopping, started;
    int count, running;
    pid_t process;
    worker *workers;
};

static void relax(unsigned spins)
{
    /* With more threads than cores, the one that we wait for may need this core. */
    if (spins % SPINS_BETWEEN_YIELDS == 0) sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static void work_on(loop *open, int index)
{
    for (int i = 0; i < open->share_count; i++) {
        share *part = &open->shares[(index + i) % open->share_count];
        while (atomic_load(&part->next) < part->end) {
            const int64_t task = atomic_fetch_add(&part->next, 1);
            if (task < part->end) open->task(open->work, task, index);
        }
    }
}

static void wait_for_a_loop(fv_threads *pool, unsigned seen)
{
    const double deadline = fv_seconds() + spin_seconds;
    for (unsigned spins = 1; atomic_load(&pool->opened) == seen; spins++) {
        relax(spins);
        if (spins % SPINS_BETWEEN_YIELDS || fv_seconds() < deadline) continue;
        atomic_fetch_add(&pool->sleepers, 1);
        syscall(SYS_futex, &pool->opened, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        atomic_fetch_sub(&pool->sleepers, 1);
    }
}

static void announce(fv_threads *pool, int64_t wanted)
{
    atomic_fetch_add(&pool->opened, 1);
    if (atomic_load(&pool->sleepers))
        syscall(SYS_futex, &pool->opened, FUTEX_WAKE_PRIVATE, wanted < INT_MAX ? wanted : INT_MAX,
                NULL, NULL, 0);
}

static void *help(void *argument)
{
    const worker *self = argument;
    fv_threads *pool = self->pool;
    for (;;) {
        const unsigned seen = atomic_load(&pool->opened);
        if (atomic_load(&pool->stopping)) return NULL;
        for (int i = 0; i < SLOTS; i++) {
            slot *watched = &pool->slots[(i + self->index) % SLOTS];
            if (!atomic_load(&watched->open)) continue;
            atomic_fetch_add(&watched->helpers, 1);
            loop *open = atomic_load(&watched->open);
            if (open) work_on(open, self->index);
            atomic_fetch_sub(&watched->helpers, 1);
        }
        wait_for_a_loop(pool, seen);
    }
}

bool fv_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    const bool started = !pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return started;
}

/* A thread that cannot be started only costs speed. */
static void start(fv_threads *pool)
{
    pool->process = getpid();
    while (pool->running + 1 < pool->count) {
        worker *next = &pool->workers[pool->running];
        *next = (worker){.pool = pool, .index = pool->running + 1};
        if (!fv_thread_start(&next->thread, help, next)) break;
        pool->running++;
    }
}

fv_status fv_threads_create(int count, fv_threads **out, fv_error *err)
{
    fv_threads *pool = aligned_alloc(alignof(fv_threads), sizeof *pool);
    worker *workers = calloc((size_t)count, sizeof *workers);
    if (!pool || !workers) {
        free(pool);
        free(workers);
        return fv_fail_memory(err);
    }
    memset(pool, 0, sizeof *pool);
    pool->count = count;
    pool->workers = workers;
    *out = pool;
    return FV_OK;
}

void fv_threads_free(fv_threads *threads)
{
    if (!threads) return;
    atomic_store(&threads->stopping, true);
    announce(threads, INT_MAX);
    if (threads->process == getpid())
        for (int i = 0; i < threads->running; i++) pthread_join(threads->workers[i].thread, NULL);
    free(threads->workers);
    free(threads);
}

int fv_threads_count(const fv_threads *threads)
{
    return threads ? threads->count : 1;
}

static slot *take_slot(fv_threads *pool)
{
    if (!atomic_load(&pool->started) && !atomic_exchange(&pool->started, true)) start(pool);
    for (int i = 0; i < SLOTS; i++)
        if (!atomic_exchange(&pool->slots[i].taken, true)) return &pool->slots[i];
    return NULL; /* so many callers keep the cores busy by themselves */
}

void fv_parallel_for(fv_threads *threads, int64_t count, fv_task_fn *task, const void *work)
{
    slot *mine = count > 1 && fv_threads_count(threads) > 1 ? take_slot(threads) : NULL;
    if (!mine) {
        for (int64_t i = 0; i < count; i++) task(work, i, 0);
        return;
    }
    loop open; /* not zeroed, as most of it is never used */
    open.task = task;
    open.work = work;
    open.share_count = (int)fv_min(fv_min(count, threads->count), MAX_SHARES);
    for (int i = 0; i < open.share_count; i++) {
        atomic_init(&open.shares[i].next, count * i / open.share_count);
        open.shares[i].end = count * (i + 1) / open.share_count;
    }
    atomic_store(&mine->open, &open);
    announce(threads, count - 1);
    work_on(&open, 0);
    atomic_store(&mine->open, NULL);
    for (unsigned spins = 1; atomic_load(&mine->helpers); spins++) relax(spins);
    atomic_store(&mine->taken, false);
}
