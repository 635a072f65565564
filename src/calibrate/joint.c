#include "calibrate/joint.h"

#include "calibrate/bundle.h"
#include "calibrate/locate.h"
#include "calibrate/median.h"
#include "core/error.h"

enum { MAX_ROUNDS = 8, LEAST_TO_HOLD_OUT = 4 };

typedef enum freedom { BOARDS_ONLY, ALSO_PLACES, ALSO_LENSES } freedom;

static fv_status adjust(fv_calibration *c, freedom moves, fv_error *err)
{
    fv_unknowns unknowns[FV_MAX_CALIBRATED_CAMERAS] = {0};
    double doubts[FV_MAX_CALIBRATED_CAMERAS];
    for (int i = 0; i < c->camera_count; i++) {
        if (moves == ALSO_LENSES && c->lenses[i].coefficients)
            unknowns[i] = fv_lens_unknowns(c->lenses[i].coefficients);
        if (moves != BOARDS_ONLY && i > 0) fv_add_pose_unknowns(&unknowns[i]);
    }
    FV_TRY(fv_adjust(&(fv_bundle){&c->board, c->cameras, 0, c->camera_count, unknowns, c->sightings,
                                  100, doubts},
                     err));
    for (int i = 0; moves == ALSO_LENSES && i < c->camera_count; i++)
        c->lenses[i].focal_doubt = doubts[i];
    return FV_OK;
}

/* Among few boards, one that moved drags the cameras along and hides in the others' errors. So the
 * cameras are placed without the worst, which is then fitted to them. */
static fv_status hold_out_worst(fv_calibration *c, fv_error *err)
{
    const fv_sightings all = c->sightings;
    size_t moments = 0, worst_first = 0, worst_end = 0;
    double highest = 0;
    for (size_t first = 0, end; first < all.count; first = end) {
        end = fv_moment_end(all, first);
        moments += end - first > 1;
        for (fv_sighting **s = all.at + first; s < all.at + end && end - first > 1; s++)
            if ((*s)->error > fmax(highest, fv_misfit_limit(&c->cameras[(*s)->camera], 0)))
                highest = (*s)->error, worst_first = first, worst_end = end;
    }
    if (moments < LEAST_TO_HOLD_OUT || highest == 0) return FV_OK;
    const int32_t moment = all.at[worst_first]->moment;
    for (size_t i = worst_first; i < worst_end; i++) all.at[i]->moment = FV_NO_MOMENT;
    FV_TRY(adjust(c, ALSO_PLACES, err));
    for (size_t i = worst_first; i < worst_end; i++) all.at[i]->moment = moment;
    return adjust(c, BOARDS_ONLY, err);
}

/* A board that moved between two cameras' pictures spoils both, and only the worse one goes. */
static fv_status mark_moved(fv_calibration *c, fv_error *err)
{
    const fv_sightings all = c->sightings;
    double *errors = malloc((all.count + 1) * sizeof *errors);
    if (!errors) return fv_fail_memory(err);
    size_t shared = 0;
    for (size_t first = 0, end; first < all.count; first = end) {
        end = fv_moment_end(all, first);
        for (size_t i = first; i < end && end - first > 1; i++) errors[shared++] = all.at[i]->error;
    }
    const double usual = fv_median(errors, shared), highest = shared ? errors[shared - 1] : 0;
    free(errors);
    for (size_t first = 0, end; first < all.count; first = end) {
        end = fv_moment_end(all, first);
        fv_sighting *worst = all.at[first];
        for (size_t i = first; i < end; i++)
            if (all.at[i]->error > worst->error) worst = all.at[i];
        const double limit = fmax(fv_misfit_limit(&c->cameras[worst->camera], usual), highest / 2);
        if (end - first > 1 && !(worst->error < limit)) worst->verdict = FV_SIGHTING_ELSEWHERE;
    }
    return FV_OK;
}

fv_status fv_fit_jointly(fv_calibration *calibration, fv_error *err)
{
    fv_sightings *all = &calibration->sightings;
    for (int round = 1;; round++) {
        for (fv_sighting **s = all->at; s < all->at + all->count; s++)
            FV_TRY(fv_locate(&calibration->board, &calibration->cameras[(*s)->camera], *s, err));
        FV_TRY(fv_place_cameras(calibration, err));
        FV_TRY(adjust(calibration, ALSO_PLACES, err));
        FV_TRY(hold_out_worst(calibration, err));
        if (round < MAX_ROUNDS) FV_TRY(mark_moved(calibration, err));
        if (fv_keep_used(all) == 0) return adjust(calibration, ALSO_LENSES, err);
    }
}

void fv_move_world(fv_calibration *calibration, fv_rigid to_old)
{
    for (int i = 0; i < calibration->camera_count; i++)
        calibration->cameras[i].pose = fv_rigid_product(calibration->cameras[i].pose, to_old);
}
