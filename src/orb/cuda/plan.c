/* Lays out a frame's part of the arena. */
#include "core/arith.h"
#include "orb/cuda/launch.h"

#include <string.h>

enum { ALIGNMENT = 256, PITCH_MULTIPLE = 16, SPARE_KEYPOINTS = 64, MAX_USUAL_COUNT = 1 << 15 };

static size_t take(fv_orb_plan *plan, size_t bytes)
{
    const size_t at = plan->frame_bytes;
    plan->frame_bytes += fv_round_up(bytes, ALIGNMENT);
    return at;
}

static void place_tallies(fv_orb_plan *plan)
{
    take(plan, FV_ORB_TALLIES_AT);
    take(plan, plan->levels * sizeof(fv_orb_tally));
    for (fv_orb_layer *layer = plan->layers; layer < plan->layers + plan->levels; layer++)
        layer->strong_cells_at =
            take(plan, (size_t)layer->level.grid.columns * layer->level.grid.rows);
    plan->zeroed_bytes = plan->frame_bytes - FV_ORB_TALLIES_AT;
}

static void place_planes(fv_orb_plan *plan)
{
    plan->pitch = fv_round_up(plan->width, PITCH_MULTIPLE);
    plan->image_at = take(plan, (size_t)plan->pitch * plan->height);
    for (fv_orb_layer *layer = plan->layers; layer < plan->layers + plan->levels; layer++) {
        layer->pitch = fv_round_up(layer->level.width, PITCH_MULTIPLE);
        layer->tile_columns = fv_ceil_div(layer->pitch, FV_ORB_TILE_WIDTH);
        layer->pixels_at = layer->level.is_image
                               ? plan->image_at
                               : take(plan, (size_t)layer->pitch * layer->level.height);
    }
    const size_t bytes = plan->frame_bytes - plan->image_at;
    if (plan->masked) plan->to_mask = take(plan, bytes) - plan->image_at;
    if (plan->describes) plan->to_smooth = take(plan, bytes) - plan->image_at;
    if (plan->finds) plan->to_scores = take(plan, bytes) - plan->image_at;
}

/* No two survivors touch, unless a cell's edge runs between them. */
static int32_t most_survivors(int32_t side, int32_t edge, int32_t cells)
{
    return (side - 2 * edge + fv_max(cells, 1)) / 2;
}

/* Gives how many corners there is room for. */
static int32_t place_lists(fv_orb_plan *plan, fv_orb_layer *layer)
{
    const fv_orb_level *level = &layer->level;
    const int32_t corners = most_survivors(level->width, level->edge, level->grid.columns) *
                            most_survivors(level->height, level->edge, level->grid.rows);
    layer->bands = fv_ceil_div((int64_t)layer->pitch * level->height, FV_ORB_BAND_BYTES);
    layer->bands_at = take(plan, layer->bands * sizeof(fv_orb_band));
    layer->gathered_at = take(plan, corners * sizeof(fv_orb_corner));
    layer->kept_at = take(plan, corners * sizeof(fv_orb_corner));
    if (plan->spread) {
        /* The first round splits every root; later ones stop within one split of the quota. */
        const size_t nodes =
            fv_max(4 * (int64_t)level->grid.roots, fv_min(level->quota + 3, corners));
        layer->nodes_at = take(plan, nodes * sizeof(fv_orb_node));
        layer->quarters_at = take(plan, nodes * 4 * sizeof(int32_t));
    }
    return corners;
}

void fv_orb_make_plan(const fv_orb *orb, const fv_orb_request *request, bool finds,
                      fv_orb_plan *plan)
{
    const fv_orb_options *options = &orb->options;
    const int32_t levels = request->pyramid.count;
    memset(plan, 0, offsetof(fv_orb_plan, layers) + levels * sizeof *plan->layers);
    plan->width = request->frame.width;
    plan->height = request->frame.height;
    plan->frames = 1;
    plan->levels = levels;
    plan->finds = finds;
    plan->describes = request->describes || !finds;
    plan->masked = request->masked;
    plan->spread = options->spread;
    plan->harris = !options->spread && options->score == FV_ORB_SCORE_HARRIS;
    plan->threshold = options->fast_threshold;
    plan->low_threshold =
        options->spread ? fv_min(plan->threshold, options->fallback_threshold) : plan->threshold;
    plan->tables = orb->tables;
    for (int32_t l = 0; l < levels; l++)
        memcpy(&plan->layers[l].level, &request->pyramid.levels[l], sizeof(fv_orb_level));

    place_tallies(plan);
    place_planes(plan);
    int64_t room = 0;
    for (int32_t l = 0; finds && l < levels; l++)
        if (plan->layers[l].level.searched) room += place_lists(plan, &plan->layers[l]);
    plan->usual_count = fv_min(fv_min(options->features, room), MAX_USUAL_COUNT) + SPARE_KEYPOINTS;
}
