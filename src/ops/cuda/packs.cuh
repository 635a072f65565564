/* The device's side of cuda/operands.h: finding a thread's place, and moving packs. */
#ifndef FV_OPS_CUDA_PACKS_CUH
#define FV_OPS_CUDA_PACKS_CUH

#include "device/kernel.cuh"
#include "ops/cuda/operands.h"
#include "ops/elementwise/functions.h"

#define FV_METHOD __device__ __forceinline__
#define FV_DEVICE static FV_METHOD

/* Divides `index` and returns the remainder. */
FV_DEVICE uint32_t fv_split(uint32_t &index, const fv_divisor &by)
{
    const uint32_t whole = index;
    index = (__umulhi(whole, by.multiplier) + whole) >> by.shift;
    return whole - index * by.value;
}

FV_DEVICE uint32_t fv_thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

struct fv_place {
    int image, y, x, pack;
};

FV_DEVICE fv_place fv_place_in(const fv_pixel_grid &grid, uint32_t index)
{
    fv_place place;
    place.pack = fv_split(index, grid.packs);
    place.x = fv_split(index, grid.width);
    place.y = fv_split(index, grid.height);
    place.image = index;
    return place;
}

/* The offsets, in elements, of the first N operands. */
template <int N> FV_DEVICE void fv_walk_to(const fv_walk &walk, uint32_t index, int64_t (&at)[N])
{
#pragma unroll
    for (int i = 0; i < N; i++) at[i] = 0;
#pragma unroll 1
    for (int axis = 0; axis < walk.rank; axis++) {
        const uint32_t position = fv_split(index, walk.axes[axis].size);
#pragma unroll
        for (int i = 0; i < N; i++) at[i] += position * walk.axes[axis].strides[i];
    }
}

template <int N> struct fv_floats {
    float v[N];
};

template <int N> FV_DEVICE fv_floats<N> fv_repeat(float value)
{
    fv_floats<N> pack;
#pragma unroll
    for (int i = 0; i < N; i++) pack.v[i] = value;
    return pack;
}

/* A pack as it lies in memory. Copying one is a single access for each 16 bytes. */
template <typename T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) fv_stored {
    T v[N];
};

template <int N> FV_DEVICE fv_floats<N> fv_load(const float *from)
{
    const fv_stored<float, N> stored = *reinterpret_cast<const fv_stored<float, N> *>(from);
    fv_floats<N> pack;
#pragma unroll
    for (int i = 0; i < N; i++) pack.v[i] = stored.v[i];
    return pack;
}

template <int N> FV_DEVICE fv_floats<N> fv_widen(const fv_stored<uint16_t, N> &stored)
{
    fv_floats<N> pack;
#pragma unroll
    for (int i = 0; i < N; i++) pack.v[i] = __half2float(__ushort_as_half(stored.v[i]));
    return pack;
}

template <int N> FV_DEVICE fv_floats<N> fv_widen(const fv_stored<float, N> &stored)
{
    return fv_load<N>(stored.v);
}

/* Zeros where it is not `wanted`. Widen it afterwards: a load alone needs no branch. */
template <int N, typename T> FV_DEVICE fv_stored<T, N> fv_load_if(bool wanted, const T *from)
{
    fv_stored<T, N> stored = {};
    if (wanted) stored = *reinterpret_cast<const fv_stored<T, N> *>(from);
    return stored;
}

/* Kernels hold halves as their bits. */
template <int N> FV_DEVICE fv_floats<N> fv_load(const uint16_t *from)
{
    const fv_stored<uint16_t, N> stored = *reinterpret_cast<const fv_stored<uint16_t, N> *>(from);
    return fv_widen(stored);
}

template <int N> FV_DEVICE fv_floats<N> fv_load(const fv_rows &rows, int64_t at)
{
    return rows.half ? fv_load<N>(static_cast<const uint16_t *>(rows.data) + at)
                     : fv_load<N>(static_cast<const float *>(rows.data) + at);
}

template <int N> FV_DEVICE void fv_store(float *to, const fv_floats<N> &pack)
{
    fv_stored<float, N> stored;
#pragma unroll
    for (int i = 0; i < N; i++) stored.v[i] = pack.v[i];
    *reinterpret_cast<fv_stored<float, N> *>(to) = stored;
}

/* `overflow` may be NULL. */
template <int N> FV_DEVICE void fv_store(uint16_t *to, const fv_floats<N> &pack, uint32_t *overflow)
{
    const float rounds_to_infinity = 65520.0f;
    fv_stored<uint16_t, N> stored;
    bool finite = true;
#pragma unroll
    for (int i = 0; i < N; i++) {
        stored.v[i] = __half_as_ushort(__float2half_rn(pack.v[i]));
        finite &= fabsf(pack.v[i]) < rounds_to_infinity;
    }
    *reinterpret_cast<fv_stored<uint16_t, N> *>(to) = stored;
    if (!finite && overflow) *overflow = 1;
}

/* `at` is a multiple of N past the start of a row. Rows of halves are always aligned. */
template <int N>
FV_DEVICE void fv_store(const fv_rows &rows, int64_t at, const fv_floats<N> &pack,
                        uint32_t *overflow)
{
    if (rows.half) return fv_store(static_cast<uint16_t *>(rows.data) + at, pack, overflow);
    float *to = static_cast<float *>(rows.data) + at;
    if (rows.aligned) return fv_store(to, pack);
#pragma unroll
    for (int i = 0; i < N; i++) to[i] = pack.v[i];
}

/* The first `count` elements of a pack, which may be none; the rest read as zero. */
template <int N> FV_DEVICE fv_floats<N> fv_load_part(const fv_rows &rows, int64_t at, int count)
{
    if (rows.aligned && count >= N) return fv_load<N>(rows, at);
    fv_floats<N> pack = {};
#pragma unroll
    for (int i = 0; i < N; i++)
        if (i < count) pack.v[i] = fv_load<1>(rows, at + i).v[0];
    return pack;
}

template <int N>
FV_DEVICE void fv_store_part(const fv_rows &rows, int64_t at, const fv_floats<N> &pack, int count,
                             uint32_t *overflow)
{
    if (rows.aligned && count >= N) return fv_store(rows, at, pack, overflow);
#pragma unroll
    for (int i = 0; i < N; i++)
        if (i < count) fv_store(rows, at + i, fv_repeat<1>(pack.v[i]), overflow);
}

FV_DEVICE float fv_climb(const fv_ramp &ramp, float x)
{
    if (x < 0.0f) x *= ramp.slope;
#if __CUDA_ARCH__ >= 800 /* fv_clip in half the instructions */
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(ramp.low));
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(ramp.high));
    return x;
#else
    return fv_clip(x, ramp.low, ramp.high);
#endif
}

#define FV_OP_KERNEL(name, Args) \
    extern "C" __global__ void __launch_bounds__(FV_OP_THREADS) name(const Args args)

/* The three forms of `template <typename T, int N> body(args)`, which reads args.x. */
#define FV_PACKED_KERNELS(name, Args, body) \
    FV_OP_KERNEL(name##_half8, Args)        \
    {                                       \
        body<uint16_t, 8>(args);            \
    }                                       \
    FV_OP_KERNEL(name##_float4, Args)       \
    {                                       \
        body<float, 4>(args);               \
    }                                       \
    FV_OP_KERNEL(name##_any, Args)          \
    {                                       \
        if (args.x.half)                    \
            body<uint16_t, 1>(args);        \
        else                                \
            body<float, 1>(args);           \
    }

#endif
