/* Convolutions that run as one step on the CPU. Only the planner makes them, from calls that it has
 * checked and that suit the tuned kernels, so the operator has no shape rule and no reference. */
#ifndef FV_OPS_CONV_CHAIN_H
#define FV_OPS_CONV_CHAIN_H

#include "ops/conv/conv.h"

/* Each stage has a convolution's operands. After those may come a factor for each image and channel
 * of x, as in a squeeze-and-excitation block; the chain is then a single 1x1 convolution. */
enum { FV_CHAIN_SCALES = FV_CHAIN_STAGES * FV_CONV_OPERANDS, FV_CHAIN_OPERANDS };

/* One stage as a call of FV_OP_CONV, which lives in `stage`. Tensors between stages have no data.
 */
const fv_call *fv_chain_stage_at(const fv_call *chain, int32_t index, fv_conv_call *stage);

/* Whether the chain would be faster than its stages one after the other. */
bool fv_conv_chain_pays(const fv_planner *planner, const fv_call *chain);

extern const fv_op fv_op_conv_chain;
fv_plan_fn fv_conv_chain_plan_cpu;

#endif
