#include "claims.h"

#include "core/names.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { KEY_BYTES = PATH_MAX + 48 };

typedef struct claim {
    const char *path;
    const char *content; /* NULL for an input */
} claim;

struct cli_claims {
    fv_names files; /* from what `identify` gives to an index of `items` */
    claim *items;
    size_t count, capacity;
};

/* Names a file by the inode of the longest start of its path that exists, and the rest as text.
 * False for devices and pipes, which any number may share. */
static bool identify(const char *path, char key[KEY_BYTES])
{
    char start[PATH_MAX];
    snprintf(start, sizeof start, "%s", path);
    size_t length = strlen(start);
    struct stat file;
    while (stat(length ? start : path[0] == '/' ? "/" : ".", &file) != 0) {
        if (!length) return false;
        const char *slash = strrchr(start, '/');
        length = slash ? (size_t)(slash - start) : 0;
        start[length] = '\0';
    }
    const char *rest = path + length + strspn(path + length, "/");
    snprintf(key, KEY_BYTES, "%ju:%ju/%s", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino, rest);
    return *rest || S_ISREG(file.st_mode);
}

static fv_status add(cli_call *call, const char *key, claim item, fv_error *err)
{
    if (!call->claims) call->claims = fv_region_alloc(&call->memory, 1, sizeof *call->claims);
    struct cli_claims *claims = call->claims;
    const char *kept = fv_region_text(&call->memory, key, strlen(key));
    if (!claims || !kept ||
        !fv_grow(&claims->items, &claims->capacity, claims->count + 1, sizeof item) ||
        !fv_names_set(&claims->files, kept, strlen(kept), (int32_t)claims->count))
        return fv_fail_memory(err);
    claims->items[claims->count++] = item;
    return FV_OK;
}

fv_status cli_claim_input(cli_call *call, const char *path, fv_error *err)
{
    char key[KEY_BYTES];
    if (!path || !identify(path, key)) return FV_OK;
    return add(call, key, (claim){path, NULL}, err);
}

fv_status cli_claim_output(cli_call *call, const char *path, const char *content, fv_error *err)
{
    char key[KEY_BYTES];
    if (!path || !strcmp(path, "-") || !identify(path, key)) return FV_OK;
    const int32_t taken = call->claims ? fv_names_get(&call->claims->files, key, strlen(key)) : -1;
    if (taken < 0) return add(call, key, (claim){path, content}, err);
    const claim *other = &call->claims->items[taken];
    if (!other->content)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Writing %s would overwrite the input %s. Choose another name or folder.",
                       path, other->path);
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "The results of %s and of %s would both be written to %s. Give them different "
                   "names, or use two calls.",
                   other->content, content, path);
}

void cli_claims_free(cli_call *call)
{
    if (!call->claims) return;
    fv_names_free(&call->claims->files);
    free(call->claims->items);
}
