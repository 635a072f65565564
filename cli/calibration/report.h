/* What a calibration tells: in words, and as JSON. */
#ifndef CLI_CALIBRATION_REPORT_H
#define CLI_CALIBRATION_REPORT_H

#include "calibration/job.h"

typedef struct cli_reason {
    const char *code; /* for programs; NULL if the picture is used */
    char text[160];
} cli_reason;

/* Of a shot that is not spare. */
cli_reason cli_why_skipped(const cli_calibration *job, const cli_take *take, const cli_shot *shot);

typedef struct cli_camera_summary {
    size_t used, shared;
    double error;
    double coverage; /* the share of the picture that boards came near */
} cli_camera_summary;

cli_camera_summary cli_summarize_camera(const cli_calibration *job, int32_t number);

void cli_calibration_print(const cli_calibration *job);

/* On standard error, for when the report is not printed. */
void cli_calibration_note_skipped(const cli_calibration *job);
void cli_calibration_note_weaknesses(const cli_calibration *job);

/* One line, for the caller to free; NULL if memory ran out. */
char *cli_calibration_json(const cli_calibration *job);

#endif
