/* A network as its file describes it, in the operators of ops/attrs.h: typed values, each made by
 * one node, in an order in which they can run.
 *
 * Building needs no check after each call. The first failure sticks in the graph, later calls do
 * nothing and give FV_NO_VALUE, and fv_graph_status reports it. */
#ifndef FV_GRAPH_GRAPH_H
#define FV_GRAPH_GRAPH_H

#include "core/file.h"
#include "core/names.h"
#include "ops/attrs.h"

#define FV_MAX_VALUES (1 << 22)

typedef int32_t fv_id; /* of a value */
enum { FV_NO_VALUE = -1 };

typedef enum fv_value_kind { FV_VALUE_INPUT, FV_VALUE_CONSTANT, FV_VALUE_COMPUTED } fv_value_kind;

typedef struct fv_value {
    fv_value_kind kind;
    const char *name; /* the file's, or NULL */
    /* Of a computed value, only what the file declares: FV_DTYPE_NONE, a rank of -1 and dimensions
     * of -1 stand for unknown. An input's known dimensions are checked against its feed. */
    fv_dtype dtype;
    fv_shape shape;
    const void *data; /* a constant's: dense and aligned */

    /* How a computed value is made. An operator with several results is one node for each. */
    fv_op_kind op;
    fv_attrs attrs;
    fv_id *inputs; /* earlier values; FV_NO_VALUE for an optional one that is left out */
    int32_t input_count;
    fv_id after;     /* see graph/control.h */
    bool is_setting; /* the importer took its numbers for an attribute, so it cannot be fed */
} fv_value;

typedef struct fv_port {
    const char *name;
    fv_id value;
} fv_port;

typedef struct fv_ports {
    fv_port *items;
    size_t count, capacity;
} fv_ports;

typedef struct fv_variable {
    const char *name; /* in a checkpoint; an empty one is not saved */
    fv_dtype dtype;
    fv_shape shape;
    fv_id initial; /* a constant, or FV_NO_VALUE if it must be assigned before it is read */
} fv_variable;

typedef struct fv_variables {
    fv_variable *items;
    size_t count, capacity;
} fv_variables;

typedef struct fv_graph {
    fv_value *values; /* moves as the graph grows */
    int32_t count;
    fv_ports inputs, outputs;
    fv_variables variables;
    fv_id after;         /* for the values that are added next */
    const char *path;    /* for messages */
    const char *format;  /* such as "ONNX" */
    bool channels_first; /* its images come in and go out as N, C, H, W */

    /* What a TensorFlow 2 checkpoint needs beside its variables, kept for saving them. */
    struct fv_checkpoint_objects *checkpoint_objects;

    fv_region memory; /* freed with the graph; anyone who builds it may allocate here */
    fv_file files[2]; /* unmapped with the graph; constants may point into them */
    size_t capacity;
    fv_names names;
    fv_status status;
} fv_graph;

/* NULL when memory ran out. */
fv_graph *fv_graph_create(const char *path);
void fv_graph_free(fv_graph *graph);
fv_status fv_graph_status(const fv_graph *graph, fv_error *err);

/* Whether building may go on; if `condition` is the first thing to fail, `failure` sticks. */
bool fv_graph_require(fv_graph *graph, bool condition, fv_status failure);

/* Adds a value that a run must feed, names it, and lists it among the inputs. */
fv_id fv_graph_input(fv_graph *graph, const char *name, size_t length, fv_dtype dtype,
                     const fv_shape *shape);

/* `data` must last as long as the graph; it is copied only if it is misaligned. */
fv_id fv_graph_constant(fv_graph *graph, fv_dtype dtype, const fv_shape *shape, const void *data);

/* Adds a constant of zeros and gives its memory to be filled, or NULL after a failure. */
void *fv_graph_new_constant(fv_graph *graph, fv_dtype dtype, const fv_shape *shape, fv_id *id);
fv_id fv_graph_ints(fv_graph *graph, const int64_t *values, int32_t count); /* a vector */
fv_id fv_graph_scalar(fv_graph *graph, float value);

/* Adds a computed value. `attrs` may be NULL; both it and `inputs` are copied. */
fv_id fv_graph_node(fv_graph *graph, fv_op_kind op, const fv_attrs *attrs, const fv_id *inputs,
                    int32_t input_count);

/* FV_NODE(graph, FV_OP_CONV, &attrs, x, filter, bias) */
#define FV_NODE(graph, op, attrs, ...)                            \
    fv_graph_node(graph, op, attrs, (const fv_id[]){__VA_ARGS__}, \
                  sizeof((const fv_id[]){__VA_ARGS__}) / sizeof(fv_id))

fv_id fv_graph_unary(fv_graph *graph, fv_activation function, fv_id x); /* x itself for NONE */
fv_id fv_graph_binary(fv_graph *graph, fv_binary_kind kind, fv_id a, fv_id b);

/* Transposes of an image. Put them round each spatial operator of a channels-first file: a pass
 * cancels all that it can. */
fv_id fv_graph_to_channels_last(fv_graph *graph, fv_id nchw);
fv_id fv_graph_to_channels_first(fv_graph *graph, fv_id nhwc);

/* Lets runs feed and fetch `value` by this name, which is copied. A name means its latest value. */
void fv_graph_name(fv_graph *graph, fv_id value, const char *name, size_t length);

/* Names `value`, and lists it among the outputs. */
void fv_graph_output(fv_graph *graph, fv_id value, const char *name, size_t length);

/* "x:0" also finds "x". FV_NO_VALUE for an unknown name. */
fv_id fv_graph_find(const fv_graph *graph, const char *name, size_t length);

/* The same for feeding: an input comes before a later value that took its name. */
fv_id fv_graph_find_feed(const fv_graph *graph, const char *name);

#endif
