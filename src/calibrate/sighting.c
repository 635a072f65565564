#include "calibrate/sighting.h"

size_t fv_moment_end(fv_sightings list, size_t first)
{
    const int32_t moment = list.at[first]->moment;
    size_t end = first + 1;
    while (moment != FV_NO_MOMENT && end < list.count && list.at[end]->moment == moment) end++;
    return end;
}

size_t fv_keep_used(fv_sightings *list)
{
    const size_t before = list->count;
    list->count = 0;
    for (size_t i = 0; i < before; i++)
        if (list->at[i]->verdict == FV_SIGHTING_USED) list->at[list->count++] = list->at[i];
    return before - list->count;
}

double fv_sightings_error(fv_sightings list)
{
    double sum = 0;
    for (size_t i = 0; i < list.count; i++) sum += list.at[i]->error * list.at[i]->error;
    return sqrt(sum / (double)list.count);
}

bool fv_sighting_project(const fv_board *board, const fv_camera *camera, const fv_rigid *pose,
                         int corner, double pixel[2])
{
    const fv_vec3 point = fv_board_point(board, corner), seen = fv_rigid_apply(pose, point.at);
    if (!(seen.at[2] > 0)) return false;
    fv_camera_distort(camera, (const double[]){seen.at[0] / seen.at[2], seen.at[1] / seen.at[2]},
                      pixel, NULL);
    return true;
}

double fv_tilt_between(const fv_rigid *a, const fv_rigid *b)
{
    double cosine = 0;
    for (int i = 2; i < 9; i += 3) cosine += a->rotation.at[i] * b->rotation.at[i];
    return acos(fmax(fmin(cosine, 1), -1)) * 180 / M_PI;
}
