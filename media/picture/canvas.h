/* Drawing on a picture with cairo. */
#ifndef FV_MEDIA_PICTURE_CANVAS_H
#define FV_MEDIA_PICTURE_CANVAS_H

#include "media/picture/picture.h"

#include <cairo.h>

cairo_t *fv_canvas_begin(fv_picture *picture);

/* Frees `cairo`, and says whether anything failed since it began. */
fv_status fv_canvas_end(cairo_t *cairo, fv_error *err);

/* False for NaN, and for what cairo's fixed-point coordinates cannot hold. */
bool fv_canvas_holds(float x, float y);

#endif
