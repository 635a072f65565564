/* The files that a call reads and writes, gathered before it starts, so that no output lands on an
 * input or on another output. Links and other spellings of a path count as the same file. */
#ifndef CLI_CLAIMS_H
#define CLI_CLAIMS_H

#include "command.h"

/* Claim every input before the first output. `path` may be NULL, or not a file at all. */
fv_status cli_claim_input(cli_call *call, const char *path, fv_error *err);

/* `content` says, for the message, what would be written there. Errors: FV_ERR_ARGUMENT. */
fv_status cli_claim_output(cli_call *call, const char *path, const char *content, fv_error *err);
void cli_claims_free(cli_call *call);

/* For a file that is begun only after long work. It leaves nothing. `path` may be NULL or "-". */
fv_status cli_check_writable(const char *path, fv_error *err);

/* `--json *.jpg` has lost a word, and must not cost the user a photo. `path` may be NULL. */
fv_status cli_check_json_name(const char *path, fv_error *err);

#endif
