/* For rules that are mostly arithmetic. All of it works on the `node` in scope. */
#ifndef FV_FORMATS_LOWER_SHORTHAND_H
#define FV_FORMATS_LOWER_SHORTHAND_H

#include "formats/lower/maps.h"

#define INPUT(index) fv_node_input(node, index)
#define NUMBER(value) fv_graph_scalar(node->graph, value)
#define LIST(...)                                              \
    fv_graph_ints(node->graph, (const int64_t[]){__VA_ARGS__}, \
                  FV_COUNT_OF(((const int64_t[]){__VA_ARGS__})))

#define COMBINE(kind, a, b) fv_graph_binary(node->graph, FV_##kind, a, b)
#define PLUS(a, b) COMBINE(ADD, a, b)
#define MINUS(a, b) COMBINE(SUBTRACT, a, b)
#define TIMES(a, b) COMBINE(MULTIPLY, a, b)
#define OVER(a, b) COMBINE(DIVIDE, a, b)
#define APPLY(function, x) fv_graph_apply(node->graph, FV_ACT_##function, x)
#define ONE_MINUS(x) PLUS(APPLY(NEGATE, x), NUMBER(1)) /* of x's type */
#define REDUCE(kind, x, axes) fv_graph_reduce(node->graph, FV_REDUCE_##kind, x, axes, false)

/* An operator without attributes. */
#define PLAIN(op, ...) FV_NODE(node->graph, FV_OP_##op, NULL, __VA_ARGS__)
#define SHAPE_OF(x) FV_NODE(node->graph, FV_OP_SHAPE, &(fv_attrs){.cast = FV_INT64}, x)
#define SIZE_OF(x) REDUCE(PRODUCT, SHAPE_OF(x), FV_NO_VALUE)
#define RESHAPE(x, shape) \
    FV_NODE(node->graph, FV_OP_RESHAPE, &(fv_attrs){.reshape_keeps_zeros = true}, x, shape)
#define AS_INT64(x) fv_lower_cast(node->graph, x, FV_INT64)
#define COUNT_TO(limit) PLAIN(RANGE, LIST(0), limit, LIST(1))

#endif
