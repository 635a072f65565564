/* Any dense or banded convolution as an implicit matrix product, with mma.sync.
 * Matches:  the reference, within float16 rounding; sums are float32, in a fixed order.
 * Launch:   one block for each tile of rows (pixels) and columns, columns first; a warp takes 32
 *           columns and 16 to 64 rows.
 * Memory:   a ring of stages, each one tap of one chunk: the rows' lines, then the columns'.
 * Barriers: one for each stage, which both publishes it and frees the stage before it.
 * Measured: H100, 3x3, 256 to 256 channels at 92x164: 300 TFLOP/s.
 * Dropped:  on that card, two sets of warps that share the steps of a small tile (8% slower), and
 *           copies spread among the steps (4% slower). */
#include "ops/conv/cuda/mma.cuh"

namespace
{

constexpr int LINE = FV_CONV_LINE_BYTES, PIECE = FV_CONV_PIECE_BYTES, LINE_PIECES = LINE / PIECE;

struct position {
    int image, y, x;
};

/* Rows are pixels in order. With a pool, 16 rows are four windows in order: tops, then bottoms. */
__device__ __forceinline__ int window_of_row(int row)
{
    return row / 16 * 4 + row % 8 / 2;
}

__device__ __forceinline__ bool row_exists(const fv_conv_gemm_args &args, int row)
{
    return args.ending.pools ? window_of_row(row) < args.pixels / 4 : row < args.pixels;
}

__device__ __forceinline__ position position_of_row(const fv_conv_ending &ending, int row)
{
    const int shift = ending.pools;
    const unsigned index = shift ? window_of_row(row) : row;
    const unsigned width = ending.width >> shift, height = ending.height >> shift;
    const int line = index / width, image = line / height;
    const int y = line - image * height, x = index - line * width;
    return {image, (y << shift) + (row / 8 & shift), (x << shift) + (row & shift)};
}

__device__ __forceinline__ lane_pixels pixels_of_row(const fv_conv_gemm_args &args, int row)
{
    const fv_conv_ending &ending = args.ending;
    if (!row_exists(args, row)) return {NO_PIXEL, NO_PIXEL, NO_PIXEL};
    if (!ending.pools) return {row, row + 8 < args.pixels ? row + 8 : NO_PIXEL, NO_PIXEL};
    const position at = position_of_row(ending, row);
    const int upper = (at.image * ending.height + at.y) * ending.width + at.x;
    return {upper, upper + ending.width, row % 2 ? NO_PIXEL : window_of_row(row)};
}

template <int UNITS>
__device__ __forceinline__ void find_pixels(const fv_conv_gemm_args &args, int row,
                                            lane_pixels (&pixels)[UNITS])
{
#pragma unroll
    for (int unit = 0; unit < UNITS; unit++) pixels[unit] = pixels_of_row(args, row + unit * 16);
}

/* Walks through chunks and taps. A thread always copies the same piece of the same lines. */
template <int ROWS, int COLUMNS, int THREADS> struct stage_loader {
    static constexpr int PASS_LINES = THREADS / LINE_PIECES;
    static constexpr int ROW_PASSES = ROWS / PASS_LINES, COLUMN_PASSES = COLUMNS / PASS_LINES;
    static_assert(ROWS % PASS_LINES == 0 && COLUMNS % PASS_LINES == 0 && PASS_LINES % 8 == 0);

    const fv_conv_source &source;
    const uint16_t *x, *filters;
    int top[ROW_PASSES], left[ROW_PASSES];
    unsigned corner[ROW_PASSES]; /* the first tap's pixel; it wraps round in the padding */
    int tap_y = 0, tap_x = 0, channel;
    piece_copy copies[ROW_PASSES + COLUMN_PASSES];

    __device__ __forceinline__ stage_loader(const fv_conv_gemm_args &args, int first_row,
                                            int first_column)
        : source(args.source), channel(threadIdx.x % LINE_PIECES * 8)
    {
        x = (const uint16_t *)source.x + (first_column & source.band_mask);
        filters = (const uint16_t *)source.filters + (int64_t)first_column * FV_CONV_CHUNK +
                  threadIdx.x * 8;
#pragma unroll
        for (int i = 0; i < ROW_PASSES; i++) {
            const int row = first_row + i * PASS_LINES + threadIdx.x / LINE_PIECES;
            const position at = position_of_row(args.ending, row);
            top[i] = row_exists(args, row) ? at.y * source.down.stride - source.down.before
                                           : source.down.in;
            left[i] = at.x * source.across.stride - source.across.before;
            corner[i] = ((unsigned)at.image * source.down.in + top[i]) * source.across.in + left[i];
        }
    }

    __device__ __forceinline__ static char *place(char *stage, int pass)
    {
        const int line = threadIdx.x / LINE_PIECES;
        const int swizzle = pass < ROW_PASSES ? line % 8 : 0;
        return stage + pass * PASS_LINES * LINE + (threadIdx.x ^ swizzle) * PIECE;
    }

    __device__ __forceinline__ void start(char *stage)
    {
        const unsigned dy = tap_y * source.down.dilation, dx = tap_x * source.across.dilation;
        const int count = min(source.channels - channel, 8);
#pragma unroll
        for (int i = 0; i < ROW_PASSES; i++) {
            const bool reads = count > 0 && top[i] + dy < (unsigned)source.down.in &&
                               left[i] + dx < (unsigned)source.across.in;
            const unsigned pixel = corner[i] + dy * source.across.in + dx;
            const uint64_t offset = reads ? (uint64_t)pixel * (unsigned)source.pitch + channel : 0;
            copies[i].start(place(stage, i), x + offset, reads ? count : 0);
        }
#pragma unroll
        for (int i = ROW_PASSES; i < ROW_PASSES + COLUMN_PASSES; i++)
            copies[i].start(place(stage, i), filters + (i - ROW_PASSES) * THREADS * 8, 8);
        advance();
    }

    __device__ __forceinline__ void land(char *stage) const
    {
#pragma unroll
        for (int i = 0; i < ROW_PASSES + COLUMN_PASSES; i++) copies[i].land(place(stage, i));
    }

    __device__ __forceinline__ void advance()
    {
        filters += (int64_t)source.columns * FV_CONV_CHUNK;
        if (++tap_x < source.across.taps) return;
        tap_x = 0;
        if (++tap_y < source.down.taps) return;
        tap_y = 0;
        channel += FV_CONV_CHUNK;
    }
};

/* `rows` and `columns` point at the warp's first lines. */
template <int UNITS>
__device__ __forceinline__ void multiply_step(warp_sums<UNITS, 1> &sums, const char *rows,
                                              const char *columns, int step)
{
    const int lane = threadIdx.x % 32;
    const char *a = rows + lane % 16 * LINE + ((2 * step + lane / 16) ^ lane % 8) * PIECE;
    const char *b = columns + (lane / 16 * 8 + lane % 8) * LINE +
                    ((2 * step + lane / 8 % 2) ^ lane % 8) * PIECE;
    const uint4 filters[2] = {load_matrices(b), load_matrices(b + 16 * LINE)};
#pragma unroll
    for (int unit = 0; unit < UNITS; unit++)
        multiply_unit(sums.unit(unit), load_matrices(a + unit * 16 * LINE), filters);
}

template <int UNITS>
__device__ __forceinline__ void multiply_stage(warp_sums<UNITS, 1> &sums, const char *rows,
                                               const char *columns, int channels_left)
{
    if (channels_left > FV_CONV_CHUNK - FV_CONV_STEP) {
#pragma unroll
        for (int step = 0; step < FV_CONV_CHUNK / FV_CONV_STEP; step++)
            multiply_step(sums, rows, columns, step);
        return;
    }
#pragma unroll 1
    for (int step = 0; step * FV_CONV_STEP < channels_left; step++)
        multiply_step(sums, rows, columns, step);
}

template <int ROWS, int COLUMNS, int WARPS>
__device__ __forceinline__ void convolve(const fv_conv_gemm_args &args)
{
    constexpr int WARPS_ACROSS = COLUMNS / FV_CONV_GROUP, UNITS = ROWS / 16 * WARPS_ACROSS / WARPS;
    constexpr int STAGE_BYTES = (ROWS + COLUMNS) * LINE;
    float *bias = fv_dynamic_shared<float>(), *slopes = bias + COLUMNS;
    char *stages = (char *)(slopes + COLUMNS);

    const fv_conv_ending &ending = args.ending;
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int first_row = blockIdx.x / args.column_tiles * ROWS;
    const int first_column = blockIdx.x % args.column_tiles * COLUMNS;
    const int warp_row = warp / WARPS_ACROSS * UNITS * 16;
    const int warp_column = warp % WARPS_ACROSS * FV_CONV_GROUP;
    const int lane_row = first_row + warp_row + lane / 4;
    const int lane_column = warp_column + lane % 4 * LANE_CHANNELS;
    const int taps = args.source.down.taps * args.source.across.taps;
    const int rounds = (args.source.channels + FV_CONV_CHUNK - 1) / FV_CONV_CHUNK * taps;

    stage_loader<ROWS, COLUMNS, WARPS * 32> loader(args, first_row, first_column);
    stage_constants(ending, first_column, COLUMNS, WARPS * 32, bias, slopes);
    __syncthreads();
    fv_wait_for_previous();
    fv_release_next();
    for (int round = 0; round < COPY_STAGES - 1; round++) {
        if (round < rounds) {
            loader.start(stages + round * STAGE_BYTES);
            loader.land(stages + round * STAGE_BYTES);
        }
        close_copy_batch();
    }

    warp_sums<UNITS, 1> sums;
    lane_pixels pixels[UNITS];
    if (ending.residual_channels) find_pixels(args, lane_row, pixels);
    sums.start(ending, pixels, first_column + lane_column, bias + lane_column);

    int channels_left = args.source.channels, tap = 0, reading = 0, writing = COPY_STAGES - 1;
    for (int round = 0; round < rounds; round++) {
        wait_for_copies<COPY_STAGES - 2>();
        __syncthreads();
        const bool loads = round + COPY_STAGES - 1 < rounds;
        if (loads) loader.start(stages + writing * STAGE_BYTES);
        close_copy_batch();
        const char *stage = stages + reading * STAGE_BYTES;
        multiply_stage(sums, stage + warp_row * LINE, stage + (ROWS + warp_column) * LINE,
                       channels_left);
        if (loads) loader.land(stages + writing * STAGE_BYTES);
        writing = reading;
        reading = reading + 1 < COPY_STAGES ? reading + 1 : 0;
        if (++tap == taps) tap = 0, channels_left -= FV_CONV_CHUNK;
    }

    find_pixels(args, lane_row, pixels); /* again, to spare the loop their registers */
    sums.finish(ending, pixels, first_column + lane_column, slopes + lane_column);
}

/* Turing's shared memory holds one block of the larger tiles, which may then have every register.
 */
constexpr int resident_blocks(int warps)
{
    return COPY_STAGES < FV_GEMM_STAGES ? 1 : warps == 8 ? 2 : 3;
}

} // namespace

#define GEMM_KERNEL(ROWS, COLUMNS, WARPS)                                            \
    extern "C" __global__ void __launch_bounds__(WARPS * 32, resident_blocks(WARPS)) \
        fv_conv_gemm_##ROWS##x##COLUMNS(const fv_conv_gemm_args args)                \
    {                                                                                \
        convolve<ROWS, COLUMNS, WARPS>(args);                                        \
    }

GEMM_KERNEL(128, 128, 8)
GEMM_KERNEL(128, 64, 4)
GEMM_KERNEL(64, 64, 4)
GEMM_KERNEL(64, 32, 4)
