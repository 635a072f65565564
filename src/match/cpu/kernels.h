/* A part of a pass, on one thread. */
#ifndef FV_MATCH_CPU_KERNELS_H
#define FV_MATCH_CPU_KERNELS_H

#include "device/simd.h"
#include "match/pass.h"

#include <stdalign.h>

enum {
    FV_TILE_MAX_ROWS = 512,
    FV_PLANES_ADDED = 128,
    FV_TILE_PLANES = 4 * FV_PLANES_ADDED + 1 + 9, /* see planes_simd.h */
};

/* One thread's progress with one ask. */
typedef struct fv_seeker {
    fv_ask *ask;
    fv_match_key limit;    /* falls as nearer rows are found */
    fv_match_key *nearest; /* `ask->room` places of the thread's own */
    uint32_t found;

    /* The ask's row as planes_simd.h wants it. */
    uint16_t bias;
    bool inverted;
    uint16_t planes[FV_PLANES_ADDED + 4];
} fv_seeker;

typedef struct fv_seek_task {
    alignas(64) uint8_t tile[FV_TILE_PLANES][FV_TILE_MAX_ROWS / 8];
    const fv_pass *pass;
    uint32_t first_row, end_row; /* in a region, all rows are searched */
    bool is_prepared;            /* false before the first rows for these seekers */
    uint32_t count;
    fv_seeker seekers[];
} fv_seek_task;

typedef void fv_seek_fn(fv_seek_task *task);
FV_SIMD_DECLARE(fv_seek_fn, fv_seek);

/* Puts `key` in order among `count`, and drops the highest. */
static inline void fv_keep_lowest(fv_match_key *keys, uint32_t count, fv_match_key key)
{
    for (uint32_t i = 0; i < count; i++) {
        const fv_match_key held = keys[i];
        keys[i] = key < held ? key : held;
        key = key < held ? held : key;
    }
}

#endif
