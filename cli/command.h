/* A command of the `foveal` program: one file, and one entry in the table in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "core/error.h"
#include "core/region.h"

typedef struct cli_words {
    const char **items;
    size_t count;
} cli_words;

typedef struct cli_call {
    const struct cli_command *command;
    int argc;
    char **argv;                       /* argv[0] is the command's name */
    cli_words operands;                /* what is not a flag; set by cli_parse */
    cli_words flag_names, flag_values; /* likewise, in order; a switch's value is NULL */
    fv_region memory;                  /* freed when the command has returned */
    struct cli_claims *claims;         /* likewise; see claims.h */
    int failure_status;                /* if a command sets it, the exit status of any failure */
} cli_call;

typedef struct cli_command {
    const char *name;
    const char *summary; /* a few words for the list of commands */
    const char *usage;   /* each way to call it, from "foveal" on, one a line */
    const char *details; /* the paragraphs of its --help */
    /* main prints the error and exits with 2 for FV_ERR_ARGUMENT, otherwise with 1. */
    fv_status (*run)(cli_call *call, fv_error *err);
} cli_command;

extern const cli_command cli_pose_command, cli_run_command, cli_inspect_command, cli_bench_command;
extern const cli_command cli_openpose_command, cli_models_command, cli_doctor_command,
    cli_bench_pose_command;
extern const cli_command cli_orb_command, cli_match_command, cli_bench_orb_command;
extern const cli_command cli_segment_command, cli_bench_segment_command, cli_calibrate_command;

#endif
