/* Getting one file into the cache: what pulling and adding share. */
#ifndef FV_MEDIA_STORE_FILES_H
#define FV_MEDIA_STORE_FILES_H

#include "core/file.h"
#include "core/output.h"
#include "media/store/store.h"

bool fv_content_matches(const fv_file *content, const fv_model_file *file);

/* What people get in place of a model, such as "a web page"; NULL if it is no such thing. */
const char *fv_content_impostor(const fv_file *content);

/* Keeps other processes from changing the model's folder, and makes that folder. */
fv_status fv_store_lock(const fv_store *store, const fv_model *model,
                        const fv_download_progress *progress, int *lock, fv_error *err);
void fv_store_unlock(const fv_store *store, const fv_model *model, int lock);

fv_status fv_store_write(const fv_file *content, const char *path, fv_error *err);

/* Fetches `url` to `path` if it has the content of `file`. */
fv_status fv_download(const char *url, const fv_model_file *file, const char *path,
                      const fv_download_progress *progress, fv_error *err);

#endif
