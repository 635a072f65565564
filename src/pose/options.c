#include "pose/options.h"

#include "core/error.h"
#include "core/options.h"

#include <math.h>
#include <stdbool.h>

static const fv_pose_options defaults = {.size = sizeof defaults,
                                         .tiles = 2,
                                         .net_width = -1,
                                         .net_height = 368,
                                         .net_dynamic = 1,
                                         .scales = 1,
                                         .scale_gap = 0.25f,
                                         .hand_net_side = 368,
                                         .face_net_side = 368,
                                         .hand_scales = 1,
                                         .hand_scale_range = 0.4f};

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

static fv_status check_threshold(float threshold, fv_error *err)
{
    if (threshold >= 0 && isfinite(threshold)) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "The threshold is %g. Give a positive number, or 0 for the model's own.",
                   threshold);
}

static fv_status check_scales(const fv_pose_options *options, fv_error *err)
{
    if (options->scales < 1 || options->scales > FV_POSE_MAX_SCALES)
        return fv_fail(err, FV_ERR_ARGUMENT, "There cannot be %d scales. Use 1 to %d.",
                       options->scales, FV_POSE_MAX_SCALES);
    if (options->scales > 1 &&
        !(options->scale_gap > 0 && options->scale_gap * (float)(options->scales - 1) < 1))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%d scales cannot lie %g apart. Use a gap above 0 and below %g.",
                       options->scales, options->scale_gap, 1.0 / (options->scales - 1));
    if (options->upsampling != 0 &&
        !(options->upsampling >= 1 && options->upsampling <= FV_POSE_MAX_UPSAMPLING))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The upsampling ratio is %g. Use 1 to %d, or 0 for the usual 8.",
                       options->upsampling, FV_POSE_MAX_UPSAMPLING);
    return FV_OK;
}

static fv_status check_detail(const char *name, fv_locator locator, fv_locator last, int32_t side,
                              fv_error *err)
{
    if ((unsigned)locator > last)
        return fv_fail(err, FV_ERR_ARGUMENT, "There is no %s locator %d. Use 0 to %d.", name,
                       (int)locator, (int)last);
    if (side < 16 || side % 16 || side > FV_POSE_MAX_CROP_SIDE)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The %s net resolution is %d. Use a multiple of 16 up to %d, such as 368.",
                       name, side, FV_POSE_MAX_CROP_SIDE);
    return FV_OK;
}

static fv_status check_details(const fv_pose_options *options, fv_error *err)
{
    FV_TRY(check_detail("hand", options->hand_locator, FV_LOCATE_BY_HISTORY, options->hand_net_side,
                        err));
    FV_TRY(check_detail("face", options->face_locator, FV_LOCATE_AS_GIVEN, options->face_net_side,
                        err));
    if (options->hand_scales < 1 || options->hand_scales > FV_POSE_MAX_HAND_SCALES)
        return fv_fail(err, FV_ERR_ARGUMENT, "There cannot be %d hand scales. Use 1 to %d.",
                       options->hand_scales, FV_POSE_MAX_HAND_SCALES);
    if (!(options->hand_scale_range >= 0 && options->hand_scale_range < 2))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The range of the hand scales is %g. Use 0 or more and less than 2.",
                       options->hand_scale_range);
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
    if (options->batch < 0 || options->batch > FV_POSE_MAX_BATCH)
        return fv_fail(err, FV_ERR_ARGUMENT, "A batch cannot have %d frames. Use 1 to %d.",
                       options->batch, FV_POSE_MAX_BATCH);
    FV_TRY(fv_check_reserved(&options->reserved, 1, "fv_pose_options", err));
    if (!isfinite(options->net_dynamic))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The cap on the net resolution is not a number. Use 1, or 0 for no cap.");
    FV_TRY(check_threshold(options->threshold, err));
    FV_TRY(check_scales(options, err));
    FV_TRY(check_details(options, err));
    return check_net_size(options->net_width, options->net_height, err);
}

static fv_status check_squares(const char *name, const fv_square *squares, size_t people,
                               size_t each, fv_error *err)
{
    if (people > FV_POSE_MAX_GIVEN)
        return fv_fail(err, FV_ERR_LIMIT, "%zu people were given a %s. Give at most %d at once.",
                       people, name, FV_POSE_MAX_GIVEN);
    if (people && !squares)
        return fv_fail(err, FV_ERR_ARGUMENT, "fv_pose_given has a count of %ss, but NULL for them.",
                       name);
    for (size_t i = 0; i < people * each; i++) {
        const fv_square square = squares[i];
        if (square.side >= 0 && isfinite(square.x + square.y + square.side)) continue;
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "A %s of person %zu is at %g, %g with a side of %g. Give finite numbers, "
                       "and a side of 0 for none.",
                       name, i / each, square.x, square.y, square.side);
    }
    return FV_OK;
}

fv_status fv_pose_given_read(const fv_pose_given *from, fv_pose_given *given, fv_error *err)
{
    *given = (fv_pose_given){0};
    FV_TRY(fv_options_read(given, sizeof *given, from, "fv_pose_given", err));
    FV_TRY(fv_check_reserved(&given->reserved, 1, "fv_pose_given", err));
    FV_TRY(check_threshold(given->threshold, err));
    if (given->bodies && given->maps)
        return fv_fail(err, FV_ERR_ARGUMENT, "Both bodies and maps were given. Give one of them.");
    FV_TRY(check_squares("face", given->faces, given->face_count, 1, err));
    return check_squares("hand", given->hands, given->hand_pair_count, 2, err);
}
