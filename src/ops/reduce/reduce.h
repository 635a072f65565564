#ifndef FV_OPS_REDUCE_REDUCE_H
#define FV_OPS_REDUCE_REDUCE_H

#include "ops/reduce/lines.h"

/* The set of axes along which a call works, for a reduction, a scan, a softmax, a layer
 * normalisation or an LRN that its shape rule has accepted. */
uint32_t fv_call_axes(const fv_call *call);

extern const fv_op fv_op_reduce, fv_op_scan;
fv_plan_fn fv_lines_plan_cpu, fv_lines_plan_cuda; /* for the same five operators */

#endif
