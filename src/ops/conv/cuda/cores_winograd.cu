/* The two transforms round the products of a Winograd convolution: see cores_winograd.c.
 * Matches:  the reference, to about 1e-6 of the results' size for 3x3, and 5e-6 for 7x7.
 * Launch:   a thread for each channel of each tile, which holds all of its points.
 * Bound by: memory. So the matrices are arguments, and their zeros are multiplied too. */
#include "ops/conv/cuda/cores_ending.cuh"
#include "ops/conv/cuda/winograd_args.h"

namespace
{

/* The transpose of matrix * from, so that twice over it transforms both axes. */
template <int ROWS, int INNER, int COLUMNS>
FV_METHOD void turn(const fv_winograd_matrix &matrix, const float (&from)[INNER][COLUMNS],
                    float (&to)[COLUMNS][ROWS])
{
#pragma unroll
    for (int column = 0; column < COLUMNS; column++)
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float sum = 0;
#pragma unroll
            for (int i = 0; i < INNER; i++) sum += matrix.at[row][i] * from[i][column];
            to[column][row] = sum;
        }
}

/* The first of this thread's points; the others follow a row of channels apart. */
template <int SIDE> FV_METHOD float *points_of(const fv_winograd_args &args, int channel)
{
    return args.points + (fv_thread_number() - channel) * (SIDE * SIDE) + channel;
}

template <int TILE, int SIDE> FV_METHOD void transform_inputs(const fv_winograd_args &args)
{
    const fv_cores_args &layer = args.layer;
    fv_release_next();
    const fv_place tile = fv_place_in(layer.grid, args.first + fv_thread_number());
    const uint32_t top = tile.y * TILE - layer.down.before;
    const uint32_t left = tile.x * TILE - layer.across.before;
    fv_wait_for_previous();
    if (fv_thread_number() >= layer.grid.count) return;
    float values[SIDE][SIDE], turned[SIDE][SIDE];
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++) {
        const uint32_t y = top + i / SIDE, x = left + i % SIDE;
        const uint32_t pixel = (tile.image * layer.down.in + y) * layer.across.in + x;
        const float *from = (const float *)layer.x.data + fv_offset_in(layer.x, pixel, tile.pack);
        values[i / SIDE][i % SIDE] =
            fv_load_if<1>(y < layer.down.in && x < layer.across.in, from).v[0];
    }
    turn(args.matrix, values, turned);
    turn(args.matrix, turned, values);
    float *points = points_of<SIDE>(args, tile.pack);
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++)
        points[i * layer.grid.packs.value] = values[i / SIDE][i % SIDE];
}

/* Leaves each window's maximum in its first corner. */
template <int TILE> FV_METHOD void pool(fv_floats<TILE * TILE> &tile)
{
#pragma unroll
    for (int i = 0; i < TILE * TILE / 4; i++) {
        float *at = tile.v + i / (TILE / 2) * 2 * TILE + i % (TILE / 2) * 2;
        at[0] = fv_combine(FV_MAXIMUM, fv_combine(FV_MAXIMUM, at[0], at[1]),
                           fv_combine(FV_MAXIMUM, at[TILE], at[TILE + 1]));
    }
}

/* Visits the pixels of a tile that lie in the output, which is smaller by `SHRINK` if pooled. */
template <int TILE, int SHRINK, typename Visit>
FV_METHOD void for_pixels(const fv_cores_args &layer, const fv_place &tile, const fv_rows &rows,
                          Visit visit)
{
    const int height = layer.down.out / SHRINK, width = layer.across.out / SHRINK;
    constexpr int COUNT = TILE / SHRINK;
#pragma unroll
    for (int i = 0; i < COUNT * COUNT; i++) {
        const int y = tile.y * COUNT + i / COUNT, x = tile.x * COUNT + i % COUNT;
        const uint32_t pixel = (uint32_t(tile.image) * height + y) * width + x;
        if (y < height && x < width)
            visit((i / COUNT * TILE + i % COUNT) * SHRINK,
                  (float *)rows.data + fv_offset_in(rows, pixel, tile.pack));
    }
}

template <int TILE, int SIDE> FV_METHOD void transform_products(const fv_winograd_args &args)
{
    const fv_cores_args &layer = args.layer;
    fv_release_next();
    const fv_place tile = fv_place_in(layer.grid, args.first + fv_thread_number());
    fv_wait_for_previous();
    if (fv_thread_number() >= layer.grid.count) return;
    const float bias = fv_bias_of(layer, tile.pack), slope = fv_slope_of(layer, tile.pack);
    const float *points = points_of<SIDE>(args, tile.pack);
    float values[SIDE][SIDE], turned[SIDE][TILE], sums[TILE][TILE];
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++)
        values[i / SIDE][i % SIDE] = points[i * layer.grid.packs.value];
    fv_floats<TILE *TILE> out = {};
    if (tile.pack < layer.residual_channels)
        for_pixels<TILE, 1>(layer, tile, layer.residual, [&](int i, float *at) { out.v[i] = *at; });
    turn(args.matrix, values, turned);
    turn(args.matrix, turned, sums);
#pragma unroll
    for (int i = 0; i < TILE * TILE; i++) out.v[i] += sums[i / TILE][i % TILE] + bias;
    out = fv_activated(layer, out, fv_repeat<TILE * TILE>(slope));
    const auto store = [&](int i, float *at) { *at = out.v[i]; };
    if (!args.pools) return for_pixels<TILE, 1>(layer, tile, layer.out, store);
    pool<TILE>(out);
    for_pixels<TILE, 2>(layer, tile, layer.out, store);
}

} // namespace

#define KERNEL(name, body)                                            \
    extern "C" __global__ void __launch_bounds__(FV_WINOGRAD_THREADS) \
        name(const fv_winograd_args args)                             \
    {                                                                 \
        body(args);                                                   \
    }
KERNEL(fv_winograd_3x3_inputs, (transform_inputs<4, 6>))
KERNEL(fv_winograd_3x3_products, (transform_products<4, 6>))
KERNEL(fv_winograd_7x7_inputs, (transform_inputs<2, 8>))
KERNEL(fv_winograd_7x7_products, (transform_products<2, 8>))
