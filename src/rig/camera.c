#include "rig/camera.h"

#include <stdlib.h>

fv_vec3 fv_rigid_apply(const fv_rigid *motion, const double point[3])
{
    fv_vec3 moved = fv_mat3_apply(&motion->rotation, point);
    for (int i = 0; i < 3; i++) moved.at[i] += motion->translation.at[i];
    return moved;
}

fv_rigid fv_rigid_inverse(fv_rigid motion)
{
    fv_rigid inverse = {.rotation = fv_mat3_transposed(motion.rotation)};
    inverse.translation = fv_mat3_apply(&inverse.rotation, motion.translation.at);
    for (int i = 0; i < 3; i++) inverse.translation.at[i] *= -1;
    return inverse;
}

fv_rigid fv_rigid_product(fv_rigid second, fv_rigid first)
{
    return (fv_rigid){fv_mat3_product(second.rotation, first.rotation),
                      fv_rigid_apply(&second, first.translation.at)};
}

fv_mat3 fv_rotation_about(const double axis[3])
{
    fv_mat3 rotation = FV_RIGID_IDENTITY.rotation;
    const double angle = sqrt(fv_dot(axis, axis, 3));
    if (angle == 0) return rotation;
    const fv_mat3 once = fv_mat3_cross(axis), twice = fv_mat3_product(once, once);
    const double sine = sin(angle) / angle, half = sin(angle / 2) / angle;
    for (int i = 0; i < 9; i++) rotation.at[i] += sine * once.at[i] + 2 * half * half * twice.at[i];
    return rotation;
}

void fv_camera_distort(const fv_camera *camera, const double ray[2], double pixel[2],
                       double slopes[4])
{
    const double *k = camera->distortion, x = ray[0], y = ray[1], r2 = x * x + y * y;
    const double below = 1 / (1 + r2 * (k[FV_K4] + r2 * (k[FV_K5] + r2 * k[FV_K6])));
    const double radial = (1 + r2 * (k[FV_K1] + r2 * (k[FV_K2] + r2 * k[FV_K3]))) * below;
    const double bent_x = x * radial + 2 * k[FV_P1] * x * y + k[FV_P2] * (r2 + 2 * x * x);
    const double bent_y = y * radial + 2 * k[FV_P2] * x * y + k[FV_P1] * (r2 + 2 * y * y);
    pixel[0] = camera->fx * bent_x + camera->skew * bent_y + camera->cx;
    pixel[1] = camera->fy * bent_y + camera->cy;
    if (!slopes) return;
    const double growth = (k[FV_K1] + r2 * (2 * k[FV_K2] + 3 * r2 * k[FV_K3]) -
                           radial * (k[FV_K4] + r2 * (2 * k[FV_K5] + 3 * r2 * k[FV_K6]))) *
                          below;
    const double mixed = 2 * (x * y * growth + k[FV_P1] * x + k[FV_P2] * y);
    const double along_x = radial + 2 * x * x * growth + 2 * k[FV_P1] * y + 6 * k[FV_P2] * x;
    const double along_y = radial + 2 * y * y * growth + 2 * k[FV_P2] * x + 6 * k[FV_P1] * y;
    slopes[0] = camera->fx * along_x + camera->skew * mixed;
    slopes[1] = camera->fx * mixed + camera->skew * along_y;
    slopes[2] = camera->fy * mixed;
    slopes[3] = camera->fy * along_y;
}

/* Newton's method from the centre. A step is halved until it comes nearer without reaching the
 * radius where the model folds back on itself. */
bool fv_camera_undistort(const fv_camera *camera, const double pixel[2], double ray[2])
{
    enum { MAX_TRIALS = 100 };
    const double enough = 1e-14; /* squared pixels */
    double least = INFINITY, step[2] = {0, 0};
    ray[0] = ray[1] = 0;
    for (int i = 0; i < MAX_TRIALS && least > enough; i++) {
        const double trial[2] = {ray[0] + step[0], ray[1] + step[1]};
        double at[2], s[4];
        fv_camera_distort(camera, trial, at, s);
        const double dx = pixel[0] - at[0], dy = pixel[1] - at[1], det = s[0] * s[3] - s[1] * s[2];
        if (dx * dx + dy * dy < least && det > 0 && s[0] > 0) {
            least = dx * dx + dy * dy;
            ray[0] = trial[0], ray[1] = trial[1];
            step[0] = (s[3] * dx - s[1] * dy) / det, step[1] = (s[0] * dy - s[2] * dx) / det;
        } else {
            step[0] /= 2, step[1] /= 2;
        }
    }
    return least <= enough;
}

bool fv_camera_project(const fv_camera *camera, const double point[3], double pixel[2])
{
    const fv_vec3 seen = fv_rigid_apply(&camera->pose, point);
    if (!(seen.at[2] > 0)) return false;
    const double ray[2] = {seen.at[0] / seen.at[2], seen.at[1] / seen.at[2]};
    fv_camera_distort(camera, ray, pixel, NULL);
    return true;
}

bool fv_camera_has_size(const fv_camera *camera, int32_t width, int32_t height)
{
    enum { BLOCK = 16 };
    return abs(camera->width - width) < BLOCK && abs(camera->height - height) < BLOCK;
}

fv_vec3 fv_camera_centre(const fv_camera *camera)
{
    return fv_rigid_inverse(camera->pose).translation;
}
