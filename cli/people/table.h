/* The table of --csv: a row for each person in each frame. docs/tracking.md lists its columns. */
#ifndef CLI_PEOPLE_TABLE_H
#define CLI_PEOPLE_TABLE_H

#include "command.h"
#include "output.h"

#include <foveal/pose.h>

/* Set the first fields and zero the rest. With no path, every function does nothing. */
typedef struct cli_table {
    const char *path;
    fv_skeleton skeleton;
    bool has_face, has_hands, has_world;

    cli_output output;
} cli_table;

#define CLI_TABLE_HELP "write one table, with a row for each person in each frame"

fv_status cli_table_claim(cli_call *call, const char *path, fv_error *err);
fv_status cli_table_open(cli_table *table, fv_error *err);

/* A frame's rows are written whole or not at all. */
fv_status cli_table_add(cli_table *table, const char *source, int64_t frame, double time,
                        const fv_people *people, fv_error *err);

/* With no rows, an earlier file stays. Drop the table afterwards, and after a failure. */
fv_status cli_table_finish(cli_table *table, fv_error *err);
void cli_table_drop(cli_table *table);

#endif
