/* What the rules for TensorFlow's operators work with. */
#ifndef FV_FORMATS_TENSORFLOW_TENSORFLOW_H
#define FV_FORMATS_TENSORFLOW_TENSORFLOW_H

#include "formats/lower/lower.h"
#include "formats/readers/wire_writer.h"

enum { FV_TF_NAME = 1, FV_TF_OP = 2, FV_TF_INPUT = 3, FV_TF_ATTRIBUTE = 5 }; /* a node's fields */
enum { FV_TF_KEY = 1, FV_TF_VALUE = 2 }; /* those of an entry in a map */
enum { FV_TF_TENSOR_TYPE = 1, FV_TF_TENSOR_SHAPE = 2, FV_TF_TENSOR_BYTES = 4 };

/* The kinds of attribute. */
enum {
    FV_TF_LIST = 1,
    FV_TF_STRING,
    FV_TF_INT,
    FV_TF_FLOAT,
    FV_TF_BOOL,
    FV_TF_TYPE,
    FV_TF_SHAPE,
    FV_TF_TENSOR,
    FV_TF_LISTED_FUNCTION,
    FV_TF_FUNCTION
};

/* A node's details start with its message. */
static inline fv_wire fv_tf_message(const fv_file_node *node)
{
    return *(const fv_wire *)node->details;
}

/* Declines a node that has an attribute which its rule does not know and which could matter. */
void fv_tf_check_attributes(fv_file_node *node);

/* Attributes. One that is left out has its operator's default, which is often not zero. One of the
 * wrong kind declines the node. */
fv_wire fv_tf_attribute(fv_wire message, const char *name);
int64_t fv_tf_int(fv_wire message, const char *name, int64_t fallback);
float fv_tf_float(fv_wire message, const char *name, float fallback);
bool fv_tf_flag(fv_wire message, const char *name, bool fallback);
fv_bytes fv_tf_string(fv_wire message, const char *name, const char *fallback);
size_t fv_tf_ints(fv_wire message, const char *name, int64_t *values, size_t capacity);
fv_dtype fv_tf_dtype(fv_wire message, const char *name, fv_dtype fallback); /* NONE: not ours */

/* What two attributes say of a tensor. Declines a type that is not ours. */
fv_stored fv_tf_declared(fv_file_node *node, const char *type, const char *shape);
fv_id fv_tf_tensor(fv_file_node *node, fv_wire tensor);

/* TensorFlow's numbers for types, with FV_DTYPE_NONE and 0 for those that the other side lacks. */
fv_dtype fv_tf_plain_type(int64_t code);
int64_t fv_tf_type_code(fv_dtype dtype);

/* False for an unknown rank, or after a failure that names the tensor. */
bool fv_tf_shape(fv_import *import, fv_bytes name, fv_wire message, fv_shape *shape);
void fv_tf_put_shape(fv_wire_writer *writer, uint32_t number, const fv_shape *shape);

static inline fv_id fv_tf_int32(fv_graph *graph, int32_t value)
{
    fv_id id;
    int32_t *data = fv_graph_new_constant(graph, FV_INT32, &(fv_shape){0}, &id);
    if (data) *data = value;
    return id;
}

/* The result of another operator's rule, with this node's attributes. */
fv_id fv_tf_apply(const fv_file_node *node, const char *type, fv_id *inputs, int32_t count);

/* Updates the variable, reference or resource, that is input `index`. An assignment gives x. It
 * happens only if the rule's result needs it, through inputs or graph->after. */
fv_id fv_tf_read_for_update(fv_file_node *node, int32_t index);
fv_id fv_tf_assign(fv_file_node *node, int32_t index, fv_id x);

#endif
