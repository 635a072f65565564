#include "core/arith.h"
#include "core/error.h"
#include "media/picture/codecs.h"

#include <libexif/exif-data.h>
#include <string.h>

/* libexif reads only the first 64 KiB of a block, while a TIFF file often has its first directory
 * at the end. So it gets a block of that directory alone, which holds the orientation by value. */
int fv_exif_orientation(const uint8_t *exif, size_t size)
{
    enum { PREFIX = 6, HEADER = 8 };
    uint8_t block[4096] = "Exif\0";
    if (size >= PREFIX && !memcmp(exif, block, PREFIX)) {
        exif += PREFIX;
        size -= PREFIX;
    }
    if (size < HEADER) return 1;
    const ExifByteOrder order = exif[0] == 'M' ? EXIF_BYTE_ORDER_MOTOROLA : EXIF_BYTE_ORDER_INTEL;
    const size_t directory = exif_get_long(exif + 4, order);
    if (directory >= size) return 1;
    memcpy(block + PREFIX, exif, HEADER);
    exif_set_long(block + PREFIX + 4, order, HEADER);
    memcpy(block + PREFIX + HEADER, exif + directory,
           (size_t)fv_min((int64_t)(size - directory), sizeof block - PREFIX - HEADER));

    ExifData *data = exif_data_new_from_data(block, sizeof block);
    if (!data) return 1;
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    const int orientation = entry && entry->size >= 2 ? exif_get_short(entry->data, order) : 1;
    exif_data_unref(data);
    return orientation;
}

fv_status fv_picture_turn_upright(fv_picture **picture, int orientation, fv_error *err)
{
    if (orientation < 2 || orientation > 8) return FV_OK;
    const int64_t w = (*picture)->image.width, h = (*picture)->image.height;
    /* The stored pixel that is the top left one, and the steps to the right and down from it. */
    const struct {
        int64_t origin, right, down;
    } walks[] =
        {
            [2] = {w - 1, -1, w}, [3] = {w * h - 1, -1, -w},  [4] = {w * (h - 1), 1, -w},
            [5] = {0, w, 1},      [6] = {w * (h - 1), -w, 1}, [7] = {w * h - 1, -w, -1},
            [8] = {w - 1, w, -1},
        },
      walk = walks[orientation];
    const int64_t width = orientation < 5 ? w : h, height = orientation < 5 ? h : w;
    fv_picture *upright;
    FV_TRY(fv_picture_create(width, height, &upright, err));
    const uint8_t *from = (*picture)->pixels + 4 * walk.origin;
    uint8_t *to = upright->pixels;
    enum { STRIP = 64 }; /* columns at a time, so that a quarter turn stays in the cache */
    for (int64_t left = 0; left < width; left += STRIP)
        for (int64_t y = 0; y < height; y++)
            for (int64_t x = left; x < fv_min(left + STRIP, width); x++)
                memcpy(to + 4 * (y * width + x), from + 4 * (y * walk.down + x * walk.right), 4);
    fv_picture_free(*picture);
    *picture = upright;
    return FV_OK;
}
