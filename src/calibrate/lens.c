/* Zhang's closed form fails on a wide lens, as it knows no distortion. So the fit starts from a few
 * focal lengths with a plain model, and frees the rest of the best one. */
#include "calibrate/lens.h"

#include "calibrate/bundle.h"
#include "calibrate/locate.h"
#include "calibrate/median.h"
#include "core/arith.h"
#include "core/error.h"

enum { LEAST_TILT = 8 /* degrees */, MAX_TRIAL_VIEWS = 12, MAX_ROUNDS = 8 };
#define MAX_FOCAL_DOUBT 0.05

typedef struct fitting {
    const fv_board *board;
    fv_sightings *sightings;
    fv_camera *camera;
    fv_lens_fit *fit;
} fitting;

static fv_status adjust(const fitting *f, fv_sightings some, int coefficients, int steps,
                        fv_error *err)
{
    const fv_unknowns unknowns = fv_lens_unknowns(coefficients);
    f->fit->coefficients = coefficients;
    for (int i = coefficients; i < FV_DISTORTION_COUNT; i++) f->camera->distortion[i] = 0;
    return fv_adjust(&(fv_bundle){f->board, f->camera, some.at[0]->camera, 1, &unknowns, some,
                                  steps, &f->fit->focal_doubt},
                     err);
}

static fv_status locate_all(const fitting *f, fv_error *err)
{
    for (size_t i = 0; i < f->sightings->count; i++)
        FV_TRY(fv_locate(f->board, f->camera, f->sightings->at[i], err));
    return FV_OK;
}

static fv_status start(const fitting *f, fv_error *err)
{
    static const double focals[] = {0.4, 0.9, 2.5}; /* times the picture's longer side */
    fv_sighting *spread[MAX_TRIAL_VIEWS];
    const fv_sightings some = {spread, fv_min((int64_t)f->sightings->count, MAX_TRIAL_VIEWS)};
    for (size_t i = 0; i < some.count; i++)
        spread[i] = f->sightings->at[i * f->sightings->count / some.count];
    const int32_t width = f->camera->width, height = f->camera->height;
    fv_camera best = *f->camera;
    double least = INFINITY;
    for (size_t k = 0; k < FV_COUNT_OF(focals); k++) {
        const double focal = focals[k] * fmax(width, height);
        *f->camera = (fv_camera){width,
                                 height,
                                 focal,
                                 focal,
                                 (width - 1) / 2.0,
                                 (height - 1) / 2.0,
                                 .pose = FV_RIGID_IDENTITY};
        for (size_t i = 0; i < some.count; i++)
            spread[i]->pose = fv_guess_pose(f->board, f->camera, spread[i]->corners);
        FV_TRY(adjust(f, some, 2, 15, err));
        if (k == 0 || fv_sightings_error(some) < 0.99 * least)
            least = fv_sightings_error(some), best = *f->camera;
    }
    *f->camera = best;
    return locate_all(f, err);
}

bool fv_lens_reaches_corners(const fv_camera *camera)
{
    enum { STEPS = 200 };
    for (int corner = 0; corner < 4; corner++) {
        const double pixel[2] = {corner & 1 ? camera->width - 1 : 0,
                                 corner & 2 ? camera->height - 1 : 0};
        double ray[2], at[2], s[4];
        if (!fv_camera_undistort(camera, pixel, ray)) return false;
        for (int i = 1; i < STEPS; i++) {
            fv_camera_distort(camera, (const double[]){ray[0] * i / STEPS, ray[1] * i / STEPS}, at,
                              s);
            if (!(s[0] * s[3] - s[1] * s[2] > 0)) return false;
        }
    }
    return true;
}

/* Keeps another model only if its error is below `share` of the present one's. */
static fv_status try_model(const fitting *f, int coefficients, double share, fv_error *err)
{
    const fv_camera before = *f->camera;
    const fv_lens_fit fit = *f->fit;
    const double error = fv_sightings_error(*f->sightings);
    FV_TRY(adjust(f, *f->sightings, coefficients, 40, err));
    if (fv_sightings_error(*f->sightings) < share * error &&
        (share < 1 || fv_lens_reaches_corners(f->camera)))
        return FV_OK;
    *f->camera = before;
    FV_TRY(locate_all(f, err));
    return adjust(f, *f->sightings, fit.coefficients, 40, err);
}

double fv_misfit_limit(const fv_camera *camera, double usual)
{
    return fmax(4 * usual, fmax(fmax(camera->width, camera->height) / 2000, 0.7));
}

/* One bad picture raises the errors of the others, so only the worst go in one round. */
static fv_status mark_misfits(const fitting *f, fv_error *err)
{
    const fv_sightings all = *f->sightings;
    double *errors = malloc(all.count * sizeof *errors);
    if (!errors) return fv_fail_memory(err);
    for (size_t i = 0; i < all.count; i++) errors[i] = all.at[i]->error;
    const double usual = fv_median(errors, all.count);
    const double limit = fmax(fv_misfit_limit(f->camera, usual), errors[all.count - 1] / 2);
    free(errors);
    for (size_t i = 0; i < all.count; i++)
        if (!(all.at[i]->error < limit)) all.at[i]->verdict = FV_SIGHTING_MISFIT;
    return FV_OK;
}

static fv_status check_count(fv_sightings all, fv_error *err)
{
    if (all.count >= FV_MIN_LENS_VIEWS) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   "too few views: %zu of the whole board can be used, and a lens needs at least "
                   "%d. Take 10 to 30, with the board tilted in different ways.",
                   all.count, FV_MIN_LENS_VIEWS);
}

static fv_status check_variety(const fitting *f, fv_error *err)
{
    const fv_sightings all = *f->sightings;
    double tilt = 0;
    for (size_t i = 0; i < all.count && tilt < LEAST_TILT; i++)
        for (size_t j = 0; j < i; j++)
            tilt = fmax(tilt, fv_tilt_between(&all.at[i]->pose, &all.at[j]->pose));
    const char *remedy = "Add pictures with the board near, and tilted by 20 to 45 degrees to the "
                         "left, to the right, up and down.";
    if (tilt < LEAST_TILT)
        return fv_fail(err, FV_ERR_FORMAT,
                       "the boards all lie in one plane, or in parallel ones, which does not tell "
                       "the focal length. %s",
                       remedy);
    if (f->fit->focal_doubt <= MAX_FOCAL_DOUBT) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   "the boards are too small, or too nearly in one plane, to tell the focal length "
                   "to within %.0f%%. %s",
                   100 * MAX_FOCAL_DOUBT, remedy);
}

fv_status fv_fit_lens(const fv_board *board, fv_sightings *sightings, fv_camera *camera,
                      fv_lens_fit *fit, fv_error *err)
{
    const fitting f = {board, sightings, camera, fit};
    const int asked = fit->coefficients;
    for (int round = 1;; round++) {
        FV_TRY(check_count(*sightings, err));
        FV_TRY(start(&f, err));
        FV_TRY(adjust(&f, *sightings, asked == 4 ? 4 : 5, 100, err));
        if (asked == 8) FV_TRY(adjust(&f, *sightings, 8, 100, err));
        if (asked == 0) FV_TRY(try_model(&f, 8, 0.85, err));
        if (round < MAX_ROUNDS) FV_TRY(mark_misfits(&f, err));
        if (fv_keep_used(sightings) == 0) break;
    }
    /* k3 is what folds first where no board was held. */
    if (asked == 0 && !fv_lens_reaches_corners(camera)) FV_TRY(try_model(&f, 4, 1.03, err));
    return check_variety(&f, err);
}
