/* Lowering one node of a file to our operators. A format lists what it knows as tables of rules;
 * to add an operator, add a row, and a function if it has attributes to translate. */
#ifndef FV_FORMATS_LOWER_NODE_H
#define FV_FORMATS_LOWER_NODE_H

#include "formats/import.h"

enum { FV_MAX_NODE_OUTPUTS = 4096 };

typedef struct fv_file_node {
    fv_import *import;
    fv_graph *graph;
    fv_bytes type;              /* the file's name for the operator */
    const struct fv_rule *rule; /* NULL for an operator that foveal lacks */
    void *details;              /* the format's own: where the attributes are */
    fv_id *inputs, *outputs;
    int32_t input_count, output_count;
    char refusal[160]; /* see fv_node_decline */
} fv_file_node;

/* Returns the first result, and stores any others in node->outputs. */
typedef fv_id fv_lower_fn(fv_file_node *node);

typedef struct fv_rule {
    const char *name;   /* NULL ends a table */
    fv_lower_fn *lower; /* NULL: `op` with `attrs` on the node's inputs, as they are */
    fv_op_kind op;
    fv_attrs attrs;
    const char *known; /* where attributes have names: those that the rule takes into account */
} fv_rule;

#define FV_UNARY_RULE(kind, alpha, beta) .op = FV_OP_UNARY, .attrs.unary = {kind, alpha, beta}
#define FV_RELU_RULE FV_UNARY_RULE(FV_ACT_CLIP, 0, INFINITY)
#define FV_ABS_RULE FV_UNARY_RULE(FV_ACT_ABS, 0, 0)
#define FV_BINARY_RULE(how) .op = FV_OP_BINARY, .attrs.binary.kind = (how)

/* All the tables of each format, and then NULL. */
extern const fv_rule *const fv_onnx_tables[], *const fv_tf_tables[];
extern const fv_rule *const fv_tflite_tables[], *const fv_caffe_tables[];

const fv_rule *fv_rule_find(const fv_rule *const *tables, fv_bytes name);

/* Makes room for the inputs and outputs, all FV_NO_VALUE. False after a failure. */
bool fv_node_begin(fv_file_node *node, fv_import *import, size_t input_count, size_t output_count);

/* Applies the rule. Each output is then a value of its own, which is FV_OP_UNSUPPORTED if there is
 * no rule, if it declined, or if it does not make that output. */
void fv_node_lower(fv_file_node *node);

/* Makes the node unsupported for this reason, whatever the rule goes on to return. */
fv_id fv_node_decline(fv_file_node *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Declines unless the rule knows an attribute of this name. */
void fv_node_check_attribute(fv_file_node *node, fv_bytes name);

/* The place of an attribute's value among `words`. Declines any other, and then gives 0. */
int fv_node_choice(fv_file_node *node, const char *attribute, fv_bytes value, const char *words);

/* Declines a number past 32 bits, and then gives 1. */
int32_t fv_node_narrow(fv_file_node *node, int64_t value);

/* FV_NO_VALUE for one that is left out. */
fv_id fv_node_input(const fv_file_node *node, int32_t index);

/* The rank of a value, where the file or the operators before it settle that; otherwise -1. */
int32_t fv_node_rank(const fv_file_node *node, fv_id value);
void fv_node_set_rank(const fv_file_node *node, fv_id value, int32_t rank);

/* How many numbers a vector has, where the file says so and they could be a shape; otherwise -1. */
int32_t fv_node_length(const fv_file_node *node, fv_id vector);

/* Whether a value is stored in the file; if so, gives its numbers. */
bool fv_node_stored(const fv_file_node *node, fv_id value, fv_view *view);

/* Reads and counts the numbers of an input that we take as an attribute. Declines, and gives 0, if
 * they are computed or too many. */
int32_t fv_node_ints(fv_file_node *node, int32_t index, int64_t *values, int32_t capacity);
int64_t fv_node_int(fv_file_node *node, int32_t index);

#endif
