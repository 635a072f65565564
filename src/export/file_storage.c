/* The files of OpenCV's FileStorage. Its three kinds differ only in punctuation, so that is a
 * table. Keypoints and matches are lists of rows; descriptors are a matrix, whose data is flat. */
#include "export/writers.h"

#include <stdbool.h>
#include <string.h>

/* '@' stands for the node's name, and '#' for its number of rows. */
typedef struct punctuation {
    const char *start, *between_nodes, *end;
    const char *list_start, *list_end, *matrix_start, *matrix_end;
    const char *row_start, *row_end, *between_rows, *between_numbers;
} punctuation;

static const punctuation kinds[] = {
    [FV_EXPORT_YAML] = {"%YAML:1.0\n---\n", "\n", "\n", "@: [", " ]",
                        "@: !!opencv-matrix\n   rows: #\n   cols: 32\n   dt: u\n   data: [", " ]",
                        "[ ", " ]", ",", ", "},
    [FV_EXPORT_XML] = {"<?xml version=\"1.0\"?>\n<opencv_storage>\n", "\n", "\n</opencv_storage>\n",
                       "<@>", "</@>",
                       "<@ type_id=\"opencv-matrix\">\n  <rows>#</rows>\n  <cols>32</cols>\n"
                       "  <dt>u</dt>\n  <data>",
                       "</data></@>", "<_>", "</_>", "", " "},
    [FV_EXPORT_JSON] = {"{\n", ",\n", "\n}\n", "  \"@\": [", " ]",
                        "  \"@\": { \"type_id\": \"opencv-matrix\", \"rows\": #, \"cols\": 32, "
                        "\"dt\": \"u\", \"data\": [",
                        " ] }", "[ ", " ]", ",", ", "}};

typedef struct writer {
    FILE *to;
    const punctuation *marks;
} writer;

static void write_marks(const writer *w, const char *marks, const char *name, size_t rows)
{
    for (; *marks; marks++)
        if (*marks == '@')
            fputs(name, w->to);
        else if (*marks == '#')
            fprintf(w->to, "%zu", rows);
        else
            fputc(*marks, w->to);
}

static void start_line(const writer *w, size_t row)
{
    fprintf(w->to, "%s\n      ", row ? w->marks->between_rows : "");
}

/* Nine digits keep every float. A whole one gets a point, or it would be read as an integer. */
static void write_real(const writer *w, float value, const char *after)
{
    char text[32];
    snprintf(text, sizeof text, "%.9g", value);
    fprintf(w->to, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", after);
}

static void write_keypoints(const writer *w, const char *name, const fv_export_image *image)
{
    const char *gap = w->marks->between_numbers;
    write_marks(w, w->marks->list_start, name, 0);
    for (size_t i = 0; i < image->count; i++) {
        const fv_feature *point = &image->keypoints[i];
        const float reals[] = {point->x, point->y, point->size, point->angle, point->response};
        start_line(w, i);
        fputs(w->marks->row_start, w->to);
        for (int field = 0; field < 5; field++) write_real(w, reals[field], gap);
        fprintf(w->to, "%d%s-1%s", point->octave, gap, w->marks->row_end); /* no class_id */
    }
    write_marks(w, w->marks->list_end, name, 0);
}

static void write_descriptors(const writer *w, const char *name, const fv_export_image *image)
{
    const size_t rows = image->descriptors ? image->count : 0;
    write_marks(w, w->marks->matrix_start, name, rows);
    for (size_t i = 0; i < rows; i++) {
        start_line(w, i);
        for (int byte = 0; byte < FV_ORB_DESCRIPTOR_BYTES; byte++)
            fprintf(w->to, "%s%d", byte ? w->marks->between_numbers : "",
                    image->descriptors[i * FV_ORB_DESCRIPTOR_BYTES + byte]);
    }
    write_marks(w, w->marks->matrix_end, name, rows);
}

static void write_matches(const writer *w, const fv_match *matches, size_t count)
{
    const char *gap = w->marks->between_numbers;
    write_marks(w, w->marks->list_start, "matches", 0);
    for (size_t i = 0; i < count; i++) {
        start_line(w, i);
        fprintf(w->to, "%s%d%s%d%s0%s", w->marks->row_start, matches[i].query, gap,
                matches[i].train, gap, gap); /* imgIdx is 0 */
        write_real(w, (float)matches[i].distance, w->marks->row_end);
    }
    write_marks(w, w->marks->list_end, "matches", 0);
}

void fv_write_file_storage(FILE *to, const fv_export *content)
{
    static const char *const names[][2] = {{"keypoints", "descriptors"},
                                           {"keypoints1", "descriptors1"},
                                           {"keypoints2", "descriptors2"}};
    const writer w = {to, &kinds[content->format]};
    const bool is_pair = content->image_count == 2;
    fputs(w.marks->start, to);
    for (int i = 0; i < (is_pair ? 2 : 1); i++) {
        write_keypoints(&w, names[is_pair + i][0], &content->images[i]);
        fputs(w.marks->between_nodes, to);
        write_descriptors(&w, names[is_pair + i][1], &content->images[i]);
        if (is_pair) fputs(w.marks->between_nodes, to);
    }
    if (is_pair) write_matches(&w, content->matches, content->match_count);
    fputs(w.marks->end, to);
}
