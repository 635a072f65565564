/* ORB-SLAM3's quadtree. A box owns a run of the corners, and splitting it keeps their order. */
#include "core/arith.h"
#include "device/simd.h"
#include "orb/select.h"

#include <string.h>

typedef struct box {
    uint32_t first, count;
    uint16_t left, top, right, bottom;
} box;

typedef struct tree {
    fv_orb_corner *corners, *spare;
    box *boxes, *spare_boxes;
    size_t count;
} tree;

static size_t most_boxes(const fv_orb_level *level, size_t corners)
{
    return corners + level->grid.roots;
}

size_t fv_orb_spread_scratch_bytes(const fv_orb_level *level, size_t count)
{
    return count * sizeof(fv_orb_corner) + 2 * most_boxes(level, count) * sizeof(box);
}

static int32_t root_of(const fv_orb_corner *corner, float root_width)
{
    return (int32_t)((float)(corner->x - FV_ORB_SPREAD_MARGIN) / root_width);
}

static void plant_roots(tree *t, const fv_orb_level *level, size_t count)
{
    const int32_t roots = level->grid.roots, margin = FV_ORB_SPREAD_MARGIN;
    const float width = (float)(level->width - 2 * margin) / (float)roots;
    for (int32_t i = 0; i < roots; i++)
        t->boxes[i] = (box){.left = margin + (int32_t)((float)i * width),
                            .right = margin + (int32_t)((float)(i + 1) * width),
                            .top = margin,
                            .bottom = level->height - margin};
    for (size_t i = 0; i < count; i++) {
        const int32_t next = root_of(&t->corners[i], width) + 1;
        if (next < roots) t->boxes[next].first++;
    }
    for (int32_t i = 1; i < roots; i++) t->boxes[i].first += t->boxes[i - 1].first;
    memcpy(t->spare, t->corners, count * sizeof *t->spare);
    for (size_t i = 0; i < count; i++) {
        box *root = &t->boxes[root_of(&t->spare[i], width)];
        t->corners[root->first + root->count++] = t->spare[i];
    }
    for (int32_t i = 0; i < roots; i++)
        if (t->boxes[i].count) t->boxes[t->count++] = t->boxes[i];
}

/* One quarter takes the box's place, and the others go to the end. */
static void split(tree *t, size_t index)
{
    const box whole = t->boxes[index];
    const uint16_t xs[3] = {whole.left, (whole.left + whole.right + 1) / 2, whole.right};
    const uint16_t ys[3] = {whole.top, (whole.top + whole.bottom + 1) / 2, whole.bottom};
    uint32_t right = 0, below = 0, both = 0, next[4];
    memcpy(t->spare, t->corners + whole.first, whole.count * sizeof *t->spare);
    for (size_t i = 0; i < whole.count; i++) {
        const uint32_t is_right = t->spare[i].x >= xs[1], is_below = t->spare[i].y >= ys[1];
        right += is_right;
        below += is_below;
        both += is_right & is_below;
    }
    const uint32_t counts[4] = {whole.count - right - below + both, right - both, below - both,
                                both};
    for (uint32_t q = 0, first = whole.first; q < 4; first += counts[q++]) {
        next[q] = first;
        if (counts[q])
            t->boxes[first == whole.first ? index : t->count++] =
                (box){first, counts[q], xs[q % 2], ys[q / 2], xs[q % 2 + 1], ys[q / 2 + 1]};
    }
    for (uint32_t i = 0; i < whole.count; i++) {
        const fv_orb_corner corner = t->spare[i];
        t->corners[next[(corner.x >= xs[1]) + 2 * (corner.y >= ys[1])]++] = corner;
    }
}

/* A merge sort, since qsort allocates. `spare` is as large as `items`. */
FV_INLINE void sort(void *items, void *spare, size_t count, size_t size,
                    bool (*precedes)(const void *, const void *))
{
    char *from = items, *to = spare;
    for (size_t run = size, total = count * size; run < total; run *= 2) {
        for (size_t at = 0; at < total;) {
            const size_t middle = fv_min(at + run, total), end = fv_min(middle + run, total);
            for (size_t a = at, b = middle; at < end; at += size) {
                const bool second = a == middle || (b < end && precedes(from + b, from + a));
                memcpy(to + at, from + (second ? b : a), size);
                a += !second * size;
                b += second * size;
            }
        }
        char *const merged = to;
        to = from;
        from = merged;
    }
    if (from != items) memcpy(items, from, count * size);
}

static bool is_fuller(const void *one, const void *other)
{
    const box *a = one, *b = other;
    if (a->count != b->count) return a->count > b->count;
    if (a->left != b->left) return a->left > b->left;
    return a->top != b->top ? a->top > b->top : a->right > b->right;
}

static void grow(tree *t, size_t quota)
{
    for (bool nearly_there = false;;) {
        const size_t before = t->count;
        if (nearly_there) sort(t->boxes, t->spare_boxes, before, sizeof *t->boxes, is_fuller);
        for (size_t i = 0; i < before && !(nearly_there && t->count >= quota); i++)
            if (t->boxes[i].count > 1) split(t, i);
        if (t->count >= quota || t->count == before) return;
        size_t crowded = 0;
        for (size_t i = 0; i < t->count; i++) crowded += t->boxes[i].count > 1;
        nearly_there |= t->count + 3 * crowded > quota;
    }
}

static bool is_higher(const void *one, const void *other)
{
    const fv_orb_corner *a = one, *b = other;
    return (a->y << 16 | a->x) < (b->y << 16 | b->x);
}

static int32_t cell_of(const fv_orb_level *level, fv_orb_corner corner)
{
    const fv_orb_grid *grid = &level->grid;
    return (corner.y - level->edge) / grid->cell_height * grid->columns +
           (corner.x - level->edge) / grid->cell_width;
}

/* Of equals, the first in the first cell. */
static fv_orb_corner strongest(const fv_orb_level *level, const fv_orb_corner *held, size_t count)
{
    float most = 0;
    for (size_t i = 0; i < count; i++) most = held[i].response > most ? held[i].response : most;
    size_t best = 0;
    while (held[best].response != most) best++;
    for (size_t i = best + 1; i < count; i++)
        if (held[i].response == most && cell_of(level, held[i]) < cell_of(level, held[best]))
            best = i;
    return held[best];
}

size_t fv_orb_spread(const fv_orb_level *level, fv_orb_corner *corners, size_t count, void *scratch)
{
    if (!count) return 0;
    fv_orb_corner *spare = scratch;
    tree t = {.corners = corners, .spare = spare, .boxes = (box *)(spare + count)};
    t.spare_boxes = t.boxes + most_boxes(level, count);
    plant_roots(&t, level, count);
    grow(&t, level->quota);
    for (size_t i = 0; i < t.count; i++)
        spare[i] = strongest(level, corners + t.boxes[i].first, t.boxes[i].count);
    memcpy(corners, spare, t.count * sizeof *corners);
    sort(corners, spare, t.count, sizeof *corners, is_higher);
    return fv_orb_keep_best(corners, t.count, t.count, level->cap);
}
