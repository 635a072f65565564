/* A file of records that the program writes, or standard output. An earlier file of that name is
 * replaced only by cli_output_finish, and no file ever ends in half a record. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "core/error.h"
#include "core/output.h"

#include <foveal/media.h>

#include <stdbool.h>

typedef enum cli_output_kind {
    CLI_OUTPUT_WHOLE,  /* of no use until it is complete */
    CLI_OUTPUT_GROWING /* a new or empty file grows in place, and keeps its records on failure */
} cli_output_kind;

/* What a file holds. */
typedef struct cli_extent {
    uint64_t bytes;
    uint32_t checksum; /* CRC-32; only kept up after cli_output_continue */
} cli_extent;

/* Zero is a closed output, which may be finished or dropped. */
typedef struct cli_output {
    fv_output file;
    bool is_terminal, is_new_and_empty, is_continued;
    cli_extent written;
} cli_output;

/* "-" is standard output. */
fv_status cli_output_open(cli_output *output, const char *path, cli_output_kind kind,
                          fv_error *err);

/* Cuts a regular file back to `kept`, or makes it, and lets it grow in place. */
fv_status cli_output_continue(cli_output *output, const char *path, cli_extent kept, fv_error *err);

/* Writes one record, unbuffered; if that fails, takes back what it can of it. */
fv_status cli_output_write(cli_output *output, const void *data, size_t bytes, fv_error *err);
fv_status cli_output_finish(cli_output *output, fv_error *err);
void cli_output_drop(cli_output *output);

/* Writes a whole file, or standard output, in one call. */
fv_status cli_output_save(const char *path, const char *text, fv_error *err);

/* As fv_fail_write, for standard output. */
fv_status cli_fail_stdout(int cause, fv_error *err);

#endif
