/* Runs a trained network: TensorFlow, TensorFlow Lite, Caffe or ONNX. */
#ifndef FOVEAL_SESSION_H
#define FOVEAL_SESSION_H

#include <foveal/context.h>
#include <foveal/job.h>

#define FV_MAX_RANK 8

typedef enum fv_dtype {
    FV_DTYPE_NONE = 0,
    FV_FLOAT32 = 1,
    FV_FLOAT16 = 2,
    FV_FLOAT64 = 3,
    FV_INT8 = 4,
    FV_UINT8 = 5,
    FV_INT16 = 6,
    FV_UINT16 = 7,
    FV_INT32 = 8,
    FV_UINT32 = 9,
    FV_INT64 = 10,
    FV_UINT64 = 11,
    FV_BOOL = 12
} fv_dtype;

/* A view of a dense, row-major array. Zero the fields that you do not set. */
typedef struct fv_tensor {
    const char *name;
    fv_dtype dtype;
    int32_t rank;              /* -1 in a description where the file does not say */
    int64_t dims[FV_MAX_RANK]; /* likewise */
    const void *data;
    void *stream; /* device memory: the CUstream that makes the data ready */
    fv_memory memory;
    uint32_t reserved[7];
} fv_tensor;

typedef struct fv_session fv_session;
typedef struct fv_outputs fv_outputs;

typedef struct fv_session_options {
    uint32_t size;
    fv_precision precision; /* default float32; inputs and outputs keep their types either way */
    const char *weights;    /* Caffe's .caffemodel, or a TensorFlow checkpoint; default NULL */
} fv_session_options;

/* One run. Set `size` to its sizeof, and zero what you do not use. */
typedef struct fv_request {
    uint32_t size;
    fv_memory output_memory; /* FV_MEMORY_DEVICE leaves the results on the GPU */
    const fv_tensor *feeds;  /* any tensor of the graph; without a name, the input at that index */
    size_t feed_count;
    const char *const *fetches; /* with no fetches and no targets, the model's outputs */
    size_t fetch_count;
    const char *const *targets; /* computed, but not returned */
    size_t target_count;
} fv_request;

FV_API void fv_session_options_init(fv_session_options *options, size_t size);

/* `path` is a file, whose content tells its format, or a SavedModel's folder. Files are mapped:
 * leave them unchanged while open. */
FV_API fv_status fv_session_open(fv_context *context, const char *path,
                                 const fv_session_options *options, fv_session **out,
                                 fv_error *err);
FV_API void fv_session_free(fv_session *session);

/* Descriptions, without data, of what the file declares; NULL past the last. Owned by `session`. */
FV_API const fv_tensor *fv_session_input(const fv_session *session, size_t index);
FV_API const fv_tensor *fv_session_output(const fv_session *session, size_t index);

/* Whether a run might never end. Only one that was submitted can be cancelled. */
FV_API int32_t fv_session_has_loops(const fv_session *session);

/* Computes only what the request needs. The first run of each set of names and shapes makes a plan,
 * which later ones reuse.
 * Threads: any number may share one session, each with its own `outputs`.
 * Errors:  FV_ERR_UNSUPPORTED lists every operator that is needed and missing. */
FV_API fv_status fv_session_run(const fv_session *session, const fv_request *request,
                                fv_outputs *outputs, fv_error *err);
FV_API fv_status fv_session_submit(const fv_session *session, const fv_request *request,
                                   fv_outputs *outputs, fv_job **job, fv_error *err);

/* Saves the variables that have values as a TensorFlow checkpoint: `prefix`.index and
 * `prefix`.data-00000-of-00001. Older files of those names are replaced only once both are whole.
 * Threads: others may go on running the session. */
FV_API fv_status fv_session_save(const fv_session *session, const char *prefix, fv_error *err);

/* Holds a run's results. Passing it to another run reuses its memory. NULL if memory ran out. */
FV_API fv_outputs *fv_outputs_create(void);
FV_API void fv_outputs_free(fv_outputs *outputs);
FV_API size_t fv_outputs_count(const fv_outputs *outputs);

/* In the order of the fetches; NULL past the last. Valid until `outputs` is reused or freed. */
FV_API const fv_tensor *fv_outputs_get(const fv_outputs *outputs, size_t index);

#endif
