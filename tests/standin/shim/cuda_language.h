/* As much of CUDA C as our simple kernels use, in plain C++. Add to it as they need more. */
#ifndef FV_STANDIN_CUDA_LANGUAGE_H
#define FV_STANDIN_CUDA_LANGUAGE_H

extern "C" {
#include "../block.h"
}

#include <math.h>
#include <string.h>
#include <type_traits>

#define FV_STANDIN 1
#define __CUDACC__ 1
#define __CUDA_ARCH__ 600
#define __host__
#define __device__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static /* one block runs at a time */
#ifndef __global__
#define __global__
#endif

#define threadIdx standin_current.thread
#define blockIdx standin_current.block
#define blockDim standin_current.block_size
#define gridDim standin_current.grid_size
constexpr int warpSize = 32;

/* clang-format off */
#define FV_VECTORS(name, T)                                                    \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                         \
    struct name##3 { T x, y, z; };                                             \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };                   \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }         \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
FV_VECTORS(float, float) FV_VECTORS(int, int) FV_VECTORS(uint, unsigned)
FV_VECTORS(uchar, unsigned char) FV_VECTORS(short, short) FV_VECTORS(ushort, unsigned short)

template <typename T> T *fv_dynamic_shared() { return static_cast<T *>(standin_current.shared); }
template <typename T> T __ldg(const T *address) { return *address; }
template <typename T> T __ldcg(const T *address) { return *address; }
template <typename A, typename B> std::common_type_t<A, B> min(A a, B b) { return b < a ? b : a; }
template <typename A, typename B> std::common_type_t<A, B> max(A a, B b) { return a < b ? b : a; }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __fsqrt_rn(float a) { return sqrtf(a); }
inline float __fdividef(float a, float b) { return a / b; }
#define __expf expf /* the C library declares this name */
inline float __saturatef(float a) { return fminf(fmaxf(a, 0.0f), 1.0f); }
inline float rsqrtf(float a) { return 1.0f / sqrtf(a); }
inline int __float2int_rn(float a) { return int(rintf(a)); }
inline int __float2int_rd(float a) { return int(floorf(a)); }
inline int __float_as_int(float a) { return __builtin_bit_cast(int, a); }
inline unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
inline float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
inline float __uint_as_float(unsigned a) { return __builtin_bit_cast(float, a); }
inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
inline int __ffs(int a) { return __builtin_ffs(a); }
inline int __ffsll(long long a) { return __builtin_ffsll(a); }
inline int __clz(int a) { return a ? __builtin_clz(a) : 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t{a} * b >> 32); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks)
{
    const uint64_t bytes = uint64_t{high} << 32 | low;
    const auto pick = [&](int i) { return unsigned(bytes >> 8 * (picks >> 4 * i & 7) & 255) << 8 * i; };
    return pick(0) | pick(1) | pick(2) | pick(3);
}

/* On the bytes or the halves of a word. */
#define FV_PACKED(name, T, result)                                                 \
    inline unsigned name(unsigned first, unsigned second)                          \
    { typedef T parts __attribute__((vector_size(4)));                             \
      const parts a = parts(first), b = parts(second); return unsigned(result); }
FV_PACKED(__vcmpgeu4, uint8_t, a >= b)
FV_PACKED(__vminu2, uint16_t, a < b ? a : b) FV_PACKED(__vmaxu2, uint16_t, a < b ? b : a)
inline unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c) { return __vminu2(__vminu2(a, b), c); }
inline unsigned __vimax3_u16x2(unsigned a, unsigned b, unsigned c) { return __vmaxu2(__vmaxu2(a, b), c); }

/* Fibers change only at barriers, so every operation is atomic already. */
#define FV_ATOMIC(name, result)                                         \
    template <typename T> T name(T *address, std::decay_t<T> value)     \
    { const T old = *address; *address = (result); return old; }
FV_ATOMIC(atomicAdd, old + value) FV_ATOMIC(atomicSub, old - value) FV_ATOMIC(atomicExch, value)
FV_ATOMIC(atomicMin, min(old, value)) FV_ATOMIC(atomicMax, max(old, value))
FV_ATOMIC(atomicAnd, old & value) FV_ATOMIC(atomicOr, old | value)
FV_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
template <typename T> T atomicCAS(T *address, std::decay_t<T> expected, std::decay_t<T> value)
{ return atomicExch(address, *address == expected ? value : *address); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

inline void __syncthreads() { standin_meet_block(false); }
inline int __syncthreads_count(int vote) { return standin_meet_block(vote); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
inline void __syncwarp(unsigned mask = ~0u) { standin_meet_warp(mask, 0, 0); }
inline unsigned __ballot_sync(unsigned mask, int vote)
{ return standin_meet_warp(mask, vote != 0, 0).ballot; }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }
/* clang-format on */

template <typename T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    const unsigned lane = (standin_lane() & ~(width - 1)) | (source & (width - 1));
    bits = standin_meet_warp(mask, bits, lane).value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    const unsigned own = standin_lane() % width;
    return __shfl_sync(mask, value, own >= delta ? own - delta : own, width);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    const unsigned own = standin_lane() % width;
    return __shfl_sync(mask, value, own + delta < unsigned(width) ? own + delta : own, width);
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize)
{
    const unsigned own = standin_lane(), other = own ^ flip;
    return __shfl_sync(mask, value, other / width > own / width ? own : other);
}

/* wrap.cmake makes one of these for each kernel. */
template <auto KERNEL> struct standin_listing;
template <typename Args, void (*KERNEL)(Args)> struct standin_listing<KERNEL> {
    standin_kernel entry;

    explicit standin_listing(const char *name) : entry{name, sizeof(Args), call, standin_kernels}
    {
        standin_kernels = &entry;
    }

    static void call(const void *args)
    {
        Args aligned;
        memcpy(&aligned, args, sizeof aligned);
        KERNEL(aligned);
    }
};

#endif
