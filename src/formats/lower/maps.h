/* Shared lowerings of element-wise operators, reductions and normalisations. */
#ifndef FV_FORMATS_LOWER_MAPS_H
#define FV_FORMATS_LOWER_MAPS_H

#include "formats/lower/lower.h"

#define FV_FUNCTION_RULE(kind) FV_UNARY_RULE(kind, 0, 0)
#define FV_SELU_RULE FV_UNARY_RULE(FV_ACT_ELU, 1.67326324f, 1.05070099f)

/* A function that has no parameters. */
fv_id fv_graph_apply(fv_graph *graph, fv_activation_kind kind, fv_id x);

/* x combined with a number. */
fv_id fv_graph_with(fv_graph *graph, fv_binary_kind kind, fv_id x, float number);

/* Over the listed axes, or all where `axes` is FV_NO_VALUE. */
fv_id fv_graph_reduce(fv_graph *graph, fv_reduction kind, fv_id x, fv_id axes, bool keeps_axes);

/* Over one axis, or the axes that it stands for, which stay with a size of 1. */
fv_id fv_lower_reduce_from(fv_graph *graph, fv_reduction kind, fv_id x, int64_t axis,
                           fv_axes_meaning meaning);

/* Either bound may be FV_NO_VALUE. Where they cross, `high` wins. */
fv_id fv_lower_clip(fv_file_node *node, fv_id x, fv_id low, fv_id high);

#endif
