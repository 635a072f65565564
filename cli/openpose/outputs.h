/* All that is made of a frame's people: files, drawings, the window and the progress report. */
#ifndef CLI_OPENPOSE_OUTPUTS_H
#define CLI_OPENPOSE_OUTPUTS_H

#include "openpose/coco.h"
#include "openpose/films.h"
#include "people/table.h"
#include "terminal.h"

/* Zero at first. */
typedef struct op_outputs {
    const op_settings *settings;
    const op_caller *caller;
    fv_context *cpu; /* for the caller's replies */
    op_coco coco;
    cli_table table;
    const char *source_name;
    op_films films;
    cli_progress bar;
    int64_t frames, people, unread;
} op_outputs;

/* Makes the folders. Close the outputs after a failure too. */
fv_status op_outputs_open(cli_call *call, const op_source *source, op_outputs *outputs,
                          fv_error *err);

/* Draws an instant and writes its own files. Any number of threads, in any order. */
fv_status op_outputs_write(const op_outputs *outputs, op_instant *instant, fv_error *err);

/* Then adds it to what all frames share. One at a time, in order. */
fv_status op_outputs_append(op_outputs *outputs, op_instant *instant, fv_error *err);

/* Completes the shared files, unless there was no frame. */
fv_status op_outputs_finish(op_outputs *outputs, fv_error *err);
void op_outputs_close(op_outputs *outputs);

#endif
