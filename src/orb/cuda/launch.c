#include "orb/cuda/launch.h"

#include "core/arith.h"
#include "core/error.h"
#include "device/constants.h"
#include "orb/formulas.h"

extern const fv_cuda_module fv_module_orb;

_Static_assert(sizeof(fv_orb_plan) <= FV_MAX_CONSTANT_BYTES, "a plan is kept as constants");

/* A plan, with its copy on the device and the arena that it is run in. */
typedef struct placed_plan {
    const fv_orb_plan *plan;
    fv_constants constants;
    uint8_t *arena;
} placed_plan;

static fv_orb_stage stage_of(const fv_orb_plan *plan, int32_t level)
{
    if (level < 0)
        return (fv_orb_stage){plan->image_at, {plan->width, plan->height}, plan->pitch, {0}};
    const fv_orb_layer *layer = &plan->layers[level];
    return (fv_orb_stage){
        layer->pixels_at, {layer->level.width, layer->level.height}, layer->pitch, {0}};
}

/* Whether a block's spans of the first `count` stages are sure to fit its shared memory. */
static bool stages_fit(const fv_orb_stage *stages, int32_t count)
{
    double width = FV_ORB_RESIZE_WIDTH, height = FV_ORB_RESIZE_HEIGHT;
    for (int32_t s = count; s > 1; s--) {
        width = (width + 0.5) * stages[s].steps[0] + 3;
        height = (height + 0.5) * stages[s].steps[1] + 3;
    }
    return width <= FV_ORB_STAGE_WIDTH && height <= FV_ORB_STAGE_HEIGHT;
}

/* Takes as many levels from `first` on as follow from one another and fit one launch. */
static void chain_stages(const fv_orb_plan *plan, int32_t first, fv_orb_resize_args *args)
{
    args->stages[0] = stage_of(plan, plan->layers[first].level.source);
    for (int32_t l = first; l < plan->levels && args->count < FV_ORB_MAX_STAGES; l++) {
        if (l > first && plan->layers[l].level.source < 0) break;
        fv_orb_stage *stage = &args->stages[args->count + 1];
        *stage = stage_of(plan, l);
        for (int axis = 0; axis < 2; axis++)
            stage->steps[axis] = fv_orb_resize_step(stage[-1].sides[axis], stage->sides[axis]);
        if (!stages_fit(args->stages, args->count + 1)) break;
        args->count++;
    }
}

static fv_status record_levels(const placed_plan *placed, fv_cuda_queue *queue, fv_error *err)
{
    const fv_orb_plan *plan = placed->plan;
    for (int32_t l = 0; l < plan->levels;) {
        if (plan->layers[l].level.is_image) {
            l++;
            continue;
        }
        fv_orb_resize_args args = {.arena = placed->arena,
                                   .frame_bytes = plan->frame_bytes,
                                   .to_mask = plan->to_mask,
                                   .planes = 1 + plan->masked,
                                   .spread = plan->spread,
                                   .binary_mask = plan->layers[l].level.binary_mask};
        chain_stages(plan, l, &args);
        const int32_t *sides = args.stages[args.count].sides;
        const fv_cuda_kernel kernel = {.module = &fv_module_orb,
                                       .name = "fv_orb_resize",
                                       .grid = {fv_ceil_div(sides[0], FV_ORB_RESIZE_WIDTH),
                                                fv_ceil_div(sides[1], FV_ORB_RESIZE_HEIGHT),
                                                plan->frames * args.planes},
                                       .block = {32, FV_ORB_RESIZE_WARPS},
                                       .starts_early = true};
        FV_TRY(fv_cuda_launch(queue, &kernel, &args, sizeof args, err));
        l += args.count;
    }
    return FV_OK;
}

static int32_t count_tiles(const fv_orb_layer *layer)
{
    return layer->tile_columns * fv_ceil_div(layer->level.height, FV_ORB_TILE_HEIGHT);
}

static int32_t count_bands(const fv_orb_layer *layer)
{
    return layer->bands;
}

static int32_t count_one(const fv_orb_layer *layer)
{
    (void)layer;
    return 1;
}

typedef struct step {
    const char *kernel;
    uint32_t block[2];
    int32_t (*blocks_of_level)(const fv_orb_layer *layer); /* NULL: a warp for each keypoint */
} step;

/* Describing the caller's points takes the first alone. */
static const step steps[] = {{"fv_orb_corners", {32, FV_ORB_CORNER_WARPS}, count_tiles},
                             {"fv_orb_gather", {FV_ORB_GATHER_THREADS}, count_bands},
                             {"fv_orb_select", {FV_ORB_SELECT_THREADS}, count_one},
                             {"fv_orb_describe_found", {32, FV_ORB_DESCRIBE_WARPS}, NULL}};

