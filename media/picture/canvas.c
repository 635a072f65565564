#include "media/picture/canvas.h"

#include "core/arith.h"
#include "core/error.h"

#include <math.h>

/* cairo stops one pixel short of our largest side. */
static cairo_surface_t *surface_of(const fv_picture *picture)
{
    const fv_image *image = &picture->image;
    return cairo_image_surface_create_for_data(
        picture->pixels, CAIRO_FORMAT_ARGB32, (int)fv_min(image->width, INT16_MAX),
        (int)fv_min(image->height, INT16_MAX), (int)image->row_strides[0]);
}

cairo_t *fv_canvas_begin(fv_picture *picture)
{
    cairo_surface_t *surface = surface_of(picture);
    cairo_t *cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    return cairo;
}

fv_status fv_canvas_end(cairo_t *cairo, fv_error *err)
{
    const cairo_status_t status = cairo_status(cairo);
    cairo_destroy(cairo);
    if (status == CAIRO_STATUS_SUCCESS) return FV_OK;
    return fv_fail(err, status == CAIRO_STATUS_NO_MEMORY ? FV_ERR_MEMORY : FV_ERR_UNSUPPORTED,
                   "Drawing failed: %s.", cairo_status_to_string(status));
}

void fv_canvas_stroke(cairo_t *cairo, const double rgb[3], double width)
{
    cairo_set_source_rgba(cairo, 0, 0, 0, 0.45);
    cairo_set_line_width(cairo, width * 2.2);
    cairo_stroke_preserve(cairo);
    cairo_set_source_rgb(cairo, rgb[0], rgb[1], rgb[2]);
    cairo_set_line_width(cairo, width);
    cairo_stroke(cairo);
}

bool fv_canvas_holds(float x, float y)
{
    const float far = 4.0f * FV_MAX_IMAGE_SIDE;
    return fabsf(x) < far && fabsf(y) < far;
}

fv_status fv_picture_draw_fitted(fv_picture *picture, const fv_picture *source, fv_error *err)
{
    const fv_image *to = &picture->image, *from = &source->image;
    const double scale = fmin((double)to->width / from->width, (double)to->height / from->height);
    cairo_t *cairo = fv_canvas_begin(picture);
    cairo_paint(cairo); /* black */
    cairo_translate(cairo, to->width / 2.0, to->height / 2.0);
    cairo_scale(cairo, scale, scale);
    cairo_surface_t *surface = surface_of(source);
    cairo_set_source_surface(cairo, surface, -from->width / 2.0, -from->height / 2.0);
    cairo_surface_destroy(surface);
    cairo_paint(cairo);
    return fv_canvas_end(cairo, err);
}
