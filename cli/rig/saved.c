#include "rig/saved.h"

#include "core/error.h"
#include "formats/readers/bytes.h"
#include "media/kind.h"
#include "track/figure.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LATEST_TIME 1e7 /* seconds */

bool cli_names_saved_people(const char *path)
{
    return fv_has_extension(path, "jsonl json");
}

static fv_skeleton skeleton_named(const char *name)
{
    for (fv_skeleton skeleton = FV_SKELETON_BODY25; fv_skeleton_describe(skeleton); skeleton++)
        if (!strcmp(fv_skeleton_describe(skeleton)->name, name)) return skeleton;
    return FV_SKELETON_NATIVE;
}

static fv_status read_person(json_t *person, fv_people *people, fv_error *err)
{
    if (!fv_people_add(people, 1)) return fv_fail_memory(err);
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++) {
        const char *key = set ? fv_part_set_describe(set)->name : "keypoints";
        json_t *list = json_object_get(person, key);
        if (!list && set) continue;
        const size_t count = (size_t)fv_set_part_count(fv_people_skeleton(people), set);
        fv_keypoint *points = fv_people_edit(people, fv_people_count(people) - 1, set);
        bool is_good = json_array_size(list) == count;
        for (size_t i = 0; is_good && i < count; i++) {
            double x = 0, y = 0, score = 0;
            is_good = !json_unpack(json_array_get(list, i), "[FFF!]", &x, &y, &score);
            points[i] = (fv_keypoint){(float)x, (float)y, (float)score};
        }
        if (!is_good)
            return fv_fail(err, FV_ERR_FORMAT, "'%s' is not %zu lists of x, y and score.", key,
                           count);
    }
    return FV_OK;
}

static fv_status read_frame(json_t *record, cli_saved_frame *frame, fv_error *err)
{
    const char *name;
    json_t *people;
    json_error_t error;
    if (json_unpack_ex(record, &error, 0, "{sF si si ss so}", "time", &frame->time, "width",
                       &frame->width, "height", &frame->height, "skeleton", &name, "people",
                       &people))
        return fv_fail(err, FV_ERR_FORMAT, "%s.", error.text);
    if (!skeleton_named(name)) return fv_fail(err, FV_ERR_FORMAT, "'%s' is no skeleton.", name);
    if (!json_is_array(people) || frame->width < 1 || frame->height < 1 ||
        !(fabs(frame->time) < LATEST_TIME))
        return fv_fail(err, FV_ERR_FORMAT, "Its people, size or time are not a frame's.");
    fv_people_reset(frame->people, skeleton_named(name));
    for (size_t i = 0; i < json_array_size(people); i++)
        FV_TRY(read_person(json_array_get(people, i), frame->people, err));
    return FV_OK;
}

typedef struct reader {
    FILE *file;
    char *line;
    size_t capacity;
    json_t *source; /* of the first frame */
    cli_saved_frame frame;
} reader;

static fv_status read_line(reader *r, const char *text, size_t length, fv_error *err)
{
    json_error_t error;
    json_t *record = json_loadb(text, length, 0, &error);
    fv_status status = record ? read_frame(record, &r->frame, err)
                              : fv_fail(err, FV_ERR_FORMAT, "%s.", error.text);
    json_t *source = json_object_get(record, "source");
    if (!r->source) r->source = json_incref(source);
    if (status == FV_OK && source && !json_equal(source, r->source))
        status = fv_fail(err, FV_ERR_FORMAT, "It is from another source than the first line.");
    json_decref(record);
    return status;
}

static fv_status read_lines(reader *r, const char *path, cli_saved_fn *take, void *user,
                            fv_error *err)
{
    if (!r->file) return fv_fail(err, FV_ERR_IO, "%s: %m. Check the path.", path);
    if (!r->frame.people) return fv_fail_memory(err);
    ssize_t length;
    for (size_t number = 1; (length = getline(&r->line, &r->capacity, r->file)) > 0; number++) {
        const fv_bytes line = fv_bytes_without_bom((fv_bytes){r->line, (size_t)length});
        if (strspn(line.data, " \t\r\n") == line.size) continue;
        fv_error cause;
        if (read_line(r, line.data, line.size, &cause) != FV_OK)
            return fv_fail(err, cause.status,
                           "%s, line %zu: %s Give what foveal pose --json wrote for one camera.",
                           path, number, cause.message);
        FV_TRY(take(user, &r->frame, err));
    }
    return feof(r->file) ? FV_OK : fv_fail(err, FV_ERR_IO, "%s cannot be read: %m.", path);
}

fv_status cli_saved_read(const char *path, cli_saved_fn *take, void *user, fv_error *err)
{
    reader r = {.frame.people = fv_people_create()};
    r.file = fopen(path, "re");
    const fv_status status = read_lines(&r, path, take, user, err);
    if (r.file) fclose(r.file);
    free(r.line);
    json_decref(r.source);
    fv_people_free(r.frame.people);
    return status;
}
