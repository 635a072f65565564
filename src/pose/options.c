#include "pose/options.h"

#include "core/error.h"
#include "core/options.h"

#include <math.h>
#include <stdbool.h>

static const fv_pose_options defaults = {
    .size = sizeof defaults, .tiles = 2, .net_width = -1, .net_height = 368, .net_dynamic = 1};

void fv_pose_options_init(fv_pose_options *options, size_t size)
{
    fv_options_fill(options, size, &defaults, sizeof defaults);
}

static bool is_net_side(int32_t side)
{
    return side == -1 || (side > 0 && side % 16 == 0);
}

static fv_status check_net_size(int32_t width, int32_t height, fv_error *err)
{
    if (!is_net_side(width) || !is_net_side(height) || (width == -1 && height == -1))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The net resolution is %dx%d. Use multiples of 16; one side may be -1, as "
                       "in -1x368.",
                       width, height);
    if (width > FV_POSE_MAX_NET_SIDE || height > FV_POSE_MAX_NET_SIDE)
        return fv_fail(err, FV_ERR_LIMIT, "The net resolution is %dx%d. Use at most %d a side.",
                       width, height, FV_POSE_MAX_NET_SIDE);
    return FV_OK;
}

fv_status fv_pose_options_read(const fv_pose_options *given, fv_pose_options *options,
                               fv_error *err)
{
    *options = defaults;
    FV_TRY(fv_options_read(options, sizeof *options, given, "fv_pose_options", err));
    if (options->skeleton != FV_SKELETON_NATIVE && !fv_skeleton_describe(options->skeleton))
        return fv_fail(err, FV_ERR_ARGUMENT, "There is no skeleton %d. Use an FV_SKELETON_ value.",
                       (int)options->skeleton);
    if (options->max_people < 0)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The most people to keep is %d. Give a positive number, or 0 for all.",
                       options->max_people);
    if (options->tiles < 0 || options->tiles > FV_POSE_MAX_TILE_LEVELS)
        return fv_fail(err, FV_ERR_ARGUMENT, "There cannot be %d levels of tiles. Use 0 to %d.",
                       options->tiles, FV_POSE_MAX_TILE_LEVELS);
    if (!isfinite(options->net_dynamic))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The cap on the net resolution is not a number. Use 1, or 0 for no cap.");
    return check_net_size(options->net_width, options->net_height, err);
}
