/* The named models of models.json, and the cache that holds them as CACHE/NAME/FILE. */
#ifndef FV_MEDIA_STORE_H
#define FV_MEDIA_STORE_H

#include <foveal/media.h>

#include <stdbool.h>

/* Called now and then during a download; `total` is 0 if unknown. Returning false cancels. */
typedef struct fv_download_progress {
    bool (*report)(void *user, const char *file, int64_t done, int64_t total);
    void *user;
} fv_download_progress;

/* fv_model_find with a progress report, which may be NULL. */
fv_status fv_model_resolve(const char *name, const fv_download_progress *progress, char *path,
                           size_t capacity, fv_error *err);

#endif
