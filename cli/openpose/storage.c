#include "openpose/storage.h"

#include "core/arith.h"
#include "core/output.h"
#include "openpose/path.h"
#include "track/figure.h"

/* A matrix's `head` takes its name, the rows, the columns and the type; `tail` may take the name.
 */
typedef struct layout {
    const char *extension, *opening, *head, *between_numbers, *between_points, *tail;
    const char *between_matrices, *closing;
} layout;

#define YAML                                                                                    \
    "%YAML:1.0\n---\n", "%s: !!opencv-matrix\n   rows: %d\n   cols: %d\n   dt: %s\n   data: [", \
        ", ", ",", " ]\n", "", ""

static const layout layouts[] = {
    {"yml", YAML},
    {"yaml", YAML},
    {"xml", "<?xml version=\"1.0\"?>\n<opencv_storage>\n",
     "<%s type_id=\"opencv-matrix\">\n  <rows>%d</rows>\n  <cols>%d</cols>\n  <dt>%s</dt>\n  "
     "<data>",
     " ", "", "</data></%s>\n", "", "</opencv_storage>\n"},
    {"json", "{\n",
     "    \"%s\": {\n        \"type_id\": \"opencv-matrix\",\n        \"rows\": %d,\n"
     "        \"cols\": %d,\n        \"dt\": %s,\n        \"data\": [",
     ", ", ",", " ]\n    }", ",\n", "\n}\n"}};

static const layout *layout_for(const char *format)
{
    for (size_t i = 0; format && i < FV_COUNT_OF(layouts); i++)
        if (!strcasecmp(format, layouts[i].extension)) return &layouts[i];
    return NULL;
}

bool op_storage_can_write(const char *format)
{
    return layout_for(format) != NULL;
}

/* It has a row for each person, a column for each part, and three channels. */
static void print_matrix(FILE *to, const layout *form, const char *name,
                         const fv_openpose_frame *frame, fv_part_set set)
{
    const fv_keypoint *points = op_points_of(frame, set);
    const int32_t people = points ? frame->count : 0;
    const int32_t parts = points ? fv_set_part_count(frame->skeleton, set) : 0;
    fprintf(to, form->head, name, people, parts, points ? "\"3f\"" : "\"u\"");
    for (int32_t i = 0; i < people * parts; i++)
        fprintf(to, "%s\n       %.8e%s%.8e%s%.8e", i ? form->between_points : "", points[i].x,
                form->between_numbers, points[i].y, form->between_numbers, points[i].score);
    fprintf(to, form->tail, name);
}

static fv_status write_set(const op_settings *s, const op_instant *instant, fv_part_set set,
                           fv_error *err)
{
    static const char *const names[FV_SET_COUNT] = {"pose", "face", "hand_left", "hand_right"};
    const layout *form = layout_for(s->write_keypoint_format);
    char text[32];
    snprintf(text, sizeof text, "_%s.", names[set]);
    op_path path;
    op_path_in(&path, s->write_keypoint, instant->views->frame.name, text, form->extension);
    fv_output file;
    FV_TRY(fv_output_open(&file, path.text, err));
    for (int view = 0; view < instant->count; view++) {
        fputs(view ? form->between_matrices : form->opening, file.stream);
        snprintf(text, sizeof text, "%s_%d", names[set], view);
        print_matrix(file.stream, form, text, &instant->views[view].findings.written, set);
    }
    fputs(form->closing, file.stream);
    return fv_output_commit(&file, err);
}

fv_status op_storage_write(const op_settings *s, const op_instant *instant, fv_error *err)
{
    FV_TRY(write_set(s, instant, FV_SET_BODY, err));
    if (s->face.wanted) FV_TRY(write_set(s, instant, FV_SET_FACE, err));
    if (!s->hand.wanted) return FV_OK;
    FV_TRY(write_set(s, instant, FV_SET_LEFT_HAND, err));
    return write_set(s, instant, FV_SET_RIGHT_HAND, err);
}
