/* Builds a graph in code, out of TensorFlow's operators, for a session to run. */
#ifndef FOVEAL_BUILDER_H
#define FOVEAL_BUILDER_H

#include <foveal/session.h>

/* One thread at a time may add to it. A call that fails adds nothing. */
typedef struct fv_builder fv_builder;

/* NULL if memory ran out. */
FV_API fv_builder *fv_builder_create(void);
FV_API void fv_builder_free(fv_builder *builder);

/* A tensor that runs must feed, by its name, type and shape. A rank or a size of -1 is left open.
 */
FV_API fv_status fv_builder_input(fv_builder *builder, const fv_tensor *description, fv_error *err);

/* Copies `value`, which is in host memory. A run may still feed another in its place. */
FV_API fv_status fv_builder_constant(fv_builder *builder, const fv_tensor *value, fv_error *err);

/* Adds a node such as "MatMul". Each input is an earlier node's "name", its further result
 * "name:1", or "^name", which only has to run first. `attributes` is NULL, or text such as
 * "strides: [1, 2, 2, 1] padding: 'SAME' transpose_a: true DstT: DT_INT32".
 * Errors: FV_ERR_UNSUPPORTED for an operator that foveal lacks. Shapes are checked by a run. */
FV_API fv_status fv_builder_node(fv_builder *builder, const char *name, const char *op,
                                 const char *const *inputs, size_t input_count,
                                 const char *attributes, fv_error *err);

/* As fv_session_open, of the graph so far. The session has its own variables, and may outlive
 * `builder`. Its outputs are the nodes that no other uses.
 * Threads: any number may make sessions of one builder while none adds to it. */
FV_API fv_status fv_session_build(fv_context *context, const fv_builder *builder,
                                  const fv_session_options *options, fv_session **out,
                                  fv_error *err);

#endif
