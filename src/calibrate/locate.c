#include "calibrate/locate.h"

#include "calibrate/bundle.h"
#include "calibrate/plane_map.h"
#include "core/error.h"

static fv_rigid about_middle(const fv_board *board, fv_mat3 rotation, fv_vec3 seen_middle)
{
    const fv_vec3 middle = fv_board_middle(board), arm = fv_mat3_apply(&rotation, middle.at);
    for (int i = 0; i < 3; i++) seen_middle.at[i] -= arm.at[i];
    return (fv_rigid){rotation, seen_middle};
}

/* The columns of a plane's homography are its two axes and its origin, but for one factor. */
fv_rigid fv_guess_pose(const fv_board *board, const fv_camera *camera, const fv_point *corners)
{
    const fv_vec3 middle = fv_board_middle(board);
    const double unit = middle.at[0], zoom = 30; /* lifts a small board above the fit's ridge */
    fv_plane_sums sums = {0};
    for (int i = 0; i < fv_board_count(board); i++) {
        const fv_vec3 point = fv_board_point(board, i);
        double ray[2];
        fv_camera_undistort(camera, (const double[]){corners[i].x, corners[i].y}, ray);
        const double from[2] = {(point.at[0] - middle.at[0]) / unit,
                                (point.at[1] - middle.at[1]) / unit};
        fv_plane_add(&sums, from, (const double[]){ray[0] * zoom, ray[1] * zoom});
    }
    fv_mat3 map;
    if (!fv_plane_solve(&sums, &map)) return FV_RIGID_IDENTITY;
    for (int i = 0; i < 6; i++) map.at[i] /= zoom;
    fv_mat3 axes = fv_mat3_transposed(map);
    double *x = axes.at, *y = axes.at + 3, *z = axes.at + 6;
    const double depth = unit / sqrt(sqrt(fv_dot(x, x, 3) * fv_dot(y, y, 3)));
    const fv_vec3 seen = {{z[0] * depth, z[1] * depth, depth}}, normal = fv_cross(x, y);
    const fv_vec3 square_y = fv_cross(normal.at, x);
    for (int i = 0; i < 3; i++) y[i] = square_y.at[i], z[i] = normal.at[i];
    for (int i = 0; i < 9; i += 3) fv_set_length(axes.at + i, 3, 1);
    return about_middle(board, fv_mat3_transposed(axes), seen);
}

/* From afar, a board that leans away looks much like one that leans as far towards the camera. */
static fv_rigid leaning_back(const fv_board *board, const fv_rigid *pose)
{
    const fv_vec3 middle = fv_board_middle(board), seen = fv_rigid_apply(pose, middle.at);
    fv_mat3 mirror = FV_RIGID_IDENTITY.rotation;
    for (int i = 0; i < 9; i++)
        mirror.at[i] -= 2 * seen.at[i / 3] * seen.at[i % 3] / fv_dot(seen.at, seen.at, 3);
    fv_mat3 rotation = fv_mat3_product(mirror, pose->rotation);
    for (int i = 2; i < 9; i += 3) rotation.at[i] *= -1;
    return about_middle(board, rotation, seen);
}

static fv_status settle(const fv_board *board, fv_camera camera, fv_sighting *sighting,
                        fv_error *err)
{
    return fv_adjust(&(fv_bundle){board, &camera, sighting->camera, 1, &(fv_unknowns){0},
                                  (fv_sightings){&sighting, 1}, .max_steps = 20},
                     err);
}

fv_status fv_locate(const fv_board *board, const fv_camera *camera, fv_sighting *sighting,
                    fv_error *err)
{
    sighting->pose = fv_guess_pose(board, camera, sighting->corners);
    FV_TRY(settle(board, *camera, sighting, err));
    fv_sighting other = *sighting;
    other.pose = leaning_back(board, &sighting->pose);
    FV_TRY(settle(board, *camera, &other, err));
    if (other.error < sighting->error) *sighting = other;
    return FV_OK;
}
