#include "claims.h"

#include "core/names.h"
#include "core/output.h"
#include "media/kind.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Copies `path` as it will resolve once its missing folders have been made, when `new/../a` is `a`.
 * Gives the length of the start that exists, which ends in a slash unless it is the whole. */
static size_t tidy(const char *path, char tidied[PATH_MAX + 4])
{
    size_t existing = (size_t)sprintf(tidied, "%s", *path == '/' ? "/" : "./"), end = existing;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 0 || (length == 1 && *path == '.')) continue;
        if (length == 2 && !strncmp(path, "..", 2) && end > existing) {
            for (end--; tidied[end - 1] != '/';) end--;
            tidied[end] = '\0';
            continue;
        }
        const bool may_exist = end == existing;
        end += (size_t)sprintf(tidied + end, "%.*s", (int)length + (path[length] == '/'), path);
        if (may_exist && access(tidied, F_OK) == 0) existing = end;
    }
    return existing;
}

/* Names a file by the inode of the longest start of its path that exists, and the rest as text.
 * False for devices and pipes, which any number may share. */
static bool identify(const char *path, char key[KEY_BYTES])
{
    if (strlen(path) >= PATH_MAX) return false;
    char tidied[PATH_MAX + 4], start[sizeof tidied];
    const size_t existing = tidy(path, tidied);
    snprintf(start, sizeof start, "%.*s", (int)existing, tidied);
    struct stat file;
    if (stat(start, &file) != 0) return false;
    snprintf(key, KEY_BYTES, "%ju:%ju/%s", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
             tidied + existing);
    return tidied[existing] || S_ISREG(file.st_mode);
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

fv_status cli_check_writable(const char *path, fv_error *err)
{
    struct stat file;
    if (!path || !strcmp(path, "-") || fv_names_a_descriptor(path)) return FV_OK;
    /* Whoever reads a pipe would take its closing for the end. */
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)) return FV_OK;
    fv_output trial;
    FV_TRY(fv_output_open(&trial, path, err));
    fv_output_discard(&trial);
    return FV_OK;
}

fv_status cli_check_json_name(const char *path, fv_error *err)
{
    if (!path || fv_extension_kind(path) == FV_MEDIA_OTHER) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "--json would write text into %s. Follow it with a name such as out.jsonl, "
                   "or with - for standard output.",
                   path);
}
