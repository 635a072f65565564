/* Model files to graphs. */
#ifndef FV_FORMATS_FORMATS_H
#define FV_FORMATS_FORMATS_H

#include "formats/readers/bytes.h"
#include "graph/graph.h"

/* Tells the format by content. `weights` is NULL, Caffe's .caffemodel or a TensorFlow checkpoint.
 * Operators that foveal lacks load as FV_OP_UNSUPPORTED. Free the graph with fv_graph_free. */
fv_status fv_graph_load(const char *path, const char *weights, fv_graph **out, fv_error *err);

typedef struct fv_source {
    const char *path; /* for messages, and to find the files that this one names */
    fv_bytes bytes;
    fv_bytes shard; /* of a checkpoint's index: its data, if that is not to be read from files */
} fv_source;

/* The same from memory, which must outlive `graph`. Fills a new graph. `weights` may be NULL. */
fv_status fv_graph_read(fv_graph *graph, const fv_source *model, const fv_source *weights,
                        fv_error *err);

/* The same for a TensorFlow model, with the checkpoint that `weights` names, or else its own. */
fv_status fv_graph_read_with_checkpoint(fv_graph *graph, const fv_source *model,
                                        const char *weights, fv_error *err);

#endif
