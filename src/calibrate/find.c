/* The search starts in a small copy of the picture, and goes to larger ones only until it has a
 * board. A grid that starts at any size is grown with all sizes at hand. */
#include "calibrate/find.h"

#include "calibrate/grid.h"
#include "calibrate/median.h"
#include "calibrate/saddles.h"
#include "core/arith.h"
#include "core/error.h"

#include <stdlib.h>

enum { MAX_PROBES = 50000, SURELY_A_BOARD = 20 /* corners */ };

#define LEAST_SPACING 4.5 /* of a level's pixels; finer grids are moire, and slow to grow */

typedef struct search {
    fv_region memory;
    fv_grey_levels levels;
    const fv_board *wanted;
    fv_grid *best, *trial;
    int budget;
} search;

static bool is_whole(const fv_grid *grid)
{
    return grid->inside == grid->size[0] * grid->size[1];
}

static bool is_wanted(const search *s, const fv_grid *grid)
{
    return is_whole(grid) && fv_max(grid->size[0], grid->size[1]) == s->wanted->columns &&
           fv_min(grid->size[0], grid->size[1]) == s->wanted->rows;
}

static bool is_done(const search *s)
{
    if (s->wanted->columns) return is_wanted(s, s->best);
    return is_whole(s->best) && s->best->inside >= SURELY_A_BOARD;
}

/* Mostly its area: blinds and cloth make small grids of many corners, and a screen in the room may
 * show the board again. */
static double merit(const search *s, const fv_grid *grid)
{
    if (fv_min(grid->size[0], grid->size[1]) < 2 || grid->inside < 6 ||
        fv_max(grid->size[0], grid->size[1]) > FV_MAX_BOARD_SIDE)
        return 0;
    const double spacing = fv_corner_spacing(grid->corners);
    if (s->wanted->columns && is_wanted(s, grid)) return FV_MAX_IMAGE_PIXELS + spacing;
    const bool may_be_board = is_whole(grid) && fv_min(grid->size[0], grid->size[1]) > 2;
    return spacing < (may_be_board ? 5 : 8) ? 0 : grid->inside * spacing * spacing;
}

static bool runs_along(const float edge[2], float dx, float dy)
{
    const float aside = edge[0] * dy - edge[1] * dx;
    return aside * aside < 0.07f * (dx * dx + dy * dy); /* 15 degrees */
}

/* The step to the nearest saddle that shares this edge. */
static bool find_step(const fv_saddle *all, int count, const fv_saddle *from, int edge,
                      double step[2])
{
    float least = INFINITY;
    for (const fv_saddle *to = all; to < all + count; to++) {
        const float dx = to->x - from->x, dy = to->y - from->y;
        if (dx * dx + dy * dy >= least || to == from || to->strength < 0.4f * from->strength ||
            !runs_along(from->edges[edge], dx, dy) ||
            !(runs_along(to->edges[0], dx, dy) || runs_along(to->edges[1], dx, dy)))
            continue;
        least = dx * dx + dy * dy;
        step[0] = dx, step[1] = dy;
    }
    return least < INFINITY;
}

static void take_saddles(const fv_grid *grid, fv_saddle *saddles, int count)
{
    for (const fv_corner *c = grid->corners; c < grid->corners + grid->count; c++) {
        const double near = fv_corner_spacing(c) / 4;
        for (fv_saddle *saddle = saddles; saddle < saddles + count; saddle++)
            saddle->taken |= fabs(saddle->x - c->at[0]) + fabs(saddle->y - c->at[1]) < near;
    }
}

