/* What --model means. Defined in models.c. */
#ifndef CLI_MODEL_PATH_H
#define CLI_MODEL_PATH_H

#include "command.h"

/* Gives the file or folder to open for a path, or for a name from the list of models, which is
 * fetched (with a progress bar) on first use. `*path` lives in call->memory. */
fv_status cli_model_path(cli_call *call, const char *name_or_path, bool quiet, const char **path,
                         fv_error *err);

#endif
