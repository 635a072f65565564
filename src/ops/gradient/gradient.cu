/* The gradients of filters and pools. No sum is atomic, so every run gives the same bits. */
#include "ops/cuda/packs.cuh"
#include "ops/gradient/gradient_cuda.h"

FV_DEVICE float element(const fv_rows &rows, int64_t pixel, int channel)
{
    return fv_load<1>(rows, pixel * rows.pitch + channel).v[0];
}

/* What a row of the filter multiplies: its tap's place in a patch, and its channel of x. */
struct source {
    int y, x, channel;
};

FV_DEVICE source source_of(const fv_gradient_geometry &g, int group, int row)
{
    const int tap = row / g.group_in;
    return {tap / g.across.taps * g.down.dilation - g.down.before,
            tap % g.across.taps * g.across.dilation - g.across.before,
            group * g.group_in + row % g.group_in};
}

FV_DEVICE float patch_element(const fv_gradient_args &args, const source &from, uint32_t pixel)
{
    const fv_gradient_geometry &g = args.geometry;
    const fv_place at = fv_place_in(args.grid, pixel);
    const int y = at.y * g.down.stride + from.y, x = at.x * g.across.stride + from.x;
    if (y < 0 || y >= g.down.in || x < 0 || x >= g.across.in) return 0.0f;
    return element(args.x, (at.image * g.down.in + y) * g.across.in + x, from.channel);
}

/* Launch: a block for each square of each group, along x, and each chunk, along y. A thread sums
 *         4x4 weights.
 * Barriers: one after both operands' tiles are in shared memory, one before they are replaced. */
FV_OP_KERNEL(fv_filter_gradient_squares, fv_gradient_args)
{
    constexpr int SIDE = FV_GRADIENT_SIDE, DEPTH = FV_GRADIENT_DEPTH, EACH = 4;
    static_assert(SIDE * SIDE == FV_OP_THREADS * EACH * EACH, "the threads cover a square");
    __shared__ fv_stored<float, EACH> left[DEPTH][SIDE / EACH], right[DEPTH][SIDE / EACH];
    fv_release_next();
    const fv_gradient_geometry &g = args.geometry;
    const uint32_t across = (g.group_out - 1) / SIDE + 1, down = (g.rows - 1) / SIDE + 1;
    const uint32_t column = blockIdx.x % across * SIDE, row = blockIdx.x / across % down * SIDE;
    const int group = blockIdx.x / across / down, loads = threadIdx.x % SIDE;
    const bool has_row = row + loads < uint32_t(g.rows);
    const bool has_column = column + loads < uint32_t(g.group_out);
    const source from = source_of(g, group, has_row ? row + loads : 0);
    const int own_row = threadIdx.x / (SIDE / EACH), own_column = threadIdx.x % (SIDE / EACH);
    const uint32_t first = blockIdx.y * args.chunk_pixels;
    const uint32_t end = min(first + args.chunk_pixels, uint32_t(g.pixels));
    fv_wait_for_previous();

    float sums[EACH][EACH] = {};
    for (uint32_t start = first; start < end; start += DEPTH) {
        for (int i = threadIdx.x / SIDE; i < DEPTH; i += FV_OP_THREADS / SIDE) {
            const uint32_t pixel = start + i;
            left[i][loads / EACH].v[loads % EACH] =
                has_row && pixel < end ? patch_element(args, from, pixel) : 0.0f;
            right[i][loads / EACH].v[loads % EACH] =
                has_column && pixel < end
                    ? element(args.dy, pixel, group * g.group_out + column + loads)
                    : 0.0f;
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            const fv_stored<float, EACH> a = left[i][own_row], b = right[i][own_column];
#pragma unroll
            for (int k = 0; k < EACH * EACH; k++)
                sums[k / EACH][k % EACH] =
                    fmaf(a.v[k / EACH], b.v[k % EACH], sums[k / EACH][k % EACH]);
        }
        __syncthreads();
    }
#pragma unroll
    for (int k = 0; k < EACH * EACH; k++) {
        const int64_t r = row + own_row * EACH + k / EACH,
                      c = column + own_column * EACH + k % EACH;
        if (r < g.rows && c < g.group_out)
            args.sums[(int64_t{blockIdx.y} * g.rows + r) * g.columns + group * g.group_out + c] =
                sums[k / EACH][k % EACH];
    }
}

