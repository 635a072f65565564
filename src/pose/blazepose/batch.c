#include "pose/blazepose/batch.h"

#include "core/arith.h"
#include "core/error.h"

enum { MAX_CPU_BATCH = 8 };

fv_status fv_blaze_prepare(fv_context *context, const fv_graph *graph, fv_blaze_role role,
                           size_t extras, fv_precision precision, fv_blaze_network *network,
                           fv_error *err)
{
    const fv_blaze_design *design = fv_blaze_design_of(role);
    *network = (fv_blaze_network){.role = role, .fetch_count = design->least_fetches + extras};
    fv_id fetches[FV_BLAZE_MAX_FETCHES];
    if (!fv_blaze_find_fetches(graph, role, network->fetch_count, fetches))
        return fv_fail(err, FV_ERR_FORMAT,
                       "%s lacks the outputs for masks and metres. Use the %s of `foveal models "
                       "pull %s`.",
                       graph->path, design->file, design->model);
    const fv_program_options options = {.precision = precision,
                                        .feeds = &graph->inputs.items[0].value,
                                        .feed_count = 1,
                                        .fetches = fetches,
                                        .fetch_count = network->fetch_count};
    return fv_program_create(context, graph, &options, &network->program, err);
}

static size_t digest_bytes(fv_blaze_role role)
{
    if (role == FV_BLAZE_DETECTOR) return sizeof(fv_blaze_hits);
    return role == FV_BLAZE_LANDMARKER ? sizeof(fv_blaze_body) : 0;
}

/* Of one view; 0 for a fetch that is digested. */
static size_t fetched_values(const fv_blaze_network *network, size_t fetch)
{
    const fv_blaze_design *design = fv_blaze_design_of(network->role);
    if (digest_bytes(network->role) && fetch < design->least_fetches) return 0;
    return (size_t)fv_shape_elements(&design->fetches[fetch]);
}

float *fv_blaze_fetched(const fv_blaze_network *network, const fv_blaze_results *results,
                        size_t fetch, size_t view)
{
    return results->fetches[fetch] + view * fetched_values(network, fetch);
}

static fv_status reserve_results(const fv_blaze_network *network, fv_workspace *workspace,
                                 size_t count, fv_blaze_results *results, fv_error *err)
{
    size_t bytes = digest_bytes(network->role);
    for (size_t i = 0; i < network->fetch_count; i++)
        bytes += fetched_values(network, i) * sizeof(float);
    FV_TRY(
        fv_workspace_reserve(workspace, FV_SLOT_JOB_PINNED, count * bytes, &results->digests, err));
    float *next = (float *)results->digests + count * digest_bytes(network->role) / sizeof(float);
    for (size_t i = 0; i < network->fetch_count; i++) {
        results->fetches[i] = next;
        next += count * fetched_values(network, i);
    }
    return FV_OK;
}

/* Batches are powers of two, so that plans stay few. A GPU takes everything at once, padded; for
 * the body's networks, whose padding costs most, it also has the sizes halfway between. A CPU pays
 * in full for padding, so there the batch is split. */
static size_t batch_size(const fv_workspace *workspace, fv_blaze_role role, size_t count)
{
    size_t size = 1;
    while (workspace->queue ? size < count : size < MAX_CPU_BATCH && 2 * size <= count) size *= 2;
    const bool is_body = role == FV_BLAZE_DETECTOR || role == FV_BLAZE_LANDMARKER;
    return workspace->queue && is_body && count <= size / 4 * 3 ? size / 4 * 3 : size;
}

/* Of the `size` images of a run, `count` are wanted: the views from `first` on. */
typedef struct batch {
    size_t first, count, size;
} batch;

static fv_status run_batch(const fv_blaze_network *network, const fv_run *run,
                           const fv_frame *frame, const fv_affine *maps, batch b,
                           const fv_blaze_results *results, fv_error *err)
{
    const fv_blaze_role role = network->role;
    fv_blaze_outputs outputs = {.results = (char *)results->digests + b.first * digest_bytes(role),
                                .least_logit = network->least_logit};
    for (size_t i = 0; i < network->fetch_count; i++) {
        const fv_view fetch = fv_run_fetch(run, i);
        FV_TRY(fv_blaze_check_fetch(role, i, &fetch, b.size, err));
        outputs.fetches[i] = fetch.data;
    }
    fv_affine padded[FV_BLAZE_MAX_BATCH];
    for (size_t i = 0; i < b.size; i++) padded[i] = maps[b.first + (i < b.count ? i : 0)];
    FV_TRY(fv_warp(run->workspace, frame, &fv_blaze_design_of(role)->input, padded, b.size,
                   fv_run_feed(run, 0).data, err));
    FV_TRY(fv_run_execute(run, err));
    if (digest_bytes(role))
        FV_TRY(fv_blaze_read_outputs(run->workspace, role, &outputs, b.count, err));
    for (size_t i = 0; i < network->fetch_count; i++) {
        const size_t bytes = b.count * fetched_values(network, i) * sizeof(float);
        if (!bytes) continue;
        FV_TRY(fv_workspace_copy(run->workspace, fv_blaze_fetched(network, results, i, b.first),
                                 outputs.fetches[i], bytes, err));
    }
    return fv_run_wait(run, err);
}

fv_status fv_blaze_run(const fv_blaze_network *network, fv_workspace *workspace,
                       const fv_frame *frame, const fv_affine *maps, size_t count,
                       fv_blaze_results *results, fv_error *err)
{
    const int64_t side = fv_blaze_design_of(network->role)->input.width;
    FV_TRY(reserve_results(network, workspace, count, results, err));
    for (batch b = {0}; b.first < count; b.first += b.size) {
        b.size = batch_size(workspace, network->role, count - b.first);
        b.count = fv_min(count - b.first, b.size);
        const fv_view feed =
            fv_view_dense(FV_FLOAT32, &FV_SHAPE((int64_t)b.size, side, side, 3), NULL);
        fv_run run;
        FV_TRY(fv_workspace_check(workspace, err));
        FV_TRY(fv_run_begin(network->program, workspace, &feed, &run, err));
        const fv_status status = run_batch(network, &run, frame, maps, b, results, err);
        fv_run_end(&run);
        FV_TRY(status);
    }
    return FV_OK;
}
