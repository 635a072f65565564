#include "rig/trc.h"

#include "core/error.h"
#include "core/file.h"
#include "core/output.h"
#include "core/region.h"
#include "rig/spool.h"
#include "terminal.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPARE_SECONDS 1.0 /* beyond the patience, after which an id cannot come back */

typedef struct cli_trc_person person;

static int32_t part_count(const person *p, fv_part_set set)
{
    return p->sets[set] ? p->sets[set]->part_count : 0;
}

/* A marker that was not found is NaN, as is every one if `found` is NULL. */
static void print_row(const cli_trc *trc, const person *p, int64_t frame,
                      const fv_scene_person *found)
{
    fprintf(p->rows, "%" PRId64 "\t%.6f", frame + 1, (double)frame / trc->rate);
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        for (int32_t part = 0; part < part_count(p, set); part++) {
            const fv_world_point w = found ? found->parts[set][part] : (fv_world_point){0};
            const fv_vec3 v = fv_mat3_apply(&trc->upright.turn, (double[]){w.x, w.y, w.z});
            if (w.score)
                fprintf(p->rows, "\t%.5f\t%.5f\t%.5f", v.at[0], v.at[1], v.at[2]);
            else
                fputs("\tNaN\tNaN\tNaN", p->rows);
        }
    fputc('\n', p->rows);
}

static void print_heading(FILE *to, const cli_trc *trc, const person *p)
{
    const int64_t frames = p->last - p->first + 1;
    int markers = 0;
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        markers += part_count(p, set);
    fprintf(to, "PathFileType\t4\t(X/Y/Z)\tperson_%" PRId64 ".trc\n", p->id);
    fputs("DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\t"
          "OrigNumFrames\n",
          to);
    fprintf(to, "%.6f\t%.6f\t%" PRId64 "\t%d\tm\t%.6f\t%" PRId64 "\t%" PRId64 "\nFrame#\tTime",
            trc->rate, trc->rate, frames, markers, trc->rate, p->first + 1, frames);
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        for (int32_t part = 0; part < part_count(p, set); part++)
            fprintf(to, "\t%s%s%s\t\t", set ? p->sets[set]->name : "", set ? "_" : "",
                    p->sets[set]->part_names[part]);
    fputs("\n\t", to);
    for (int marker = 1; marker <= markers; marker++)
        fprintf(to, "\tX%d\tY%d\tZ%d", marker, marker, marker);
    fputs("\n\n", to);
}

static fv_status write_file(cli_trc *trc, const person *p, fv_error *err)
{
    if (p->seen < trc->least_seen) return FV_OK;
    if (fseek(p->rows, 0, SEEK_SET) != 0) return cli_fail_scratch(errno, err);
    char path[PATH_MAX + 32], block[16384];
    snprintf(path, sizeof path, "%s/person_%" PRId64 ".trc", trc->folder, p->id);
    fv_output output;
    FV_TRY(fv_output_open(&output, path, err));
    print_heading(output.stream, trc, p);
    size_t bytes;
    while ((bytes = fread(block, 1, sizeof block, p->rows)) && !ferror(output.stream))
        fwrite(block, 1, bytes, output.stream);
    const fv_status status =
        ferror(p->rows) ? cli_fail_scratch(errno, err) : fv_output_check(&output, err);
    if (status != FV_OK) fv_output_discard(&output);
    trc->written++;
    return status == FV_OK ? fv_output_commit(&output, err) : status;
}

static fv_status close_those_before(cli_trc *trc, double frame, fv_error *err)
{
    for (size_t i = trc->count; i-- > 0;) {
        if ((double)trc->people[i].last >= frame) continue;
        FV_TRY(write_file(trc, &trc->people[i], err));
        fclose(trc->people[i].rows);
        trc->people[i] = trc->people[--trc->count];
    }
    return FV_OK;
}

static fv_status open_person(cli_trc *trc, const fv_scene *scene, int64_t id, int64_t frame,
                             fv_error *err)
{
    if (!fv_grow(&trc->people, &trc->capacity, trc->count + 1, sizeof(person)))
        return fv_fail_memory(err);
    int file;
    FV_TRY(cli_scratch_file(&file, err));
    person p = {.id = id, .first = frame, .last = frame, .rows = fdopen(file, "w+")};
    if (!p.rows) {
        close(file);
        return fv_fail_memory(err);
    }
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
        p.sets[set] = fv_scene_set(scene, set);
    trc->people[trc->count++] = p;
    return FV_OK;
}

fv_status cli_trc_add(cli_trc *trc, const fv_scene *scene, int64_t frame, fv_error *err)
{
    for (size_t i = 0; i < scene->count; i++) {
        const fv_scene_person *found = &scene->people[i];
        size_t index = 0;
        while (index < trc->count && trc->people[index].id != found->id) index++;
        if (index == trc->count) FV_TRY(open_person(trc, scene, found->id, frame, err));
        person *p = &trc->people[index];
        while (++p->last < frame) print_row(trc, p, p->last, NULL);
        print_row(trc, p, frame, found);
        p->last = frame;
        p->seen++;
        if (ferror(p->rows)) return cli_fail_scratch(errno, err);
    }
    return close_those_before(trc, (double)frame - (trc->patience + SPARE_SECONDS) * trc->rate,
                              err);
}

/* They would be taken for people of this recording. */
static void note_older_files(const cli_trc *trc)
{
    fv_region memory = {0};
    const char **paths;
    size_t count = 0;
    int64_t older = -(int64_t)trc->written;
    if (fv_folder_list(trc->folder, &memory, &paths, &count, NULL) == FV_OK)
        for (size_t i = 0; i < count; i++) older += !fnmatch("person_*.trc", basename(paths[i]), 0);
    if (older > 0)
        cli_note("%s also holds %" PRId64 " marker file%s of an earlier run. Give each recording a "
                 "folder of its own.",
                 trc->folder, older, cli_plural((uint64_t)older));
    fv_region_free(&memory);
}

fv_status cli_trc_finish(cli_trc *trc, fv_error *err)
{
    FV_TRY(close_those_before(trc, INFINITY, err));
    if (trc->folder) note_older_files(trc);
    return FV_OK;
}

void cli_trc_free(cli_trc *trc)
{
    for (size_t i = 0; i < trc->count; i++) fclose(trc->people[i].rows);
    free(trc->people);
}
