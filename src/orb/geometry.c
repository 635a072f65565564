#include "orb/geometry.h"

#include "core/arith.h"
#include "core/error.h"

#include <math.h>
#include <string.h>

/* Each level gets a share in proportion to its side, and the last one what is left. */
static void share_quotas(const fv_orb_options *options, fv_orb_pyramid *pyramid)
{
    const float step = (float)(1.0 / options->scale_factor);
    float share = (float)options->features * (1 - step) / (1 - (float)pow(step, options->levels));
    int64_t given = 0;
    for (int32_t l = 0; l < pyramid->count && l < options->levels; l++) {
        fv_orb_level *level = &pyramid->levels[l];
        const int64_t left = fv_max(options->features - given, 0);
        level->quota = l + 1 < options->levels ? (int32_t)rintf(share) : (int32_t)left;
        level->cap = options->hard_cap ? (int32_t)fv_min(level->quota, left) : INT32_MAX;
        level->searched &= level->cap > 0 && (level->quota > 0 || options->spread);
        given += level->quota;
        share *= step;
    }
}

static fv_orb_axis plan_axis(float scale, int32_t image_side, int32_t side, bool unbiased)
{
    if (!unbiased) return (fv_orb_axis){scale, 1 / scale, 0};
    return (fv_orb_axis){(float)image_side / (float)side, (float)side / (float)image_side, 0.5f};
}

static void plan_grid(fv_orb_level *level)
{
    const int32_t width = level->width - 2 * FV_ORB_SPREAD_MARGIN;
    const int32_t height = level->height - 2 * FV_ORB_SPREAD_MARGIN;
    fv_orb_grid *grid = &level->grid;
    grid->columns = fv_max(width / FV_ORB_SPREAD_CELL, 1);
    grid->rows = fv_max(height / FV_ORB_SPREAD_CELL, 1);
    grid->cell_width = fv_ceil_div(width, grid->columns);
    grid->cell_height = fv_ceil_div(height, grid->rows);
    grid->roots = fv_max(lroundf((float)width / (float)height), 1);
}

static void plan_level(const fv_orb_options *options, int32_t index, float scale, int32_t width,
                       int32_t height, fv_orb_level *level)
{
    const float size = (float)options->patch_size * scale;
    level->source = index > options->first_level + 1 ? index - 1 : -1;
    level->is_image = index == options->first_level;
    level->binary_mask = index > options->first_level;
    level->edge = options->spread ? FV_ORB_SPREAD_MARGIN + FV_ORB_RING
                                  : fv_max(options->edge_threshold, FV_ORB_RING);
    level->searched = fv_min(level->width, level->height) > 2 * (int64_t)level->edge;
    level->size = options->spread ? floorf(size) : size;
    level->x = plan_axis(scale, width, level->width, options->unbiased);
    level->y = plan_axis(scale, height, level->height, options->unbiased);
    if (options->spread && level->searched) plan_grid(level);
}

fv_status fv_orb_plan_pyramid(const fv_orb_options *options, int32_t levels, int32_t width,
                              int32_t height, fv_orb_pyramid *pyramid, fv_error *err)
{
    float scale = 1;
    pyramid->count = 0;
    for (int32_t l = 0; l < levels; l++) {
        if (!options->spread)
            scale = (float)pow(options->scale_factor, l - options->first_level);
        else if (l)
            scale *= options->scale_factor;
        /* Dividing by the scale would round some sizes the other way. */
        const float across = rintf((float)width * (1 / scale));
        const float down = rintf((float)height * (1 / scale));
        if (across < 1 || down < 1) break;
        if (across > FV_MAX_IMAGE_SIDE || down > FV_MAX_IMAGE_SIDE ||
            (double)across * down > FV_MAX_IMAGE_PIXELS)
            return fv_fail(err, FV_ERR_LIMIT,
                           "first_level %d enlarges the %dx%d image to %gx%g, past the limit of %d "
                           "pixels a side and %d in all. Lower it.",
                           options->first_level, width, height, across, down, FV_MAX_IMAGE_SIDE,
                           FV_MAX_IMAGE_PIXELS);
        fv_orb_level *level = &pyramid->levels[pyramid->count++];
        memset(level, 0, sizeof *level);
        level->width = (int32_t)across;
        level->height = (int32_t)down;
        plan_level(options, l, scale, width, height, level);
    }
    share_quotas(options, pyramid);
    return FV_OK;
}
