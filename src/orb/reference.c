/* ORB (Rublee et al., ICCV 2011) as OpenCV computes it, one pixel at a time. On each level of a
 * pyramid: find FAST corners, keep those that beat their eight neighbours, keep the best by that
 * score and then by Harris's, turn a pattern of points to the patch's centre of brightness, and
 * compare smoothed pixels at those points. */
#include "core/arith.h"
#include "core/error.h"
#include "core/region.h"
#include "orb/plane.h"
#include "orb/select.h"

#include <stdlib.h>

typedef struct reference {
    const fv_orb *orb;
    const fv_orb_request *request;
    fv_region memory;
    fv_orb_plane images[FV_ORB_MAX_LEVELS], masks[FV_ORB_MAX_LEVELS];
} reference;

typedef struct area {
    int32_t left, top, right, bottom;
} area;

static bool make_plane(fv_region *memory, int32_t width, int32_t height, fv_orb_plane *plane)
{
    *plane = (fv_orb_plane){fv_region_alloc(memory, width, height), width, width, height};
    return plane->pixels;
}

static int32_t blend_along(const fv_orb_plane *from, fv_orb_tap tap, int32_t y)
{
    return tap.first * fv_orb_mirrored(from, tap.index, y) +
           tap.second * fv_orb_mirrored(from, tap.index + 1, y);
}

static void resize(const fv_orb_plane *from, const fv_orb_plane *to, bool spread, bool binary)
{
    const double x_step = fv_orb_resize_step(from->width, to->width);
    const double y_step = fv_orb_resize_step(from->height, to->height);
    for (int32_t y = 0; y < to->height; y++) {
        const fv_orb_tap down = fv_orb_resize_tap(y_step, from->height, y, spread);
        for (int32_t x = 0; x < to->width; x++) {
            const fv_orb_tap along = fv_orb_resize_tap(x_step, from->width, x, spread);
            const int32_t value =
                fv_orb_resize_blend(blend_along(from, along, down.index),
                                    blend_along(from, along, down.index + 1), down, spread);
            *fv_orb_at(to, x, y) = binary && value < 255 ? 0 : value;
        }
    }
}

static bool build_pyramid(reference *r, bool is_mask)
{
    const fv_frame *frame = is_mask ? &r->request->mask : &r->request->frame;
    fv_orb_plane grey, *planes = is_mask ? r->masks : r->images;
    if (!make_plane(&r->memory, frame->width, frame->height, &grey)) return false;
    for (int32_t y = 0; y < grey.height; y++) {
        for (int32_t x = 0; x < grey.width; x++) {
            const int32_t value = fv_frame_grey(frame, x, y);
            *fv_orb_at(&grey, x, y) = is_mask && value ? 255 : value;
        }
    }
    for (int32_t l = 0; l < r->request->pyramid.count; l++) {
        const fv_orb_level *level = &r->request->pyramid.levels[l];
        planes[l] = grey;
        if (level->is_image) continue;
        if (!make_plane(&r->memory, level->width, level->height, &planes[l])) return false;
        resize(level->source < 0 ? &grey : &planes[level->source], &planes[l],
               !is_mask && r->orb->options.spread, is_mask && level->binary_mask);
    }
    return true;
}

/* The most by which nine ring pixels in a row all differ from the centre, in one direction. */
static int32_t contrast(const fv_orb_plane *image, int32_t x, int32_t y)
{
    int32_t differences[16], best = 0;
    for (int i = 0; i < 16; i++)
        differences[i] = *fv_orb_at(image, x + fv_orb_ring[i][0], y + fv_orb_ring[i][1]) -
                         *fv_orb_at(image, x, y);
    for (int start = 0; start < 16; start++) {
        int32_t brighter = 255, darker = 255;
        for (int i = start; i < start + 9 && fv_max(brighter, darker) > best; i++) {
            brighter = fv_min(brighter, differences[i % 16]);
            darker = fv_min(darker, -differences[i % 16]);
        }
        best = fv_max(best, fv_max(brighter, darker));
    }
    return best;
}

static int32_t score_at(const fv_orb_plane *contrasts, area tested, int32_t threshold, int32_t x,
                        int32_t y)
{
    if (x < tested.left || x >= tested.right || y < tested.top || y >= tested.bottom) return 0;
    const int32_t value = *fv_orb_at(contrasts, x, y);
    return value > threshold ? value - 1 : 0;
}

