/* What the importers share while they read one model. As in the graph builder, the first failure
 * sticks: code may carry on with harmless values, and loops stop on fv_import_ok. */
#ifndef FV_FORMATS_IMPORT_H
#define FV_FORMATS_IMPORT_H

#include "core/arith.h"
#include "core/error.h"
#include "formats/formats.h"
#include "formats/readers/wire.h"

/* Tensors may be stored sparse, repeated or shared. Together they may unpack to this many bytes,
 * and this many more for each byte of the files. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define FV_UNPACKED_BYTES ((size_t)1 << 20)
#else
#define FV_UNPACKED_BYTES ((size_t)256 << 20)
#endif
#define FV_UNPACKED_PER_BYTE 64

typedef struct fv_import {
    fv_graph *graph;
    fv_source source;         /* the file being read, which messages name */
    const fv_source *weights; /* or NULL */
    fv_region scratch;        /* freed when loading ends */
    size_t allowance;         /* what is left of the bytes above */
    bool damaged;             /* the readers' mark */
    fv_status status;
    fv_error *err;
} fv_import;

typedef void fv_importer(fv_import *import);
fv_importer fv_import_tflite, fv_import_caffe, fv_import_onnx;
fv_importer fv_import_graph_def, fv_import_meta_graph, fv_import_saved_model;

bool fv_import_ok(const fv_import *import);

/* The outcome so far. A mark of damage comes first, as it explains whatever went wrong after it. */
fv_status fv_import_status(fv_import *import);

/* These return FV_NO_VALUE. The first takes whole sentences; the second a cause, to which it adds
 * the remedy. Both put the file's name first. */
fv_id fv_import_fail(fv_import *import, fv_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
fv_id fv_import_damaged(fv_import *import, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
fv_id fv_import_out_of_memory(fv_import *import);

/* Takes from the allowance, or fails. */
bool fv_import_spend(fv_import *import, size_t bytes);

/* Zeroed scratch memory, or NULL after a failure. */
void *fv_import_alloc(fv_import *import, size_t count, size_t size);

/* The source, as one protobuf message. */
fv_wire fv_import_message(fv_import *import);

/* Whether a tensor's rank is within the limit; if not, fails. */
bool fv_import_rank(fv_import *import, fv_bytes name, size_t rank);

/* A tensor's description. Its shape comes straight from the file: the functions below check it. */
typedef struct fv_stored {
    fv_bytes name; /* for messages */
    fv_dtype dtype;
    fv_shape shape;
} fv_stored;

/* A constant that uses `data` in place. */
fv_id fv_import_constant(fv_import *import, const fv_stored *tensor, fv_bytes data);

/* A constant of zeros to be filled, or NULL after a failure. */
void *fv_import_new_constant(fv_import *import, const fv_stored *tensor, fv_id *id);

/* A constant from a repeated field. With `repeat_last`, a short list is filled up with its last
 * item, and an empty one with zeros. */
fv_id fv_import_listed(fv_import *import, const fv_stored *tensor, fv_wire_list list,
                       bool repeat_last);

/* A value that no run can compute. The text names what foveal lacks. */
fv_id fv_import_unsupported(fv_import *import, const fv_id *inputs, int32_t input_count,
                            const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Records what the file says of a computed value; FV_DTYPE_NONE and a rank of -1 say nothing. */
void fv_import_declare(fv_import *import, fv_id value, fv_dtype dtype, const fv_shape *shape);

#endif