static fv_status search_level(search *s, const fv_grey_level *level, fv_error *err)
{
    fv_saddle *saddles;
    int count;
    FV_TRY(fv_find_saddles(level, &s->memory, &saddles, &count, err));
    for (const fv_saddle *from = saddles; from < saddles + count && s->budget > 0; from++) {
        fv_corner seed = {.at = {from->x, from->y}};
        if (from->taken || !find_step(saddles, count, from, 0, seed.steps[0]) ||
            !find_step(saddles, count, from, 1, seed.steps[1]) ||
            fv_corner_spacing(&seed) < LEAST_SPACING * level->scale ||
            !fv_grid_grow(&s->levels, &seed, s->trial, &s->budget))
            continue;
        fv_grid *grown = s->trial;
        take_saddles(grown, saddles, count);
        if (merit(s, grown) > merit(s, s->best)) s->trial = s->best, s->best = grown;
    }
    return FV_OK;
}

/* `values` has room for one from each corner. */
static void measure(const search *s, double *values, fv_found_board *found)
{
    const fv_grid *grid = s->best;
    for (int axis = 0; axis < 2; axis++) {
        size_t count = 0;
        for (int u = 0; u < grid->size[0]; u++)
            for (int v = 0; v < grid->size[1]; v++)
                if (fv_grid_corner(grid, u, v) && fv_grid_corner(grid, u + !axis, v + axis))
                    values[count++] = fv_corner_blur(&s->levels, fv_grid_corner(grid, u, v), axis);
        found->blur = fmax(found->blur, fv_median(values, count));
    }
    for (int i = 0; i < grid->count; i++) values[i] = fv_corner_spacing(&grid->corners[i]);
    found->spacing = fv_median(values, grid->count);
}

static void list_corners(const search *s, fv_found_board *found)
{
    const fv_grid *grid = s->best;
    const int long_axis = grid->size[1] > grid->size[0];
    const double *along = grid->corners->steps[long_axis], *down = grid->corners->steps[!long_axis];
    found->columns = grid->size[long_axis], found->rows = grid->size[!long_axis];

    /* With y down in the picture, z faces the camera when the cross product is negative. */
    bool backwards[2] = {false, along[0] * down[1] - along[1] * down[0] > 0};
    const int first_square = grid->first[0] + grid->first[1] + backwards[1] * (found->rows - 2);
    const bool starts_bright = (first_square % 2 ? -1 : 1) * grid->polarity > 0;
    if ((found->columns + found->rows) % 2 ? starts_bright : along[0] < 0)
        backwards[0] = true, backwards[1] = !backwards[1];

    for (int row = 0; row < found->rows; row++)
        for (int column = 0; column < found->columns; column++) {
            int cell[2];
            cell[long_axis] = backwards[0] ? found->columns - 1 - column : column;
            cell[!long_axis] = backwards[1] ? found->rows - 1 - row : row;
            if (!fv_grid_corner(grid, cell[0], cell[1])) continue;
            fv_corner corner = *fv_grid_corner(grid, cell[0], cell[1]);
            fv_corner_refine(&s->levels, &corner, found->blur);
            found->corners[found->count++] = (fv_point){(float)corner.at[0], (float)corner.at[1]};
        }
}

static fv_status find(search *s, const fv_image *image, fv_found_board *found, fv_error *err)
{
    FV_TRY(fv_grey_levels_make(image, &s->memory, &s->levels, err));
    s->best = fv_region_alloc(&s->memory, 2, sizeof *s->best);
    double *values = fv_region_alloc(&s->memory, FV_GRID_CORNERS, sizeof *values);
    if (!s->best || !values) return fv_fail_memory(err);
    s->trial = s->best + 1;
    for (int i = s->levels.count - 1; i >= 0 && !is_done(s); i--)
        FV_TRY(search_level(s, &s->levels.at[i], err));
    if (s->best->inside == 0) return FV_OK;
    found->corners = malloc(s->best->inside * sizeof *found->corners);
    if (!found->corners) return fv_fail_memory(err);
    measure(s, values, found);
    list_corners(s, found);
    return FV_OK;
}

fv_status fv_find_board(const fv_image *image, const fv_board *wanted, fv_found_board *found,
                        fv_error *err)
{
    search s = {.wanted = wanted, .budget = MAX_PROBES};
    *found = (fv_found_board){0};
    const fv_status status = find(&s, image, found, err);
    fv_region_free(&s.memory);
    return status;
}
