/* Each thread runs as far ahead of the others as it may, and every other block takes its threads in
 * reverse, so that a missing barrier gives a wrong result. */
#include "block.h"

#include "fiber.h"

#include <algorithm>
#include <cstring>

namespace standin
{
namespace
{

enum { MAX_THREADS = 1024, WARP = 32, STACK_BYTES = 64 * 1024 + 320 /* spreads cache sets */ };
enum class State { fresh, ready, at_warp, at_block, done };

struct Thread {
    Fiber fiber;
    Index index;
    State state;
    char *stack;
    uint32_t mask;
    unsigned source;
    uint64_t offered;
    Exchange received;
};

alignas(64) char stacks[MAX_THREADS][STACK_BYTES];
char *idle_stacks[MAX_THREADS];
int idle_count;

Thread threads[MAX_THREADS], *current;
Fiber scheduler;
const Kernel *running;
const void *running_args;
Votes votes;

void suspend(State state)
{
    current->state = state;
    current->fiber.switch_to(scheduler);
}

void thread_main()
{
    running->call(running->function, running_args);
    suspend(State::done);
}

void resume(Thread &thread)
{
    if (thread.state == State::fresh) {
        thread.stack = idle_stacks[--idle_count];
        thread.fiber.prepare(thread.stack, STACK_BYTES, thread_main);
    }
    current = &thread;
    thread_index = thread.index;
    scheduler.switch_to(thread.fiber);
    if (thread.state == State::done) idle_stacks[idle_count++] = thread.stack;
}

/* Completes the exchange among the lanes of `mask`, if all that are still alive have come. */
bool exchange(Thread *warp, unsigned lanes, uint32_t mask)
{
    uint32_t present = 0, ballot = 0;
    for (unsigned i = 0; i < lanes; i++) {
        if (!(mask >> i & 1) || warp[i].state == State::done) continue;
        if (warp[i].state != State::at_warp || warp[i].mask != mask) return false;
        present |= 1u << i;
        ballot |= uint32_t{warp[i].offered != 0} << i;
    }
    for (unsigned i = 0; i < lanes; i++) {
        if (!(present >> i & 1)) continue;
        const unsigned source = warp[i].source;
        warp[i].received = {present >> source & 1 ? warp[source].offered : ~uint64_t{0}, ballot};
        warp[i].state = State::ready;
    }
    return present != 0;
}

void run_warp(Thread *warp, unsigned lanes, bool reverse)
{
    for (bool moved = true; moved;) {
        for (unsigned i = 0; i < lanes; i++) {
            Thread &thread = warp[reverse ? lanes - 1 - i : i];
            if (thread.state == State::fresh || thread.state == State::ready) resume(thread);
        }
        moved = false;
        for (unsigned i = 0; i < lanes; i++)
            if (warp[i].state == State::at_warp) moved |= exchange(warp, lanes, warp[i].mask);
    }
}

bool run_block(unsigned count, bool reverse)
{
    for (unsigned i = 0; i < count; i++) threads[i].state = State::fresh;
    const unsigned warps = (count + WARP - 1) / WARP;
    do {
        for (unsigned i = 0; i < warps; i++) {
            const unsigned first = (reverse ? warps - 1 - i : i) * WARP;
            run_warp(threads + first, std::min<unsigned>(WARP, count - first), reverse);
        }
        votes = {};
        for (Thread *thread = threads; thread < threads + count; thread++) {
            if (thread->state == State::at_warp) return false;
            if (thread->state == State::done) continue;
            votes.all++;
            votes.yes += thread->offered != 0;
            thread->state = State::ready;
        }
    } while (votes.all);
    return true;
}

Index split(uint64_t linear, Index size)
{
    return {unsigned(linear % size.x), unsigned(linear / size.x % size.y),
            unsigned(linear / size.x / size.y)};
}

} // namespace

bool run_grid(const Kernel &kernel, Index grid, Index block, void *shared, size_t shared_bytes,
              const void *args)
{
    running = &kernel;
    running_args = args;
    grid_size = grid;
    block_size = block;
    dynamic_shared = shared;
    for (idle_count = 0; idle_count < MAX_THREADS; idle_count++)
        idle_stacks[idle_count] = stacks[idle_count];
    const unsigned count = block.x * block.y * block.z;
    for (unsigned i = 0; i < count; i++) threads[i].index = split(i, block);

    /* Last block first, as a kernel must not count on their order. */
    for (uint64_t i = uint64_t{grid.x} * grid.y * grid.z; i-- > 0;) {
        block_index = split(i, grid);
        std::memset(shared, 0xff, shared_bytes);
        if (!run_block(count, i % 2)) return false;
    }
    return true;
}

unsigned lane()
{
    return unsigned(current - threads) % WARP;
}

Votes meet_block(bool vote)
{
    current->offered = vote;
    suspend(State::at_block);
    return votes;
}

Exchange meet_warp(uint32_t mask, uint64_t value, unsigned source)
{
    current->mask = mask;
    current->offered = value;
    current->source = source;
    suspend(State::at_warp);
    return current->received;
}

} // namespace standin
