/* What every kernel file includes first. */
#ifndef FV_DEVICE_KERNEL_CUH
#define FV_DEVICE_KERNEL_CUH

#include <cuda_fp16.h>
#include <stdint.h>

/* Programmatic dependent launch, on Hopper and later; elsewhere kernels simply run in turn. */

/* Lets the next kernel start, if it is marked `starts_early`, once every block has called this. */
__device__ __forceinline__ void fv_release_next()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* Returns once the kernel before this one has finished and its writes can be seen. */
__device__ __forceinline__ void fv_wait_for_previous()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* The launch's `shared_bytes`, aligned to 16. The tests' stand-in driver brings its own. */
#ifndef FV_STANDIN
template <typename T> __device__ __forceinline__ T *fv_dynamic_shared()
{
    extern __shared__ uint4 fv_shared_memory[];
    return reinterpret_cast<T *>(fv_shared_memory);
}
#endif

#endif
