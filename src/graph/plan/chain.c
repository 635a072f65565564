/* Joins convolutions that only feed each other into chains, from the last backwards, and
 * has a convolution that is left alone scale its own input. */
#include "ops/conv/chain.h"
#include "core/error.h"
#include "graph/plan/draft.h"
#include "ops/conv/amx/amx.h"

#include <string.h>

static bool can_be_stage(const fv_draft *draft, fv_node *node)
{
    if (!node || node->role != FV_ROLE_COMPUTED || node->op != FV_OP_CONV ||
        node->attrs.conv.max_pool)
        return false;
    const fv_call call = fv_draft_call(draft, node);
    return call.inputs[FV_CONV_FILTER].constant &&
           fv_call_suits_tuned_kernels(&draft->planner, &call);
}

/* The node that would stand for these, which are given last first. */
static fv_node chain_of(fv_node *const *stages, int32_t count, fv_id inputs[FV_CHAIN_OPERANDS])
{
    fv_node chain = *stages[0];
    chain.op = FV_OP_CONV_CHAIN;
    chain.attrs.chain.count = count;
    chain.inputs = inputs;
    chain.input_count = FV_CHAIN_OPERANDS;
    for (int32_t i = 0; i < FV_CHAIN_OPERANDS; i++) inputs[i] = FV_NO_VALUE;
    for (int32_t i = 0; i < count; i++, inputs += FV_CONV_OPERANDS) {
        const fv_node *stage = stages[count - 1 - i];
        chain.attrs.chain.stages[i] = stage->attrs.conv;
        memcpy(inputs, stage->inputs, FV_CONV_OPERANDS * sizeof *inputs);
        if (i) inputs[FV_CONV_X] = FV_NO_VALUE;
    }
    return chain;
}

static fv_status replace(fv_draft *draft, fv_node *node, fv_node chain, fv_error *err)
{
    chain.inputs = fv_region_copy(&draft->passing, chain.inputs, FV_CHAIN_OPERANDS * sizeof(fv_id));
    if (!chain.inputs) return fv_fail_memory(err);
    *node = chain;
    return FV_OK;
}

static fv_status take_over_scaling(fv_draft *draft, fv_node *conv, fv_error *err)
{
    if (!can_be_stage(draft, conv)) return FV_OK;
    fv_node *product = fv_draft_sole_producer(draft, conv->inputs[FV_CONV_X], FV_OP_BINARY);
    const fv_call call = fv_draft_call(draft, conv);
    const fv_conv_geometry g = fv_conv_geometry_of(&call);
    if (!product || product->attrs.binary.kind != FV_MULTIPLY ||
        product->attrs.binary.activation.kind || g.groups > 1 || !fv_sweep_is_identity(&g.y) ||
        !fv_sweep_is_identity(&g.x))
        return FV_OK;
    if (fv_conv_amx_pays(&draft->planner, &call)) return FV_OK;
    for (int side = 0; side < 2; side++) {
        const fv_view *x = &draft->nodes[product->inputs[side]].view;
        const fv_view *scales = &draft->nodes[product->inputs[!side]].view;
        if (!fv_shape_equal(&x->shape, &product->view.shape) ||
            !fv_shape_equal(&scales->shape, &FV_SHAPE(g.batch, 1, 1, g.in_channels)))
            continue;
        fv_id inputs[FV_CHAIN_OPERANDS];
        const fv_node chain = chain_of(&conv, 1, inputs);
        inputs[FV_CONV_X] = product->inputs[side];
        inputs[FV_CHAIN_SCALES] = product->inputs[!side];
        product->role = FV_ROLE_NONE;
        return replace(draft, conv, chain, err);
    }
    return FV_OK;
}

static fv_status join_up_to(fv_draft *draft, fv_node *last, fv_error *err)
{
    fv_node *stages[FV_CHAIN_STAGES], *next = last;
    int32_t count = 0;
    while (count < FV_CHAIN_STAGES && can_be_stage(draft, next)) {
        stages[count++] = next;
        next = fv_draft_sole_producer(draft, next->inputs[FV_CONV_X], FV_OP_CONV);
    }
    for (; count > 1; count--) {
        fv_id inputs[FV_CHAIN_OPERANDS];
        fv_node chain = chain_of(stages, count, inputs);
        const fv_call call = fv_draft_call(draft, &chain);
        if (!fv_conv_chain_pays(&draft->planner, &call)) continue;
        for (int32_t i = 1; i < count; i++) stages[i]->role = FV_ROLE_NONE;
        return replace(draft, last, chain, err);
    }
    return take_over_scaling(draft, last, err);
}

fv_status fv_draft_chain(fv_draft *draft, fv_error *err)
{
    if (draft->planner.context->cuda) return FV_OK;
    for (fv_id id = draft->count - 1; id >= 0; id--)
        FV_TRY(join_up_to(draft, &draft->nodes[id], err));
    return FV_OK;
}
