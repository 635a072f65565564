/* Checks a call's sets and options. */
#include "core/arith.h"
#include "core/error.h"
#include "core/options.h"
#include "match/match.h"

#include <math.h>

static const fv_match_options defaults = {.size = sizeof defaults,
                                          .k = 1,
                                          .max_distance = FV_MATCH_MAX_DISTANCE,
                                          .window_radius = 16,
                                          .row_tolerance = 2,
                                          .max_disparity = INFINITY};

void fv_match_options_init(fv_match_options *options, size_t size)
{
    fv_options_fill(options, size, &defaults, sizeof defaults);
}

static fv_status refuse(const char *name, double value, const char *remedy, fv_error *err)
{
    return fv_fail(err, FV_ERR_ARGUMENT, "The matching option %s is %g. %s", name, value, remedy);
}

static fv_status check_region(const fv_match_options *options, fv_error *err)
{
    if ((unsigned)options->region > FV_MATCH_STEREO)
        return refuse("region", (int)options->region, "Give an fv_match_region.", err);
    if (options->region == FV_MATCH_WINDOW && !(options->window_radius >= 0))
        return refuse("window_radius", options->window_radius, "Give 0 or more pixels.", err);
    if (options->region != FV_MATCH_STEREO) return FV_OK;
    if (!(options->row_tolerance >= 0))
        return refuse("row_tolerance", options->row_tolerance, "Give 0 or more pixels.", err);
    if (!(options->min_disparity <= options->max_disparity))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The matching option min_disparity is %g, and max_disparity is %g. Give a "
                       "minimum that is not above the maximum.",
                       options->min_disparity, options->max_disparity);
    return FV_OK;
}

static fv_status read_options(const fv_match_options *given, fv_match_options *options,
                              fv_error *err)
{
    *options = defaults;
    FV_TRY(fv_options_read(options, sizeof *options, given, "fv_match_options", err));
    if ((unsigned)options->norm > FV_MATCH_HAMMING2)
        return refuse("norm", (int)options->norm, "Give an fv_match_norm.", err);
    if (options->k < 0)
        return refuse("k", options->k, "Give 1 or more, or 0 for all within max_distance.", err);
    if (options->max_distance < 0)
        return refuse("max_distance", options->max_distance, "Give 0 to 256 bits.", err);
    if (!(options->ratio >= 0 && options->ratio <= 1))
        return refuse("ratio", options->ratio, "Give up to 1, such as 0.8, or 0 for no test.", err);
    if (options->k != 1 && (options->ratio > 0 || options->cross_check))
        return refuse("k", options->k,
                      "The ratio test and cross_check keep one match for a query: set k to 1.",
                      err);
    if (options->max_distance > FV_MATCH_MAX_DISTANCE)
        options->max_distance = FV_MATCH_MAX_DISTANCE;
    return check_region(options, err);
}

static fv_status check_memory(const fv_context *context, const char *name,
                              const fv_descriptors *set, fv_error *err)
{
    if ((unsigned)set->memory > FV_MEMORY_DEVICE)
        return fv_fail(err, FV_ERR_ARGUMENT, "The %s set's `memory` is %d. Give an fv_memory.",
                       name, (int)set->memory);
    if (set->memory == FV_MEMORY_DEVICE && !context->cuda)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The %s set is in GPU memory, but the context runs on the CPU. Copy it to "
                       "the host, or make the context with FV_DEVICE_CUDA.",
                       name);
    if ((uintptr_t)set->written % sizeof(uint32_t))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The %s set's `written` is misaligned. Align it to 4 bytes.", name);
    return FV_OK;
}

static fv_status check_positions(const char *name, const fv_descriptors *set, fv_error *err)
{
    if (set->count && !set->positions)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The %s set has no positions, which a search in a window or along stereo "
                       "rows needs. Give each row's x and y.",
                       name);
    if (((uintptr_t)set->positions | set->position_stride) % sizeof(float) ||
        set->position_stride < sizeof(fv_position) || set->position_stride > INT32_MAX)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The %s set's positions are misaligned, or %zu bytes apart. Give floats "
                       "that are aligned to 4 bytes, in pairs that are 8 bytes to 2 GB apart.",
                       name, set->position_stride);
    return FV_OK;
}

static fv_status read_set(const fv_context *context, const char *name, bool placed,
                          fv_descriptors *set, fv_error *err)
{
    FV_TRY(fv_check_reserved(set->reserved, FV_COUNT_OF(set->reserved), "fv_descriptors", err));
    if (set->count > FV_MAX_DESCRIPTORS)
        return fv_fail(err, FV_ERR_LIMIT,
                       "The %s set has %zu descriptors, and the limit is %d. Match it in parts.",
                       name, set->count, FV_MAX_DESCRIPTORS);
    if (set->count && !set->rows)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The %s set has a count of %zu, but no descriptors. Give its `rows`; "
                       "fv_orb_extract makes them, and fv_orb_detect does not.",
                       name, set->count);
    FV_TRY(check_memory(context, name, set, err));
    if (!set->position_stride) set->position_stride = sizeof(fv_position);
    return placed ? check_positions(name, set, err) : FV_OK;
}

fv_status fv_match_request_read(const fv_context *context, const fv_descriptors *query,
                                const fv_descriptors *train, const fv_match_options *options,
                                fv_match_request *request, fv_error *err)
{
    *request = (fv_match_request){.query = *query, .train = *train};
    fv_match_options *checked = &request->options;
    FV_TRY(read_options(options, checked, err));
    const bool placed = checked->region != FV_MATCH_ANYWHERE;
    FV_TRY(read_set(context, "query", placed, &request->query, err));
    FV_TRY(read_set(context, "train", placed, &request->train, err));
    if (!checked->mask_stride) checked->mask_stride = train->count;
    if (checked->mask && (checked->mask_stride < train->count || checked->mask_stride > INT32_MAX))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The mask's rows are %zu bytes apart, but the train set has %zu rows. Give "
                       "each query a byte for each train row, in rows under 2 GB apart.",
                       checked->mask_stride, train->count);
    return FV_OK;
}
