/* Warp-wide matrix instructions, and copies to shared memory.
 *
 * Before Turing they are spelt out with shuffles. No such GPU is given these kernels, but code
 * built for one stays right on a newer card, and the same text runs without a GPU in the tests. */
#ifndef FV_OPS_CONV_CUDA_MMA_CUH
#define FV_OPS_CONV_CUDA_MMA_CUH

#include "ops/conv/cuda/ending.cuh"

#if __CUDA_ARCH__ >= 750

__device__ __forceinline__ uint32_t shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* Four 8x8 matrices. Lane l names row l % 8 of matrix l / 8. */
__device__ __forceinline__ uint4 load_matrices(const void *row)
{
    uint4 m;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                 : "r"(shared_address(row))
                 : "memory");
    return m;
}

/* The same, with each one transposed. */
__device__ __forceinline__ uint4 load_turned_matrices(const void *row)
{
    uint4 m;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                 : "r"(shared_address(row))
                 : "memory");
    return m;
}

__device__ __forceinline__ void multiply_16x8x8(float *sums, uint32_t upper, uint32_t lower,
                                                uint32_t b)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper), "r"(lower), "r"(b));
}

#else

static __device__ __attribute__((noinline)) uint4 gather_matrices(const void *row, bool turned)
{
    const int across = threadIdx.x % 32 / 4, along = threadIdx.x % 4 * 2;
    uint32_t m[4] = {};
    for (int i = 0; i < 8; i++) {
        const int line = i / 2 * 8 + (turned ? along + i % 2 : across);
        const auto *from = (const uint16_t *)__shfl_sync(~0u, (unsigned long long)row, line);
        m[i / 2] |= uint32_t{from[turned ? across : along + i % 2]} << i % 2 * 16;
    }
    return make_uint4(m[0], m[1], m[2], m[3]);
}

/* The cast keeps the hardware's demand for aligned rows. */
__device__ __forceinline__ uint4 load_matrices(const void *row)
{
    return gather_matrices(&((const uint4 *)row)->x, false);
}

__device__ __forceinline__ uint4 load_turned_matrices(const void *row)
{
    return gather_matrices(&((const uint4 *)row)->x, true);
}

static __device__ __attribute__((noinline)) void multiply_16x8x8(float *sums, uint32_t upper,
                                                                 uint32_t lower, uint32_t b)
{
    const int lane = threadIdx.x % 32;
    for (int pair = 0; pair < 4; pair++) {
        const int row_holder = lane / 4 * 4 + pair, column_holder = lane % 4 * 8 + pair;
        const uint32_t rows[2] = {__shfl_sync(~0u, upper, row_holder),
                                  __shfl_sync(~0u, lower, row_holder)};
        const uint32_t columns[2] = {__shfl_sync(~0u, b, column_holder),
                                     __shfl_sync(~0u, b, column_holder + 4)};
        for (int i = 0; i < 8; i++)
            sums[i / 2] += unpack_half(rows[i / 4], i % 2) * unpack_half(columns[i / 2 % 2], i % 2);
    }
}

#endif

/* Adds a 16x16 times 16x8 product to four sums. */
__device__ __forceinline__ void multiply_16x8x16(float *sums, const uint4 &a, uint32_t b_low,
                                                 uint32_t b_high)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
#else
    multiply_16x8x8(sums, a.x, a.y, b_low);
    multiply_16x8x8(sums, a.z, a.w, b_high);
#endif
}

/* One step of a unit (see ending.cuh); `b` has two words for each block of 8 columns. */
__device__ __forceinline__ void multiply_unit(float *sums, const uint4 &a, const uint4 (&b)[2])
{
    multiply_16x8x16(sums, a, b[0].x, b[0].y);
    multiply_16x8x16(sums + 4, a, b[0].z, b[0].w);
    multiply_16x8x16(sums + 8, a, b[1].x, b[1].y);
    multiply_16x8x16(sums + 12, a, b[1].z, b[1].w);
}

/* A copy of 16 bytes from global to shared memory, of which `count` (0 to 8) float16 values are
 * read and the rest are zero. Work placed between start() and land() hides its latency. Copies are
 * then closed into batches, and have arrived once their batch has been waited for. The
 * hardware may fetch all 16 bytes, unless `count` is 0. */
#if __CUDA_ARCH__ >= 800

constexpr int COPY_STAGES = FV_GEMM_STAGES;

struct piece_copy {
    __device__ __forceinline__ void start(char *to, const uint16_t *from, int count)
    {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                     "l"(from), "r"(2 * count)
                     : "memory");
    }
    __device__ __forceinline__ void start_all_or_none(char *to, const uint16_t *from, bool all)
    {
        start(to, from, all ? 8 : 0);
    }
    __device__ __forceinline__ void land(char *) const
    {
    }
};

__device__ __forceinline__ void close_copy_batch()
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int STILL_OPEN> __device__ __forceinline__ void wait_for_copies()
{
    asm volatile("cp.async.wait_group %0;" ::"n"(STILL_OPEN) : "memory");
}

#else

constexpr int COPY_STAGES = FV_GEMM_STAGES_BEFORE_AMPERE;

struct piece_copy {
    uint4 held;
    __device__ __forceinline__ void start(char *, const uint16_t *from, int count)
    {
        held = load_halves(from, count);
    }
    __device__ __forceinline__ void start_all_or_none(char *, const uint16_t *from, bool all)
    {
        held = all ? *(const uint4 *)from : make_uint4(0, 0, 0, 0);
    }
    __device__ __forceinline__ void land(char *to) const
    {
        *(uint4 *)to = held;
    }
};

__device__ __forceinline__ void close_copy_batch()
{
}

template <int STILL_OPEN> __device__ __forceinline__ void wait_for_copies()
{
}

#endif
#endif
