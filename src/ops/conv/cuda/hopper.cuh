/* Hopper's barriers, copy engine and warpgroup matrix instructions. Addresses in shared memory are
 * 32-bit offsets. */
#ifndef FV_OPS_CONV_CUDA_HOPPER_CUH
#define FV_OPS_CONV_CUDA_HOPPER_CUH

#include "ops/conv/cuda/mma.cuh"

/* A barrier for the block's first `threads` alone. */
__device__ __forceinline__ void sync_first_threads(int threads)
{
    asm volatile("bar.sync 1, %0;" ::"r"(threads) : "memory");
}

/* Orders no memory but published barriers, and so needs no costly fence. */
__device__ __forceinline__ void sync_cluster()
{
    asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                     : "memory");
}

/* The same place in the shared memory of the cluster's first block. */
__device__ __forceinline__ uint32_t in_first_block(uint32_t address)
{
    asm("mapa.shared::cluster.u32 %0, %0, 0;" : "+r"(address));
    return address;
}

/* To another block, whose barrier counts the bytes. */
__device__ __forceinline__ void send_4_floats(uint32_t to, const float *from, uint32_t barrier)
{
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 "
                 "[%0], {%1, %2, %3, %4}, [%5];" ::"r"(to),
                 "f"(from[0]), "f"(from[1]), "f"(from[2]), "f"(from[3]), "r"(barrier)
                 : "memory");
}

__device__ __forceinline__ void barrier_init(uint32_t barrier, int arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
}

/* Makes new barriers known to the copy engine; __syncthreads must follow. */
__device__ __forceinline__ void publish_barriers()
{
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ __forceinline__ void barrier_arrive_if(bool arrives, uint32_t barrier)
{
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0;"
                 "  @p mbarrier.arrive.shared::cta.b64 _, [%0]; }" ::"r"(barrier),
                 "r"((int)arrives)
                 : "memory");
}

__device__ __forceinline__ void barrier_arrive_expecting(uint32_t barrier, int bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

/* Waits for the phase of this parity to end. On a new barrier, parity 1 counts as ended. */
__device__ __forceinline__ void barrier_wait(uint32_t barrier, uint32_t parity)
{
    asm volatile("{ .reg .pred ended;"
                 "  again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;"
                 "  @!ended bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

__device__ __forceinline__ void copy_bytes(uint32_t to, const void *from, int bytes,
                                           uint32_t barrier)
{
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(bytes), "r"(barrier)
                 : "memory");
}

__device__ __forceinline__ void copy_box(uint32_t to, const fv_cuda_tensor_map *map, int channel,
                                         int x, int y, int image, uint32_t barrier)
{
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(to),
                 "l"(map), "r"(channel), "r"(x), "r"(y), "r"(image), "r"(barrier)
                 : "memory");
}

__device__ __forceinline__ void prefetch_map(const fv_cuda_tensor_map *map)
{
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

__device__ __forceinline__ void prefetch_to_l2(const void *from, int bytes)
{
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes) : "memory");
}

/* A matrix of 128-byte swizzled lines, whose groups of 8 lie `group_bytes` apart. The swizzle is a
 * function of the address, so a matrix may start at any line of what the copy engine wrote. */
__device__ __forceinline__ uint64_t describe_lines(uint32_t address, uint32_t group_bytes)
{
    constexpr uint32_t SWIZZLE_128 = 1u << 30;
    return (uint64_t)(SWIZZLE_128 | group_bytes >> 4) << 32 | address >> 4;
}

/* The same matrix, some 16-byte pieces further on. */
__device__ __forceinline__ uint64_t moved_by(uint64_t lines, int pieces)
{
    return (lines & 0xffffffff00000000u) | ((uint32_t)lines + pieces);
}

__device__ __forceinline__ void open_products()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void close_products()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int STILL_RUNNING> __device__ __forceinline__ void wait_for_products()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(STILL_RUNNING) : "memory");
}

/* Keeps the compiler from moving a use of the sums across this point. */
template <int COUNT> __device__ __forceinline__ void pin_sums(float (&sums)[COUNT])
{
#pragma unroll
    for (int i = 0; i < COUNT; i++) asm volatile("" : "+f"(sums[i])::"memory");
}

// clang-format off
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_OF_32 SUMS_16(0)
#define SUMS_OF_64 SUMS_OF_32, SUMS_16(16)
#define SUMS_OF_96 SUMS_OF_64, SUMS_16(32)
#define SUMS_OF_128 SUMS_OF_96, SUMS_16(48)

#define TEN(t) ",%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4" \
               ",%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9"
#define NAMES_OF_32 "%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17"
#define NAMES_OF_64 NAMES_OF_32 ",%18,%19" TEN(2) ",%30,%31,%32,%33"
#define NAMES_OF_96 NAMES_OF_64 ",%34,%35,%36,%37,%38,%39" TEN(4)
#define NAMES_OF_128 NAMES_OF_96 TEN(5) ",%60,%61,%62,%63,%64,%65"

/* Starts adding a 64x16 times 16xCOLUMNS product to the sums. */
#define START_PRODUCT(COLUMNS)                                                                   \
    __device__ __forceinline__ void start_product(float (&sums)[COLUMNS / 2], uint64_t rows,     \
                                                  uint64_t columns)                              \
    {                                                                                            \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #COLUMNS "k16.f32.f16.f16 "             \
                     "{" NAMES_OF_##COLUMNS "}, %0, %1, 1, 1, 1, 0, 0;"                          \
                     : "+l"(rows), "+l"(columns), SUMS_OF_##COLUMNS);                            \
    }

START_PRODUCT(32)
START_PRODUCT(64)
START_PRODUCT(96)
START_PRODUCT(128)
// clang-format on

#endif
