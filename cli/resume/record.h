/* The file in which --resume records a run: lines of JSON, which are only ever appended.
 *
 *     {"format":"foveal-resume","version":1,"command":"orb","flags":{"json":["out.jsonl"]},
 *      "files":{"mask.png":[SIZE,CHANGED]},"inputs":["a.jpg","b.mp4"],"earlier":[STEP,...]}
 *     {"input":1,"frames":1,"ended":false,"outputs":[[BYTES,CRC],[0,0]],"file":[SIZE,CHANGED]}
 *
 * The first line describes the call. Each of the others is a step: it follows a frame's results or
 * a video's end, and says how far that input and the growing outputs have come. Those are --json,
 * then --csv or --coco. `file` is in an input's first step, and `earlier`, if there, has the steps
 * of a run that began without a record. CHANGED is in nanoseconds, and CRC is the CRC-32 of all
 * BYTES. A last line without its end does not count. Every later release must read this version. */
#ifndef CLI_RESUME_RECORD_H
#define CLI_RESUME_RECORD_H

#include "json.h"
#include "output.h"

enum { CLI_GROWING_OUTPUTS = 2 };

typedef struct cli_step {
    size_t input;
    int64_t frames;
    bool ended;
    cli_extent outputs[CLI_GROWING_OUTPUTS];
    json_t *file; /* borrowed; may be NULL */
} cli_step;

/* NULL if memory ran out. */
json_t *cli_step_pack(const cli_step *step);
bool cli_step_unpack(json_t *packed, size_t input_count, cli_step *step);

/* Zero is a closed one. */
typedef struct cli_record {
    const char *path;
    FILE *reader; /* holds the lock */
    uint64_t read;
    cli_output writer;
    bool is_worth_keeping;
} cli_record;

/* Makes the file if there is none. Fails if another run has it open. */
fv_status cli_record_open(cli_record *record, const char *path, fv_error *err);

/* First the call, then each step. The caller frees `*line`, which is NULL at the end. */
fv_status cli_record_read(cli_record *record, json_t **line, fv_error *err);
fv_status cli_record_fail_damaged(const cli_record *record, fv_error *err);

/* Begins to write: anew, taking over `call`; or after the first `bytes`. */
fv_status cli_record_restart(cli_record *record, json_t *call, fv_error *err);
fv_status cli_record_continue(cli_record *record, uint64_t bytes, fv_error *err);
fv_status cli_record_add(cli_record *record, const cli_step *step, fv_error *err);

/* Removes a file that has never had a step. */
void cli_record_close(cli_record *record);

#endif
