#include "calibration/job.h"

#include "claims.h"
#include "core/file.h"
#include "frames/walk.h"
#include "media/kind.h"
#include "media/rig/cameras.h"
#include "terminal.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool cli_is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* "left" for left/, left.mp4 and left.xml, and for "." inside left. NULL if memory ran out. */
static const char *name_of(cli_call *call, const char *path)
{
    char whole[PATH_MAX];
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/') end--;
    if (end && path[end - 1] == '.' && realpath(path, whole)) path = whole, end = strlen(whole);
    const char *slash = memrchr(path, '/', end), *name = slash ? slash + 1 : path;
    const char *dot = fv_is_folder(path) ? NULL : memrchr(name, '.', path + end - name);
    return fv_region_text(&call->memory, name, (dot ? dot : path + end) - name);
}

static int32_t camera_named(const cli_calibration *job, const char *name)
{
    for (int32_t i = 0; i < job->fit.camera_count; i++)
        if (!strcasecmp(job->names[i], name)) return i;
    return -1;
}

fv_status cli_add_camera(cli_calibration *job, const char *name, const fv_camera *given,
                         fv_error *err)
{
    if (!name) return fv_fail_memory(err);
    if (!*name || *name == '.' || strchr(name, '/'))
        return fv_fail(err, FV_ERR_ARGUMENT, "'%s' cannot name a camera's file. Rename it.", name);
    if (camera_named(job, name) >= 0)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Two cameras would be called %s. Give each its own name, and put all that "
                       "one camera took in one folder.",
                       name);
    if (job->fit.camera_count == FV_MAX_CALIBRATED_CAMERAS)
        return fv_fail(err, FV_ERR_LIMIT, "A rig can have %d cameras at most.",
                       FV_MAX_CALIBRATED_CAMERAS);
    const int32_t number = job->fit.camera_count++;
    job->names[number] = name, job->given[number] = given;
    if (given) job->cameras[number] = *given;
    return FV_OK;
}

static fv_status add_take(cli_calibration *job, cli_take take, fv_error *err)
{
    if (fv_grow(&job->takes, &job->take_capacity, job->take_count + 1, sizeof take)) {
        job->takes[job->take_count++] = take;
        return cli_claim_input(job->call, take.path, err);
    }
    return fv_fail_memory(err);
}

fv_status cli_add_photos(cli_calibration *job, cli_take take, cli_words paths, size_t step,
                         fv_error *err)
{
    FV_TRY(add_take(job, take, err));
    cli_take *added = &job->takes[job->take_count - 1];
    for (size_t i = 0; i < paths.count; i += step) {
        if (!fv_grow(&added->shots, &added->capacity, added->count + 1, sizeof *added->shots))
            return fv_fail_memory(err);
        added->shots[added->count++] = (cli_shot){.path = paths.items[i], .frame = -1};
        FV_TRY(cli_claim_input(job->call, paths.items[i], err));
    }
    return FV_OK;
}

fv_status cli_list_media(cli_call *call, const char *folder, cli_words *pictures, cli_words *videos,
                         fv_error *err)
{
    const char **paths;
    size_t count;
    FV_TRY(fv_folder_list(folder, &call->memory, &paths, &count, err));
    qsort(paths, count, sizeof *paths, cli_compare_paths);
    *pictures = (cli_words){.items = paths};
    *videos = (cli_words){.items = fv_region_alloc(&call->memory, count + 1, sizeof *paths)};
    if (!videos->items) return fv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        struct stat file;
        if (fv_extension_kind(paths[i]) == FV_MEDIA_OTHER) continue;
        if (stat(paths[i], &file) == 0 && !S_ISREG(file.st_mode)) continue;
        cli_words *list = fv_input_kind(paths[i]) == FV_MEDIA_VIDEO ? videos : pictures;
        list->items[list->count++] = paths[i];
    }
    return FV_OK;
}

fv_status cli_add_takes(cli_calibration *job, int32_t camera, cli_take_role role, const char *path,
                        fv_error *err)
{
    const fv_media_kind kind = fv_input_kind(path);
    cli_words pictures = {&path, kind == FV_MEDIA_PICTURE},
              videos = {&path, kind == FV_MEDIA_VIDEO};
    if (kind == FV_MEDIA_FOLDER) FV_TRY(cli_list_media(job->call, path, &pictures, &videos, err));
    if (pictures.count + videos.count == 0)
        return fv_fail(err, FV_ERR_IO,
                       "%s has no pictures or videos. Name each camera's own folder or video.",
                       path);
    if (role != CLI_TAKE_LENS && videos.count + (pictures.count > 0) > 1)
        return fv_fail(err, FV_ERR_FORMAT, "%s must hold either photos or one video.", path);
    if (pictures.count)
        FV_TRY(cli_add_photos(job, (cli_take){camera, role, .path = path}, pictures, 1, err));
    for (size_t i = 0; i < videos.count; i++)
        FV_TRY(add_take(job, (cli_take){camera, role, videos.items[i], .is_video = true}, err));
    return FV_OK;
}

