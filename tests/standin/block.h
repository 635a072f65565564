/* Runs a kernel on the CPU: one block at a time, one fiber for each of its threads.
 * The kernels, which are C++, read this file too. */
#ifndef FV_STANDIN_BLOCK_H
#define FV_STANDIN_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct standin_index {
    unsigned x, y, z;
} standin_index;

typedef struct standin_kernel {
    const char *name;
    size_t args_bytes;
    void (*call)(const void *args);
    const struct standin_kernel *next;
} standin_kernel;

/* A list, to which the wrapper of each .cu file adds its own when the library is loaded. */
extern const standin_kernel *standin_kernels;

/* What a running thread sees. */
typedef struct standin_view {
    standin_index thread, block, block_size, grid_size;
    void *shared;
} standin_view;
extern standin_view standin_current;

/* False if its threads wait for one another for ever. One launch runs at a time. */
bool standin_run_grid(const standin_kernel *kernel, standin_index grid, standin_index block,
                      void *shared, size_t shared_bytes, const void *args);

unsigned standin_lane(void);

/* Waits for the whole block, and gives the number of threads that voted yes. */
int standin_meet_block(bool vote);

/* Waits for the lanes in `mask`; gives the value of lane `source`, and the lanes whose value is
 * not 0. */
typedef struct standin_exchange {
    uint64_t value;
    uint32_t ballot;
} standin_exchange;
standin_exchange standin_meet_warp(uint32_t mask, uint64_t value, unsigned source);

#endif
