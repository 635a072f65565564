/* From a frame to its levels. */
#ifndef FV_ORB_CUDA_PYRAMID_CUH
#define FV_ORB_CUDA_PYRAMID_CUH

#include "orb/cuda/work.cuh"

/* Copies a frame as grey and its mask as 0 or 255, zeroes the tallies and notes the delivery.
 * Launch: 64 x 4 threads a block, each for 4 pixels; grid.z is 2 with a mask. */
extern "C" __global__ void __launch_bounds__(FV_ORB_INGEST_WORDS *FV_ORB_INGEST_ROWS)
    fv_orb_ingest(const fv_orb_ingest_args args)
{
    const int word = blockIdx.x * FV_ORB_INGEST_WORDS + threadIdx.x;
    const int x = 4 * word, y = blockIdx.y * FV_ORB_INGEST_ROWS + threadIdx.y;
    const bool is_mask = blockIdx.z;
    if (!is_mask) {
        const int across = gridDim.x * FV_ORB_INGEST_WORDS;
        const int threads = across * gridDim.y * FV_ORB_INGEST_ROWS;
        for (int i = y * across + word; i < args.zeroed_words; i += threads)
            reinterpret_cast<uint32_t *>(args.arena + FV_ORB_TALLIES_AT)[i] = 0;
        if (!x && !y) *reinterpret_cast<fv_orb_delivery *>(args.arena) = args.delivery;
    }

    const fv_orb_plane_source &source = args.sources[blockIdx.z];
    const fv_frame &frame = source.frame;
    if (x >= frame.width || y >= frame.height) return;
    uint32_t greys = 0;
    if (source.by_words && x + 4 <= frame.width) {
        const fv_channel &channel = frame.channels[0];
        greys = *reinterpret_cast<const uint32_t *>(channel.data + y * channel.row_stride + x);
    } else {
#pragma unroll
        for (int i = 0; i < 4; i++)
            greys |= uint32_t(fv_frame_grey(&frame, min(x + i, frame.width - 1), y)) << 8 * i;
    }
    if (is_mask) greys = __vcmpgeu4(greys, 0x01010101);
    *reinterpret_cast<uint32_t *>(source.plane + y * args.pitch + x) = greys;
}

/* Along one axis, a block computes [start, end) of a stage, and stores [start, own_end). */
struct stage_span {
    int start, own_end, end;
};

struct resize_memory {
    stage_span spans[1 + FV_ORB_MAX_STAGES][2];
    fv_orb_tap across[FV_ORB_MAX_STAGES][FV_ORB_STAGE_WIDTH];
    fv_orb_tap down[FV_ORB_MAX_STAGES][FV_ORB_STAGE_HEIGHT];
    uint8_t pixels[2][FV_ORB_STAGE_HEIGHT * FV_ORB_STAGE_WIDTH];
};

static __device__ __forceinline__ bool resizes_mask(const fv_orb_resize_args &args)
{
    return blockIdx.z & (args.planes - 1);
}

/* A mask is resized in OpenCV's way, whatever the image. */
static __device__ __forceinline__ bool resizes_as_slam(const fv_orb_resize_args &args)
{
    return args.spread && !resizes_mask(args);
}

static __device__ __forceinline__ fv_orb_tap stage_tap(const fv_orb_resize_args &args, int stage,
                                                       int axis, int at)
{
    return fv_orb_resize_tap(args.stages[stage].steps[axis], args.stages[stage - 1].sides[axis], at,
                             resizes_as_slam(args));
}

/* Works back from the block's tile of the last stage. Neighbours agree on where one's share ends
 * and the other's starts, so each pixel is stored once. */
static __device__ void trace_spans(const fv_orb_resize_args &args, int axis, resize_memory &memory)
{
    const int size = axis ? FV_ORB_RESIZE_HEIGHT : FV_ORB_RESIZE_WIDTH;
    const int start = (axis ? blockIdx.y : blockIdx.x) * size;
    const int end = min(start + size, args.stages[args.count].sides[axis]);
    const bool is_first = !start, is_last = end == args.stages[args.count].sides[axis];
    stage_span span = {start, end, end};
    for (int stage = args.count; stage > 1; stage--) {
        memory.spans[stage][axis] = span;
        const int side = args.stages[stage - 1].sides[axis];
        const int needed = min(stage_tap(args, stage, axis, span.end - 1).index + 2, side);
        span.start = is_first ? 0 : stage_tap(args, stage, axis, span.start).index;
        span.own_end = is_last ? side : stage_tap(args, stage, axis, span.own_end).index;
        span.end = max(needed, span.own_end);
    }
    memory.spans[1][axis] = span;
    memory.spans[0][axis] = {};
}

