/* Operators that choose some of their input's places: the best, the set, or those not covered. */
#ifndef FV_OPS_ORDER_ORDER_H
#define FV_OPS_ORDER_ORDER_H

#include "ops/op.h"
#include "ops/order/ranking.h"

enum { FV_SUPPRESS_BOXES, FV_SUPPRESS_SCORES };

/* These are for calls that their shape rules have accepted. */
fv_ranking fv_top_k_ranking(const fv_call *call);
fv_suppression fv_suppression_of(const fv_call *call);

/* Where a line of the result of FV_OP_TOP_K lies. */
fv_lanes fv_top_k_results(const fv_call *call);

extern const fv_op fv_op_top_k, fv_op_nonzero, fv_op_suppress;
fv_plan_fn fv_top_k_plan_cpu, fv_suppress_plan_cpu;
fv_plan_fn fv_top_k_plan_cuda, fv_nonzero_plan_cuda, fv_suppress_plan_cuda;

#endif
