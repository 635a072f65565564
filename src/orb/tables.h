/* What depends on the patch size and on wta_k alone. Plain data, which kernels may take. */
#ifndef FV_ORB_TABLES_H
#define FV_ORB_TABLES_H

#include "orb/geometry.h"

enum { FV_ORB_POINTS = 512 };

typedef struct fv_orb_tables {
    int32_t k;      /* samples in a group; there are 256 groups of 2, or 128 of 3 or 4 */
    int32_t radius; /* of the disc that gives the angle */
    int32_t reach;  /* no rotated point is further than this from the centre, along either axis */
    uint8_t disc[FV_ORB_MAX_PATCH / 2 + 1]; /* row v spans -disc[|v|] to disc[|v|] */
    int8_t points[FV_ORB_POINTS][2];        /* x and y; group i's start at k * i; the rest are 0 */
} fv_orb_tables;

void fv_orb_make_tables(int32_t patch_size, int32_t k, fv_orb_tables *tables);

/* The learned points of a 31-pixel patch. */
extern const int8_t fv_orb_learned_points[FV_ORB_POINTS][2];

#endif
