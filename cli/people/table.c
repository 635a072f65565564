#include "people/table.h"

#include "claims.h"
#include "json.h"
#include "media/kind.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

fv_status cli_table_claim(cli_call *call, const char *path, fv_error *err)
{
    if (path && fv_extension_kind(path) != FV_MEDIA_OTHER)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--csv would write text into %s. Follow it with a name such as out.csv.",
                       path);
    return cli_claim_output(call, path, "--csv", err);
}

fv_status cli_table_open(cli_table *table, fv_error *err)
{
    if (!table->path) return FV_OK;
    return cli_output_open(&table->output, table->path, CLI_OUTPUT_GROWING, err);
}

/* NULL for a set that has no columns. */
static const fv_skeleton_info *columns_of(const cli_table *table, fv_part_set set)
{
    if (set == FV_SET_BODY) return fv_skeleton_describe(table->skeleton);
    return (set == FV_SET_FACE ? table->has_face : table->has_hands) ? fv_part_set_describe(set)
                                                                     : NULL;
}

static void print_heading(FILE *to, const cli_table *table)
{
    fputs("source,frame,time,person,id,score", to);
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++) {
        const fv_skeleton_info *info = columns_of(table, set);
        for (int32_t i = 0; info && i < info->part_count; i++) {
            char name[64];
            snprintf(name, sizeof name, "%s%s%s", set ? info->name : "", set ? "_" : "",
                     info->part_names[i]);
            fprintf(to, ",%s_x,%s_y,%s_score", name, name, name);
        }
    }
    const fv_skeleton_info *body = columns_of(table, FV_SET_BODY);
    for (int32_t i = 0; table->has_world && body && i < body->part_count; i++)
        for (const char *axis = "xyz"; *axis; axis++)
            fprintf(to, ",world_%s_%c", body->part_names[i], *axis);
    fputc('\n', to);
}

/* A spreadsheet takes some first letters for the start of a formula, even inside quotes. */
static void print_text(FILE *to, const char *text)
{
    const char *first = text + strspn(text, " ");
    fputs(*first && strchr("=+-@\t\r\n", *first) ? "\"'" : "\"", to);
    for (; *text; text++) {
        if (*text == '"') fputc('"', to);
        fputc(*text, to);
    }
    fputc('"', to);
}

static void print_number(FILE *to, bool is_known, double value, int decimals)
{
    if (is_known && isfinite(value))
        fprintf(to, ",%.*f", decimals, value);
    else
        fputc(',', to);
}

/* Past the last person, all cells are empty. */
static void print_person(FILE *to, const cli_table *table, const fv_people *people, size_t person)
{
    const bool exists = person < fv_people_count(people);
    print_number(to, exists, (double)person, 0);
    print_number(to, fv_people_id(people, person) >= 0, (double)fv_people_id(people, person), 0);
    print_number(to, exists, fv_people_score(people, person), 6);
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++) {
        const fv_skeleton_info *info = columns_of(table, set);
        const fv_keypoint *points = fv_people_parts(people, person, set);
        for (int32_t i = 0; info && i < info->part_count; i++) {
            const fv_keypoint p = points ? points[i] : (fv_keypoint){0};
            print_number(to, p.score > 0, p.x, 3);
            print_number(to, p.score > 0, p.y, 3);
            print_number(to, p.score > 0, p.score, 6);
        }
    }
    const fv_skeleton_info *body = columns_of(table, FV_SET_BODY);
    const fv_world_point *world = fv_people_world(people, person);
    for (int32_t i = 0; table->has_world && body && i < body->part_count; i++) {
        const fv_world_point p = world ? world[i] : (fv_world_point){0};
        print_number(to, p.score > 0, p.x, 5);
        print_number(to, p.score > 0, p.y, 5);
        print_number(to, p.score > 0, p.z, 5);
    }
    fputc('\n', to);
}

fv_status cli_table_add(cli_table *table, const char *source, int64_t frame, double time,
                        const fv_people *people, fv_error *err)
{
    if (!table->path) return FV_OK;
    char *text = NULL;
    size_t bytes = 0;
    json_t *name = cli_json_text(source); /* as valid UTF-8 */
    FILE *to = name ? open_memstream(&text, &bytes) : NULL;
    if (to && !table->output.written.bytes) print_heading(to, table);
    for (size_t person = 0; to && (!person || person < fv_people_count(people)); person++) {
        print_text(to, json_string_value(name));
        fprintf(to, ",%" PRId64, frame);
        print_number(to, true, time, 6);
        print_person(to, table, people, person);
    }
    const bool is_whole = to && !(ferror(to) | fclose(to));
    const fv_status status =
        is_whole ? cli_output_write(&table->output, text, bytes, err) : fv_fail_memory(err);
    json_decref(name);
    free(text);
    return status;
}

fv_status cli_table_finish(cli_table *table, fv_error *err)
{
    return table->output.written.bytes ? cli_output_finish(&table->output, err) : FV_OK;
}

void cli_table_drop(cli_table *table)
{
    cli_output_drop(&table->output);
}