/* For groups that would leave most of a square empty.
 * Launch: a thread for each weight, along x, and each chunk, along y. */
FV_OP_KERNEL(fv_filter_gradient_singles, fv_gradient_args)
{
    fv_release_next();
    const fv_gradient_geometry &g = args.geometry;
    const uint32_t index = fv_thread_number(), weights = g.rows * g.columns;
    fv_wait_for_previous();
    if (index >= weights) return;
    const int column = index % g.columns;
    const source from = source_of(g, column / g.group_out, index / g.columns);
    const uint32_t first = blockIdx.y * args.chunk_pixels;
    const uint32_t end = min(first + args.chunk_pixels, uint32_t(g.pixels));
    float sum = 0.0f;
    for (uint32_t pixel = first; pixel < end; pixel++)
        sum = fmaf(patch_element(args, from, pixel), element(args.dy, pixel, column), sum);
    args.sums[int64_t{blockIdx.y} * weights + index] = sum;
}

/* Launch: a thread for each weight. */
FV_OP_KERNEL(fv_filter_gradient_gather, fv_gradient_args)
{
    fv_release_next();
    const uint32_t index = fv_thread_number(), weights = args.geometry.rows * args.geometry.columns;
    fv_wait_for_previous();
    if (index >= weights) return;
    float sum = 0.0f;
    for (int64_t chunk = 0; chunk < args.chunks; chunk++) sum += args.sums[chunk * weights + index];
    fv_store(args.out, index / args.row_length * args.out.pitch + index % args.row_length,
             fv_repeat<1>(sum), args.overflow);
}

struct span {
    int first, end;
};

/* Along an axis without dilation: the windows that hold a position, and the positions of one. */
FV_DEVICE span windows_over(const fv_sweep &sweep, int position)
{
    const int padded = position + sweep.before;
    return {padded < sweep.taps ? 0 : (padded - sweep.taps) / sweep.stride + 1,
            min(padded / sweep.stride + 1, sweep.out)};
}

FV_DEVICE span positions_in(const fv_sweep &sweep, int window)
{
    const int origin = window * sweep.stride - sweep.before;
    return {max(origin, 0), min(origin + sweep.taps, sweep.in)};
}

FV_DEVICE bool is_first_maximum(const fv_gradient_args &args, const fv_place &at, const span &rows,
                                const span &columns)
{
    const int width = args.geometry.across.in, top = at.image * args.geometry.down.in;
    const int own = (top + at.y) * width + at.x;
    const float value = element(args.x, own, at.pack);
    for (int y = rows.first; y < rows.end; y++)
        for (int x = columns.first; x < columns.end; x++) {
            const int pixel = (top + y) * width + x;
            const float other = element(args.x, pixel, at.pack);
            if (pixel < own ? other >= value : other > value) return false;
        }
    return true;
}

/* Launch: a thread for each element of the result, which collects from the windows over it. */
FV_OP_KERNEL(fv_pool_gradient, fv_gradient_args)
{
    fv_release_next();
    const fv_gradient_geometry &g = args.geometry;
    fv_wait_for_previous();
    if (fv_thread_number() >= args.grid.count) return;
    const fv_place at = fv_place_in(args.grid, fv_thread_number());
    const span down = windows_over(g.down, at.y), across = windows_over(g.across, at.x);
    float sum = 0.0f;
    for (int y = down.first; y < down.end; y++)
        for (int x = across.first; x < across.end; x++) {
            const span rows = positions_in(g.down, y), columns = positions_in(g.across, x);
            const float amount =
                element(args.dy, (at.image * g.down.out + y) * g.across.out + x, at.pack);
            if (!args.x.data)
                sum += amount / (float(rows.end - rows.first) * (columns.end - columns.first));
            else if (is_first_maximum(args, at, rows, columns))
                sum += amount;
        }
    const int pixel = (at.image * g.down.in + at.y) * g.across.in + at.x;
    fv_store(args.out, pixel * args.out.pitch + at.pack, fv_repeat<1>(sum), args.overflow);
}
