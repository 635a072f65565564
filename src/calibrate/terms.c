/* A board turns about its first corner, in the world's axes. A camera turns about its own centre,
 * in its own axes. */
#include "calibrate/terms.h"

#include <string.h>

static void lens_slopes(const fv_camera *c, const double ray[2], const double pixel[2], int axis,
                        double *slopes)
{
    const double *k = c->distortion, r2 = fv_dot(ray, ray, 2);
    const double focal = axis ? c->fy : c->fx, centre = axis ? c->cy : c->cx;
    const double below = 1 / (1 + r2 * (k[FV_K4] + r2 * (k[FV_K5] + r2 * k[FV_K6])));
    const double radial = (1 + r2 * (k[FV_K1] + r2 * (k[FV_K2] + r2 * k[FV_K3]))) * below;
    double *by = slopes + FV_UNKNOWN_DISTORTION;
    slopes[FV_UNKNOWN_FOCAL + axis] = (pixel[axis] - centre) / focal;
    slopes[FV_UNKNOWN_CENTRE + axis] = 1;
    by[FV_K1] = focal * ray[axis] * below * r2;
    by[FV_K2] = by[FV_K1] * r2, by[FV_K3] = by[FV_K2] * r2;
    by[FV_K4] = -radial * by[FV_K1], by[FV_K5] = by[FV_K4] * r2, by[FV_K6] = by[FV_K5] * r2;
    by[axis ? FV_P2 : FV_P1] = focal * 2 * ray[0] * ray[1];
    by[axis ? FV_P1 : FV_P2] = focal * (r2 + 2 * ray[axis] * ray[axis]);
}

/* `outwards` is the slope by the point, and `arm` leads to the point from the pivot. */
static void pose_slopes(const fv_vec3 *arm, const fv_vec3 *outwards, double *slopes)
{
    const fv_vec3 turning = fv_cross(arm->at, outwards->at);
    for (int i = 0; i < 3; i++) slopes[i] = turning.at[i], slopes[3 + i] = outwards->at[i];
}

void fv_terms_make(const fv_board *board, const fv_camera *camera, const fv_unknowns *unknowns,
                   const fv_rigid *place, bool is_shared, const fv_point *corners, fv_terms *terms)
{
    const fv_rigid view = is_shared ? camera->pose : FV_RIGID_IDENTITY;
    const fv_rigid pose = fv_rigid_product(view, *place);
    const fv_mat3 to_world = fv_mat3_transposed(view.rotation);
    const int count = FV_POSE_UNKNOWNS + unknowns->count;
    memset(terms, 0, sizeof *terms);
    for (int corner = 0; corner < fv_board_count(board); corner++) {
        const fv_vec3 point = fv_board_point(board, corner), seen = fv_rigid_apply(&pose, point.at);
        const fv_vec3 arm = fv_mat3_apply(&place->rotation, point.at);
        const double depth = seen.at[2], ray[2] = {seen.at[0] / depth, seen.at[1] / depth};
        double pixel[2], by_ray[2][2];
        fv_camera_distort(camera, ray, pixel, (double *)by_ray);
        for (int axis = 0; axis < 2; axis++) {
            const double *by = by_ray[axis];
            const fv_vec3 in_camera = {{by[0] / depth, by[1] / depth, -fv_dot(by, ray, 2) / depth}};
            const fv_vec3 in_world = fv_mat3_apply(&to_world, in_camera.at);
            double row[FV_MAX_TERMS], of_camera[FV_CAMERA_UNKNOWNS] = {0};
            pose_slopes(&arm, &in_world, row);
            if (unknowns->count) lens_slopes(camera, ray, pixel, axis, of_camera);
            if (is_shared) pose_slopes(&seen, &in_camera, of_camera + FV_UNKNOWN_POSE);
            for (int i = 0; i < unknowns->count; i++)
                row[FV_POSE_UNKNOWNS + i] = of_camera[unknowns->which[i]];
            const double miss = (axis ? corners[corner].y : corners[corner].x) - pixel[axis];
            for (int i = 0; i < count; i++) {
                terms->pull[i] += row[i] * miss;
                for (int j = 0; j <= i; j++) terms->normal[i][j] += row[i] * row[j];
            }
        }
    }
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++) terms->normal[j][i] = terms->normal[i][j];
}

void fv_step_camera(fv_camera *camera, const fv_unknowns *unknowns, const double *step)
{
    double all[FV_CAMERA_UNKNOWNS] = {0};
    for (int i = 0; i < unknowns->count; i++) all[unknowns->which[i]] = step[i];
    camera->fx += all[FV_UNKNOWN_FOCAL], camera->fy += all[FV_UNKNOWN_FOCAL + 1];
    camera->cx += all[FV_UNKNOWN_CENTRE], camera->cy += all[FV_UNKNOWN_CENTRE + 1];
    for (int i = 0; i < FV_DISTORTION_COUNT; i++)
        camera->distortion[i] += all[FV_UNKNOWN_DISTORTION + i];
    const double *move = all + FV_UNKNOWN_POSE;
    const fv_rigid motion = {fv_rotation_about(move), {{move[3], move[4], move[5]}}};
    camera->pose = fv_rigid_product(motion, camera->pose);
}

void fv_step_place(fv_rigid *place, const double step[FV_POSE_UNKNOWNS])
{
    place->rotation = fv_mat3_product(fv_rotation_about(step), place->rotation);
    for (int i = 0; i < 3; i++) place->translation.at[i] += step[3 + i];
}
