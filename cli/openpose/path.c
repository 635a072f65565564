#include "openpose/path.h"

#include "claims.h"
#include "core/output.h"

#include <string.h>

const char *op_path_in(op_path *path, const char *folder, const char *start, const char *middle,
                       const char *end)
{
    const char *slash = *basename(folder) ? "/" : "";
    snprintf(path->text, sizeof path->text, "%s%s%s%s%s", folder, slash, start, middle, end);
    return path->text;
}

const char *op_view_path(op_path *path, const char *folder, const char *name, const char *tag,
                         int view, const char *extension)
{
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%.*s_%d.", (int)strlen(tag) - 1, tag, view);
    return op_path_in(path, folder, name, view ? numbered : tag, extension);
}

fv_status op_prepare_file(cli_call *call, const char *path, const char *flag, fv_error *err)
{
    char *kept = fv_region_text(&call->memory, path, strlen(path));
    const char *folder = fv_region_text(&call->memory, path, (size_t)(basename(path) - path));
    if (!kept || !folder) return fv_fail_memory(err);
    FV_TRY(cli_claim_output(call, kept, flag, err));
    return fv_make_folders(folder, err);
}
