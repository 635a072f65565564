#include "device/constants.h"

#include "core/error.h"

#include <assert.h>
#include <string.h>

typedef struct known_constants {
    struct known_table {
        uint64_t key, last_use;
        size_t bytes; /* 0 for a free place */
    } tables[FV_WORKSPACE_REPLAYS];
    uint8_t contents[FV_WORKSPACE_REPLAYS][FV_MAX_CONSTANT_BYTES];
} known_constants;

static bool holds(const known_constants *known, int place, const void *table, size_t bytes)
{
    return known->tables[place].bytes == bytes && !memcmp(known->contents[place], table, bytes);
}

/* Where the table is, or else the place that has gone unused for longest. */
static int find_place(const known_constants *known, const void *table, size_t bytes)
{
    int oldest = 0;
    for (int place = 0; place < FV_WORKSPACE_REPLAYS; place++) {
        if (holds(known, place, table, bytes)) return place;
        if (known->tables[place].last_use < known->tables[oldest].last_use) oldest = place;
    }
    return oldest;
}

fv_status fv_workspace_constants(fv_workspace *workspace, const void *table, size_t bytes,
                                 fv_constants *out, fv_error *err)
{
    assert(bytes > 0 && bytes <= FV_MAX_CONSTANT_BYTES);
    const bool is_first = !fv_workspace_reserved(workspace, FV_SLOT_KNOWN_CONSTANTS);
    known_constants *known;
    void *device, *host;
    FV_TRY(
        fv_workspace_reserve(workspace, FV_SLOT_CONSTANTS, sizeof known->contents, &device, err));
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_KNOWN_CONSTANTS, sizeof *known, &host, err));
    known = host;
    if (is_first) memset(known->tables, 0, sizeof known->tables);

    const int place = find_place(known, table, bytes);
    struct known_table *kept = &known->tables[place];
    uint8_t *copy = (uint8_t *)device + place * sizeof *known->contents;
    if (!holds(known, place, table, bytes)) {
        *kept = (struct known_table){.key = fv_context_serial(workspace->context)};
        FV_TRY(fv_cuda_copy(workspace->queue, copy, table, bytes, err));
        memcpy(known->contents[place], table, bytes);
        kept->bytes = bytes;
    }
    kept->last_use = ++workspace->uses;
    *out = (fv_constants){copy, kept->key};
    return FV_OK;
}
