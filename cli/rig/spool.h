/* One camera's people, frame after frame, in a nameless file. One video may be hours ahead of
 * another, and this costs no memory. */
#ifndef CLI_RIG_SPOOL_H
#define CLI_RIG_SPOOL_H

#include <foveal/pose.h>

#include <stdbool.h>

/* Zero at first. A place in it counts bytes, and frames lie from 0 to `end`. */
typedef struct cli_spool {
    bool is_open;
    int file;
    int64_t end, released;
} cli_spool;

fv_status cli_spool_add(cli_spool *spool, const fv_people *people, double time, fv_error *err);

/* Reads the frame at `*place`, which moves on to the next. */
fv_status cli_spool_read(const cli_spool *spool, int64_t *place, fv_people *people, double *time,
                         fv_error *err);

/* What lies before `place` will not be read again. */
void cli_spool_release(cli_spool *spool, int64_t place);
void cli_spool_close(cli_spool *spool);

/* Makes a file in $TMPDIR that is gone once it is closed. */
fv_status cli_scratch_file(int *file, fv_error *err);
fv_status cli_fail_scratch(int cause, fv_error *err);

#endif
