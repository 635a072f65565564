/* Each thread runs as far ahead of the others as it may, and every other block takes its threads in
 * reverse, so that a missing barrier gives a wrong result. */
#include "block.h"

#include "fiber.h"

#include <string.h>

enum { MAX_THREADS = 1024, WARP = 32, STACK_BYTES = 64 * 1024 + 320 /* spreads cache sets */ };
typedef enum thread_state { FRESH, READY, AT_WARP, AT_BLOCK, DONE } thread_state;

typedef struct thread {
    fiber fiber;
    standin_index index;
    thread_state state;
    char *stack;
    uint32_t mask;
    unsigned source;
    uint64_t offered;
    standin_exchange received;
} thread;

const standin_kernel *standin_kernels;
standin_view standin_current;

static _Alignas(64) char stacks[MAX_THREADS][STACK_BYTES];
static char *idle_stacks[MAX_THREADS];
static int idle_count;

static thread threads[MAX_THREADS], *current;
static fiber scheduler;
static const standin_kernel *running;
static const void *running_args;
static int yes_votes;

static void suspend(thread_state state)
{
    current->state = state;
    fiber_switch(&current->fiber, &scheduler);
}

static void thread_main(void)
{
    running->call(running_args);
    suspend(DONE);
}

static void resume(thread *next)
{
    if (next->state == FRESH) {
        next->stack = idle_stacks[--idle_count];
        fiber_prepare(&next->fiber, next->stack, STACK_BYTES, thread_main);
    }
    current = next;
    standin_current.thread = next->index;
    fiber_switch(&scheduler, &next->fiber);
    if (next->state == DONE) idle_stacks[idle_count++] = next->stack;
}

/* Completes the exchange among the lanes of `mask`, if all that are still alive have come. */
static bool exchange(thread *warp, unsigned lanes, uint32_t mask)
{
    uint32_t present = 0, ballot = 0;
    for (unsigned i = 0; i < lanes; i++) {
        if (!(mask >> i & 1) || warp[i].state == DONE) continue;
        if (warp[i].state != AT_WARP || warp[i].mask != mask) return false;
        present |= 1u << i;
        ballot |= (uint32_t)(warp[i].offered != 0) << i;
    }
    for (unsigned i = 0; i < lanes; i++) {
        if (!(present >> i & 1)) continue;
        const unsigned source = warp[i].source;
        warp[i].received =
            (standin_exchange){present >> source & 1 ? warp[source].offered : UINT64_MAX, ballot};
        warp[i].state = READY;
    }
    return present != 0;
}

static void run_warp(thread *warp, unsigned lanes, bool reverse)
{
    for (bool moved = true; moved;) {
        for (unsigned i = 0; i < lanes; i++) {
            thread *lane = &warp[reverse ? lanes - 1 - i : i];
            if (lane->state == FRESH || lane->state == READY) resume(lane);
        }
        moved = false;
        for (unsigned i = 0; i < lanes; i++)
            if (warp[i].state == AT_WARP) moved |= exchange(warp, lanes, warp[i].mask);
    }
}

static bool run_block(unsigned count, bool reverse)
{
    for (unsigned i = 0; i < count; i++) threads[i].state = FRESH;
    const unsigned warps = (count + WARP - 1) / WARP;
    for (bool alive = true; alive;) {
        for (unsigned i = 0; i < warps; i++) {
            const unsigned first = (reverse ? warps - 1 - i : i) * WARP;
            run_warp(threads + first, count - first < WARP ? count - first : WARP, reverse);
        }
        alive = false;
        yes_votes = 0;
        for (thread *waiting = threads; waiting < threads + count; waiting++) {
            if (waiting->state == AT_WARP) return false;
            if (waiting->state == DONE) continue;
            alive = true;
            yes_votes += waiting->offered != 0;
            waiting->state = READY;
        }
    }
    return true;
}

static standin_index split(uint64_t linear, standin_index size)
{
    return (standin_index){(unsigned)(linear % size.x), (unsigned)(linear / size.x % size.y),
                           (unsigned)(linear / size.x / size.y)};
}

bool standin_run_grid(const standin_kernel *kernel, standin_index grid, standin_index block,
                      void *shared, size_t shared_bytes, const void *args)
{
    running = kernel;
    running_args = args;
    standin_current = (standin_view){.block_size = block, .grid_size = grid, .shared = shared};
    for (idle_count = 0; idle_count < MAX_THREADS; idle_count++)
        idle_stacks[idle_count] = stacks[idle_count];
    const unsigned count = block.x * block.y * block.z;
    for (unsigned i = 0; i < count; i++) threads[i].index = split(i, block);

    /* Last block first, as a kernel must not count on their order. */
    for (uint64_t i = (uint64_t)grid.x * grid.y * grid.z; i-- > 0;) {
        standin_current.block = split(i, grid);
        memset(shared, 0xff, shared_bytes);
        if (!run_block(count, i % 2)) return false;
    }
    return true;
}

unsigned standin_lane(void)
{
    return (unsigned)(current - threads) % WARP;
}

int standin_meet_block(bool vote)
{
    current->offered = vote;
    suspend(AT_BLOCK);
    return yes_votes;
}

standin_exchange standin_meet_warp(uint32_t mask, uint64_t value, unsigned source)
{
    current->mask = mask;
    current->offered = value;
    current->source = source;
    suspend(AT_WARP);
    return current->received;
}
