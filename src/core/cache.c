#include "core/cache.h"

void fv_cache_init(fv_cache *cache, const fv_cache_kind *kind)
{
    *cache = (fv_cache){.kind = kind};
    pthread_mutex_init(&cache->lock, NULL);
    pthread_mutex_init(&cache->making, NULL);
}

static void destroy_all(const fv_cache *cache, fv_cached *item)
{
    for (fv_cached *next; item; item = next) {
        next = item->next;
        cache->kind->destroy(item);
    }
}

void fv_cache_free(fv_cache *cache)
{
    destroy_all(cache, cache->latest);
    pthread_mutex_destroy(&cache->lock);
    pthread_mutex_destroy(&cache->making);
}

static void push(fv_cached **list, fv_cached *item)
{
    item->next = *list;
    *list = item;
}

static fv_cached *find(fv_cache *cache, const void *wanted)
{
    pthread_mutex_lock(&cache->lock);
    fv_cached **link = &cache->latest;
    while (*link && !cache->kind->matches(*link, wanted)) link = &(*link)->next;
    fv_cached *item = *link;
    if (item) {
        *link = item->next;
        push(&cache->latest, item);
        item->users++;
    }
    pthread_mutex_unlock(&cache->lock);
    return item;
}

static void add(fv_cache *cache, fv_cached *made)
{
    fv_cached *evicted = NULL;
    made->users = 1;
    pthread_mutex_lock(&cache->lock);
    push(&cache->latest, made);
    int kept = 0;
    for (fv_cached **link = &cache->latest; *link;) {
        fv_cached *item = *link;
        if (kept < cache->kind->capacity || item->users) {
            kept++;
            link = &item->next;
        } else {
            *link = item->next;
            push(&evicted, item);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    destroy_all(cache, evicted);
}

fv_status fv_cache_acquire(fv_cache *cache, const void *wanted, fv_cached **out, fv_error *err)
{
    *out = find(cache, wanted);
    if (*out) return FV_OK;
    fv_status status = FV_OK;
    pthread_mutex_lock(&cache->making);
    *out = find(cache, wanted); /* the thread before this one may have wanted the same */
    if (!*out) {
        status = cache->kind->make(wanted, out, err);
        if (status == FV_OK) add(cache, *out);
    }
    pthread_mutex_unlock(&cache->making);
    return status;
}

void fv_cache_release(fv_cache *cache, fv_cached *item)
{
    pthread_mutex_lock(&cache->lock);
    item->users--;
    pthread_mutex_unlock(&cache->lock);
}
