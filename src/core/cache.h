/* A few costly things that many threads share, of which the least recently used go first. */
#ifndef FV_CORE_CACHE_H
#define FV_CORE_CACHE_H

#include <foveal/core.h>

#include <pthread.h>
#include <stdbool.h>

/* The first member of every item. */
typedef struct fv_cached {
    struct fv_cached *next;
    int users;
} fv_cached;

typedef struct fv_cache_kind {
    int capacity; /* items in use stay, even past it */
    bool (*matches)(const fv_cached *item, const void *wanted);
    fv_status (*make)(const void *wanted, fv_cached **out, fv_error *err);
    void (*destroy)(fv_cached *item);
} fv_cache_kind;

typedef struct fv_cache {
    const fv_cache_kind *kind;
    pthread_mutex_t lock, making;
    fv_cached *latest;
} fv_cache;

void fv_cache_init(fv_cache *cache, const fv_cache_kind *kind);
void fv_cache_free(fv_cache *cache);

/* Items are made one at a time, and making one never holds up finding another. */
fv_status fv_cache_acquire(fv_cache *cache, const void *wanted, fv_cached **out, fv_error *err);
void fv_cache_release(fv_cache *cache, fv_cached *item);

#endif