/* Their indices count from the start of the span before. */
static __device__ void list_taps(const fv_orb_resize_args &args, int stage, int axis,
                                 resize_memory &memory)
{
    const stage_span span = memory.spans[stage][axis];
    for (int i = threadIdx.x; i < span.end - span.start; i += warpSize) {
        fv_orb_tap tap = stage_tap(args, stage, axis, span.start + i);
        tap.index -= memory.spans[stage - 1][axis].start;
        (axis ? memory.down[stage - 1] : memory.across[stage - 1])[i] = tap;
    }
}

template <bool SPREAD>
static __device__ __forceinline__ void
resize_stage(const fv_orb_resize_args &args, int stage, const uint8_t *from, int from_pitch,
             uint8_t *planes, int least, resize_memory &memory)
{
    const stage_span columns = memory.spans[stage][0], rows = memory.spans[stage][1];
    const int pitch = args.stages[stage].pitch;
    uint8_t *to = planes + args.stages[stage].pixels_at + rows.start * pitch + columns.start;
    for (int x = threadIdx.x; x < columns.end - columns.start; x += warpSize) {
        const fv_orb_tap across = memory.across[stage - 1][x];
        const int right = across.second != 0;
        const int own_rows = columns.start + x < columns.own_end ? rows.own_end - rows.start : 0;
#pragma unroll 2
        for (int y = threadIdx.y; y < rows.end - rows.start; y += FV_ORB_RESIZE_WARPS) {
            const fv_orb_tap down = memory.down[stage - 1][y];
            const uint8_t *upper = from + (down.index * from_pitch + across.index);
            const uint8_t *lower = upper + (down.second ? from_pitch : 0);
            int pixel = fv_orb_resize_blend(upper[0] * across.first + upper[right] * across.second,
                                            lower[0] * across.first + lower[right] * across.second,
                                            down, SPREAD);
            if (pixel < least) pixel = 0;
            memory.pixels[stage & 1][y * FV_ORB_STAGE_WIDTH + x] = pixel;
            if (y < own_rows) to[y * pitch + x] = pixel;
        }
    }
}

template <bool SPREAD>
static __device__ __forceinline__ void resize_stages(const fv_orb_resize_args &args,
                                                     resize_memory &memory)
{
    const bool is_mask = resizes_mask(args);
    uint8_t *planes =
        args.arena + blockIdx.z / args.planes * args.frame_bytes + (is_mask ? args.to_mask : 0);
    const int least = is_mask && args.binary_mask ? 255 : 0;
    resize_stage<SPREAD>(args, 1, planes + args.stages[0].pixels_at, args.stages[0].pitch, planes,
                         least, memory);
    for (int stage = 2; stage <= args.count; stage++) {
        __syncthreads();
        resize_stage<SPREAD>(args, stage, memory.pixels[~stage & 1], FV_ORB_STAGE_WIDTH, planes,
                             least, memory);
    }
}

/* Up to 8 levels, each from the one before. A block carries its patch of the picture down through
 * all of them in shared memory, and computes again the fringe that it needs of its neighbours'.
 * Launch:   32 x 16 threads for each 32 x 16 pixels of the last level; grid.z is frame and plane.
 * Memory:   46 KiB shared. The host makes sure that no span is larger than a stage's memory.
 * Barriers: after the spans, after the taps, and between stages. */
extern "C" __global__ void __launch_bounds__(32 * FV_ORB_RESIZE_WARPS)
    fv_orb_resize(const fv_orb_resize_args args)
{
    static_assert(FV_ORB_RESIZE_WARPS >= 2 * FV_ORB_MAX_STAGES, "a warp lists each axis's taps");
    __shared__ resize_memory memory;
    if (threadIdx.x < 2 && !threadIdx.y) trace_spans(args, threadIdx.x, memory);
    __syncthreads();
    const int stage = 1 + threadIdx.y / 2;
    if (stage <= args.count) list_taps(args, stage, threadIdx.y % 2, memory);
    __syncthreads();
    fv_wait_for_previous();
    if (resizes_as_slam(args))
        resize_stages<true>(args, memory);
    else
        resize_stages<false>(args, memory);
}

#endif
