/* ORB's kernels for one CPU level. All levels give the same bytes.
 *
 * Planes are the detector's own: FV_ORB_SLACK bytes past the end of any row, and before the first,
 * may be read, and a row may be written up to the next multiple of FV_ORB_WIDEST. */
#ifndef FV_ORB_CPU_KERNELS_H
#define FV_ORB_CPU_KERNELS_H

#include "core/arith.h"
#include "device/simd.h"
#include "orb/plane.h"
#include "orb/select.h"

enum {
    FV_ORB_WIDEST = 64, /* bytes in a vector */
    FV_ORB_SLACK = 128,
    FV_ORB_STRIP = 16, /* columns that are smoothed together */
    FV_ORB_STRIP_ROWS = 64,
    FV_ORB_CHUNK = 64, /* sites in one call */
    FV_ORB_SMALL_RADIUS = 15
};

static inline size_t fv_orb_padded(int64_t width)
{
    return fv_round_up(width, FV_ORB_WIDEST);
}

/* How one level's rows are made. Each array has an entry for every output of a padded row, or for
 * every eight: those read a window of 16 bytes. */
typedef struct fv_orb_resizer {
    fv_orb_plane from, to;
    bool spread;
    fv_orb_tap *taps;
    bool has_windows; /* false where the step is too long for them */
    int32_t *windows;
    uint8_t (*picks)[2];
    int16_t (*weights)[2];
} fv_orb_resizer;

/* Pixels outside the rectangle count as no corner. Rows `first_row` to `end_row` are reported. */
typedef struct fv_orb_search {
    const uint8_t *pixels;
    ptrdiff_t stride;
    int32_t width, height; /* height is at most 256 */
    int32_t first_row, end_row;
    int32_t threshold;  /* 1 to 255 */
    int32_t cell_width; /* pixels in different cells of so many columns are no neighbours */
} fv_orb_search;

/* Relative to the rectangle. */
typedef struct fv_orb_hit {
    uint16_t x;
    uint8_t y, score;
} fv_orb_hit;

static inline size_t fv_orb_search_scratch_bytes(int32_t width, int32_t height)
{
    return 2 * (fv_orb_padded(width) + FV_ORB_WIDEST) * (height + 4);
}

/* The tables as vectors want them. */
typedef struct fv_orb_pattern {
    /* Every group's first point, then their second, and so on. */
    _Alignas(FV_ORB_WIDEST) float x[FV_ORB_POINTS], y[FV_ORB_POINTS];
    /* Up to FV_ORB_SMALL_RADIUS: u and v within the disc, and 0 outside, from u = -radius on. */
    int8_t u[FV_ORB_SMALL_RADIUS + 1][32], v[FV_ORB_SMALL_RADIUS + 1][32];
    const fv_orb_tables *tables;
} fv_orb_pattern;

typedef struct fv_orb_kernels {
    /* Values below `lowest` become 0, and the others 255. */
    void (*binarise_row)(uint8_t *row, int32_t width, uint8_t lowest);

    /* Fills the resizer's arrays. */
    void (*plan_resize)(fv_orb_resizer *resizer);

    /* `scratch` holds two padded rows of 16-bit values. */
    void (*resize)(const fv_orb_resizer *resizer, int32_t top, int32_t bottom, void *scratch);

    /* FAST corners that beat their neighbours, row by row. Returns how many. */
    size_t (*find_corners)(const fv_orb_search *search, void *scratch, fv_orb_hit *hits);

    /* Replaces each response. */
    void (*score_harris)(const fv_orb_plane *image, fv_orb_corner *corners, size_t count);

    void (*measure_angles)(const fv_orb_pattern *pattern, const fv_orb_plane *image,
                           fv_orb_site *sites, size_t count);

    /* One strip, of up to FV_ORB_STRIP_ROWS rows. The planes have the same stride. */
    void (*smooth)(const fv_orb_plane *image, const fv_orb_plane *smoothed, int32_t left,
                   int32_t top, int32_t rows, bool spread);

    /* Up to FV_ORB_CHUNK sites. */
    void (*describe)(const fv_orb_pattern *pattern, const fv_orb_plane *smoothed,
                     const fv_orb_site *sites, size_t count, uint8_t *descriptors);
} fv_orb_kernels;

FV_SIMD_DECLARE(const fv_orb_kernels, fv_orb_kernels);

#endif
