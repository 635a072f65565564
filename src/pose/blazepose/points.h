/* Arithmetic on points. */
#ifndef FV_POSE_BLAZEPOSE_POINTS_H
#define FV_POSE_BLAZEPOSE_POINTS_H

#include "image/warp.h"
#include "pose/blazepose/outputs.h"

static inline float fv_point_distance(fv_point a, fv_point b)
{
    return sqrtf((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

/* `share` of the way from `a` to `b`. */
static inline fv_point fv_point_mix(fv_point a, fv_point b, float share)
{
    return (fv_point){a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share};
}

static inline fv_point fv_point_map(const fv_affine *map, fv_point at)
{
    return (fv_point){(float)(map->xx * at.x + map->xy * at.y + map->x0),
                      (float)(map->yx * at.x + map->yy * at.y + map->y0)};
}

#endif
