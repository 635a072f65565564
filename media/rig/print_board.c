#include "media/rig/boards.h"

#include "core/error.h"
#include "core/output.h"
#include "media/picture/canvas.h"

#include <cairo-pdf.h>

enum { PAGE_WIDTH = 279, PAGE_HEIGHT = 210, MARGIN = 12 }; /* millimetres */
#define POINTS_PER_MM (72 / 25.4)

/* A failure shows in the stream when it is committed. */
static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned count)
{
    fwrite(bytes, 1, count, stream);
    return CAIRO_STATUS_SUCCESS;
}

static fv_status print(const fv_board *board, FILE *stream, fv_error *err)
{
    const double square = 1000 * board->square;
    const double width = (board->columns + 1) * square, height = (board->rows + 1) * square;
    const double page[2] = {fmax(width + 2 * MARGIN, PAGE_WIDTH),
                            fmax(height + 2 * MARGIN, PAGE_HEIGHT)};
    cairo_surface_t *surface = cairo_pdf_surface_create_for_stream(
        write_bytes, stream, page[0] * POINTS_PER_MM, page[1] * POINTS_PER_MM);
    cairo_t *cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_scale(cairo, POINTS_PER_MM, POINTS_PER_MM);
    cairo_translate(cairo, (page[0] - width) / 2, (page[1] - height) / 2);
    for (int row = 0; row <= board->rows; row++)
        for (int column = row % 2; column <= board->columns; column += 2)
            cairo_rectangle(cairo, column * square, row * square, square, square);
    cairo_fill(cairo);
    char label[128];
    snprintf(label, sizeof label, "--board %dx%d --square %g    (measure a square after printing)",
             board->columns, board->rows, square);
    cairo_set_source_rgb(cairo, 0.5, 0.5, 0.5);
    cairo_set_font_size(cairo, 3);
    cairo_move_to(cairo, 0, height + MARGIN - 2);
    cairo_show_text(cairo, label);
    return fv_canvas_end(cairo, err);
}

fv_status fv_board_print(const fv_board *board, const char *path, fv_error *err)
{
    fv_output output;
    FV_TRY(fv_output_open(&output, path, err));
    const fv_status status = print(board, output.stream, err);
    if (status == FV_OK) return fv_output_commit(&output, err);
    fv_output_discard(&output);
    return status;
}
