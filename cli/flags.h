/* A command's flags are one table, which feeds both the parser and --help:
 *
 *     int32_t runs = 20;
 *     bool quiet = false;
 *     const cli_flag flags[] = {
 *         {"runs", "N", "how many times (default 20)", .number = &runs, .min = 1, .max = 1000},
 *         CLI_QUIET_FLAG(&quiet),
 *         {0}};
 *     cli_parse(call, flags);
 */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "command.h"

typedef struct cli_choice {
    const char *name;
    int32_t value;
} cli_choice;

/* Set one of `on`, `text`, `list`, `number`, `real` and `read`. */
typedef struct cli_flag {
    const char *name;
    const char *value; /* how --help shows the value; NULL for a switch */
    const char *help;  /* NULL leaves it out of --help: for another spelling */
    bool *on;
    const char **text;
    cli_words *list; /* may be given many times */
    int32_t *number; /* one of `choices`, which end with {0}; without them, `min` to `max` */
    const cli_choice *choices;
    int32_t min, max;
    float *real;
    bool (*read)(const char *text, void *target); /* false if `text` is not like `value` */
    void *target;
} cli_flag;

#define CLI_QUIET_FLAG(pointer) \
    ((cli_flag){"quiet", NULL, "print nothing but results and errors", .on = (pointer)})

/* Fills the flags' targets and call->operands. Exits after --help (0) and a wrong flag (2). */
void cli_parse(cli_call *call, const cli_flag *flags);

/* Whether `text` is a whole decimal number from `min` to `max`. */
bool cli_read_number(const char *text, int32_t min, int32_t max, int32_t *number);

/* Whether `text` is `count` finite numbers with commas between them. */
bool cli_read_reals(const char *text, double *numbers, size_t count);

/* Finds what a mistyped word was meant to be. Offer each valid word; `best` is NULL while none is
 * near. */
typedef struct cli_guess {
    const char *typed, *best;
    size_t distance;
} cli_guess;

void cli_guess_offer(cli_guess *guess, const char *word);

#endif
