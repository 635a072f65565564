/* ONNX: one protobuf message, whose graph lists its nodes in running order. What an operator takes
 * as an attribute in one opset it may take as an input in a later one; the rules accept both. */
#ifndef FV_FORMATS_ONNX_ONNX_H
#define FV_FORMATS_ONNX_ONNX_H

#include "formats/lower/lower.h"

typedef struct fv_onnx {
    fv_import *import;
    int64_t opset;
    fv_bytes mapped; /* the location of the external data in graph->files[1] */
    fv_wire *functions;
    fv_names function_names; /* their places in `functions` */
    int32_t depth;           /* of the subgraphs and functions being read */
} fv_onnx;

/* The main graph, a subgraph or one call of a function. All are written into one flat graph. */
typedef struct fv_onnx_scope {
    fv_onnx *model;
    fv_names *names;
    const struct fv_onnx_scope *outer; /* whose names a subgraph may use too */
    /* Within a function: the call and the definition, to which attributes may refer. */
    const struct fv_onnx_node *caller;
    fv_wire function;
} fv_onnx_scope;

/* A node's details. */
typedef struct fv_onnx_node {
    fv_onnx *model;
    fv_wire message;
    const fv_onnx_scope *scope;
} fv_onnx_node;

/* An attribute's content, and the scope where it is written. */
typedef struct fv_onnx_attribute {
    fv_wire message;
    const fv_onnx_scope *scope;
} fv_onnx_attribute;

extern const fv_rule fv_onnx_control_rules[], fv_onnx_composite_rules[], fv_onnx_sequence_rules[];

extern const fv_rule fv_onnx_dense_rules[], fv_onnx_move_rules[];
extern const fv_rule fv_onnx_pick_rules[], fv_onnx_pool_rules[], fv_onnx_sampling_rules[];
extern const fv_rule fv_onnx_map_rules[], fv_onnx_reduction_rules[];

fv_dtype fv_onnx_dtype(int64_t code); /* FV_DTYPE_NONE for one that we lack */
fv_id fv_onnx_tensor(fv_onnx *model, fv_wire tensor);
fv_bytes fv_onnx_tensor_name(fv_wire tensor);
fv_id fv_onnx_external_tensor(fv_onnx *model, const fv_stored *stored, fv_wire tensor);
fv_id fv_onnx_sparse_tensor(fv_onnx *model, fv_wire sparse);
fv_bytes fv_onnx_sparse_tensor_name(fv_wire sparse);

/* Graphs. */
bool fv_onnx_is_standard(fv_bytes domain);
int64_t fv_onnx_opset(fv_wire message, uint32_t field); /* of the standard domain, or 0 */
fv_stored fv_onnx_describe(fv_import *import, fv_wire port);
fv_id fv_onnx_need(const fv_onnx_scope *scope, fv_bytes name);
void fv_onnx_bind(const fv_onnx_scope *scope, fv_bytes name, fv_id value);
void fv_onnx_add_initializers(const fv_onnx_scope *scope, fv_wire graph);
void fv_onnx_add_node(const fv_onnx_scope *scope, fv_wire message);

/* Subgraphs, by their attribute's name. Running one adds its nodes to the graph, and gives its
 * results, each a new value. If it does not take and give so many, it declines. */
bool fv_onnx_run(fv_file_node *node, const char *name, const fv_id *arguments, int32_t count,
                 fv_id *results, int32_t result_count);
fv_stored fv_onnx_declared_result(fv_file_node *node, const char *name, int32_t index);

/* The model's own functions. */
void fv_onnx_list_functions(fv_onnx *model, fv_wire file);
const fv_rule *fv_onnx_function_rule(fv_onnx *model, fv_wire node); /* NULL if it calls none */

/* Attributes. */
fv_onnx_attribute fv_onnx_find_attribute(const fv_file_node *node, const char *name);
void fv_onnx_check_attributes(fv_file_node *node);
bool fv_onnx_has(const fv_file_node *node, const char *name);
int64_t fv_onnx_int(const fv_file_node *node, const char *name, int64_t fallback);
float fv_onnx_float(const fv_file_node *node, const char *name, float fallback);
fv_bytes fv_onnx_string(const fv_file_node *node, const char *name);

/* The place of a string among `words`, of which the first is the default. Declines any other. */
int fv_onnx_choice(fv_file_node *node, const char *name, const char *words);

/* Reads and counts a list. Declines, and gives 0, if it is too long. */
int32_t fv_onnx_ints(fv_file_node *node, const char *name, int64_t *values, int32_t capacity);

/* The same from the attribute if there is one, else from that input if there is one. */
int32_t fv_onnx_ints_or_input(fv_file_node *node, const char *name, int32_t input, int64_t *values,
                              int32_t capacity);

/* A tensor, a number or a list as a constant if the node has this attribute; else that input. */
fv_id fv_onnx_operand(fv_file_node *node, const char *name, int32_t input);

#endif
