#include "rig/upright.h"

#define LOWEST_CAMERA 0.05 /* metres above a floor */

fv_upright fv_upright_of(const fv_camera *cameras, size_t count)
{
    /* For up along x, y and z. With z up, (x, y, z) becomes (x, z, -y). */
    static const fv_mat3 turns[3] = {{{0, -1, 0, 1, 0, 0, 0, 0, 1}},
                                     {{1, 0, 0, 0, 1, 0, 0, 0, 1}},
                                     {{1, 0, 0, 0, 0, 1, 0, -1, 0}}};
    double up[3] = {0};
    for (size_t i = 0; i < count; i++) {
        if (cameras[i].on_floor) return (fv_upright){turns[2], true};
        for (int axis = 0; axis < 3; axis++) up[axis] -= cameras[i].pose.rotation.at[3 + axis];
    }
    int nearest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (fabs(up[axis]) > fabs(up[nearest])) nearest = axis;
    fv_upright upright = {turns[nearest], true};
    for (int i = 3; up[nearest] < 0 && i < 9; i++) upright.turn.at[i] *= -1;
    for (size_t i = 0; i < count; i++)
        upright.on_floor &=
            fv_dot(upright.turn.at + 3, fv_camera_centre(&cameras[i]).at, 3) > LOWEST_CAMERA;
    return upright;
}
