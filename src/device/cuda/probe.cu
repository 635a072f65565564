/* Loaded when a GPU is opened, to learn at once whether it can run this build's kernels. */
#include "device/kernel.cuh"

struct fv_probe_args {
    uint32_t *counter;
};

/* Adds 1 for every thread. */
extern "C" __global__ void fv_probe(const fv_probe_args args)
{
    fv_release_next();
    fv_wait_for_previous();
    atomicAdd(args.counter, 1u);
}
