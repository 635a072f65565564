#include "features/matcher.h"

#include <math.h>

#define USUAL_RATIO 0.8

bool cli_read_ratio(const char *text, void *target)
{
    double *ratio = target;
    return cli_read_reals(text, ratio, 1) && *ratio > 0 && *ratio <= 1;
}

cli_matcher cli_matcher_defaults(void)
{
    cli_matcher matcher = {.ratio = NAN, .k = -1, .radius = -1, .window = NAN};
    fv_match_options_init(&matcher.options, sizeof matcher.options);
    return matcher;
}

static fv_status plan_region(cli_matcher *matcher, fv_error *err)
{
    fv_match_options *options = &matcher->options;
    const fv_match_options usual = cli_matcher_defaults().options;
    if (matcher->stereo) {
        options->region = FV_MATCH_STEREO;
        if (isnan(matcher->window)) return FV_OK;
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Give --window or --stereo, not both. --max-disparity bounds a row.");
    }
    if (options->row_tolerance != usual.row_tolerance ||
        options->min_disparity != usual.min_disparity ||
        options->max_disparity != usual.max_disparity)
        return fv_fail(err, FV_ERR_ARGUMENT, "--row-tolerance and the disparities need --stereo.");
    if (isnan(matcher->window)) return FV_OK;
    options->region = FV_MATCH_WINDOW;
    options->window_radius = matcher->window;
    return FV_OK;
}

fv_status cli_matcher_plan(cli_matcher *matcher, int32_t wta_k, fv_error *err)
{
    fv_match_options *options = &matcher->options;
    const bool keeps_nearest = matcher->cross_check || !isnan(matcher->ratio);
    if (keeps_nearest && matcher->k > 1)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--ratio and --cross-check keep one match for each feature. Leave out --k.");
    options->norm = wta_k == 2 ? FV_MATCH_HAMMING : FV_MATCH_HAMMING2;
    options->cross_check = matcher->cross_check;
    if (!isnan(matcher->ratio)) options->ratio = matcher->ratio;
    if (matcher->radius >= 0) options->max_distance = matcher->radius;
    if (matcher->k > 0)
        options->k = matcher->k;
    else if (!keeps_nearest && matcher->radius >= 0)
        options->k = 0;
    else if (!keeps_nearest)
        options->ratio = USUAL_RATIO;
    return plan_region(matcher, err);
}
