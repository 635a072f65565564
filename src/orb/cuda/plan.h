/* What the host and ORB's kernels share. A frame takes six launches, whatever its levels:
 *
 *   ingest     the frame and its mask become grey planes
 *   resize     the levels, several to a launch
 *   corners    FAST with suppression, and the smoothed levels
 *   gather     the corners that are strong enough, with their responses, a band of pixels at a time
 *   select     each level's keypoints, in order
 *   describe   angles and descriptors, written straight to where the result belongs
 *
 * Only the first knows the call's pointers, so the rest are one CUDA graph. Every list has room for
 * as many corners as suppression can leave, so no count is ever needed on the host. */
#ifndef FV_ORB_CUDA_PLAN_H
#define FV_ORB_CUDA_PLAN_H

#include "image/frame.h"
#include "orb/tables.h"

enum {
    FV_ORB_INGEST_WORDS = 64, /* a block's share of a plane, in words of 4 pixels */
    FV_ORB_INGEST_ROWS = 4,
    FV_ORB_RESIZE_WARPS = 16,
    FV_ORB_MAX_STAGES = 8,    /* levels that one launch resizes */
    FV_ORB_STAGE_WIDTH = 160, /* the most of a level that a block resizes */
    FV_ORB_STAGE_HEIGHT = 96,
    FV_ORB_RESIZE_WIDTH = 32, /* its share of the launch's last level */
    FV_ORB_RESIZE_HEIGHT = 16,
    FV_ORB_CORNER_WARPS = 8,
    FV_ORB_TILE_WIDTH = 120,
    FV_ORB_TILE_HEIGHT = 30,
    FV_ORB_SCORES = 256,
    FV_ORB_GATHER_THREADS = FV_ORB_SCORES,
    FV_ORB_BAND_BYTES = 64 * FV_ORB_GATHER_THREADS,
    FV_ORB_SELECT_THREADS = 1024,
    FV_ORB_DESCRIBE_WARPS = 4
};

typedef struct __attribute__((aligned(8))) fv_orb_corner {
    uint16_t x, y;
    float response;
} fv_orb_corner;

/* Where a band's corners lie in the level's gathered list, and where they belong in the sorted. */
typedef struct fv_orb_band {
    int32_t start, count, sorted_start;
} fv_orb_band;

/* Zero when a frame starts. */
typedef struct fv_orb_tally {
    int32_t scores[FV_ORB_SCORES]; /* how many corners have each */
    int32_t gathered, kept;
} fv_orb_tally;

/* One box of the even spread, with what a round needs for it. */
typedef struct __attribute__((aligned(8))) fv_orb_box {
    uint16_t x0, y0, x1, y1;
} fv_orb_box;

typedef struct fv_orb_node {
    fv_orb_box boxes[2];   /* in even and odd rounds */
    int32_t successors[4]; /* each quarter's node in the next round */
    unsigned long long best;
} fv_orb_node;

/* Names that end in `_at` are offsets in a frame's part of the arena. */
typedef struct fv_orb_layer {
    fv_orb_level level;
    int32_t pitch, tile_columns, bands;
    size_t pixels_at;
    size_t strong_cells_at; /* a byte for each, zero when a frame starts */
    size_t bands_at, gathered_at, kept_at, nodes_at, quarters_at;
} fv_orb_layer;

/* Plain data with every byte set: a workspace knows a plan again by its bytes. */
typedef struct fv_orb_plan {
    int32_t width, height, pitch, frames, levels;
    bool finds, describes, masked, spread, harris;
    int32_t threshold, low_threshold;
    int64_t usual_count; /* of keypoints: only ties or a huge quota give more */
    size_t frame_bytes, zeroed_bytes;
    size_t image_at;
    size_t to_mask, to_smooth, to_scores; /* from a level's pixels to its other planes */
    fv_orb_tables tables;
    fv_orb_layer layers[FV_ORB_MAX_LEVELS];
} fv_orb_plan;

/* Where one frame's results go. */
typedef struct fv_orb_delivery {
    fv_feature_buffers buffers;
    int64_t *found; /* NULL, or a place for the count that there would be with room for all */
} fv_orb_delivery;

/* A frame's part of the arena starts with its delivery. What follows starts as zeros: a tally for
 * each level, then the strong cells. */
enum { FV_ORB_TALLIES_AT = 256 };

typedef struct fv_orb_plane_source {
    fv_frame frame;
    uint8_t *plane;
    bool by_words; /* its greys lie side by side, in aligned rows */
} fv_orb_plane_source;

typedef struct fv_orb_ingest_args {
    fv_orb_plane_source sources[2]; /* the image and its mask */
    fv_orb_delivery delivery;
    uint8_t *arena;
    int32_t pitch, zeroed_words;
} fv_orb_ingest_args;

typedef struct fv_orb_stage {
    size_t pixels_at;
    int32_t sides[2], pitch; /* x, then y */
    double steps[2];         /* from the stage before */
} fv_orb_stage;

typedef struct fv_orb_resize_args {
    uint8_t *arena;
    size_t frame_bytes, to_mask;
    int32_t count, planes; /* 2 planes with a mask, otherwise 1 */
    bool spread, binary_mask;
    fv_orb_stage stages[1 + FV_ORB_MAX_STAGES]; /* the source, then `count` levels */
} fv_orb_resize_args;

/* grid.y is the frame. */
typedef struct fv_orb_args {
    const fv_orb_plan *plan;
    uint8_t *arena;
    size_t frame_bytes;
    int32_t block_ends[FV_ORB_MAX_LEVELS]; /* just past each level's last block */
} fv_orb_args;

typedef struct fv_orb_sites_args {
    const fv_orb_plan *plan;
    const uint8_t *arena;
    const fv_orb_site *sites;
    uint8_t *descriptors;
    int64_t count;
} fv_orb_sites_args;

#endif
