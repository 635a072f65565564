/* The levels of one image's pyramid. Plain data, which kernels may take as arguments. */
#ifndef FV_ORB_GEOMETRY_H
#define FV_ORB_GEOMETRY_H

#include <foveal/orb.h>

#include <stdbool.h>

enum {
    FV_ORB_MAX_LEVELS = 64,
    FV_ORB_MAX_PATCH = 255,
    FV_ORB_MAX_FEATURES = 1 << 28,
    FV_ORB_RING = 3,           /* the radius of FAST's ring */
    FV_ORB_SPREAD_MARGIN = 16, /* ORB-SLAM3 works on a level less this at each side */
    FV_ORB_SPREAD_CELL = 35
};

/* Between a level's pixels and the image's, along one axis: see fv_orb_to_image. */
typedef struct fv_orb_axis {
    float scale, inverse, half;
} fv_orb_axis;

/* With `spread`. Cell (i, j) tests the pixels from edge + (j * cell_width, i * cell_height) up to
 * the next cell or the far edge, and sees no score outside them. */
typedef struct fv_orb_grid {
    int32_t columns, rows, cell_width, cell_height;
    int32_t roots; /* full-height boxes to start from; 1 or more */
} fv_orb_grid;

typedef struct fv_orb_level {
    int32_t width, height;
    int32_t source;   /* the level that it is resized from, or -1 for the grey image */
    bool is_image;    /* not resized at all */
    bool binary_mask; /* after resizing its mask, values below 255 become 0 */
    bool searched;    /* false where no keypoint can be; it may still be another level's source */
    int32_t edge;     /* keypoints lie in [edge, side - edge); at least FV_ORB_RING */
    int32_t quota;
    int32_t cap; /* with `hard_cap`, the most that it may keep; otherwise INT32_MAX */
    float size;
    fv_orb_axis x, y;
    fv_orb_grid grid;
} fv_orb_level;

typedef struct fv_orb_pyramid {
    int32_t count; /* no level is empty; may be 0 */
    fv_orb_level levels[FV_ORB_MAX_LEVELS];
} fv_orb_pyramid;

/* A point to describe, in pixels of its level. It may lie outside, by up to FV_ORB_MAX_POSITION. */
typedef struct fv_orb_site {
    int32_t x, y, level;
    float angle;
} fv_orb_site;

enum { FV_ORB_MAX_POSITION = 1000000 };

/* The first `levels` levels, short of any that has no pixels. Every byte of those is set, so they
 * can be compared. Errors: FV_ERR_LIMIT for an enlarged level past the limits of an image. */
fv_status fv_orb_plan_pyramid(const fv_orb_options *options, int32_t levels, int32_t width,
                              int32_t height, fv_orb_pyramid *pyramid, fv_error *err);

#endif
