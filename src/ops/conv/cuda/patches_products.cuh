/* How a warpgroup of conv_patches_sm90.cu makes its patch's sums. */
#ifndef FV_OPS_CONV_CUDA_PATCHES_PRODUCTS_CUH
#define FV_OPS_CONV_CUDA_PATCHES_PRODUCTS_CUH

#include "ops/conv/cuda/patches.cuh"

/* A warpgroup's progress through the rings. A stage is freed one round late, as the products that
 * read it are still running when the next ones are started. */
template <int COLUMNS> struct multiplier {
    const fv_conv_patch_args &args;
    ring halos, filters;
    uint32_t spent_halo = 0, spent_filters = 0; /* barriers still owed an arrival, or 0 */

    __device__ __forceinline__ void free_spent()
    {
        const bool leads = threadIdx.x % 32 == 0;
        barrier_arrive_if(leads && spent_filters, spent_filters);
        barrier_arrive_if(leads && spent_halo, spent_halo);
        spent_halo = spent_filters = 0;
    }

    /* Moves both views on to the next tap. */
    template <int STEPS>
    __device__ __forceinline__ void multiply_tap(float (&sums)[COLUMNS / 2], uint64_t &rows,
                                                 uint64_t &columns)
    {
        open_products();
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            start_product(sums, moved_by(rows, step * STEP_PIECES),
                          moved_by(columns, step * STEP_PIECES));
        close_products();
        rows = moved_by(rows, args.next_tap_pieces);
        columns = moved_by(columns, COLUMNS * LINE / PIECE);
    }

    /* Moves `rows`, the view of the halo, past the stage's taps, which lie in one row. */
    template <int STEPS>
    __device__ __forceinline__ void multiply_stage(float (&sums)[COLUMNS / 2], uint64_t &rows)
    {
        uint64_t columns = describe_lines(filters.data(), 8 * LINE);
        barrier_wait(filters.full(), filters.lap & args.filter_lap_mask);
        multiply_tap<STEPS>(sums, rows, columns);
        wait_for_products<1>();
        free_spent();
#pragma unroll 1
        for (int tap = 1; tap < args.stage_taps; tap++) multiply_tap<STEPS>(sums, rows, columns);
        spent_filters = filters.free();
        filters.advance();
    }

    template <int STEPS> __device__ __forceinline__ void multiply_chunk(float (&sums)[COLUMNS / 2])
    {
        uint64_t rows = describe_lines(halos.data(), args.group_bytes);
        barrier_wait(halos.full(), halos.lap);
        int rows_left = args.halo_taps_down;
#pragma unroll 1
        do {
            int taps_left = args.halo_taps_across;
#pragma unroll 1
            do multiply_stage<STEPS>(sums, rows);
            while ((taps_left -= args.stage_taps) > 0);
            rows = moved_by(rows, args.next_row_pieces);
        } while (--rows_left > 0);
        spent_halo = halos.free();
        halos.advance();
    }

    /* The loops test at their ends: a path that skips one makes ptxas serialise every wgmma. */
    template <int STEPS>
    __device__ __forceinline__ void multiply_chunks(float (&sums)[COLUMNS / 2], int count)
    {
        pin_sums(sums);
#pragma unroll 1
        do multiply_chunk<STEPS>(sums);
        while (--count > 0);
        wait_for_products<0>();
        pin_sums(sums);
        free_spent();
    }

    __device__ __forceinline__ void multiply_patch(float (&sums)[COLUMNS / 2], int whole, int half)
    {
        constexpr int STEPS = FV_CONV_CHUNK / FV_CONV_STEP;
        const int unbroken = halos.stages > 1 ? whole : 1; /* a lone stage cannot be freed late */
#pragma unroll 1
        for (int done = 0; done < whole; done += unbroken) multiply_chunks<STEPS>(sums, unbroken);
        if (half) multiply_chunks<STEPS / 2>(sums, half);
    }
};

/* Adds the other blocks' sums to the first one's. */
template <int SLICES, int COUNT>
__device__ __forceinline__ void gather_slices(float (&sums)[COUNT], const fv_patch_control &control)
{
    constexpr int SLICE_QUADS = COUNT / 4 * GROUP_THREADS;
    const float4 *quads = (const float4 *)(&control + 1) + threadIdx.x;
    const uint32_t sent = shared_address(&control.slices_sent);
    if (blockIdx.z) {
        const uint32_t to = in_first_block(shared_address(quads + (blockIdx.z - 1) * SLICE_QUADS));
#pragma unroll
        for (int i = 0; i < COUNT; i += 4)
            send_4_floats(to + i * GROUP_THREADS * sizeof(float), sums + i, in_first_block(sent));
        return;
    }
    if (threadIdx.x == 0)
        barrier_arrive_expecting(sent, (SLICES - 1) * SLICE_QUADS * sizeof(float4));
    barrier_wait(sent, 0);
#pragma unroll
    for (int i = 0; i < (SLICES - 1) * COUNT; i += 4) {
        const float4 quad = quads[i / 4 * GROUP_THREADS];
        float *sum = sums + i % COUNT;
        sum[0] += quad.x, sum[1] += quad.y, sum[2] += quad.z, sum[3] += quad.w;
    }
}

#endif
