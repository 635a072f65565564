#include "frames/sources.h"

#include "claims.h"
#include "core/file.h"
#include "flags.h"
#include "frames/walk.h"
#include "media/picture/picture.h"
#include "media/video/writer.h"
#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *label_of(cli_call *call, cli_sources *sources, const char *name,
                            fv_media_kind kind)
{
    name = base_name(name);
    char numbered[32];
    if (kind == FV_MEDIA_STREAM)
        snprintf(numbered, sizeof numbered, "stream%zu", sources->streams++);
    else if (kind == FV_MEDIA_CAMERA)
        snprintf(numbered, sizeof numbered, "camera%s", name + strcspn(name, "0123456789"));
    else
        return name;
    return fv_region_text(&call->memory, numbered, strlen(numbered));
}

static fv_status add(cli_call *call, cli_sources *sources, const char *input, fv_media_kind kind,
                     fv_error *err)
{
    const size_t size = strlen(input) + 1;
    char *name = fv_region_alloc(&call->memory, size, 1);
    if (!name ||
        !fv_grow(&sources->items, &sources->capacity, sources->count + 1, sizeof(cli_source)))
        return fv_fail_memory(err);
    fv_input_name(input, name, size);
    const char *label = label_of(call, sources, name, kind);
    if (!label) return fv_fail_memory(err);
    sources->items[sources->count++] =
        (cli_source){.input = input, .name = name, .label = label, .kind = kind};
    sources->pictures += kind == FV_MEDIA_PICTURE;
    return cli_claim_input(call, input, err);
}

static fv_status add_files(cli_call *call, cli_sources *sources, const char *root,
                           const char *folder, fv_error *err)
{
    const char **paths;
    size_t count;
    FV_TRY(fv_folder_list(folder, &call->memory, &paths, &count, err));
    qsort(paths, count, sizeof *paths, cli_compare_paths);
    for (size_t i = 0; i < count; i++) {
        struct stat file;
        if (fv_extension_kind(paths[i]) == FV_MEDIA_OTHER) continue;
        if (stat(paths[i], &file) == 0 && !S_ISREG(file.st_mode)) continue;
        FV_TRY(add(call, sources, paths[i], fv_input_kind(paths[i]), err));
        if (folder != root)
            sources->items[sources->count - 1].label = cli_path_below(root, paths[i]);
    }
    return FV_OK;
}

static fv_status add_folder(cli_call *call, cli_sources *sources, const char *root, fv_error *err)
{
    cli_words folders;
    FV_TRY(cli_list_folders(call, root, sources->recursive, (cli_words){&sources->passed_over, 1},
                            &folders, err));
    const size_t before = sources->count;
    for (size_t i = 0; i < folders.count; i++) {
        const fv_status status = add_files(call, sources, root, folders.items[i], err);
        if (status == FV_OK) continue;
        if (status != FV_ERR_IO || i == 0) return status;
        cli_note("%s", err->message);
        sources->missing++;
    }
    if (sources->count > before) return FV_OK;
    return fv_fail(err, FV_ERR_IO, "%s holds no pictures or videos. %s", root,
                   sources->recursive ? "Check the path."
                                      : "To search the folders inside it, add --recursive.");
}

static fv_status add_operand(cli_call *call, cli_sources *sources, const char *name, fv_error *err)
{
    const fv_media_kind kind = fv_input_kind(name);
    if (kind == FV_MEDIA_FOLDER) return add_folder(call, sources, name, err);
    int32_t number;
    if (kind == FV_MEDIA_CAMERA && *name != '/' &&
        !cli_read_number(strchr(name, ':') + 1, 0, INT32_MAX, &number))
        return fv_fail(err, FV_ERR_ARGUMENT, "%s needs a number; the first is camera:0.", name);
    struct stat file;
    if (kind != FV_MEDIA_PICTURE || stat(name, &file) == 0)
        return add(call, sources, name, kind, err);
    const bool means_camera = !strcmp(name, "0") || !strcmp(name, "camera");
    return fv_fail(err, FV_ERR_IO, "%s: %m. %s", name,
                   means_camera ? "The first camera is camera:0." : "Check the path.");
}

fv_status cli_sources_list(cli_call *call, cli_sources *sources, fv_error *err)
{
    const cli_words *operands = &call->operands;
    if (!operands->count)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Name a picture, a folder, a video, camera:0 or a URL.");
    for (size_t i = 0; i < operands->count; i++) {
        const fv_status status = add_operand(call, sources, operands->items[i], err);
        if (status == FV_OK) continue;
        if (status != FV_ERR_IO || (!sources->count && i + 1 == operands->count)) return status;
        sources->missing++;
        cli_note("%s", err->message);
    }
    return FV_OK;
}

void cli_sources_free(cli_sources *sources)
{
    for (size_t i = 0; i < sources->count; i++) cli_head_start_free(sources->items[i].head_start);
    free(sources->items);
}

/* A file keeps its name, with an extension added where its kind cannot be written. */
static const char *name_in_folder(cli_call *call, const char *folder, const cli_source *source)
{
    const char *name = source->label, *extension = ".mp4";
    if (source->kind == FV_MEDIA_PICTURE)
        extension = fv_picture_can_write(name) ? "" : ".jpg";
    else if (source->kind == FV_MEDIA_VIDEO && fv_video_can_write(name))
        extension = "";
    const size_t size = strlen(folder) + strlen(name) + strlen(extension) + 2;
    char *path = fv_region_alloc(&call->memory, size, 1);
    const char *separator = *base_name(folder) ? "/" : "";
    if (path) snprintf(path, size, "%s%s%s%s", folder, separator, name, extension);
    return path;
}

static fv_status place_in_folder(cli_call *call, cli_sources *sources, const char *folder,
                                 fv_error *err)
{
    sources->drawing_folder = folder;
    for (cli_source *source = sources->items; source < sources->items + sources->count; source++) {
        source->drawing = name_in_folder(call, folder, source);
        if (!source->drawing) return fv_fail_memory(err);
        FV_TRY(cli_claim_output(call, source->drawing, source->name, err));
    }
    return FV_OK;
}

bool cli_names_a_folder(const char *path)
{
    return fv_is_folder(path) || !strchr(base_name(path), '.');
}

fv_status cli_sources_place_drawings(cli_call *call, cli_sources *sources, const char *path,
                                     fv_error *err)
{
    if (!strcmp(path, "-"))
        return fv_fail(err, FV_ERR_ARGUMENT, "--draw needs a file or a folder, such as out.jpg.");
    if (cli_names_a_folder(path)) return place_in_folder(call, sources, path, err);

    const bool is_video = fv_video_can_write(path);
    if (!is_video && !fv_picture_can_write(path))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--draw cannot write %s. End the name in .jpg or .png for a picture, .mp4, "
                       ".mkv or .webm for a video, or / for a folder.",
                       path);
    if (is_video && sources->pictures == sources->count)
        sources->joint_video = path;
    else if (sources->count > 1)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "%zu inputs cannot all be drawn into %s. Name a folder, such as --draw out/.",
            sources->count, path);
    else if (!is_video && !sources->pictures)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s is a video, and %s would be one picture. Name a video, such as --draw "
                       "out.mp4.",
                       sources->items[0].name, path);
    else
        sources->items[0].drawing = path;
    return cli_claim_output(call, path, "--draw", err);
}
