/* Turns the text form of TensorFlow's messages into the binary form, which the importer reads. */
#ifndef FV_FORMATS_TENSORFLOW_TEXT_FORM_H
#define FV_FORMATS_TENSORFLOW_TEXT_FORM_H

#include "formats/import.h"

typedef enum fv_tf_message_kind {
    FV_TF_GRAPH_DEF,
    FV_TF_META_GRAPH,
    FV_TF_SAVED_MODEL
} fv_tf_message_kind;

/* Of the import's source. The result lasts as long as the graph, and is empty after a failure. */
fv_bytes fv_tf_from_text(fv_import *import, fv_tf_message_kind kind);

/* The number of a type such as DT_FLOAT. False for any other word. */
bool fv_tf_named_type(fv_bytes word, int64_t *code);

#endif
