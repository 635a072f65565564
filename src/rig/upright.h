/* Which way is up in a rig's world. */
#ifndef FV_RIG_UPRIGHT_H
#define FV_RIG_UPRIGHT_H

#include "rig/camera.h"

#include <stddef.h>

typedef struct fv_upright {
    fv_mat3 turn;  /* by right angles, from the world to one whose y points up */
    bool on_floor; /* the origin is, as far as can be told */
} fv_upright;

/* Unless the cameras' files say, up is the axis that is nearest to the tops of their pictures. */
fv_upright fv_upright_of(const fv_camera *cameras, size_t count);

#endif
