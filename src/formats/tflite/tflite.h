/* TensorFlow Lite: a FlatBuffer whose subgraphs list tensors, and operators in running order. */
#ifndef FV_FORMATS_TFLITE_TFLITE_H
#define FV_FORMATS_TFLITE_TFLITE_H

#include "formats/lower/lower.h"
#include "formats/readers/flat.h"

enum { FV_TFLITE_OMITTED = -1 };

typedef struct fv_tflite_slot {
    fv_id value;  /* FV_NO_VALUE until it is first needed */
    bool batched; /* its leading 1 stands for the batch that we freed */
} fv_tflite_slot;

typedef struct fv_tflite {
    fv_import *import;
    fv_flat_vector subgraphs, buffers, codes;
    fv_flat_table subgraph; /* the one being read, with its tensors */
    fv_flat_vector tensors;
    int32_t depth;         /* 0 for the first, whose names alone can be fed and fetched */
    fv_tflite_slot *slots; /* for each tensor */
    bool needs_batch_of_one;
} fv_tflite;

/* A node's details. */
typedef struct fv_tflite_operator {
    fv_tflite *model;
    fv_flat_vector inputs, outputs; /* indices of tensors */
    fv_flat_table options;
    bool keeps_batch; /* its results have the freed batch of its inputs */
} fv_tflite_operator;

extern const fv_rule fv_tflite_dense_rules[];
extern const fv_rule fv_tflite_rules[];
extern const fv_rule fv_tflite_map_rules[], fv_tflite_pick_rules[];
extern const fv_rule fv_tflite_control_rules[];

/* Adds the operators of another subgraph, and gives its results, each a new value. */
bool fv_tflite_run(fv_file_node *node, int32_t subgraph, const fv_id *arguments, int32_t count,
                   fv_id *results, int32_t result_count);

fv_flat_table fv_tflite_options(const fv_file_node *node);

/* x with the fused activation that this field of the options names. */
fv_id fv_tflite_activate(fv_file_node *node, int field, fv_id x);

/* Empty for a code that is newer than we are. */
fv_bytes fv_tflite_operator_name(int32_t code);

/* An index out of range marks the file damaged. */
fv_flat_table fv_tflite_tensor(const fv_tflite *model, int32_t index);

/* As the file has it, with a batch of 1. */
fv_stored fv_tflite_describe(const fv_tflite *model, fv_flat_table tensor);

bool fv_tflite_is_quantised(fv_flat_table tensor);

/* The value of a tensor that no operator makes. A sparse one comes out dense. */
fv_id fv_tflite_constant(const fv_tflite *model, fv_flat_table tensor);
fv_id fv_tflite_densify(fv_import *import, const fv_stored *tensor, fv_flat_table sparsity,
                        fv_bytes data);

/* The batch: free it in each input, pass it on before each operator is lowered, then settle it. */
void fv_tflite_free_batch(fv_tflite *model, int32_t input);
bool fv_tflite_pass_batch_on(const fv_file_node *node);
void fv_tflite_settle_batch(const fv_tflite *model);

/* With -1 wherever a run may choose. */
fv_stored fv_tflite_describe_free(const fv_tflite *model, int32_t index);

#endif
