#include "formats/tensorflow/paths.h"

#include "core/error.h"
#include "core/file.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

static bool exists(char path[PATH_MAX], const char *start, int length, const char *end)
{
    if (snprintf(path, PATH_MAX, "%.*s%s", length, start, end) < PATH_MAX && !access(path, F_OK))
        return true;
    *path = 0;
    return false;
}

fv_status fv_find_saved_model(const char *folder, char path[PATH_MAX], fv_error *err)
{
    const int length = (int)strlen(folder) - (folder[strlen(folder) - 1] == '/');
    if (exists(path, folder, length, "/saved_model.pb") ||
        exists(path, folder, length, "/saved_model.pbtxt"))
        return FV_OK;
    return fv_fail(err, FV_ERR_IO,
                   "%s is a folder with no saved_model.pb in it. Name a model's file, or a "
                   "SavedModel's own folder.",
                   folder);
}

int fv_checkpoint_prefix(const char *path)
{
    const char *dot = strrchr(path, '.');
    const bool is_part = dot && (!strcmp(dot, FV_INDEX_SUFFIX) || !strcmp(dot, ".meta") ||
                                 !fnmatch(".data-[0-9]*-of-[0-9]*", dot, FNM_PATHNAME));
    return (int)(is_part ? (size_t)(dot - path) : strlen(path));
}

fv_status fv_find_checkpoint(const char *model, fv_file_kind kind, const char *weights,
                             char index[PATH_MAX], fv_error *err)
{
    const char *slash = strrchr(model, '/');
    *index = 0;
    if (!weights && kind == FV_FILE_SAVED_MODEL)
        exists(index, model, slash ? (int)(slash - model) + 1 : 0, "variables/variables.index");
    if (!weights && kind == FV_FILE_META_GRAPH)
        exists(index, model, fv_checkpoint_prefix(model), FV_INDEX_SUFFIX);
    if (!weights || exists(index, weights, fv_checkpoint_prefix(weights), FV_INDEX_SUFFIX))
        return FV_OK;
    return fv_fail(err, FV_ERR_IO,
                   "%s is no checkpoint, as there is no %.*s.index. Name what its .index and .data "
                   "files start with, such as model.ckpt-1000. One that is a single file, from "
                   "before TensorFlow 0.12, must be saved again.",
                   weights, fv_checkpoint_prefix(weights), weights);
}
