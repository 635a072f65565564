/* A picture in grey, halved again and again. */
#ifndef FV_CALIBRATE_LEVELS_H
#define FV_CALIBRATE_LEVELS_H

#include "core/region.h"

#include <foveal/image.h>

enum { FV_MAX_GREY_LEVELS = 10 };

typedef struct fv_grey_level {
    uint8_t *pixels; /* packed */
    int32_t width, height;
    double scale; /* pixels of the picture to one of these */
} fv_grey_level;

typedef struct fv_grey_levels {
    fv_grey_level at[FV_MAX_GREY_LEVELS];
    int count;
} fv_grey_levels;

fv_status fv_grey_levels_make(const fv_image *image, fv_region *memory, fv_grey_levels *levels,
                              fv_error *err);

static inline double fv_to_level(const fv_grey_level *level, double coordinate)
{
    return (coordinate + 0.5) / level->scale - 0.5;
}

static inline double fv_from_level(const fv_grey_level *level, double coordinate)
{
    return (coordinate + 0.5) * level->scale - 0.5;
}

/* Bilinear, at finite coordinates of the picture; beyond the border, the nearest pixel. */
double fv_grey_at(const fv_grey_level *level, double x, double y);

#endif