static size_t list_corners(const fv_orb_plane *contrasts, area tested, int32_t threshold,
                           fv_orb_corner *corners)
{
    size_t count = 0;
    for (int32_t y = tested.top; y < tested.bottom; y++) {
        for (int32_t x = tested.left; x < tested.right; x++) {
            const int32_t score = score_at(contrasts, tested, threshold, x, y);
            bool survives = score > 0;
            for (int i = 0; i < 9 && survives; i++)
                survives = i == 4 || score > score_at(contrasts, tested, threshold, x + i % 3 - 1,
                                                      y + i / 3 - 1);
            if (survives) corners[count++] = (fv_orb_corner){x, y, (float)score};
        }
    }
    return count;
}

static size_t list_by_cells(const fv_orb_options *options, const fv_orb_level *level,
                            const fv_orb_plane *contrasts, fv_orb_corner *corners)
{
    const fv_orb_grid *grid = &level->grid;
    size_t count = 0;
    for (int32_t i = 0; i < grid->rows * grid->columns; i++) {
        const int32_t left = level->edge + i % grid->columns * grid->cell_width;
        const int32_t top = level->edge + i / grid->columns * grid->cell_height;
        const area cell = {left, top, fv_min(left + grid->cell_width, level->width - level->edge),
                           fv_min(top + grid->cell_height, level->height - level->edge)};
        const size_t found =
            list_corners(contrasts, cell, options->fast_threshold, corners + count);
        count += found
                     ? found
                     : list_corners(contrasts, cell, options->fallback_threshold, corners + count);
    }
    return count;
}

static size_t drop_excluded(const reference *r, int32_t l, fv_orb_corner *corners, size_t count)
{
    const fv_orb_level *level = &r->request->pyramid.levels[l];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const int32_t x = corners[i].x, y = corners[i].y;
        if (fv_min(x, y) < level->edge || x >= level->width - level->edge ||
            y >= level->height - level->edge)
            continue;
        if (!r->request->masked || *fv_orb_at(&r->masks[l], x, y)) corners[kept++] = corners[i];
    }
    return kept;
}

static float harris(const fv_orb_plane *image, int32_t centre_x, int32_t centre_y)
{
    int32_t xx = 0, yy = 0, xy = 0;
    for (int32_t y = centre_y - 3; y <= centre_y + 3; y++) {
        for (int32_t x = centre_x - 3; x <= centre_x + 3; x++) {
            int32_t gx = 0, gy = 0;
            for (int32_t i = -1; i <= 1; i++) {
                gx += (2 - abs(i)) *
                      (fv_orb_mirrored(image, x + 1, y + i) - fv_orb_mirrored(image, x - 1, y + i));
                gy += (2 - abs(i)) *
                      (fv_orb_mirrored(image, x + i, y + 1) - fv_orb_mirrored(image, x + i, y - 1));
            }
            xx += gx * gx;
            yy += gy * gy;
            xy += gx * gy;
        }
    }
    return fv_orb_harris(xx, yy, xy);
}

static float angle_at(const fv_orb_tables *tables, const fv_orb_plane *image, int32_t x, int32_t y)
{
    int32_t x_moment = 0, y_moment = 0;
    for (int32_t v = -tables->radius; v <= tables->radius; v++) {
        for (int32_t u = -tables->disc[abs(v)]; u <= tables->disc[abs(v)]; u++) {
            x_moment += u * fv_orb_mirrored(image, x + u, y + v);
            y_moment += v * fv_orb_mirrored(image, x + u, y + v);
        }
    }
    return fv_orb_angle(x_moment, y_moment);
}

static size_t keep_strongest(const reference *r, int32_t l, fv_orb_corner *corners, size_t count)
{
    const fv_orb_level *level = &r->request->pyramid.levels[l];
    if (r->orb->options.score == FV_ORB_SCORE_HARRIS) {
        count = fv_orb_keep_best(corners, count, 2 * (size_t)level->quota, INT32_MAX);
        for (size_t i = 0; i < count; i++)
            corners[i].response = harris(&r->images[l], corners[i].x, corners[i].y);
    }
    return fv_orb_keep_best(corners, count, level->quota, level->cap);
}

