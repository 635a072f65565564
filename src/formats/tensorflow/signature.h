/* A meta graph's serving signature, whose keys become the names of the inputs and outputs. */
#ifndef FV_FORMATS_TENSORFLOW_SIGNATURE_H
#define FV_FORMATS_TENSORFLOW_SIGNATURE_H

#include "formats/tensorflow/body.h"

typedef struct fv_tf_ports {
    struct fv_tf_port *items;
    size_t count;
    bool is_partial; /* it also lists strings or sparse tensors, which are left out */
} fv_tf_ports;

typedef struct fv_tf_signature {
    fv_tf_ports inputs, outputs;
} fv_tf_signature;

/* The first before the body is lowered, and the second after. An empty one changes nothing. */
fv_tf_signature fv_tf_signature_read(const fv_tf_body *body, fv_wire meta);
void fv_tf_signature_apply(fv_import *import, const fv_tf_signature *signature);

#endif
