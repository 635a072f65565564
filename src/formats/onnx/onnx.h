/* ONNX: one protobuf message, whose graph lists its nodes in running order. What an operator takes
 * as an attribute in one opset it may take as an input in a later one; the rules accept both. */
#ifndef FV_FORMATS_ONNX_ONNX_H
#define FV_FORMATS_ONNX_ONNX_H

#include "formats/lower/lower.h"

typedef struct fv_onnx {
    fv_import *import;
    int64_t opset;
    fv_bytes mapped; /* the location of the external data in graph->files[1] */
} fv_onnx;

/* A node's details. */
typedef struct fv_onnx_node {
    fv_onnx *model;
    fv_wire message;
} fv_onnx_node;

extern const fv_rule fv_onnx_image_rules[], fv_onnx_arithmetic_rules[], fv_onnx_move_rules[];
extern const fv_rule fv_onnx_map_rules[], fv_onnx_reduction_rules[];

fv_dtype fv_onnx_dtype(int64_t code); /* FV_DTYPE_NONE for one that we lack */
fv_id fv_onnx_tensor(fv_onnx *model, fv_wire tensor);
fv_bytes fv_onnx_tensor_name(fv_wire tensor);
fv_id fv_onnx_external_tensor(fv_onnx *model, const fv_stored *stored, fv_wire tensor);

/* Attributes. */
void fv_onnx_check_attributes(fv_file_node *node);
bool fv_onnx_has(const fv_file_node *node, const char *name);
int64_t fv_onnx_int(const fv_file_node *node, const char *name, int64_t fallback);
float fv_onnx_float(const fv_file_node *node, const char *name, float fallback);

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
