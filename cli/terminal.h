/* What the program tells a person on standard error. One thread at a time. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* A name from a file or a user, with '?' for each control character: those can steer a terminal. */
typedef struct cli_text {
    char text[4096];
} cli_text;
cli_text cli_printable(const char *text);

/* Prints "foveal: ", the text and a new line. Control characters in it cannot steer a terminal. */
void cli_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A progress bar, drawn only on a terminal and only once the work has proved slow. */
typedef struct cli_progress {
    const char *label;
    const char *unit; /* such as "frames"; NULL for bytes */
    bool enabled, visible;
    double start, next_draw;
} cli_progress;

cli_progress cli_progress_start(const char *label, const char *unit, bool quiet);

/* `total` is an estimate, or 0 where there is none. Cheap enough to call for every step. */
void cli_progress_update(cli_progress *progress, uint64_t done, uint64_t total);

/* Wipes the bar: call it before printing anything, and at the end. An update brings it back. */
void cli_progress_clear(cli_progress *progress);

/* The same for any other thread, which does not know whether there is a bar. */
void cli_progress_interrupt(void);

/* "1 frame" or "2 frames": printf("%zu frame%s", count, cli_plural(count)). */
static inline const char *cli_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
