/* A network's first convolution, of a picture with up to 4 channels in float32 or float16.
 * Matches:  the reference, within float16 rounding of the picture, the filter and the result.
 * Launch:   a block keeps 64 channels (grid.y), and takes every grid.x-th tile of 8x32 pixels; a
 *           warp for each row.
 * Memory:   the tile's halo in shared memory, as 4 float16 values a pixel. A step multiplies four
 *           taps, so that a lane's part of a row is one pixel: one 8-byte load. Meanwhile the next
 *           tile's halo is on its way to registers.
 * Barriers: one before a halo is replaced, and one after.
 * Bound by: instruction issue. Measured: H200, 3x3 at 368x656 to 64 channels, 19 us; storing that
 *           result takes 9. */
#include "ops/conv/cuda/mma.cuh"
#include "ops/cuda/packs.cuh"

namespace
{

constexpr int AHEAD =
    6; /* pixels that a thread fetches at once: enough for 7x7 with a stride of 2 */
constexpr int THREADS = FV_STEM_HEIGHT * 32, UNITS = FV_STEM_WIDTH / 16;

/* A thread's share of some of a halo, as it was read: nothing waits for it until it lands. */
struct halo_part {
    uint32_t bits[AHEAD][FV_STEM_CHANNELS];

    template <typename T>
    __device__ __forceinline__ void read(const fv_conv_stem_args &args, const fv_place &tile,
                                         int first)
    {
        const fv_conv_axis &down = args.source.down, &across = args.source.across;
        const uint32_t top = tile.y * FV_STEM_HEIGHT * down.stride - down.before;
        const uint32_t left = tile.x * FV_STEM_WIDTH * across.stride - across.before;
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            if (first + i * THREADS >= args.halo_pixels) break;
            uint32_t row = first + i * THREADS + threadIdx.x;
            const bool is_in_halo = row < args.halo_pixels;
            const uint32_t x = left + fv_split(row, args.halo_width), y = top + row;
            const uint32_t pixel = (uint32_t(tile.image) * down.in + y) * across.in + x;
            const T *from =
                (const T *)args.source.x + uint64_t{pixel} * uint32_t(args.source.pitch);
            const int count = is_in_halo && y < down.in && x < across.in ? args.source.channels : 0;
#pragma unroll
            for (int c = 0; c < FV_STEM_CHANNELS; c++) bits[i][c] = c < count ? from[c] : 0;
        }
    }

    __device__ __forceinline__ void start(const fv_conv_stem_args &args, const fv_place &tile,
                                          int first)
    {
        if (args.reads_float32)
            read<uint32_t>(args, tile, first);
        else
            read<uint16_t>(args, tile, first);
    }

    __device__ __forceinline__ void land(const fv_conv_stem_args &args, uint2 *halo,
                                         int first) const
    {
        const auto pair = [&](const uint32_t *two) {
            return args.reads_float32
                       ? pack_halves(__uint_as_float(two[0]), __uint_as_float(two[1]))
                       : two[0] | two[1] << 16;
        };
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            if (first + i * THREADS >= args.halo_pixels) break;
            const int index = first + i * THREADS + threadIdx.x;
            if (index < args.halo_pixels)
                halo[index] = make_uint2(pair(bits[i]), pair(bits[i] + 2));
        }
    }
};

/* Taps past the last have zero weights, and read the first one's pixel. */
__device__ __forceinline__ int tap_offset(const fv_conv_stem_args &args, int tap)
{
    const fv_conv_axis &down = args.source.down, &across = args.source.across;
    if (tap >= down.taps * across.taps) return 0;
    return tap / across.taps * down.dilation * args.halo_width.value +
           tap % across.taps * across.dilation;
}

__device__ __forceinline__ lane_pixels pixels_at(const fv_conv_ending &ending, int image, int y,
                                                 int x)
{
    const int upper = (image * ending.height + y) * ending.width + x;
    return {x < ending.width ? upper : NO_PIXEL, x + 8 < ending.width ? upper + 8 : NO_PIXEL,
            NO_PIXEL};
}

