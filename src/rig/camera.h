/* A camera as OpenCV models it. It looks along its z axis, with x to the right and y down. Pixel
 * centres are at whole coordinates. A "ray" is (x/z, y/z) of a point in the camera's frame. */
#ifndef FV_RIG_CAMERA_H
#define FV_RIG_CAMERA_H

#include "geometry/algebra.h"

#include <stdint.h>

/* Takes x to rotation * x + translation. */
typedef struct fv_rigid {
    fv_mat3 rotation;
    fv_vec3 translation;
} fv_rigid;

#define FV_RIGID_IDENTITY ((fv_rigid){.rotation = {{1, 0, 0, 0, 1, 0, 0, 0, 1}}})

fv_vec3 fv_rigid_apply(const fv_rigid *motion, const double point[3]);
fv_rigid fv_rigid_inverse(fv_rigid motion);

/* `second` after `first`. */
fv_rigid fv_rigid_product(fv_rigid second, fv_rigid first);

/* The turn about `axis` by its length in radians. */
fv_mat3 fv_rotation_about(const double axis[3]);

enum { FV_K1, FV_K2, FV_P1, FV_P2, FV_K3, FV_K4, FV_K5, FV_K6, FV_DISTORTION_COUNT };

typedef struct fv_camera {
    int32_t width, height; /* of the upright pictures it was calibrated on; 0 if unknown */
    double fx, fy, cx, cy, skew;
    double distortion[FV_DISTORTION_COUNT];
    fv_rigid pose; /* from the world to the camera, in metres */
    bool on_floor; /* the world's origin is on the floor, and its z axis points up */
} fv_camera;

/* Where the lens puts a ray. `slopes`, which may be NULL, gets d(pixel)/d(ray) in rows. */
void fv_camera_distort(const fv_camera *camera, const double ray[2], double pixel[2],
                       double slopes[4]);

/* The inverse. False where the lens puts no ray, as far outside the calibrated area. */
bool fv_camera_undistort(const fv_camera *camera, const double pixel[2], double ray[2]);

/* The pixel of a point of the world. False if it is not in front of the camera. */
bool fv_camera_project(const fv_camera *camera, const double point[3], double pixel[2]);

/* Whether it was calibrated at this size, but for the padding that encoders add. */
bool fv_camera_has_size(const fv_camera *camera, int32_t width, int32_t height);

/* Where the camera is in the world. */
fv_vec3 fv_camera_centre(const fv_camera *camera);

#endif
