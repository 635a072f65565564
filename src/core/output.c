#include "core/output.h"

#include "core/error.h"
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

fv_status fv_fail_write(const char *path, int cause, fv_error *err)
{
    const char *remedy = "Choose another place.";
    if (cause == ENOSPC || cause == EDQUOT) remedy = "Free some space, or choose another disk.";
    if (cause == ENOENT) remedy = "Make its folder first.";
    errno = cause;
    return fv_fail(err, FV_ERR_IO, "%s cannot be written: %m. %s", path, remedy);
}

/* The name is short whatever the file's own, which may already be as long as names get. */
static FILE *open_temporary(fv_output *output, const struct stat *older)
{
    /* Write beside what a symbolic link points at, so that the link survives. */
    char place[PATH_MAX];
    if (!older || !realpath(output->path, place)) strcpy(place, output->path);
    const char *slash = strrchr(place, '/');
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) < 0) return NULL;
    if (snprintf(output->temporary, PATH_MAX, "%.*s" FV_TEMPORARY_PREFIX "%016" PRIx64,
                 slash ? (int)(slash - place + 1) : 0, place, unique) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    FILE *stream = fopen(output->temporary, "wxe");
    if (stream && older) fchmod(fileno(stream), older->st_mode & 0777);
    if (stream) flock(fileno(stream), LOCK_EX | LOCK_NB);
    return stream;
}

bool fv_is_temporary_name(const char *name)
{
    const size_t prefix = strlen(FV_TEMPORARY_PREFIX);
    return !strncmp(name, FV_TEMPORARY_PREFIX, prefix) && strlen(name) == prefix + 16 &&
           !name[prefix + strspn(name + prefix, "0123456789abcdef")];
}

bool fv_names_a_descriptor(const char *path)
{
    return !strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8);
}

fv_status fv_output_open(fv_output *output, const char *path, fv_error *err)
{
    output->stream = NULL;
    output->temporary[0] = 0;
    if (!*path) return fv_fail(err, FV_ERR_ARGUMENT, "The output's name is empty. Name a file.");
    if (strlen(path) >= PATH_MAX) return fv_fail_write(path, ENAMETOOLONG, err);
    strcpy(output->path, path);
    struct stat older;
    const bool exists = !stat(path, &older);
    if (exists ? access(path, W_OK) : errno != ENOENT) return fv_fail_write(path, errno, err);
    if (exists && (fv_names_a_descriptor(path) || !S_ISREG(older.st_mode)))
        output->stream = fopen(path, "ae");
    else
        output->stream = open_temporary(output, exists ? &older : NULL);
    return output->stream ? FV_OK : fv_fail_write(path, errno, err);
}

fv_status fv_output_check(const fv_output *output, fv_error *err)
{
    return ferror(output->stream) ? fv_fail_write(output->path, errno ? errno : EIO, err) : FV_OK;
}

static bool put_in_place(const fv_output *output)
{
    char target[PATH_MAX];
    return !rename(output->temporary, realpath(output->path, target) ? target : output->path);
}

fv_status fv_output_commit(fv_output *output, fv_error *err)
{
    fflush(output->stream);
    fv_status status = fv_output_check(output, err);
    const bool closed = !fclose(output->stream);
    output->stream = NULL;
    if (status == FV_OK && (!closed || (*output->temporary && !put_in_place(output))))
        status = fv_fail_write(output->path, errno, err);
    if (status != FV_OK && *output->temporary) unlink(output->temporary);
    return status;
}

void fv_output_discard(fv_output *output)
{
    if (!output->stream) return;
    fclose(output->stream);
    output->stream = NULL;
    if (*output->temporary) unlink(output->temporary);
}

fv_status fv_make_folders(const char *path, fv_error *err)
{
    char parent[PATH_MAX];
    const size_t length = strlen(path);
    if (length >= sizeof parent) return fv_fail_write(path, ENAMETOOLONG, err);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/') continue;
        memcpy(parent, path, end);
        parent[end] = 0;
        if (!mkdir(parent, 0777)) continue;
        const int cause = errno == EEXIST ? ENOTDIR : errno;
        if (!fv_is_folder(parent)) return fv_fail_write(path, cause, err);
    }
    return FV_OK;
}