/* `pixels` points at the first tap of the lane's first pixel. */
__device__ __forceinline__ void multiply_group(const fv_conv_source &source,
                                               warp_sums<UNITS, 1> &sums, const uint2 *pixels,
                                               const int *tap_offsets, int group)
{
    const int lane = threadIdx.x % 32;
    const int steps =
        (source.down.taps * source.across.taps + FV_STEM_STEP_TAPS - 1) / FV_STEM_STEP_TAPS;
    const uint4 *filters = (const uint4 *)source.filters + (int64_t)group * steps * 32 * 2 + lane;
    for (int step = 0; step < steps; step++, filters += 32 * 2) {
        const uint4 b[2] = {filters[0], filters[32]};
        const uint2 *tap = pixels + tap_offsets[step * FV_STEM_STEP_TAPS + lane % 4];
#pragma unroll
        for (int unit = 0; unit < UNITS; unit++) {
            const uint2 upper = tap[unit * 16 * source.across.stride];
            const uint2 lower = tap[(unit * 16 + 8) * source.across.stride];
            multiply_unit(sums.unit(unit), make_uint4(upper.x, lower.x, upper.y, lower.y), b);
        }
    }
}

struct stem_constants {
    float bias[FV_STEM_COLUMNS], slopes[FV_STEM_COLUMNS];
    int tap_offsets[FV_STEM_MAX_TAPS];
};

__device__ __forceinline__ void compute_row(const fv_conv_stem_args &args, const fv_place &tile,
                                            const uint2 *halo, const stem_constants &constants)
{
    const fv_conv_source &source = args.source;
    const fv_conv_ending &ending = args.ending;
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int y = tile.y * FV_STEM_HEIGHT + warp, x = tile.x * FV_STEM_WIDTH + lane / 4;
    if (y >= ending.height) return;
    const uint2 *first_taps =
        halo + warp * source.down.stride * args.halo_width.value + lane / 4 * source.across.stride;
    lane_pixels pixels[UNITS];
#pragma unroll
    for (int unit = 0; unit < UNITS; unit++)
        pixels[unit] = pixels_at(ending, tile.image, y, x + unit * 16);

    const int first_column = blockIdx.y * FV_STEM_COLUMNS;
    const int columns = min(source.columns - first_column, (int)FV_STEM_COLUMNS);
    for (int column = lane % 4 * LANE_CHANNELS; column < columns; column += FV_CONV_GROUP) {
        const int channel = first_column + column;
        warp_sums<UNITS, 1> sums;
        sums.start(ending, pixels, channel, constants.bias + column);
        multiply_group(source, sums, first_taps, constants.tap_offsets, channel / FV_CONV_GROUP);
        sums.finish(ending, pixels, channel, constants.slopes + column);
    }
}

} // namespace

extern "C" __global__ void __launch_bounds__(THREADS, FV_STEM_RESIDENT_BLOCKS)
    fv_conv_stem(const fv_conv_stem_args args)
{
    static_assert(FV_STEM_MAX_TAPS == THREADS);
    __shared__ __align__(16) stem_constants constants;
    uint2 *halo = fv_dynamic_shared<uint2>();
    stage_constants(args.ending, blockIdx.y * FV_STEM_COLUMNS, FV_STEM_COLUMNS, THREADS,
                    constants.bias, constants.slopes);
    constants.tap_offsets[threadIdx.x] = tap_offset(args, threadIdx.x);
    fv_wait_for_previous();
    fv_release_next();
    halo_part part;
    part.start(args, fv_place_in(args.tiles, blockIdx.x), 0);
    for (uint32_t index = blockIdx.x; index < args.tiles.count; index += gridDim.x) {
        const fv_place tile = fv_place_in(args.tiles, index);
        part.land(args, halo, 0);
#pragma unroll 1
        for (int first = AHEAD * THREADS; first < args.halo_pixels; first += AHEAD * THREADS) {
            part.start(args, tile, first);
            part.land(args, halo, first);
        }
        if (index + gridDim.x < args.tiles.count)
            part.start(args, fv_place_in(args.tiles, index + gridDim.x), 0);
        __syncthreads();
        compute_row(args, tile, halo, constants);
        __syncthreads();
    }
}
