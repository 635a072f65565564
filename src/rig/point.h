/* One point from the lines along which cameras see it. Lengths are in metres. */
#ifndef FV_RIG_POINT_H
#define FV_RIG_POINT_H

#include "rig/camera.h"

#include <foveal/rig.h>

typedef struct fv_sight {
    float origin[3], direction[3]; /* in the world; the direction has length 1 */
    float focal;                   /* in pixels */
    float score;                   /* 0 for no sight */
} fv_sight;

/* No sight where the keypoint scores under `min_score`, or is outside the picture. */
fv_sight fv_sight_of(const fv_camera *camera, fv_keypoint keypoint, float min_score);

/* How far a point is from the line; infinite behind the camera. */
float fv_sight_distance(const fv_sight *sight, const float point[3]);

/* How near two lines come; infinite if that is behind a camera, or they start at one place.
 * `middle`, which may be NULL, gets where. */
float fv_sights_gap(const fv_sight *a, const fv_sight *b, float middle[3]);

static inline float fv_distance(const float a[3], const float b[3])
{
    const float x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return sqrtf(x * x + y * y + z * z);
}

typedef struct fv_spot {
    float at[3];
    float score; /* 0 for no point */
} fv_spot;

enum { FV_FEW_VIEWS = 7 };

/* Among few views all pairs; among more, a sample of about two for each view. `a` < `b`. */
static inline bool fv_is_sampled_pair(int a, int b, int count)
{
    const int apart = b - a < count - (b - a) ? b - a : count - (b - a);
    return count <= FV_FEW_VIEWS || apart == 1 || apart == count / 3;
}

typedef struct fv_crossing {
    fv_spot spot;
    uint32_t used; /* a bit for each sight that agrees */
    float cost;    /* each sight adds up to its score, by its distance in reaches, squared */
} fv_crossing;

/* The point that most of up to FV_RIG_MAX_CAMERAS sights pass within `reach` of, with the least
 * error in pixels. `expected`, which may be NULL, decides between pairs that agree equally well. */
fv_crossing fv_triangulate(const fv_sight *sights, int count, float reach, const fv_spot *expected);

#endif
