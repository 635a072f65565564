/* Small tables that a workspace keeps on its GPU and knows again by their bytes, for callers too
 * short-lived to own device memory or a key for their recorded launches. */
#ifndef FV_DEVICE_CONSTANTS_H
#define FV_DEVICE_CONSTANTS_H

#include "device/workspace.h"

enum { FV_MAX_CONSTANT_BYTES = 12 << 10 };

typedef struct fv_constants {
    const void *device; /* for what is queued before the next call */
    uint64_t key;       /* for fv_workspace_replay: the same key has the same address and bytes */
} fv_constants;

/* The latest FV_WORKSPACE_REPLAYS tables cost no copy. `table` is free again on return. */
fv_status fv_workspace_constants(fv_workspace *workspace, const void *table, size_t bytes,
                                 fv_constants *out, fv_error *err);

#endif