static fv_status add_operand(cli_calibration *job, const char *path, fv_error *err)
{
    struct stat file;
    const fv_media_kind kind = fv_input_kind(path);
    if (kind == FV_MEDIA_CAMERA || kind == FV_MEDIA_STREAM)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "A live camera cannot be calibrated. Record a video of the board first.");
    if (stat(path, &file) != 0)
        return fv_fail(err, FV_ERR_IO, "%s cannot be read: %m. Check the name.", path);
    if (S_ISREG(file.st_mode) && file.st_size == 0)
        return fv_fail(err, FV_ERR_FORMAT, "%s is empty. Copy it again.", path);
    if (kind == FV_MEDIA_PICTURE)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s is one picture. Name a folder of photos, or a video, for each camera.",
                       path);
    fv_camera *given = NULL;
    if (kind != FV_MEDIA_FOLDER && fv_path_ends_with(path, ".xml")) {
        given = fv_region_alloc(&job->call->memory, 1, sizeof *given);
        if (!given) return fv_fail_memory(err);
        FV_TRY(fv_camera_read(path, given, err));
        FV_TRY(cli_claim_input(job->call, path, err));
    }
    return cli_add_camera(job, name_of(job->call, path), given, err);
}

/* What `folder` holds under each camera's name. Without operands, these names make the cameras. */
static fv_status add_shared(cli_calibration *job, cli_take_role role, const char *folder,
                            const char **entries, fv_error *err)
{
    const char *flag = role == CLI_TAKE_FLOOR ? "--floor" : "--together", **paths;
    const bool makes_cameras = job->fit.camera_count == 0;
    size_t count, found = 0;
    if (!fv_is_folder(folder))
        return fv_fail(err, FV_ERR_IO,
                       "%s needs a folder with each camera's pictures under its name, and %s is no "
                       "folder.",
                       flag, folder);
    FV_TRY(fv_folder_list(folder, &job->call->memory, &paths, &count, err));
    for (size_t i = 0; i < count; i++) {
        if (!fv_is_folder(paths[i]) && fv_extension_kind(paths[i]) == FV_MEDIA_OTHER) continue;
        const char *name = name_of(job->call, paths[i]);
        if (!name) return fv_fail_memory(err);
        if (makes_cameras && fv_input_kind(paths[i]) != FV_MEDIA_PICTURE)
            FV_TRY(cli_add_camera(job, name, NULL, err));
        const int32_t camera = camera_named(job, name);
        if (camera < 0 && !job->quiet)
            cli_note("%s is left out: no camera has that name.", paths[i]);
        if (camera < 0) continue;
        if (entries[camera])
            return fv_fail(err, FV_ERR_FORMAT, "Both %s and %s are named for %s. Keep one.",
                           entries[camera], paths[i], name);
        entries[camera] = paths[i], found++;
        FV_TRY(cli_add_takes(job, camera, role, paths[i], err));
    }
    if (found > 0) return FV_OK;
    const char *example = job->fit.camera_count ? job->names[0] : "left";
    return fv_fail(err, FV_ERR_FORMAT,
                   "%s has nothing that is named after a camera. %s looks there for the like of "
                   "%s/, %s.mp4 or %s.jpg.",
                   folder, flag, example, example, example);
}

static fv_status check_together(const cli_calibration *job, fv_error *err)
{
    const cli_take *first = NULL;
    for (const cli_take *take = job->takes; take < job->takes + job->take_count; take++) {
        if (take->role != CLI_TAKE_TOGETHER) continue;
        if (!first) first = take;
        if (take->is_video != first->is_video)
            return fv_fail(err, FV_ERR_FORMAT,
                           "Of %s and %s, only one is a video. Give --together photos from all "
                           "cameras, or videos from all.",
                           first->path, take->path);
        if (take->count != first->count)
            return fv_fail(
                err, FV_ERR_FORMAT,
                "%s has %zu photos and %s has %zu. They are paired in the order of their "
                "names, so keep one from every camera for each place of the board, even "
                "where it is out of view.",
                first->path, first->count, take->path, take->count);
    }
    return FV_OK;
}

fv_status cli_calibration_plan(cli_calibration *job, fv_error *err)
{
    const cli_words operands = job->call->operands;
    const char *together[FV_MAX_CALIBRATED_CAMERAS] = {0}, *floor[FV_MAX_CALIBRATED_CAMERAS] = {0};
    job->has_places = job->together || job->floor;
    if (operands.count == 0 && !job->together)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Name a folder of chessboard photos, or a video, for each camera.");
    if (job->has_places && job->fit.board.square == 0)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Measure the side of one square, and give it in millimetres with --square: "
                       "it sets the scale of the rig.");
    for (size_t i = 0; i < operands.count; i++) FV_TRY(add_operand(job, operands.items[i], err));
    if (job->together) FV_TRY(add_shared(job, CLI_TAKE_TOGETHER, job->together, together, err));
    if (job->floor) FV_TRY(add_shared(job, CLI_TAKE_FLOOR, job->floor, floor, err));
    for (size_t i = 0; i < operands.count; i++) {
        const char *path = operands.items[i];
        if (job->has_places ? !together[i] && !floor[i] : job->given[i] != NULL)
            return fv_fail(err, FV_ERR_FORMAT,
                           "Nothing in a folder of --together or --floor is named %s, so that "
                           "camera's place cannot be found.",
                           job->names[i]);
        if (!job->given[i] && !(together[i] && cli_is_same_file(together[i], path)))
            FV_TRY(cli_add_takes(job, (int32_t)i, CLI_TAKE_LENS, path, err));
    }
    return check_together(job, err);
}
