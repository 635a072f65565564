#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_H

#include "ops/elementwise/exact.h"
#include "ops/op.h"

/* Elements between neighbours of `operand` along each axis of `result`: 0 where it is broadcast. */
void fv_broadcast_strides(const fv_view *operand, const fv_shape *result,
                          int64_t strides[FV_MAX_RANK]);

/* The same for one of a call's own operands. */
void fv_operand_strides(const fv_call *call, int32_t operand, int64_t strides[FV_MAX_RANK]);

/* What a call of the unary or the binary operator does to each element. */
fv_recipe fv_recipe_of(const fv_call *call);

/* Whether a call has only quick functions, of float32 or float16; if so, gives them. */
bool fv_formula_of(const fv_call *call, fv_formula *formula);

extern const fv_op fv_op_unary, fv_op_binary, fv_op_select, fv_op_cast_like, fv_op_formula;
void fv_elementwise_reference(const fv_call *call);
fv_plan_fn fv_elementwise_plan_cpu, fv_elementwise_plan_cuda;

#endif
