/* One image's way through the CPU: its memory, and the stages in their order. Each stage is a set
 * of tasks whose results do not depend on who runs them or when. */
#ifndef FV_ORB_CPU_WORK_H
#define FV_ORB_CPU_WORK_H

#include "device/workspace.h"
#include "orb/cpu/kernels.h"

/* Rows that one task searches, unless the cells of `spread` set them. */
enum { FV_ORB_BAND_ROWS = 32 };

typedef struct fv_orb_level_work {
    const fv_orb_level *level;
    fv_orb_plane image, mask, smoothed;
    int32_t margin; /* mirrored pixels round `image` and `smoothed` */

    int32_t bands, band_rows;
    size_t band_capacity;
    fv_orb_hit *hits; /* each band's, with x in the level and y in the band */
    uint32_t *hit_counts;

    int32_t weakest; /* the lowest FAST score that stays */
    fv_orb_corner *corners;
    void *spread_scratch;
    size_t count;

    int32_t strips, strip_bands;
    uint64_t *needed; /* for each band of each strip, the rows to smooth */
} fv_orb_level_work;

typedef struct fv_orb_work {
    const fv_orb *orb;
    const fv_orb_request *request;
    const fv_orb_kernels *kernels;
    fv_workspace *workspace;
    fv_threads *threads;

    fv_orb_plane grey, grey_mask;
    fv_orb_resizer resizer;
    uint8_t *scratch; /* for each worker */
    size_t scratch_bytes;
    uint32_t (*tallies)[256]; /* for each worker and level, the corners of each score */
    int32_t count;
    fv_orb_level_work levels[FV_ORB_MAX_LEVELS];
} fv_orb_work;

/* Lays out the memory. `searches` is false when the points are the caller's. */
fv_status fv_orb_start_work(fv_orb_work *work, const fv_orb *orb, const fv_orb_request *request,
                            fv_workspace *workspace, bool searches, fv_error *err);

void fv_orb_build_pyramid(fv_orb_work *work);

/* Mirrors the level's image into the margin of `to`. */
void fv_orb_fill_margin(const fv_orb_level_work *level, const fv_orb_plane *to);

/* Sets each level's `corners` and `count`. `*sites` gets room for as many. */
fv_status fv_orb_choose_corners(fv_orb_work *work, fv_orb_site **sites, fv_error *err);

/* Describes the sites, unless `descriptors` is NULL. `measured` is NULL, or the same array, to have
 * their angles set first. */
void fv_orb_finish_sites(const fv_orb_work *work, const fv_orb_site *sites, size_t count,
                         fv_orb_site *measured, uint8_t *descriptors);

static inline void *fv_orb_scratch(const fv_orb_work *work, int worker)
{
    return work->scratch + worker * work->scratch_bytes;
}

/* Hands out pieces of one block. From address 0, it measures what they need. */
static inline void *fv_orb_take(uintptr_t *next, size_t bytes)
{
    void *piece = (void *)*next;
    *next += fv_round_up(bytes, FV_ORB_WIDEST);
    return piece;
}

#endif
