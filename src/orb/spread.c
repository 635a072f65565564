/* ORB-SLAM3's quadtree. A box owns a run of the corners, and splitting it keeps their order, on
 * which the choice between equal scores rests. */
#include "core/arith.h"
#include "orb/select.h"

#include <stdlib.h>
#include <string.h>

typedef struct box {
    uint32_t first, count;
    uint16_t left, top, right, bottom;
} box;

typedef struct tree {
    fv_orb_corner *corners, *spare;
    box *boxes;
    size_t count;
} tree;

static size_t most_boxes(const fv_orb_level *level, size_t corners)
{
    return corners + level->grid.roots;
}

size_t fv_orb_spread_scratch_bytes(const fv_orb_level *level, size_t count)
{
    return count * sizeof(fv_orb_corner) + most_boxes(level, count) * sizeof(box);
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
    uint32_t counts[4] = {0}, next[4];
    for (uint32_t i = 0; i < whole.count; i++) {
        const fv_orb_corner corner = t->spare[i] = t->corners[whole.first + i];
        counts[(corner.x >= xs[1]) + 2 * (corner.y >= ys[1])]++;
    }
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

static int fullest_first(const void *one, const void *other)
{
    const box *a = one, *b = other;
    if (a->count != b->count) return a->count < b->count ? 1 : -1;
    if (a->left != b->left) return b->left - a->left;
    return a->top != b->top ? b->top - a->top : b->right - a->right;
}

static void grow(tree *t, size_t quota)
{
    for (bool nearly_there = false;;) {
        const size_t before = t->count;
        if (nearly_there) qsort(t->boxes, before, sizeof *t->boxes, fullest_first);
        for (size_t i = 0; i < before && !(nearly_there && t->count >= quota); i++)
            if (t->boxes[i].count > 1) split(t, i);
        if (t->count >= quota || t->count == before) return;
        size_t crowded = 0;
        for (size_t i = 0; i < t->count; i++) crowded += t->boxes[i].count > 1;
        nearly_there |= t->count + 3 * crowded > quota;
    }
}

static int by_rows(const void *one, const void *other)
{
    const fv_orb_corner *a = one, *b = other;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

size_t fv_orb_spread(const fv_orb_level *level, fv_orb_corner *corners, size_t count, void *scratch)
{
    if (!count) return 0;
    fv_orb_corner *spare = scratch;
    tree t = {.corners = corners, .spare = spare, .boxes = (box *)(spare + count)};
    plant_roots(&t, level, count);
    grow(&t, level->quota);
    for (size_t i = 0; i < t.count; i++) {
        const fv_orb_corner *held = corners + t.boxes[i].first;
        spare[i] = held[0];
        for (uint32_t j = 1; j < t.boxes[i].count; j++)
            if (held[j].response > spare[i].response) spare[i] = held[j];
    }
    memcpy(corners, spare, t.count * sizeof *corners);
    qsort(corners, t.count, sizeof *corners, by_rows);
    return fv_orb_keep_best(corners, t.count, t.count, level->cap);
}
