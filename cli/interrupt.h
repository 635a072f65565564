/* Ctrl-C and its kin, for work that has files to finish or remove. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <stdatomic.h>

/* From now on the first SIGINT, SIGTERM or SIGHUP only sets the flag that this returns; once the
 * command has returned, the program dies of that signal. A later one ends the program at once. */
const atomic_bool *cli_catch_interrupts(void);

/* Sets the same flag, for a stop that is no failure. Any thread may call it. */
void cli_request_stop(void);

/* Raises the signal that was caught, if any, so that a shell stops its script too. */
void cli_die_if_interrupted(void);

#endif
