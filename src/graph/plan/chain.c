/* Joins convolutions that only feed each other into chains, from the last backwards. */
#include "ops/conv/chain.h"
#include "core/error.h"
#include "graph/plan/draft.h"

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
        chain.inputs = fv_region_copy(&draft->passing, inputs, sizeof inputs);
        if (!chain.inputs) return fv_fail_memory(err);
        for (int32_t i = 1; i < count; i++) stages[i]->role = FV_ROLE_NONE;
        *last = chain;
        break;
    }
    return FV_OK;
}

fv_status fv_draft_chain(fv_draft *draft, fv_error *err)
{
    if (draft->planner.context->cuda) return FV_OK;
    for (fv_id id = draft->count - 1; id >= 0; id--)
        FV_TRY(join_up_to(draft, &draft->nodes[id], err));
    return FV_OK;
}
