#include "openpose/folder.h"

#include "claims.h"
#include "core/file.h"
#include "core/names.h"
#include "frames/walk.h"
#include "media/kind.h"
#include "openpose/path.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"
#define OPENPOSE_EXTENSIONS "jpg jpeg png bmp dib pbm pgm ppm sr ras"

const char *op_stem(const char *path, int *length)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    *length = (int)(dot ? (size_t)(dot - name) : strlen(name));
    return name;
}

/* Steps over a number in each, however long. */
static int compare_numbers(const char **a, const char **b)
{
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    const size_t length = strspn(*a, DIGITS), other = strspn(*b, DIGITS);
    const int order = length == other ? strncmp(*a, *b, length) : length < other ? -1 : 1;
    *a += length;
    *b += other;
    return order;
}

static int rank(unsigned char letter)
{
    return !letter ? 0 : isdigit(letter) ? 1 : 2 + toupper(letter);
}

/* 2 comes before 10, case does not count, and digits come before all else. */
static int compare_naturally(const void *first, const void *second)
{
    const char *a = ((const op_still *)first)->path, *b = ((const op_still *)second)->path;
    const int if_equal = strcmp(a, b);
    int order = 0;
    while (!order && (*a || *b))
        order = isdigit((unsigned char)*a) && isdigit((unsigned char)*b)
                    ? compare_numbers(&a, &b)
                    : rank((unsigned char)*a++) - rank((unsigned char)*b++);
    return order ? order : if_equal;
}

static size_t choose(const char **paths, size_t count, bool any_kind, op_still *stills)
{
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat file;
        if ((any_kind ? fv_extension_kind(paths[i]) == FV_MEDIA_PICTURE
                      : fv_has_extension(paths[i], OPENPOSE_EXTENSIONS)) &&
            (stat(paths[i], &file) != 0 || S_ISREG(file.st_mode)))
            stills[chosen++].path = paths[i];
    }
    return chosen;
}

static bool mark_superseded(op_still *stills, size_t count)
{
    fv_names later = {0};
    bool has_memory = true;
    for (size_t i = count; has_memory && i--;) {
        int length;
        const char *stem = op_stem(stills[i].path, &length);
        stills[i].superseded = fv_names_get(&later, stem, (size_t)length) >= 0;
        has_memory = fv_names_set(&later, stem, (size_t)length, 0);
    }
    fv_names_free(&later);
    return has_memory;
}

static bool is_same_folder(const char *a, const char *b)
{
    struct stat first, second;
    return b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Leaves out the files that this call writes for the others: each one's stem, `tag` and `format`.
 */
static bool drop_outputs(op_still *stills, size_t *count, const char *tag, const char *format)
{
    char ending[64];
    const int tail = snprintf(ending, sizeof ending, "%s%s", tag, format);
    fv_names stems = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < *count; i++) {
        int length;
        const char *stem = op_stem(stills[i].path, &length);
        has_memory = fv_names_set(&stems, stem, (size_t)length, 0);
    }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        const char *name = basename(stills[i].path);
        const int start = (int)strlen(name) - tail;
        if (start < 0 || strcmp(name + start, ending) != 0 ||
            fv_names_get(&stems, name, (size_t)start) < 0)
            stills[kept++] = stills[i];
    }
    *count = kept;
    fv_names_free(&stems);
    return has_memory;
}

/* A second run into the folder of pictures would read the first one's, while it replaces them. */
static bool drop_earlier_outputs(const op_settings *s, op_still *stills, size_t *count)
{
    return (!is_same_folder(s->image_dir, s->write_images) ||
            drop_outputs(stills, count, OP_DRAWING_TAG, s->write_images_format)) &&
           (!is_same_folder(s->image_dir, s->write_heatmaps) ||
            drop_outputs(stills, count, OP_HEATMAPS_TAG, s->write_heatmaps_format));
}

typedef struct still_list {
    op_still *items;
    size_t count, capacity;
} still_list;

static fv_status add_folder(cli_call *call, const op_settings *s, const char *folder,
                            still_list *list, fv_error *err)
{
    const char **paths;
    size_t listed;
    FV_TRY(fv_folder_list(folder, &call->memory, &paths, &listed, err));
    if (!fv_grow(&list->items, &list->capacity, list->count + listed + 1, sizeof *list->items))
        return fv_fail_memory(err);
    op_still *stills = list->items + list->count;
    /* Other kinds would shift the frame numbers of a script that knows the folder. */
    size_t count = choose(paths, listed, false, stills);
    if (!count) count = choose(paths, listed, true, stills);
    if (!drop_earlier_outputs(s, stills, &count)) return fv_fail_memory(err);
    if (count % (size_t)s->views)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s has %zu pictures, which are not %d for each instant. Check --3d_views.",
                       folder, count, s->views);
    qsort(stills, count, sizeof *stills, compare_naturally);
    for (size_t i = 0; i < count; i++) {
        stills[i].below = cli_path_below(s->image_dir, stills[i].path);
        stills[i].starts_folder = i == 0;
        stills[i].superseded = false;
        FV_TRY(cli_claim_input(call, stills[i].path, err));
    }
    list->count += count;
    return s->views > 1 || mark_superseded(stills, count) ? FV_OK : fv_fail_memory(err);
}

fv_status op_list_stills(cli_call *call, const op_settings *s, op_still **stills, size_t *count,
                         fv_error *err)
{
    const char *root = s->image_dir, *outputs[] = {s->write_images, s->write_heatmaps};
    if (fv_extension_kind(root) != FV_MEDIA_OTHER && !fv_is_folder(root))
        return fv_fail(err, FV_ERR_IO,
                       "%s is not a folder. Name the folder, or give one file to --video.", root);
    if (s->views > 1 && (is_same_folder(root, outputs[0]) || is_same_folder(root, outputs[1])))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Pictures that are written into %s would be taken for views. Name another "
                       "folder.",
                       root);
    cli_words folders;
    still_list list = {0};
    fv_status status =
        cli_list_folders(call, root, s->recursive, (cli_words){outputs, 2}, &folders, err);
    for (size_t i = 0; status == FV_OK && i < folders.count; i++)
        status = add_folder(call, s, folders.items[i], &list, err);
    *count = list.count;
    *stills =
        list.count ? fv_region_copy(&call->memory, list.items, list.count * sizeof **stills) : NULL;
    free(list.items);
    FV_TRY(status);
    if (*count) return *stills ? FV_OK : fv_fail_memory(err);
    return fv_fail(err, FV_ERR_IO, "%s holds no pictures. %s", root,
                   s->recursive ? "Check the path."
                                : "To search the folders inside it, add --recursive.");
}
