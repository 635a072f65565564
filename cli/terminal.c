#include "terminal.h"

#include "core/arith.h"
#include "core/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FIRST_DRAW_SECONDS 0.3
#define REDRAW_SECONDS 0.1
enum { MAX_BAR = 30, MIN_BAR = 8 };

static void hide_controls(char *text, char but)
{
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' && *c != but) *c = '?';
}

cli_text cli_printable(const char *text)
{
    cli_text result;
    snprintf(result.text, sizeof result.text, "%s", text);
    hide_controls(result.text, '\0');
    return result;
}

void cli_note(const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    hide_controls(text, '\n');
    fprintf(stderr, "foveal: %s\n", text);
}

cli_progress cli_progress_start(const char *label, const char *unit, bool quiet)
{
    const char *kind = getenv("TERM");
    const bool can_redraw = isatty(STDERR_FILENO) && !(kind && !strcmp(kind, "dumb"));
    const double now = fv_seconds();
    return (cli_progress){.label = label,
                          .unit = unit,
                          .enabled = can_redraw && !quiet,
                          .start = now,
                          .next_draw = now + FIRST_DRAW_SECONDS};
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

/* Such as "120/205 frames, 31.2/s, 0:03 left". */
static void describe(const cli_progress *progress, uint64_t done, uint64_t total, double seconds,
                     char *text, size_t size)
{
    const double scale = progress->unit ? 1 : 1e-6, rate = (double)done / seconds;
    const int decimals = progress->unit ? 0 : 1;
    char of[32] = "", left[40] = "";
    if (total) snprintf(of, sizeof of, "/%.*f", decimals, (double)total * scale);
    if (total && done) {
        const long long wait = (long long)((double)(total - done) / rate + 0.5);
        snprintf(left, sizeof left, ", %lld:%02lld left", wait / 60, wait % 60);
    }
    snprintf(text, size, "%.*f%s %s, %.1f%s/s%s", decimals, (double)done * scale, of,
             progress->unit ? progress->unit : "MB", rate * scale, progress->unit ? "" : " MB",
             left);
}

void cli_progress_update(cli_progress *progress, uint64_t done, uint64_t total)
{
    const double now = fv_seconds();
    if (!progress->enabled || now < progress->next_draw) return;
    progress->next_draw = now + REDRAW_SECONDS;
    if (done > total) total = 0;

    char figures[128], bar[MAX_BAR + 4] = "", line[512];
    describe(progress, done, total, now - progress->start, figures, sizeof figures);
    const int columns = terminal_columns() - 1;
    const int width = (int)fv_min(MAX_BAR, columns - (int64_t)strlen(progress->label) -
                                               (int64_t)strlen(figures) - 4);
    if (total && width >= MIN_BAR) {
        const int filled = (int)((double)done / (double)total * width);
        bar[0] = '[';
        for (int i = 0; i < width; i++) bar[1 + i] = i < filled ? '#' : '.';
        strcpy(bar + 1 + width, "] ");
    }
    snprintf(line, sizeof line, "%s %s%s", progress->label, bar, figures);
    fprintf(stderr, "\r%.*s\033[K", columns, line);
    progress->visible = true;
}

void cli_progress_clear(cli_progress *progress)
{
    if (!progress->visible) return;
    fputs("\r\033[K", stderr);
    progress->visible = false;
    progress->next_draw = 0;
}

void cli_progress_interrupt(void)
{
    cli_progress bar = cli_progress_start("", NULL, false);
    bar.visible = bar.enabled;
    cli_progress_clear(&bar);
}
