#include "media/rig/cameras.h"

#include "core/error.h"
#include "core/file.h"
#include "core/output.h"
#include "export/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

fv_status fv_camera_read(const char *path, fv_camera *camera, fv_error *err)
{
    fv_file file;
    FV_TRY(fv_file_map(path, &file, err));
    const fv_status status = fv_camera_parse((const char *)file.data, file.size, camera, err);
    if (status != FV_OK) fv_error_prefix(err, "%s", path);
    fv_file_unmap(&file);
    return status;
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

fv_status fv_cameras_read(const char *path, fv_region *memory, fv_cameras *out, fv_error *err)
{
    const bool is_folder = fv_is_folder(path);
    const char **paths = &path;
    size_t count = 1;
    if (is_folder) FV_TRY(fv_folder_list(path, memory, &paths, &count, err));
    qsort(paths, count, sizeof *paths, compare_naturally);
    *out = (fv_cameras){.cameras = fv_region_alloc(memory, count, sizeof *out->cameras),
                        .names = fv_region_alloc(memory, count, sizeof *out->names),
                        .paths = fv_region_alloc(memory, count, sizeof *out->paths)};
    if (!out->cameras || !out->names || !out->paths) return fv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const bool is_xml = fv_path_ends_with(paths[i], ".xml");
        if (is_folder && !is_xml) continue;
        FV_TRY(fv_camera_read(paths[i], &out->cameras[out->count], err));
        const char *name = basename(paths[i]);
        name = fv_region_text(memory, name, strlen(name) - (is_xml ? strlen(".xml") : 0));
        if (!name) return fv_fail_memory(err);
        out->paths[out->count] = paths[i];
        out->names[out->count++] = name;
    }
    if (out->count > 0) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   "%s has no camera files (NAME.xml). `foveal calibrate` makes them.", path);
}

static void print_matrix(FILE *to, const char *name, int rows, int columns, const double *values)
{
    fprintf(to,
            "<%s type_id=\"opencv-matrix\">\n  <rows>%d</rows>\n  <cols>%d</cols>\n  <dt>d</dt>\n"
            "  <data>",
            name, rows, columns);
    for (int i = 0; i < rows * columns; i++)
        fprintf(to, "%s%.16e", i % columns ? " " : "\n    ", values[i]);
    fprintf(to, "</data></%s>\n", name);
}

static void print_camera(FILE *to, const void *content)
{
    const fv_camera *c = content;
    double pose[12];
    for (int i = 0; i < 12; i++)
        pose[i] =
            i % 4 < 3 ? c->pose.rotation.at[i / 4 * 3 + i % 4] : c->pose.translation.at[i / 4];
    fputs("<?xml version=\"1.0\"?>\n<opencv_storage>\n", to);
    print_matrix(to, "CameraMatrix", 3, 4, pose);
    print_matrix(to, "Intrinsics", 3, 3,
                 (const double[]){c->fx, c->skew, c->cx, 0, c->fy, c->cy, 0, 0, 1});
    print_matrix(to, "Distortion", FV_DISTORTION_COUNT, 1, c->distortion);
    if (c->width > 0)
        fprintf(to, "<ImageWidth>%d</ImageWidth>\n<ImageHeight>%d</ImageHeight>\n", c->width,
                c->height);
    if (c->on_floor) fputs("<OnFloor>1</OnFloor>\n", to);
    fprintf(to, "<FovealVersion>%d</FovealVersion>\n</opencv_storage>\n", FV_CAMERA_FILE_VERSION);
}

/* Leaves the file open, with all its bytes written. */
static fv_status begin_file(const fv_camera *camera, const char *path, fv_output *output,
                            fv_error *err)
{
    char *text;
    FV_TRY(fv_print_text(print_camera, camera, &text, err));
    fv_status status = fv_output_open(output, path, err);
    if (status == FV_OK) {
        fputs(text, output->stream);
        fflush(output->stream);
        status = fv_output_check(output, err);
    }
    free(text);
    return status;
}

fv_status fv_cameras_write(const fv_cameras *all, const char *folder, fv_error *err)
{
    fv_output *outputs = calloc(all->count, sizeof *outputs);
    if (!outputs) return fv_fail_memory(err);
    fv_status status = FV_OK;
    for (size_t i = 0; i < all->count && status == FV_OK; i++) {
        char path[PATH_MAX];
        status = snprintf(path, sizeof path, "%s/%s.xml", folder, all->names[i]) < PATH_MAX
                     ? begin_file(&all->cameras[i], path, &outputs[i], err)
                     : fv_fail_write(folder, ENAMETOOLONG, err);
    }
    for (size_t i = 0; i < all->count; i++) {
        if (status == FV_OK) status = fv_output_commit(&outputs[i], err);
        fv_output_discard(&outputs[i]);
    }
    free(outputs);
    return status;
}
