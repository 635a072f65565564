/* Tells what a file is from its first bytes, including the things that people give by mistake. */
#ifndef FV_FORMATS_IDENTIFY_H
#define FV_FORMATS_IDENTIFY_H

#include "formats/readers/bytes.h"

typedef enum fv_file_kind {
    FV_FILE_OTHER,
    FV_FILE_TFLITE,
    FV_FILE_ONNX,
    FV_FILE_GRAPHDEF, /* these three are binary or text */
    FV_FILE_META_GRAPH,
    FV_FILE_SAVED_MODEL,
    FV_FILE_CHECKPOINT, /* its index */
    FV_FILE_PROTOTXT,
    FV_FILE_CAFFEMODEL
} fv_file_kind;

typedef struct fv_identity {
    fv_file_kind kind;
    const char *what;   /* ends the sentence "This is ..." */
    const char *remedy; /* NULL where that is just to name the right file */
} fv_identity;

fv_identity fv_identify(fv_bytes file);
bool fv_is_text(fv_bytes file);

#endif
