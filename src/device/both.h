/* For headers that are compiled both as C and into CUDA kernels, to give the same bits on each. */
#ifndef FV_DEVICE_BOTH_H
#define FV_DEVICE_BOTH_H

/* FV_PRODUCT is a float product that is rounded by itself, and never fused with a sum. */
#ifdef __NVCC__
#define FV_BOTH static __device__ __forceinline__
#define FV_PRODUCT(a, b) __fmul_rn(a, b)
#define FV_DOUBLE_PRODUCT(a, b) __dmul_rn(a, b)
#else
#define FV_BOTH static inline
#define FV_PRODUCT(a, b) ((float)(a) * (float)(b))
#define FV_DOUBLE_PRODUCT(a, b) ((double)(a) * (double)(b))
#endif

FV_BOTH int fv_clamp_int(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

#endif
