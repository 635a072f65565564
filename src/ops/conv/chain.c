#include "ops/conv/chain.h"

#include <string.h>

const fv_call *fv_chain_stage_at(const fv_call *chain, int32_t index, fv_conv_call *stage)
{
    stage->call =
        (fv_call){FV_OP_CONV, &stage->attrs, stage->inputs, FV_CONV_OPERANDS, &stage->output};
    stage->output = chain->inputs[FV_CONV_X];
    for (int32_t i = 0; i <= index; i++) {
        stage->attrs.conv = chain->attrs->chain.stages[i];
        memcpy(stage->inputs, chain->inputs + i * FV_CONV_OPERANDS, sizeof stage->inputs);
        stage->inputs[FV_CONV_X] = stage->output;
        const fv_conv_geometry g = fv_conv_geometry_of(&stage->call);
        stage->output =
            fv_view_dense(FV_FLOAT32, &FV_SHAPE(g.batch, g.y.out, g.x.out, g.out_channels), NULL);
    }
    if (index + 1 == chain->attrs->chain.count) stage->output = *chain->output;
    return &stage->call;
}

static double chain_work(const fv_call *chain)
{
    double work = 0;
    for (int32_t i = 0; i < chain->attrs->chain.count; i++) {
        fv_conv_call stage;
        const fv_conv_geometry g = fv_conv_geometry_of(fv_chain_stage_at(chain, i, &stage));
        work += fv_conv_work(&g);
    }
    return work;
}

const fv_op fv_op_conv_chain = {
    .name = "convolutions",
    .required = 2,
    .operands = FV_CHAIN_OPERANDS,
    .packed_operands = (1 | 1 << FV_CONV_OPERANDS | 1 << 2 * FV_CONV_OPERANDS) << FV_CONV_FILTER,
    .work = chain_work,
    .plan_cpu = fv_conv_chain_plan_cpu,
};
