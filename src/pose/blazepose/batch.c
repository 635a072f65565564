#include "pose/blazepose/batch.h"

#include "core/arith.h"
#include "core/error.h"

enum { MAX_CPU_BATCH = 8 };

static const struct {
    fv_warp_style style;
    size_t result_bytes;
} roles[] = {
    [FV_BLAZE_DETECTOR] = {{FV_BLAZE_TILE_SIDE, FV_BLAZE_TILE_SIDE, .round = true,
                            .scale = 2.0f / 255, .offset = -1},
                           sizeof(fv_blaze_hits)},
    [FV_BLAZE_LANDMARKER] = {{FV_BLAZE_CROP_SIDE, FV_BLAZE_CROP_SIDE, .replicate = true,
                              .round = true, .scale = 1.0f / 255},
                             sizeof(fv_blaze_body)},
};

fv_status fv_blaze_prepare(fv_context *context, const fv_graph *graph, fv_blaze_role role,
                           fv_precision precision, fv_blaze_network *network, fv_error *err)
{
    fv_id fetches[FV_BLAZE_MAX_FETCHES];
    *network = (fv_blaze_network){.role = role,
                                  .fetch_count = fv_blaze_find_fetches(graph, role, fetches)};
    const fv_program_options options = {.precision = precision,
                                        .feeds = &graph->inputs.items[0].value,
                                        .feed_count = 1,
                                        .fetches = fetches,
                                        .fetch_count = network->fetch_count};
    return fv_program_create(context, graph, &options, &network->program, err);
}

/* Batches are powers of two, so that plans stay few. A GPU takes everything at once, padded. A CPU
 * pays in full for padding, so there the batch is split. */
static size_t batch_size(const fv_workspace *workspace, size_t count)
{
    size_t size = 1;
    while (workspace->queue ? size < count : size < MAX_CPU_BATCH && 2 * size <= count) size *= 2;
    return size;
}

/* Of the `size` images of the run, the first `count` are wanted. */
static fv_status run_batch(const fv_blaze_network *network, const fv_run *run,
                           const fv_frame *frame, const fv_affine *maps, size_t count, size_t size,
                           void *results, fv_error *err)
{
    fv_blaze_outputs outputs = {.results = results, .least_logit = network->least_logit};
    for (size_t i = 0; i < network->fetch_count; i++) {
        const fv_view fetch = fv_run_fetch(run, i);
        FV_TRY(fv_blaze_check_fetch(network->role, i, &fetch, size, err));
        outputs.fetches[i] = fetch.data;
    }
    fv_affine padded[FV_BLAZE_MAX_BATCH];
    for (size_t i = 0; i < size; i++) padded[i] = maps[i < count ? i : 0];
    FV_TRY(fv_warp(run->workspace, frame, &roles[network->role].style, padded, size,
                   fv_run_feed(run, 0).data, err));
    FV_TRY(fv_run_execute(run, err));
    FV_TRY(fv_blaze_read_outputs(run->workspace, network->role, &outputs, count, err));
    return fv_run_wait(run, err);
}

fv_status fv_blaze_run(const fv_blaze_network *network, fv_workspace *workspace,
                       const fv_frame *frame, const fv_affine *maps, size_t count, void **results,
                       fv_error *err)
{
    const size_t result_bytes = roles[network->role].result_bytes;
    const int64_t side = roles[network->role].style.width;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_PINNED, count * result_bytes, results, err));
    for (size_t first = 0, size; first < count; first += size) {
        size = batch_size(workspace, count - first);
        const fv_view feed =
            fv_view_dense(FV_FLOAT32, &FV_SHAPE((int64_t)size, side, side, 3), NULL);
        fv_run run;
        FV_TRY(fv_workspace_check(workspace, err));
        FV_TRY(fv_run_begin(network->program, workspace, &feed, &run, err));
        const fv_status status =
            run_batch(network, &run, frame, maps + first, fv_min(count - first, size), size,
                      (char *)*results + first * result_bytes, err);
        fv_run_end(&run);
        FV_TRY(status);
    }
    return FV_OK;
}
