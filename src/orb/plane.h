/* A level's pixels on the host, and the slow ways of reading them, which work anywhere. */
#ifndef FV_ORB_PLANE_H
#define FV_ORB_PLANE_H

#include "orb/formulas.h"
#include "orb/orb.h"

typedef struct fv_orb_plane {
    uint8_t *pixels;
    ptrdiff_t stride;
    int32_t width, height;
} fv_orb_plane;

/* FAST's ring, as x and y. */
static const int8_t fv_orb_ring[16][2] = {{0, 3},  {1, 3},  {2, 2},  {3, 1},   {3, 0},   {3, -1},
                                          {2, -2}, {1, -3}, {0, -3}, {-1, -3}, {-2, -2}, {-3, -1},
                                          {-3, 0}, {-3, 1}, {-2, 2}, {-1, 3}};

static inline uint8_t *fv_orb_at(const fv_orb_plane *plane, int32_t x, int32_t y)
{
    return plane->pixels + y * plane->stride + x;
}

static inline int32_t fv_orb_mirrored(const fv_orb_plane *plane, int32_t x, int32_t y)
{
    return *fv_orb_at(plane, fv_orb_mirror(x, plane->width), fv_orb_mirror(y, plane->height));
}

/* What a descriptor sees: the smoothed pixel, or outside the level the mirrored, unsmoothed one. */
int32_t fv_orb_smoothed(const fv_orb_plane *plane, int32_t x, int32_t y, bool spread);

void fv_orb_describe_slowly(const fv_orb *orb, const fv_orb_plane *plane, const fv_orb_site *site,
                            uint8_t *descriptor);

#endif
