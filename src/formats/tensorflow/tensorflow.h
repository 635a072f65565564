/* TensorFlow's GraphDef, frozen and in binary form: nodes in any order, which name their inputs. */
#ifndef FV_FORMATS_TENSORFLOW_TENSORFLOW_H
#define FV_FORMATS_TENSORFLOW_TENSORFLOW_H

#include "formats/lower/lower.h"

enum { FV_TF_NAME = 1, FV_TF_OP = 2, FV_TF_INPUT = 3, FV_TF_ATTRIBUTE = 5 }; /* a node's fields */

extern const fv_rule *const fv_tf_tables[]; /* rules.c */

/* A node's details start with its message. */
static inline fv_wire fv_tf_message(const fv_file_node *node)
{
    return *(const fv_wire *)node->details;
}

/* Declines a node that has an attribute which its rule does not know and which could matter. */
void fv_tf_check_attributes(fv_file_node *node);

/* Attributes. One that is left out has its operator's default, which is often not zero. */
int64_t fv_tf_int(fv_wire message, const char *name, int64_t fallback);
float fv_tf_float(fv_wire message, const char *name, float fallback);
bool fv_tf_flag(fv_wire message, const char *name, bool fallback);
fv_bytes fv_tf_string(fv_wire message, const char *name, const char *fallback);
size_t fv_tf_ints(fv_wire message, const char *name, int64_t *values, size_t capacity);
fv_dtype fv_tf_dtype(fv_wire message, const char *name, fv_dtype fallback); /* NONE: not ours */

/* Updates the variable, reference or resource, that is input `index`. An assignment gives x. It
 * happens only if the rule's result needs it, through inputs or graph->after. */
fv_id fv_tf_read_for_update(fv_file_node *node, int32_t index);
fv_id fv_tf_assign(fv_file_node *node, int32_t index, fv_id x);

fv_lower_fn fv_tf_constant, fv_tf_placeholder;

#endif
