/* Chooses the grid for a pass. */
#include "core/arith.h"
#include "match/cuda/launch.h"
#include "match/searcher.h"

extern const fv_cuda_module fv_module_match_pass;

/* For each multiprocessor. */
enum { FEWEST_BLOCKS = 3, MOST_BLOCKS = 48 };

/* Threads that share an ask contend for its results, so each gets at least 32 rows. */
enum { FEWEST_ASKS = 8, ROWS_FOR_A_THREAD = 32 };

fv_status fv_pass_on_cuda(fv_cuda_queue *queue, const fv_pass *pass, fv_error *err)
{
    fv_match_launch launch = {*pass, FV_MATCH_THREADS / FV_MATCH_REGION_LANES};
    fv_cuda_kernel kernel = {&fv_module_match_pass, "fv_match_region_pass",
                             .block = {FV_MATCH_THREADS}};
    const int64_t asks = pass->ask_count;
    if (!pass->in_region) {
        const int64_t processors = fv_cuda_describe(fv_cuda_queue_device(queue))->multiprocessors;
        const int64_t tiles = fv_ceil_div(pass->searched_count, FV_MATCH_TILE_ROWS);
        int64_t size = FV_MATCH_THREADS;
        while (size / 2 >= asks ||
               (size > FEWEST_ASKS && fv_ceil_div(asks, size) * tiles < FEWEST_BLOCKS * processors))
            size /= 2;
        const int64_t slices =
            fv_min(pass->searched_count * size / FV_MATCH_THREADS / ROWS_FOR_A_THREAD,
                   MOST_BLOCKS * processors / fv_ceil_div(asks, size));
        launch.block_asks = size;
        kernel.grid[1] = fv_clamp(slices, 1, tiles);
        kernel.name =
            pass->norm == FV_MATCH_HAMMING ? "fv_match_bits_pass" : "fv_match_fields_pass";
    }
    kernel.grid[0] = fv_ceil_div(asks, launch.block_asks);
    return fv_cuda_launch(queue, &kernel, &launch, sizeof launch, err);
}
