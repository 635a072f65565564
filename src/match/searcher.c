#include "match/searcher.h"

#include "core/arith.h"
#include "core/error.h"

enum { ALIGNMENT = 256, ROW_ALIGNMENT = 16, MIN_BATCH = 1024 };
static const int64_t pairs_in_a_pass = 1LL << 32;

/* Hands out the parts of a slot. With no base, it only adds up their sizes. */
typedef struct layout {
    uint8_t *base;
    size_t bytes;
} layout;

static void *take(layout *memory, size_t bytes)
{
    void *part = memory->base && bytes ? memory->base + memory->bytes : NULL;
    memory->bytes += fv_round_up(bytes, ALIGNMENT);
    return part;
}

/* Points `*data` at a copy, once there is memory for it. */
static fv_status move(fv_workspace *workspace, layout *memory, const void **data, size_t bytes,
                      fv_error *err)
{
    void *copy = take(memory, bytes);
    if (!copy) return FV_OK;
    FV_TRY(fv_workspace_copy(workspace, copy, *data, bytes, err));
    *data = copy;
    return FV_OK;
}

static fv_status move_set(const fv_searcher *searcher, fv_descriptors *set, layout *host,
                          layout *device, fv_error *err)
{
    const bool on_device = set->memory == FV_MEMORY_DEVICE;
    const void *rows = set->rows, *positions = set->positions;
    if (!on_device || (uintptr_t)rows % ROW_ALIGNMENT)
        FV_TRY(move(searcher->workspace, device, &rows, set->count * FV_ORB_DESCRIPTOR_BYTES, err));
    if (on_device && searcher->options->region)
        FV_TRY(move(searcher->workspace, host, &positions,
                    (set->count - 1) * set->position_stride + sizeof(fv_position), err));
    set->rows = rows;
    set->positions = positions;
    return FV_OK;
}

static fv_bands take_bands(layout *memory, size_t rows)
{
    fv_bands bands = {.list = take(memory, rows * sizeof(fv_band))};
    bands.spots = take(memory, rows * sizeof(fv_spot));
    return bands;
}

static fv_status arrange(fv_searcher *searcher, size_t scratch_bytes, layout *host, layout *device,
                         fv_error *err)
{
    const fv_match_options *options = searcher->options;
    const size_t queries = searcher->query.count, train = searcher->train.count;
    const size_t banded = options->region ? fv_max(train, options->cross_check ? queries : 0) : 0;
    searcher->scratch = take(host, fv_max(scratch_bytes, 2 * banded * sizeof(fv_match_key)));
    searcher->host_bands = take_bands(host, banded);
    if (!searcher->workspace->queue) return FV_OK;

    searcher->device_bands = take_bands(device, banded);
    const void *mask = options->mask;
    if (mask && searcher->query.memory != FV_MEMORY_DEVICE)
        FV_TRY(move(searcher->workspace, device, &mask,
                    (queries - 1) * options->mask_stride + train, err));
    searcher->mask = mask;
    FV_TRY(move_set(searcher, &searcher->query, host, device, err));
    return move_set(searcher, &searcher->train, host, device, err);
}

/* Generously, as counts differ a little from frame to frame and GPU memory is slow to get. */
static fv_status reserve(fv_workspace *workspace, fv_slot slot, size_t bytes, void **out,
                         fv_error *err)
{
    return fv_workspace_reserve(workspace, slot, fv_round_up(bytes, 1 << 18), out, err);
}

static fv_status provide(fv_workspace *workspace, fv_slot slot, layout *memory, fv_error *err)
{
    void *base = NULL;
    if (memory->bytes) FV_TRY(reserve(workspace, slot, memory->bytes, &base, err));
    *memory = (layout){base, 0};
    return FV_OK;
}

fv_status fv_searcher_open(fv_searcher *searcher, fv_workspace *workspace,
                           const fv_match_request *request, size_t scratch_bytes, fv_error *err)
{
    *searcher = (fv_searcher){.workspace = workspace,
                              .options = &request->options,
                              .query = request->query,
                              .train = request->train,
                              .mask = request->options.mask};
    layout host = {0}, device = {0};
    FV_TRY(arrange(searcher, scratch_bytes, &host, &device, err));
    FV_TRY(provide(workspace, FV_SLOT_JOB_HOST, &host, err));
    FV_TRY(provide(workspace, FV_SLOT_IMAGES, &device, err));
    FV_TRY(arrange(searcher, scratch_bytes, &host, &device, err));
    return request->options.region ? fv_workspace_wait(workspace, err) : FV_OK; /* for positions */
}

