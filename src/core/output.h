/* A file that appears whole or not at all: it is written under a hidden name beside its place, and
 * renamed at the end. A device or a pipe, such as /dev/stdout, is written directly. */
#ifndef FV_CORE_OUTPUT_H
#define FV_CORE_OUTPUT_H

#include <foveal/core.h>

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#define FV_TEMPORARY_PREFIX ".foveal-"

typedef struct fv_output {
    FILE *stream; /* NULL when closed */
    char path[PATH_MAX];
    char temporary[PATH_MAX]; /* empty when `path` is written directly */
} fv_output;

fv_status fv_output_open(fv_output *output, const char *path, fv_error *err);

/* Fails if a write to `stream` has failed. Call it straight after writing: errno has the cause. */
fv_status fv_output_check(const fv_output *output, fv_error *err);

/* Closes the file and puts it in place. After a failure nothing of it is left. */
fv_status fv_output_commit(fv_output *output, fv_error *err);

/* Closes and removes the file. Does nothing to an output that is zeroed or closed. */
void fv_output_discard(fv_output *output);

/* The sentence for a write to `path` that failed with the errno value `cause`. */
fv_status fv_fail_write(const char *path, int cause, fv_error *err);

/* Such a path may be a file that the shell has opened, and still writes. */
bool fv_names_a_descriptor(const char *path);

/* Whether a file is named like an unfinished output. One that is in use is locked with flock. */
bool fv_is_temporary_name(const char *name);

/* Makes a folder and any missing parents. */
fv_status fv_make_folders(const char *path, fv_error *err);

#endif
