/* Each lens alone, then all cameras together, then the world's frame. */
#include "calibration/job.h"

#include "calibrate/joint.h"

#include <stdlib.h>
#include <string.h>

static fv_status make_room(cli_calibration *job, fv_error *err)
{
    size_t count = 1;
    for (size_t i = 0; i < job->take_count; i++) count += job->takes[i].count;
    job->fit.sightings.at = fv_region_alloc(&job->call->memory, count, sizeof(fv_sighting *));
    return job->fit.sightings.at ? FV_OK : fv_fail_memory(err);
}

static void append(const cli_calibration *job, int32_t camera, bool shared, fv_sightings *list)
{
    CLI_EACH_TAKE (take, job, camera)
        CLI_EACH_SHOT (shot, take)
            if (cli_shot_is_used(shot) && (shot->sighting.moment != FV_NO_MOMENT) == shared)
                list->at[list->count++] = &shot->sighting;
}

static fv_status fit_lens(cli_calibration *job, int32_t number, fv_error *err)
{
    fv_camera *camera = &job->cameras[number];
    if (job->is_undistorted) memset(camera->distortion, 0, sizeof camera->distortion);
    if (job->given[number]) return FV_OK;
    fv_sightings own = {.at = job->fit.sightings.at};
    append(job, number, false, &own);
    append(job, number, true, &own);
    job->lenses[number].coefficients = job->coefficients;
    const fv_status status = fv_fit_lens(&job->fit.board, &own, camera, &job->lenses[number], err);
    if (status != FV_OK) fv_error_prefix(err, "%s", job->names[number]);
    return status;
}

static int by_moment(const void *first, const void *second)
{
    const fv_sighting *a = *(fv_sighting *const *)first, *b = *(fv_sighting *const *)second;
    return a->moment != b->moment ? a->moment - b->moment : a->camera - b->camera;
}

static fv_status choose_world(cli_calibration *job, fv_error *err)
{
    const fv_sightings all = job->fit.sightings;
    const fv_sighting *on_floor =
        all.count && all.at[0]->moment == CLI_FLOOR_MOMENT ? *all.at : NULL;
    if (job->floor && !on_floor)
        return fv_fail(err, FV_ERR_FORMAT,
                       "No picture in %s can be used, so the floor is unknown. Take them again, "
                       "with a larger board if this one looks small.",
                       job->floor);
    const fv_camera *from = &job->cameras[on_floor ? on_floor->camera : job->anchor];
    const fv_rigid pose = on_floor ? on_floor->pose : job->anchor_pose;
    fv_move_world(&job->fit, fv_rigid_product(fv_rigid_inverse(from->pose), pose));
    for (int i = 0; i < job->fit.camera_count; i++)
        job->cameras[i].on_floor = on_floor || job->anchor_on_floor;
    return FV_OK;
}

fv_status cli_calibration_solve(cli_calibration *job, fv_error *err)
{
    fv_sightings *all = &job->fit.sightings;
    if (job->fit.board.square == 0) job->fit.board.square = 1; /* a lens does not depend on it */
    FV_TRY(make_room(job, err));
    for (int32_t i = 0; i < job->fit.camera_count; i++) FV_TRY(fit_lens(job, i, err));
    if (job->has_places) FV_TRY(cli_calibration_pair_frames(job, err));
    for (int32_t i = 0; i < job->fit.camera_count; i++) append(job, i, true, all);
    qsort(all->at, all->count, sizeof(fv_sighting *), by_moment);
    for (int32_t i = 0; i < job->fit.camera_count; i++) append(job, i, false, all);
    if (!job->has_places) return FV_OK;
    FV_TRY(fv_fit_jointly(&job->fit, err));
    return choose_world(job, err);
}
