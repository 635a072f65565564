#include "media/picture/undistort.h"

#include "core/error.h"
#include "media/picture/picture.h"

enum { RUN = 4 }; /* pixels along which the lens counts as linear, to within 1/100 pixel */

static void source_of(const fv_camera *c, int32_t x, int32_t y, double pixel[2])
{
    const double down = (y - c->cy) / c->fy;
    fv_camera_distort(c, (double[]){(x - c->cx - c->skew * down) / c->fx, down}, pixel, NULL);
}

static void sample(const fv_picture *from, double x, double y, uint8_t *to)
{
    const int32_t width = from->image.width, height = from->image.height;
    float sums[3] = {0.5f, 0.5f, 0.5f};
    if (x > -1 && x < width && y > -1 && y < height) {
        const int32_t left = (int32_t)(x + 1) - 1, top = (int32_t)(y + 1) - 1;
        const float across = (float)(x - left), down = (float)(y - top);
        for (int tap = 0; tap < 4; tap++) {
            const int32_t column = left + tap % 2, row = top + tap / 2;
            if (column < 0 || column >= width || row < 0 || row >= height) continue;
            const float weight = (tap % 2 ? across : 1 - across) * (tap / 2 ? down : 1 - down);
            const uint8_t *pixel =
                from->pixels + 4 * ((size_t)row * (size_t)width + (size_t)column);
            for (int i = 0; i < 3; i++) sums[i] += weight * (float)pixel[i];
        }
    }
    for (int i = 0; i < 3; i++) to[i] = (uint8_t)sums[i];
    to[3] = 255;
}

fv_status fv_picture_undistort(fv_picture **picture, const fv_camera *camera, fv_error *err)
{
    const fv_image *image = &(*picture)->image;
    fv_picture *straight;
    FV_TRY(fv_picture_create(image->width, image->height, &straight, err));
    uint8_t *to = straight->pixels;
    for (int32_t y = 0; y < image->height; y++) {
        double start[2] = {0}, end[2];
        source_of(camera, 0, y, end);
        for (int32_t x = 0; x < image->width; x++, to += 4) {
            if (x % RUN == 0) {
                start[0] = end[0], start[1] = end[1];
                source_of(camera, x + RUN, y, end);
            }
            const double share = (double)(x % RUN) / RUN;
            sample(*picture, start[0] + share * (end[0] - start[0]),
                   start[1] + share * (end[1] - start[1]), to);
        }
    }
    fv_picture_free(*picture);
    *picture = straight;
    return FV_OK;
}
