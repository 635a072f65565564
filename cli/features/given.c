#include "features/given.h"

#include "claims.h"
#include "media/kind.h"
#include "media/picture/picture.h"
#include "npy.h"
#include "terminal.h"

#include <math.h>

static uint8_t *create_mask(cli_call *call, int64_t width, int64_t height, fv_image *mask)
{
    uint8_t *pixels = fv_region_alloc(&call->memory, (size_t)width, (size_t)height);
    *mask = (fv_image){(int32_t)width, (int32_t)height, FV_PIXEL_GREY, .planes = {pixels}};
    return pixels;
}

static fv_status read_array_mask(cli_call *call, const char *path, fv_image *mask, fv_error *err)
{
    fv_view array;
    FV_TRY(cli_npy_read(path, &call->memory, &array, err));
    const int64_t count = fv_shape_elements(&array.shape);
    if (array.shape.rank < 2 || !count || array.shape.dims[0] * array.shape.dims[1] != count)
        return fv_fail(err, FV_ERR_FORMAT,
                       "%s has the shape %s. A mask has the rows and columns of its picture.", path,
                       fv_shape_text(&array.shape).text);
    uint8_t *pixels = create_mask(call, array.shape.dims[1], array.shape.dims[0], mask);
    if (!pixels) return fv_fail_memory(err);
    for (int64_t i = 0; i < count; i++) pixels[i] = fv_view_get(&array, i) != 0;
    return FV_OK;
}

/* Any channel and any bit counts: turned grey, or cut to its high byte, a 1 would be lost. */
static fv_status read_picture_mask(cli_call *call, const char *path, fv_image *mask, fv_error *err)
{
    fv_picture *picture;
    FV_TRY(fv_picture_read_deep(path, &(fv_depth){.bits = 8}, &picture, err));
    uint8_t *pixels = create_mask(call, picture->image.width, picture->image.height, mask);
    const uint8_t *bgra = picture->pixels;
    for (int64_t i = 0; pixels && i < (int64_t)mask->width * mask->height; i++, bgra += 4)
        pixels[i] = bgra[0] | bgra[1] | bgra[2];
    fv_picture_free(picture);
    return pixels ? FV_OK : fv_fail_memory(err);
}

static bool allows_anything(const fv_image *mask)
{
    const uint8_t *pixels = mask->planes[0];
    for (int64_t i = 0; i < (int64_t)mask->width * mask->height; i++)
        if (pixels[i]) return true;
    return false;
}

fv_status cli_read_mask(cli_call *call, const char *path, const fv_image **out, fv_error *err)
{
    *out = NULL;
    if (!path) return FV_OK;
    fv_image *mask = fv_region_alloc(&call->memory, 1, sizeof *mask);
    if (!mask) return fv_fail_memory(err);
    FV_TRY(fv_has_extension(path, "npy npz") ? read_array_mask(call, path, mask, err)
                                             : read_picture_mask(call, path, mask, err));
    if (!allows_anything(mask))
        cli_note("The mask %s is black all over, so nothing will be found. Make it white where "
                 "points may be; transparency is not read.",
                 path);
    *out = mask;
    return cli_claim_input(call, path, err);
}

fv_status cli_read_points(cli_call *call, const char *path, const fv_feature **out, size_t *count,
                          fv_error *err)
{
    enum { X, Y, SIZE, ANGLE, RESPONSE, OCTAVE, FIELDS };
    fv_view array;
    FV_TRY(cli_npy_read(path, &call->memory, &array, err));
    const int32_t rank = array.shape.rank;
    const int64_t columns = rank >= 2 ? array.shape.dims[rank - 1] : 0;
    if (columns != 2 && columns != FIELDS && columns != FIELDS + 1)
        return fv_fail(err, FV_ERR_FORMAT,
                       "%s has the shape %s. Give a row for each point: x and y, or x, y, size, "
                       "angle, response and octave.",
                       path, fv_shape_text(&array.shape).text);
    *count = (size_t)(fv_shape_elements(&array.shape) / columns);
    fv_feature *points = fv_region_alloc(&call->memory, *count + 1, sizeof *points);
    if (!points) return fv_fail_memory(err);
    for (size_t i = 0; i < *count; i++) {
        double row[FIELDS + 1] = {0};
        for (int64_t field = 0; field < columns; field++)
            row[field] = fv_view_get(&array, (int64_t)i * columns + field);
        if (row[OCTAVE] != floor(row[OCTAVE]) || fabs(row[OCTAVE]) > INT32_MAX)
            return fv_fail(err, FV_ERR_FORMAT,
                           "%s: keypoint %zu has octave %g. The sixth column holds levels of the "
                           "pyramid, such as 0.",
                           path, i, row[OCTAVE]);
        points[i] = (fv_feature){(float)row[X],     (float)row[Y],        (float)row[SIZE],
                                 (float)row[ANGLE], (float)row[RESPONSE], (int32_t)row[OCTAVE]};
    }
    *out = points;
    return cli_claim_input(call, path, err);
}
