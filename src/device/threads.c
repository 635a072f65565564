/* A caller opens its loop in one of a few slots that the pool's threads watch. Layers of a network
 * follow each other within microseconds, so an idle thread spins for a moment before it sleeps.
 * Nothing here takes a lock, and a caller waits only for tasks that have been claimed: after
 * fork(), where the pool's threads are gone, loops still finish.
 *
 * A loop is cut into one share for each thread, which turns to the others' once its own is done.
 * Layer after layer a thread thus gets the same part of the image, and finds it in its own cache.
 *
 * What a short loop costs is the cache lines that pass between cores. So a share is one word, which
 * nobody resets and which, as a rule, only its own thread writes: it says which loop it counts for.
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

enum { SLOTS = 16, MAX_SHARES = 64 };
enum { SPINS_BETWEEN_YIELDS = 128, HEAD_START_SPINS = 16 };
/* How long a thread spins when no loop is open, and while others are still finishing one. */
static const double idle_seconds = 300e-6, busy_seconds = 3e-3;

/* From its low end, a share's word counts the pieces claimed, the pieces done, and the loop. */
enum { PIECE_BITS = 12, MOST_PIECES = (1 << PIECE_BITS) - 1, ONE_DONE = 1 << PIECE_BITS };
enum { SERIAL_SHIFT = 2 * PIECE_BITS };

typedef struct loop {
    uint64_t serial;
    fv_task_fn *task;
    const void *work;
    int64_t count;
} loop;

typedef struct slot {
    alignas(64) atomic_ullong serial; /* odd while the next three are being written */
    _Atomic(fv_task_fn *) task;
    _Atomic(const void *) work;
    atomic_llong count;
    alignas(64) atomic_bool taken;
    struct {
        alignas(64) atomic_ullong word;
    } shares[MAX_SHARES];
} slot;

typedef struct worker {
    fv_threads *pool;
    pthread_t thread;
    int index;
} worker;

