/* Model files to graphs. */
#ifndef FV_FORMATS_FORMATS_H
#define FV_FORMATS_FORMATS_H

#include "graph/graph.h"

/* Tells the format by content. `weights` is Caffe's .caffemodel, and otherwise NULL. Operators that
 * foveal lacks load as FV_OP_UNSUPPORTED. Free the graph with fv_graph_free. */
fv_status fv_graph_load(const char *path, const char *weights, fv_graph **out, fv_error *err);

#endif
