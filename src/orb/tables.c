#include "orb/tables.h"

#include "core/arith.h"

#include <math.h>
#include <string.h>

enum { LEARNED_PATCH = 31, GROUPS = 128 };

/* OpenCV's multiply-with-carry generator. */
static uint32_t draw(uint64_t *state)
{
    *state = (uint64_t)(uint32_t)*state * 4164903690u + (*state >> 32);
    return (uint32_t)*state;
}

static int32_t circle(int32_t radius, int32_t row)
{
    return (int32_t)rint(sqrt(radius * radius - row * row));
}

/* The outer rows are the inner ones transposed, so that the disc is symmetric. */
static void make_disc(int32_t radius, uint8_t *disc)
{
    const int32_t inner_rows = (int32_t)ceil(radius / sqrt(2));
    for (int32_t v = 0; v < inner_rows; v++) disc[v] = (uint8_t)circle(radius, v);
    for (int32_t v = radius, u = 0; v >= inner_rows; v--) {
        while (u < radius && circle(radius, u + 1) >= v) u++;
        disc[v] = (uint8_t)u;
    }
}

static void draw_points(int32_t radius, int8_t points[FV_ORB_POINTS][2])
{
    uint64_t state = 0x34985739;
    for (int i = 0; i < FV_ORB_POINTS; i++)
        for (int axis = 0; axis < 2; axis++)
            points[i][axis] = (int8_t)((int32_t)(draw(&state) % (2u * radius + 1)) - radius);
}

static void draw_groups(int32_t k, int8_t points[FV_ORB_POINTS][2])
{
    int8_t pool[FV_ORB_POINTS][2];
    memcpy(pool, points, sizeof pool);
    memset(points, 0, sizeof pool);
    uint64_t state = 0x12345678;
    for (int next = 0; next < GROUPS * k;) {
        memcpy(points[next], pool[draw(&state) % FV_ORB_POINTS], 2);
        bool repeated = false;
        for (int i = next - next % k; i < next; i++)
            repeated |= !memcmp(points[i], points[next], 2);
        next += !repeated;
    }
}

void fv_orb_make_tables(int32_t patch_size, int32_t k, fv_orb_tables *tables)
{
    *tables = (fv_orb_tables){.k = k, .radius = patch_size / 2};
    make_disc(tables->radius, tables->disc);
    if (patch_size == LEARNED_PATCH)
        memcpy(tables->points, fv_orb_learned_points, sizeof tables->points);
    else
        draw_points(tables->radius, tables->points);
    if (k > 2) draw_groups(k, tables->points);

    int32_t furthest = 0;
    for (int i = 0; i < FV_ORB_POINTS; i++) {
        const int8_t *point = tables->points[i];
        furthest = fv_max(furthest, point[0] * point[0] + point[1] * point[1]);
    }
    tables->reach = (int32_t)(sqrt(furthest) + 0.501); /* a little over, for float's errors */
}
