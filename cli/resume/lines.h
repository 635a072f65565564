/* Reads back what --json has written. */
#ifndef CLI_RESUME_LINES_H
#define CLI_RESUME_LINES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct cli_line {
    const char *text; /* with its end */
    size_t length;
    const char *source;
    int64_t frame;
} cli_line;

/* Whether the rest of the file is frames, and `take` accepts each. The last may be cut short. */
bool cli_read_lines(FILE *file, bool (*take)(void *user, const cli_line *line), void *user);

#endif
