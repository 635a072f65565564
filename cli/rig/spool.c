#include "rig/spool.h"

#include "core/error.h"
#include "core/output.h"
#include "track/figure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RELEASE_BYTES = 1 << 20 };

/* Each set follows it, for all the people. */
typedef struct heading {
    double time;
    uint32_t count;
    uint16_t skeleton, sets;
} heading;

static const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

fv_status cli_fail_scratch(int cause, fv_error *err)
{
    return fv_fail(err, FV_ERR_IO,
                   "A working file in %s failed: %s. Set TMPDIR to a folder that has room.",
                   scratch_folder(), strerror(cause));
}

fv_status cli_scratch_file(int *file, fv_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" FV_TEMPORARY_PREFIX "XXXXXX", scratch_folder());
    *file = mkostemp(path, O_CLOEXEC);
    if (*file < 0) return cli_fail_scratch(errno, err);
    unlink(path);
    return FV_OK;
}

static size_t bytes_of(const heading *h, fv_part_set set)
{
    const size_t parts = h->sets >> set & 1 ? (size_t)fv_set_part_count(h->skeleton, set) : 0;
    return parts * sizeof(fv_keypoint);
}

static fv_status put(cli_spool *spool, const char *data, size_t bytes, fv_error *err)
{
    while (bytes) {
        const ssize_t done = pwrite(spool->file, data, bytes, spool->end);
        if (done < 0) return cli_fail_scratch(errno, err);
        spool->end += done;
        data += done;
        bytes -= (size_t)done;
    }
    return FV_OK;
}

static fv_status get(const cli_spool *spool, int64_t *place, void *data, size_t bytes,
                     fv_error *err)
{
    const ssize_t done = pread(spool->file, data, bytes, *place);
    if (done != (ssize_t)bytes) return cli_fail_scratch(done < 0 ? errno : EIO, err);
    *place += done;
    return FV_OK;
}

fv_status cli_spool_add(cli_spool *spool, const fv_people *people, double time, fv_error *err)
{
    if (!spool->is_open) FV_TRY(cli_scratch_file(&spool->file, err));
    spool->is_open = true;
    heading h = {time, (uint32_t)fv_people_count(people), (uint16_t)fv_people_skeleton(people), 0};
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        if (fv_people_parts(people, 0, set)) h.sets |= 1u << set;
    FV_TRY(put(spool, (const char *)&h, sizeof h, err));
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        FV_TRY(put(spool, (const char *)fv_people_parts(people, 0, set),
                   h.count * bytes_of(&h, set), err));
    return FV_OK;
}

fv_status cli_spool_read(const cli_spool *spool, int64_t *place, fv_people *people, double *time,
                         fv_error *err)
{
    heading h;
    FV_TRY(get(spool, place, &h, sizeof h, err));
    *time = h.time;
    fv_people_reset(people, h.skeleton);
    for (uint32_t person = 0; person < h.count; person++)
        if (!fv_people_add(people, 1)) return fv_fail_memory(err);
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        if (bytes_of(&h, set))
            FV_TRY(get(spool, place, fv_people_edit(people, 0, set), h.count * bytes_of(&h, set),
                       err));
    return FV_OK;
}

void cli_spool_release(cli_spool *spool, int64_t place)
{
    if (place - spool->released < RELEASE_BYTES) return;
    /* A file system that cannot do it merely keeps the bytes. */
    (void)!fallocate(spool->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, place);
    spool->released = place;
}

void cli_spool_close(cli_spool *spool)
{
    if (spool->is_open) close(spool->file);
}