static fv_status make_bands(fv_searcher *searcher, const fv_descriptors *set, bool reversed,
                            fv_error *err)
{
    const fv_match_options *options = searcher->options;
    const bool stereo = options->region == FV_MATCH_STEREO;
    const float low = stereo ? options->min_disparity : -options->window_radius;
    const float high = stereo ? options->max_disparity : options->window_radius;
    fv_bands *bands = &searcher->pass.bands;
    *bands = searcher->host_bands;
    bands->min_dx = reversed ? -high : low;
    bands->max_dx = reversed ? -low : high;
    bands->max_dy = stereo ? options->row_tolerance : options->window_radius;
    fv_bands_build(bands, set->positions, set->position_stride, set->count, searcher->scratch);
    fv_workspace *workspace = searcher->workspace;
    if (!workspace->queue) return FV_OK;

    bands->list = searcher->device_bands.list;
    bands->spots = searcher->device_bands.spots;
    FV_TRY(fv_workspace_copy(workspace, bands->list, searcher->host_bands.list,
                             bands->count * sizeof(fv_band), err));
    return fv_workspace_copy(workspace, bands->spots, searcher->host_bands.spots,
                             bands->spot_count * sizeof(fv_spot), err);
}

fv_status fv_searcher_aim(fv_searcher *searcher, bool reversed, fv_error *err)
{
    const fv_match_options *options = searcher->options;
    const fv_descriptors *searched = reversed ? &searcher->query : &searcher->train;
    searcher->asking = reversed ? &searcher->train : &searcher->query;
    searcher->batch = fv_clamp(pairs_in_a_pass / searched->count, MIN_BATCH, FV_SEARCHER_MAX_BATCH);
    searcher->pass = (fv_pass){.asking = searcher->asking->rows,
                               .searched = searched->rows,
                               .searched_count = searched->count,
                               .norm = options->norm,
                               .mask = searcher->mask,
                               .mask_asking_step = reversed ? 1 : options->mask_stride,
                               .mask_searched_step = reversed ? options->mask_stride : 1,
                               .in_region = options->region != FV_MATCH_ANYWHERE};
    return options->region ? make_bands(searcher, searched, reversed, err) : FV_OK;
}

fv_status fv_searcher_reserve(fv_searcher *searcher, size_t asks, size_t keys, fv_error *err)
{
    const size_t bytes = asks * sizeof(fv_ask) + keys * sizeof(fv_match_key);
    void *host, *device;
    FV_TRY(reserve(searcher->workspace, FV_SLOT_JOB_PINNED, bytes, &host, err));
    device = host;
    if (searcher->workspace->queue)
        FV_TRY(reserve(searcher->workspace, FV_SLOT_JOB_DEVICE, bytes, &device, err));
    searcher->asks = host;
    searcher->keys = (fv_match_key *)(searcher->asks + asks);
    searcher->pass.asks = device;
    searcher->pass.keys = (fv_match_key *)(searcher->pass.asks + asks);
    return FV_OK;
}

fv_ask fv_searcher_ask(const fv_searcher *searcher, uint32_t row, fv_match_key limit)
{
    fv_ask ask = {.limit = limit, .row = row};
    if (!searcher->pass.in_region) return ask;
    const fv_descriptors *set = searcher->asking;
    ask.position = fv_position_at(set->positions, set->position_stride, row);
    if (!fv_position_is_finite(ask.position)) ask.limit = 0;
    return ask;
}

fv_status fv_searcher_run(fv_searcher *searcher, fv_pass_goal goal, uint32_t count, fv_error *err)
{
    fv_workspace *workspace = searcher->workspace;
    fv_pass *pass = &searcher->pass;
    FV_TRY(fv_workspace_check(workspace, err));
    if (!count) return FV_OK;
    pass->goal = goal;
    pass->ask_count = count;
    if (!workspace->queue) return fv_pass_on_cpu(workspace, pass, err);

    const fv_ask *last = &searcher->asks[count - 1];
    const size_t ask_bytes = count * sizeof *last;
    const size_t key_bytes = (last->first + last->room) * sizeof(fv_match_key);
    const size_t both_bytes = (char *)searcher->keys - (char *)searcher->asks + key_bytes;
    FV_TRY(fv_workspace_copy(workspace, pass->asks, searcher->asks,
                             goal == FV_PASS_NEAREST ? both_bytes : ask_bytes, err));
    FV_TRY(fv_pass_on_cuda(workspace->queue, pass, err));
    FV_TRY(goal == FV_PASS_COUNT
               ? fv_workspace_copy(workspace, searcher->asks, pass->asks, ask_bytes, err)
               : fv_workspace_copy(workspace, searcher->keys, pass->keys, key_bytes, err));
    return fv_workspace_wait(workspace, err);
}
