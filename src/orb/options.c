#include "core/options.h"
#include "core/arith.h"
#include "core/error.h"
#include "orb/orb.h"

#include <math.h>

static const fv_orb_options defaults = {.size = sizeof defaults,
                                        .features = 500,
                                        .scale_factor = 1.2f,
                                        .levels = 8,
                                        .edge_threshold = 31,
                                        .wta_k = 2,
                                        .patch_size = 31,
                                        .fast_threshold = 20,
                                        .fallback_threshold = 7};

void fv_orb_options_init(fv_orb_options *options, size_t size)
{
    fv_options_fill(options, size, &defaults, sizeof defaults);
}

static fv_status check_ranges(const fv_orb_options *options, fv_error *err)
{
#define RANGE(field, low, high)                                             \
    {                                                                       \
#field, (int32_t)options->field, (int32_t)defaults.field, low, high \
    }
    const struct {
        const char *name;
        int32_t value, usual, low, high;
    } ranges[] = {RANGE(features, 0, INT32_MAX),
                  RANGE(levels, 1, FV_ORB_MAX_LEVELS),
                  RANGE(edge_threshold, 0, FV_MAX_IMAGE_SIDE),
                  RANGE(first_level, 0, FV_ORB_MAX_LEVELS - 1),
                  RANGE(wta_k, 2, 4),
                  RANGE(score, FV_ORB_SCORE_HARRIS, FV_ORB_SCORE_FAST),
                  RANGE(patch_size, 2, FV_ORB_MAX_PATCH),
                  RANGE(fast_threshold, 0, 255),
                  RANGE(fallback_threshold, 0, 255)};
#undef RANGE
    for (size_t i = 0; i < FV_COUNT_OF(ranges); i++)
        if (ranges[i].value < ranges[i].low || ranges[i].value > ranges[i].high)
            return fv_fail(
                err, FV_ERR_ARGUMENT, "The ORB option %s is %d. Give %d to %d; the default is %d.",
                ranges[i].name, ranges[i].value, ranges[i].low, ranges[i].high, ranges[i].usual);
    return FV_OK;
}

fv_status fv_orb_options_read(const fv_orb_options *given, fv_orb_options *options, fv_error *err)
{
    *options = defaults;
    FV_TRY(fv_options_read(options, sizeof *options, given, "fv_orb_options", err));
    FV_TRY(check_ranges(options, err));
    if (!(options->scale_factor > 1) || isinf(options->scale_factor))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The ORB option scale_factor is %g. Give a number above 1, such as 1.2; for "
                       "no pyramid, set levels to 1.",
                       options->scale_factor);
    if (options->spread && options->first_level)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "The ORB option first_level is %d, but spread enlarges no level. Set it to 0.",
            options->first_level);
    options->size = sizeof *options;
    options->features = fv_min(options->features, FV_ORB_MAX_FEATURES); /* no image has more */
    options->spread = options->spread != 0;
    options->hard_cap = options->hard_cap != 0;
    options->unbiased = options->unbiased != 0;
    options->keep_order = options->keep_order != 0;
    return FV_OK;
}
