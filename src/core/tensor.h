/* Shapes and element types, and the view of an array that kernels work on. */
#ifndef FV_CORE_TENSOR_H
#define FV_CORE_TENSOR_H

#include <foveal/session.h>

#include <stdbool.h>

/* Kernels may keep one dimension, and the elements of one tensor, in 32 bits. */
#define FV_MAX_ELEMENTS INT32_MAX

typedef struct fv_shape {
    int32_t rank;
    int64_t dims[FV_MAX_RANK];
} fv_shape;

/* FV_SHAPE(1, 368, 656, 3) */
#define FV_SHAPE(...) \
    ((fv_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* A row is a run along the last axis: in a channels-last image, one pixel. Rows lie `pitch`
 * elements apart, and what is between them belongs to others: never read or write it. */
typedef struct fv_view {
    fv_dtype dtype; /* FV_DTYPE_NONE: an optional operand that was left out */
    fv_shape shape;
    int64_t pitch;
    void *data;
    uint64_t constant; /* not 0 where the values are fixed; names them in a cache of weights */
} fv_view;

size_t fv_dtype_size(fv_dtype dtype);      /* 0 for an unknown type */
const char *fv_dtype_name(fv_dtype dtype); /* as NumPy calls it */
bool fv_dtype_is_float(fv_dtype dtype);

/* Whether the rank is within FV_MAX_RANK, no dimension is negative, and the product of those that
 * are not 0 is within FV_MAX_ELEMENTS. The functions below need that. */
bool fv_shape_is_valid(const fv_shape *shape);
bool fv_shape_equal(const fv_shape *a, const fv_shape *b);
int64_t fv_shape_elements(const fv_shape *shape);
int64_t fv_shape_row_length(const fv_shape *shape); /* 1 for a scalar */
int64_t fv_shape_rows(const fv_shape *shape);

/* The position along each axis of the element with that row-major index. */
void fv_shape_unravel(const fv_shape *shape, int64_t index, int64_t at[FV_MAX_RANK]);

/* For messages: fv_shape_text(&shape).text is "1x3x?x?", "scalar" or "unknown". Any shape. */
typedef struct fv_shape_string {
    char text[FV_MAX_RANK * 21];
} fv_shape_string;
fv_shape_string fv_shape_text(const fv_shape *shape);

fv_view fv_view_dense(fv_dtype dtype, const fv_shape *shape, const void *data);
bool fv_view_is_dense(const fv_view *view);

/* From the first element to just past the last. */
size_t fv_view_bytes(const fv_view *view);

/* Elements between neighbours along each axis. */
void fv_view_strides(const fv_view *view, int64_t strides[FV_MAX_RANK]);

/* One element of a view in host memory, by its row-major index, converted. Slow: for shape rules,
 * references and tests. Floats become integers by truncation, saturating. */
double fv_view_get(const fv_view *view, int64_t index);
int64_t fv_view_get_int(const fv_view *view, int64_t index);
void fv_view_set(const fv_view *view, int64_t index, double value);
void fv_view_set_int(const fv_view *view, int64_t index, int64_t value);

#endif
