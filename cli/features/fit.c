#include "features/fit.h"

#include "terminal.h"

#include <stdio.h>

enum { HOMOGRAPHY = 1, ESSENTIAL };

const cli_choice cli_fit_kinds[] = {{"homography", HOMOGRAPHY}, {"essential", ESSENTIAL}, {0}};

cli_fit cli_fit_defaults(void)
{
    cli_fit fit = {0};
    fv_fit_options_init(&fit.options, sizeof fit.options);
    return fit;
}

fv_status cli_fit_plan(cli_fit *fit, fv_error *err)
{
    const size_t given = fit->intrinsics.count;
    if (!fit->kind && (fit->seed || fit->options.threshold))
        return fv_fail(err, FV_ERR_ARGUMENT, "--seed and --threshold need --fit.");
    fit->options.seed = (uint64_t)fit->seed;
    if (fit->kind != ESSENTIAL)
        return given ? fv_fail(err, FV_ERR_ARGUMENT, "--intrinsics needs --fit essential.") : FV_OK;
    if (given < 1 || given > 2)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--fit essential needs --intrinsics FX,FY,CX,CY, once for both pictures or "
                       "once for each.");
    for (size_t i = 0; i < 2; i++) {
        const char *text = fit->intrinsics.items[i % given];
        double numbers[4];
        if (!cli_read_reals(text, numbers, 4))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "--intrinsics takes FX,FY,CX,CY, such as 525,525,319.5,239.5, not '%s'.",
                           text);
        fit->cameras[i] = (fv_pinhole){numbers[0], numbers[1], numbers[2], numbers[3]};
    }
    return FV_OK;
}

fv_status cli_fit_run(cli_fit *fit, const fv_point *from, const fv_point *to, size_t count,
                      uint8_t *inliers, fv_error *err)
{
    if (fit->kind == HOMOGRAPHY)
        return fv_fit_homography(from, to, count, &fit->options, fit->homography, inliers,
                                 &fit->inlier_count, err);
    return fv_fit_motion(from, to, count, fit->cameras, &fit->options, &fit->motion, inliers,
                         &fit->inlier_count, err);
}

static json_t *describe_row(const cli_fit *fit, const double *row)
{
    return fit->inlier_count ? json_pack("[fff]", row[0], row[1], row[2]) : json_null();
}

static json_t *describe_matrix(const cli_fit *fit, const double *matrix)
{
    if (!fit->inlier_count) return json_null();
    return json_pack("[ooo]", describe_row(fit, matrix), describe_row(fit, matrix + 3),
                     describe_row(fit, matrix + 6));
}

json_t *cli_fit_describe(const cli_fit *fit, const uint8_t *inliers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) cli_json_append(&list, json_boolean(inliers[i]));
    if (fit->kind == HOMOGRAPHY)
        return json_pack("{so so}", "inliers", list, "homography",
                         describe_matrix(fit, fit->homography));
    return json_pack("{so so so so}", "inliers", list, "essential",
                     describe_matrix(fit, fit->motion.essential), "rotation",
                     describe_matrix(fit, fit->motion.rotation), "translation",
                     describe_row(fit, fit->motion.translation));
}

static void print_rows(const char *title, const double *numbers, int rows)
{
    printf("%s:\n", title);
    for (const double *row = numbers; row < numbers + 3 * rows; row += 3)
        printf("%15.7g %15.7g %15.7g\n", row[0], row[1], row[2]);
}

void cli_fit_print(const cli_fit *fit)
{
    if (!fit->inlier_count) {
        printf("no %s fits\n", fit->kind == HOMOGRAPHY ? "homography" : "essential matrix");
        return;
    }
    printf("%zu inlier%s\n", fit->inlier_count, cli_plural(fit->inlier_count));
    if (fit->kind == HOMOGRAPHY) {
        print_rows("homography", fit->homography, 3);
    } else {
        print_rows("rotation", fit->motion.rotation, 3);
        print_rows("translation", fit->motion.translation, 1);
    }
}
