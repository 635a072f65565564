/* Caffe: a .prototxt lists the layers in running order, and a .caffemodel holds their weights under
 * the same names. Either file may be of the old generation (V1), whatever the other is. */
#ifndef FV_FORMATS_CAFFE_CAFFE_H
#define FV_FORMATS_CAFFE_CAFFE_H

#include "formats/lower/lower.h"
#include "formats/readers/text.h"

/* The layers of a .caffemodel that have weights, by name. */
typedef struct fv_caffe_weights {
    fv_names names;
    struct fv_caffe_saved_layer *layers;
    size_t count, capacity;
} fv_caffe_weights;

/* A node's details. */
typedef struct fv_caffe_layer {
    const fv_caffe_weights *weights;
    fv_bytes name;
    const fv_text *parameters; /* NULL where it has none */
} fv_caffe_layer;

/* In these rules, the first word of `known` names the message that holds the parameters. */
extern const fv_rule fv_caffe_rules[], fv_caffe_map_rules[];
extern const fv_rule fv_caffe_pair_rules[];

void fv_caffe_weights_index(fv_import *import, fv_caffe_weights *weights);
void fv_caffe_weights_free(fv_caffe_weights *weights);

/* The `count` blobs of a layer, which must have these shapes; -1 stands for any size. After a
 * failure they are FV_NO_VALUE. */
void fv_caffe_blobs(fv_file_node *node, const fv_shape *shapes, size_t count, fv_id *blobs);

/* The value of a field, which may be NULL. A value of the wrong kind fails the import. */
int64_t fv_caffe_int(fv_import *import, const fv_text *field, int64_t fallback);
float fv_caffe_float(fv_import *import, const fv_text *field, float fallback);
bool fv_caffe_flag(fv_import *import, const fv_text *field, bool fallback);

/* The same of a layer's parameters, by name. */
const fv_text *fv_caffe_parameter(const fv_file_node *node, const char *name);
int32_t fv_caffe_number(fv_file_node *node, const char *name, int32_t fallback);
float fv_caffe_real(fv_file_node *node, const char *name, float fallback);
bool fv_caffe_switch(fv_file_node *node, const char *name, bool fallback);
int fv_caffe_choice(fv_file_node *node, const char *name, const char *words, int fallback);

#endif