struct fv_threads {
    slot slots[SLOTS];
    alignas(64) atomic_uint alarms; /* the futex that sleepers wait on */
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

static int share_count(const fv_threads *pool, const loop *open)
{
    return (int)fv_min(fv_min(open->count, pool->count), MAX_SHARES);
}

/* A share is handed out in pieces, which are single tasks unless there are thousands. */
typedef struct share {
    int64_t first, tasks, pieces;
} share;

static share share_at(const loop *open, int shares, int index)
{
    const int64_t first = open->count * index / shares;
    const int64_t tasks = open->count * (index + 1) / shares - first;
    return (share){first, tasks, fv_min(tasks, MOST_PIECES)};
}

/* Gives the piece, or -1. A loop cannot end while a piece is left, so whoever gets one may use it.
 */
static int64_t claim(slot *place, const loop *open, int index, int64_t pieces)
{
    const uint64_t fresh = open->serial << SERIAL_SHIFT;
    unsigned long long word = atomic_load(&place->shares[index].word);
    while (atomic_load(&place->serial) == open->serial) {
        const uint64_t counted = (word ^ fresh) >> SERIAL_SHIFT ? fresh : word;
        const int64_t piece = (int64_t)(counted & MOST_PIECES);
        if (piece == pieces) break;
        if (atomic_compare_exchange_weak(&place->shares[index].word, &word, counted + 1))
            return piece;
    }
    return -1;
}

static void work_on(const fv_threads *pool, slot *place, const loop *open, int thread)
{
    const int shares = share_count(pool, open);
    /* A thread without a share leaves the first chance to those whose caches hold the operands. */
    for (unsigned spins = 1; thread >= open->count && spins < HEAD_START_SPINS; spins++)
        relax(spins);
    for (int i = 0; i < shares; i++) {
        const int index = (thread + i) % shares;
        const share part = share_at(open, shares, index);
        for (int64_t piece; (piece = claim(place, open, index, part.pieces)) >= 0;) {
            const int64_t end = part.tasks * (piece + 1) / part.pieces;
            for (int64_t task = part.tasks * piece / part.pieces; task < end; task++)
                open->task(open->work, part.first + task, thread);
            atomic_fetch_add(&place->shares[index].word, ONE_DONE);
        }
        for (int other = 0; !i && other < shares; other++)
            __builtin_prefetch(&place->shares[other]);
    }
}

/* Helps with the loops that have been opened since those `seen`, and says whether there were any.
 */
static bool help_with_new_loops(fv_threads *pool, int thread, uint64_t seen[SLOTS])
{
    bool found = false;
    for (int i = 0; i < SLOTS; i++) {
        const unsigned index = (unsigned)(i + thread) % SLOTS;
        slot *place = &pool->slots[index];
        const uint64_t serial = atomic_load(&place->serial);
        if (serial == seen[index] || serial % 2) continue;
        const loop open = {serial, atomic_load(&place->task), atomic_load(&place->work),
                           atomic_load(&place->count)};
        work_on(pool, place, &open, thread);
        seen[index] = serial;
        found = true;
    }
    return found;
}

static bool has_waited_enough(const fv_threads *pool, double since)
{
    const double waited = fv_seconds() - since;
    for (int i = 0; waited > idle_seconds && waited < busy_seconds && i < SLOTS; i++)
        if (atomic_load(&pool->slots[i].taken)) return false;
    return waited > idle_seconds;
}

static void sleep_until_a_loop(fv_threads *pool, const uint64_t seen[SLOTS])
{
    const unsigned alarms = atomic_load(&pool->alarms);
    atomic_fetch_add(&pool->sleepers, 1);
    bool is_quiet = !atomic_load(&pool->stopping);
    for (int i = 0; i < SLOTS; i++)
        is_quiet &= atomic_load(&pool->slots[i].serial) / 2 == seen[i] / 2;
    if (is_quiet) syscall(SYS_futex, &pool->alarms, FUTEX_WAIT_PRIVATE, alarms, NULL, NULL, 0);
    atomic_fetch_sub(&pool->sleepers, 1);
}

static void wake(fv_threads *pool, int64_t wanted)
{
    if (!atomic_load(&pool->sleepers)) return;
    atomic_fetch_add(&pool->alarms, 1);
    syscall(SYS_futex, &pool->alarms, FUTEX_WAKE_PRIVATE, fv_min(wanted, INT_MAX), NULL, NULL, 0);
}

static void *help(void *argument)
{
    const worker *self = argument;
    fv_threads *pool = self->pool;
    uint64_t seen[SLOTS] = {0};
    while (!atomic_load(&pool->stopping)) {
        const double since = fv_seconds();
        for (unsigned spins = 1; !help_with_new_loops(pool, self->index, seen); spins++) {
            relax(spins);
            if (atomic_load(&pool->stopping)) break;
            if (spins % SPINS_BETWEEN_YIELDS == 0 && has_waited_enough(pool, since))
                sleep_until_a_loop(pool, seen);
        }
    }
    return NULL;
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
    wake(threads, INT_MAX);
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
    const loop open = {atomic_load(&mine->serial) + 2, task, work, count};
    atomic_store_explicit(&mine->serial, open.serial - 1, memory_order_release);
    atomic_store_explicit(&mine->task, task, memory_order_release);
    atomic_store_explicit(&mine->work, work, memory_order_release);
    atomic_store_explicit(&mine->count, count, memory_order_release);
    atomic_store(&mine->serial, open.serial);
    wake(threads, count - 1);
    work_on(threads, mine, &open, 0);
    const int shares = share_count(threads, &open);
    unsigned spins = 0;
    for (int i = 0; i < shares; i++) {
        const uint64_t pieces = (uint64_t)share_at(&open, shares, i).pieces;
        while ((atomic_load(&mine->shares[i].word) / ONE_DONE & MOST_PIECES) < pieces)
            relax(++spins);
    }
    atomic_store_explicit(&mine->taken, false, memory_order_release);
}