/* NULL when memory ran out. */
static fv_orb_corner *search_level(reference *r, int32_t l, size_t *count)
{
    const fv_orb_options *options = &r->orb->options;
    const fv_orb_level *level = &r->request->pyramid.levels[l];
    const area inside = {FV_ORB_RING, FV_ORB_RING, level->width - FV_ORB_RING,
                         level->height - FV_ORB_RING};
    fv_orb_plane contrasts;
    fv_orb_corner *corners =
        fv_region_alloc(&r->memory, (size_t)level->width * level->height / 2, sizeof *corners);
    if (!corners || !make_plane(&r->memory, level->width, level->height, &contrasts)) return NULL;
    for (int32_t y = inside.top; y < inside.bottom; y++)
        for (int32_t x = inside.left; x < inside.right; x++)
            *fv_orb_at(&contrasts, x, y) = contrast(&r->images[l], x, y);
    *count = options->spread ? list_by_cells(options, level, &contrasts, corners)
                             : list_corners(&contrasts, inside, options->fast_threshold, corners);
    *count = drop_excluded(r, l, corners, *count);
    if (!options->spread) {
        *count = keep_strongest(r, l, corners, *count);
        return corners;
    }
    void *scratch = fv_region_alloc(&r->memory, 1, fv_orb_spread_scratch_bytes(level, *count));
    if (!scratch) return NULL;
    *count = fv_orb_spread(level, corners, *count, scratch);
    return corners;
}

static fv_status find_in_one(reference *r, fv_features *features, fv_error *err)
{
    const fv_orb_pyramid *pyramid = &r->request->pyramid;
    if (!build_pyramid(r, false) || (r->request->masked && !build_pyramid(r, true)))
        return fv_fail_memory(err);
    const fv_orb_corner *corners[FV_ORB_MAX_LEVELS];
    size_t counts[FV_ORB_MAX_LEVELS] = {0}, total = 0;
    for (int32_t l = 0; l < pyramid->count; l++) {
        if (!pyramid->levels[l].searched) continue;
        size_t count = 0;
        corners[l] = search_level(r, l, &count);
        if (!corners[l]) return fv_fail_memory(err);
        total += counts[l] = count;
    }
    fv_feature_buffers out;
    FV_TRY(fv_features_resize(features, total, r->request->describes, &out, err));
    for (int32_t l = 0; l < pyramid->count; l++) {
        for (size_t i = 0; i < counts[l]; i++) {
            const fv_orb_corner corner = corners[l][i];
            const fv_orb_site site = {corner.x, corner.y, l,
                                      angle_at(&r->orb->tables, &r->images[l], corner.x, corner.y)};
            *out.keypoints++ =
                fv_orb_feature(&pyramid->levels[l], l, site.x, site.y, site.angle, corner.response);
            if (!out.descriptors) continue;
            fv_orb_describe_slowly(r->orb, &r->images[l], &site, out.descriptors);
            out.descriptors += FV_ORB_DESCRIPTOR_BYTES;
        }
    }
    return FV_OK;
}

static fv_status find(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                      const atomic_bool *cancelled, fv_features *const *features, fv_error *err)
{
    (void)cancelled;
    fv_status status = FV_OK;
    for (size_t i = 0; i < count && !status; i++) {
        reference r = {.orb = orb, .request = &requests[i]};
        status = find_in_one(&r, features[i], err);
        fv_region_free(&r.memory);
    }
    return status;
}

static fv_status describe(const fv_orb *orb, const fv_orb_request *request,
                          const fv_orb_site *sites, size_t count, uint8_t *descriptors,
                          fv_error *err)
{
    reference r = {.orb = orb, .request = request};
    const bool built = build_pyramid(&r, false);
    for (size_t i = 0; built && i < count; i++)
        fv_orb_describe_slowly(orb, &r.images[sites[i].level], &sites[i],
                               descriptors + i * FV_ORB_DESCRIPTOR_BYTES);
    fv_region_free(&r.memory);
    return built ? FV_OK : fv_fail_memory(err);
}

const fv_orb_device fv_orb_reference = {.find = find, .describe = describe};
