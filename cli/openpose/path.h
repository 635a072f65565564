/* The paths of the files that are read and written. */
#ifndef CLI_OPENPOSE_PATH_H
#define CLI_OPENPOSE_PATH_H

#include "command.h"

#include <limits.h>

/* Between a frame's name and a picture's extension. */
#define OP_DRAWING_TAG "_rendered."
#define OP_HEATMAPS_TAG "_pose_heatmaps."

/* One that is cut short is still too long to open, so it can never name another file. */
typedef struct op_path {
    char text[PATH_MAX + 1];
} op_path;

/* A file in `folder`, whose name has three parts. Gives the text. */
const char *op_path_in(op_path *path, const char *folder, const char *start, const char *middle,
                       const char *end);

/* The same for one view's file: after the first, "_1" and so on go before the dot that ends `tag`.
 */
const char *op_view_path(op_path *path, const char *folder, const char *name, const char *tag,
                         int view, const char *extension);

/* Claims an output for `flag`, and makes the folder that it is to be in. */
fv_status op_prepare_file(cli_call *call, const char *path, const char *flag, fv_error *err);

#endif
