/* Finds the files of a TensorFlow model from whatever part of it the user names. */
#ifndef FV_FORMATS_TENSORFLOW_PATHS_H
#define FV_FORMATS_TENSORFLOW_PATHS_H

#include "formats/identify.h"

#include <foveal/core.h>

#include <limits.h>

#define FV_INDEX_SUFFIX ".index"
#define FV_SHARD_SUFFIX ".data-%05d-of-%05d"

fv_status fv_find_saved_model(const char *folder, char path[PATH_MAX], fv_error *err);

/* The index of `weights`, or without them of the model's own checkpoint. Empty if it has none. */
fv_status fv_find_checkpoint(const char *model, fv_file_kind kind, const char *weights,
                             char index[PATH_MAX], fv_error *err);

/* How much of `path` is a checkpoint's prefix: all but an ".index", ".meta" or ".data-...". */
int fv_checkpoint_prefix(const char *path);

#endif
