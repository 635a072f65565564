/* --coco: one JSON array of results, as pycocotools scores them. For the main thread. */
#ifndef CLI_OBJECTS_COCO_H
#define CLI_OBJECTS_COCO_H

#include "frames/sources.h"
#include "objects/describe.h"
#include "output.h"

/* Zero is a closed one. */
typedef struct cli_coco {
    const char *path;
    const char *annotations; /* the data set's own file, or NULL */
    const cli_sources *sources;
    json_t *ids;       /* for each source */
    cli_output output; /* the caller opens it */
} cli_coco;

/* Gives each source its `image_id`: the one that the annotations have for its file's name; without
 * them, the last number in that name, or else its place among the inputs. A video's are the numbers
 * of its frames. Errors: FV_ERR_ARGUMENT where two images would share one. */
fv_status cli_coco_number(cli_coco *coco, const cli_sources *sources, fv_error *err);
fv_status cli_coco_add(cli_coco *coco, const cli_source *source, int64_t frame,
                       const cli_objects *objects, fv_error *err);

/* Closes the array. With no path, it does nothing. */
fv_status cli_coco_finish(cli_coco *coco, fv_error *err);
void cli_coco_free(cli_coco *coco);

#endif
