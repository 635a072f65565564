/* Runs a kernel on the CPU: one block at a time, one fiber for each of its threads. */
#ifndef FV_STANDIN_BLOCK_H
#define FV_STANDIN_BLOCK_H

#include <cstddef>
#include <cstdint>

namespace standin
{

struct Index {
    unsigned x, y, z;
};

/* Each generated wrapper of a .cu file defines one of these for each kernel. */
struct Kernel {
    template <typename Args>
    Kernel(const char *kernel_name, void (*entry)(Args))
        : name(kernel_name), args_bytes(sizeof(Args)),
          function(reinterpret_cast<void (*)()>(entry)), call(call_with<Args>), next(first)
    {
        first = this;
    }

    template <typename Args> static void call_with(void (*entry)(), const void *bytes)
    {
        Args args;
        __builtin_memcpy(&args, bytes, sizeof args);
        reinterpret_cast<void (*)(Args)>(entry)(args);
    }

    const char *name;
    size_t args_bytes;
    void (*function)();
    void (*call)(void (*entry)(), const void *bytes);
    Kernel *next;
    static inline Kernel *first;
};

/* False if its threads wait for one another for ever. One launch runs at a time. */
bool run_grid(const Kernel &kernel, Index grid, Index block, void *shared, size_t shared_bytes,
              const void *args);

/* What a running thread sees. */
inline Index thread_index, block_index, block_size, grid_size;
inline void *dynamic_shared;
unsigned lane();

struct Votes {
    int yes, all;
};
Votes meet_block(bool vote);

/* Waits for the lanes in `mask`; gives the value of lane `source`, and the lanes whose value is
 * not 0. */
struct Exchange {
    uint64_t value;
    uint32_t ballot;
};
Exchange meet_warp(uint32_t mask, uint64_t value, unsigned source);

} // namespace standin

#endif
