/* Each new corner is foretold by a homography through the known ones near it, which follows any
 * lens, and is then looked for in the picture. */
#include "calibrate/grid.h"

#include "calibrate/plane_map.h"
#include "core/arith.h"

#include <string.h>

enum { MIDDLE = FV_GRID_SIDE / 2, NEAR = 2 };

static const fv_corner *corner_in(const fv_grid *grid, int u, int v)
{
    return grid->numbers[u][v] ? &grid->corners[grid->numbers[u][v] - 1] : NULL;
}

const fv_corner *fv_grid_corner(const fv_grid *grid, int u, int v)
{
    return corner_in(grid, grid->first[0] + u, grid->first[1] + v);
}

static void add(fv_grid *grid, int u, int v, const fv_corner *corner)
{
    grid->corners[grid->count] = *corner;
    grid->cells[grid->count][0] = (uint8_t)u, grid->cells[grid->count][1] = (uint8_t)v;
    grid->numbers[u][v] = (int16_t)++grid->count;
}

static bool foretell(const fv_grid *grid, int u, int v, const fv_corner *neighbour, fv_corner *out)
{
    const double unit = fv_corner_spacing(neighbour), *origin = neighbour->at;
    fv_plane_sums sums = {0};
    int count = 0;
    for (int du = -NEAR; du <= NEAR; du++)
        for (int dv = -NEAR; dv <= NEAR; dv++) {
            const fv_corner *known = corner_in(grid, u + du, v + dv);
            if (!known) continue;
            const double to[2] = {(known->at[0] - origin[0]) / unit,
                                  (known->at[1] - origin[1]) / unit};
            fv_plane_add(&sums, (const double[]){du, dv}, to);
            count++;
        }
    fv_mat3 map;
    if (count < 4 || !fv_plane_solve(&sums, &map)) return false;
    for (int k = 0; k < 2; k++) {
        const double *row = map.at + 3 * k;
        out->at[k] = origin[k] + unit * row[2];
        for (int axis = 0; axis < 2; axis++)
            out->steps[axis][k] = unit * (row[axis] - row[2] * map.at[6 + axis]);
    }
    const double growth = fv_corner_spacing(out) / unit;
    return growth > 0.5 && growth < 2;
}

static bool start(const fv_grey_levels *levels, const fv_corner *seed, fv_grid *grid, int *budget)
{
    fv_corner square[4];
    int polarity = 0;
    for (int i = 0; i < 4; i++) {
        const int u = i % 2, v = i / 2;
        square[i] = *seed;
        for (int k = 0; k < 2; k++)
            square[i].at[k] += u * seed->steps[0][k] + v * seed->steps[1][k];
        --*budget;
        const int found = fv_corner_probe(levels, &square[i]) * (u == v ? 1 : -1);
        if (!found || (i > 0 && found != polarity)) return false;
        polarity = found;
    }
    memset(grid->numbers, 0, sizeof grid->numbers);
    grid->count = 0, grid->polarity = polarity;
    for (int i = 0; i < 4; i++) add(grid, MIDDLE + i % 2, MIDDLE + i / 2, &square[i]);
    return true;
}

static int count_in(const fv_grid *grid, const int first[2], const int size[2])
{
    int count = 0;
    for (int u = 0; u < size[0]; u++)
        for (int v = 0; v < size[1]; v++) count += grid->numbers[first[0] + u][first[1] + v] > 0;
    return count;
}

/* What lies behind a board now and then completes a corner on its rim, but not a line of them. */
static bool trim(fv_grid *grid)
{
    for (int side = 0; side < 4; side++) {
        const int axis = side / 2, is_last = side % 2;
        int first[2] = {grid->first[0], grid->first[1]}, size[2] = {grid->size[0], grid->size[1]};
        first[axis] += is_last * (size[axis] - 1), size[axis] = 1;
        if (grid->size[axis] == 1 || 5 * count_in(grid, first, size) > 2 * size[!axis]) continue;
        grid->first[axis] += !is_last, grid->size[axis]--;
        return true;
    }
    return false;
}

static void outline(fv_grid *grid)
{
    for (int axis = 0; axis < 2; axis++) {
        int64_t low = MIDDLE, high = MIDDLE;
        for (int i = 0; i < grid->count; i++)
            low = fv_min(low, grid->cells[i][axis]), high = fv_max(high, grid->cells[i][axis]);
        grid->first[axis] = (int)low, grid->size[axis] = (int)(high - low + 1);
    }
    while (trim(grid)) continue;
    grid->inside = count_in(grid, grid->first, grid->size);
}

bool fv_grid_grow(const fv_grey_levels *levels, const fv_corner *seed, fv_grid *grid, int *budget)
{
    static const int sides[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    if (!start(levels, seed, grid, budget)) return false;
    for (int i = 0; i < grid->count; i++)
        for (int side = 0; side < 4 && grid->count < FV_GRID_CORNERS; side++) {
            const int u = grid->cells[i][0] + sides[side][0],
                      v = grid->cells[i][1] + sides[side][1];
            fv_corner next;
            if (fv_min(u, v) < NEAR || fv_max(u, v) >= FV_GRID_SIDE - NEAR || grid->numbers[u][v] ||
                !foretell(grid, u, v, &grid->corners[i], &next))
                continue;
            --*budget;
            const int polarity = ((u + v) % 2 ? -1 : 1) * grid->polarity;
            fv_corner again = next;
            if (fv_corner_probe(levels, &next) == polarity)
                add(grid, u, v, &next);
            else if (fv_corner_probe_closely(levels, &again) == polarity)
                add(grid, u, v, &again);
        }
    outline(grid);
    return true;
}
