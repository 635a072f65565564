#include "calibrate/plane_map.h"

void fv_plane_add(fv_plane_sums *sums, const double from[2], const double to[2])
{
    const double x = from[0], y = from[1];
    const double rows[2][9] = {{x, y, 1, 0, 0, 0, -x * to[0], -y * to[0], to[0]},
                               {0, 0, 0, x, y, 1, -x * to[1], -y * to[1], to[1]}};
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 9; j++)
            sums->at[i][j] += rows[0][i] * rows[0][j] + rows[1][i] * rows[1][j];
}

bool fv_plane_solve(fv_plane_sums *sums, fv_mat3 *map)
{
    const double ridge = 1e-3;
    sums->at[6][6] += ridge, sums->at[7][7] += ridge;
    if (!fv_reduce_rows((double *)sums->at, 8, 9)) return false;
    for (int i = 0; i < 8; i++) map->at[i] = sums->at[i][8];
    map->at[8] = 1;
    return isfinite(fv_dot(map->at, map->at, 9));
}