static fv_status record_step(const placed_plan *placed, const step *what, fv_cuda_queue *queue,
                             fv_error *err)
{
    const fv_orb_plan *plan = placed->plan;
    fv_orb_args args = {placed->constants.device, placed->arena, plan->frame_bytes, {0}};
    int32_t blocks = 0;
    if (!what->blocks_of_level) blocks = fv_ceil_div(plan->usual_count, FV_ORB_DESCRIBE_WARPS);
    for (int32_t l = 0; what->blocks_of_level && l < plan->levels; l++) {
        if (plan->layers[l].level.searched || !plan->finds)
            blocks += what->blocks_of_level(&plan->layers[l]);
        args.block_ends[l] = blocks;
    }
    const fv_cuda_kernel kernel = {.module = &fv_module_orb,
                                   .name = what->kernel,
                                   .grid = {blocks, plan->frames},
                                   .block = {what->block[0], what->block[1]},
                                   .starts_early = true};
    return blocks ? fv_cuda_launch(queue, &kernel, &args, sizeof args, err) : FV_OK;
}

static fv_status record(const void *work, fv_cuda_queue *queue, fv_error *err)
{
    const placed_plan *placed = work;
    FV_TRY(record_levels(placed, queue, err));
    for (size_t i = 0; i < (placed->plan->finds ? FV_COUNT_OF(steps) : 1); i++)
        FV_TRY(record_step(placed, &steps[i], queue, err));
    return FV_OK;
}

static fv_orb_plane_source plane_source(const fv_frame *frame, uint8_t *plane)
{
    const fv_channel *first = &frame->channels[0];
    const bool is_grey = first->data == frame->channels[1].data;
    const bool aligned = ((uintptr_t)first->data | (uintptr_t)first->row_stride) % 4 == 0;
    return (fv_orb_plane_source){*frame, plane,
                                 is_grey && first->stride == 1 && !first->wide_bits && aligned};
}

static fv_status ingest(fv_cuda_queue *queue, const fv_orb_plan *plan, const fv_frame *frame,
                        const fv_orb_delivery *delivery, uint8_t *arena, fv_error *err)
{
    fv_orb_ingest_args args = {.sources = {plane_source(frame, arena + plan->image_at)},
                               .delivery = *delivery,
                               .arena = arena,
                               .pitch = plan->pitch,
                               .zeroed_words = plan->zeroed_bytes / 4};
    if (plan->masked)
        args.sources[1] = plane_source(frame + 1, arena + plan->image_at + plan->to_mask);
    const fv_cuda_kernel kernel = {.module = &fv_module_orb,
                                   .name = "fv_orb_ingest",
                                   .grid = {fv_ceil_div(plan->width, 4 * FV_ORB_INGEST_WORDS),
                                            fv_ceil_div(plan->height, FV_ORB_INGEST_ROWS),
                                            1 + plan->masked},
                                   .block = {FV_ORB_INGEST_WORDS, FV_ORB_INGEST_ROWS}};
    return fv_cuda_launch(queue, &kernel, &args, sizeof args, err);
}

static fv_status queue_plan(fv_workspace *workspace, placed_plan *placed, const fv_frame *frames,
                            const fv_orb_delivery *deliveries, fv_error *err)
{
    const fv_orb_plan *plan = placed->plan;
    const size_t plan_bytes = offsetof(fv_orb_plan, layers) + plan->levels * sizeof *plan->layers;
    void *arena;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_ARENA, plan->frames * plan->frame_bytes, &arena,
                                err));
    placed->arena = arena;
    FV_TRY(fv_workspace_constants(workspace, plan, plan_bytes, &placed->constants, err));
    for (int64_t i = 0; i < plan->frames; i++)
        FV_TRY(ingest(workspace->queue, plan, &frames[i * (1 + plan->masked)], &deliveries[i],
                      placed->arena + i * plan->frame_bytes, err));
    return fv_workspace_replay(workspace, placed->constants.key, record, placed, err);
}

fv_status fv_orb_queue_frames(fv_workspace *workspace, const fv_orb_plan *plan,
                              const fv_frame *frames, const fv_orb_delivery *deliveries,
                              fv_error *err)
{
    placed_plan placed = {.plan = plan};
    return queue_plan(workspace, &placed, frames, deliveries, err);
}

fv_status fv_orb_queue_sites(fv_workspace *workspace, const fv_orb_plan *plan,
                             const fv_frame *frame, const fv_orb_site *sites, size_t count,
                             uint8_t *descriptors, fv_error *err)
{
    placed_plan placed = {.plan = plan};
    const fv_orb_delivery nowhere = {0};
    FV_TRY(queue_plan(workspace, &placed, frame, &nowhere, err));
    const fv_orb_sites_args args = {placed.constants.device, placed.arena, sites, descriptors,
                                    (int64_t)count};
    const fv_cuda_kernel kernel = {.module = &fv_module_orb,
                                   .name = "fv_orb_describe_sites",
                                   .grid = {fv_ceil_div(count, FV_ORB_DESCRIBE_WARPS)},
                                   .block = {32, FV_ORB_DESCRIBE_WARPS}};
    return fv_cuda_launch(workspace->queue, &kernel, &args, sizeof args, err);
}
