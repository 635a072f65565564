/* Drawing on a picture with cairo. */
#ifndef FV_MEDIA_PICTURE_CANVAS_H
#define FV_MEDIA_PICTURE_CANVAS_H

#include "media/picture/picture.h"

#include <cairo.h>

cairo_t *fv_canvas_begin(fv_picture *picture);

/* Frees `cairo`, and says whether anything failed since it began. */
fv_status fv_canvas_end(cairo_t *cairo, fv_error *err);

/* Strokes the path with a dark rim, so that it shows on any ground. */
void fv_canvas_stroke(cairo_t *cairo, const double rgb[3], double width);

/* False for NaN, and for what cairo's fixed-point coordinates cannot hold. */
bool fv_canvas_holds(float x, float y);

/* R, G and B, from 0 to 1. */
void fv_label_colour(int32_t label, double rgb[3]);
int fv_outline_width(const fv_picture *picture);

/* In the label's colour, straight onto the pixels. `runs` are COCO's, or NULL for no mask. */
fv_status fv_picture_draw_mask(fv_picture *picture, const uint32_t *runs, size_t count,
                               int32_t label, fv_error *err);

#endif
