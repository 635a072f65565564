/* A 1x1 convolution mixes channels and a resize mixes pixels, with weights that add up to one, so
 * either may come first. Before an enlargement, the convolution has fewer pixels to work on. */
#include "graph/plan/draft.h"
#include "ops/conv/conv.h"
#include "ops/resize/resize.h"

/* With fewer, what is saved does not make up for the activation that can no longer be fused. */
enum { LEAST_CHANNELS = 32 };

static bool gains_by_going_first(const fv_draft *draft, fv_node *conv, fv_node *resize)
{
    const fv_call resizing = fv_draft_call(draft, resize);
    if (!fv_resize_is_plain(&resizing) || resize->attrs.resize.fitting != FV_FIT_STRETCH)
        return false;
    const fv_call call = fv_draft_call(draft, conv);
    const fv_conv_geometry g = fv_conv_geometry_of(&call);
    for (int32_t i = FV_CONV_FILTER; i < call.input_count; i++)
        if (call.inputs[i].dtype && (i > FV_CONV_BIAS || !call.inputs[i].constant)) return false;
    return fv_sweep_is_identity(&g.y) && fv_sweep_is_identity(&g.x) &&
           conv->attrs.conv.activation.kind == FV_ACT_NONE && !conv->attrs.conv.max_pool &&
           g.in_channels / g.groups >= LEAST_CHANNELS &&
           fv_shape_rows(&resize->view.shape) >=
               2 * fv_shape_rows(&draft->nodes[resize->inputs[0]].view.shape);
}

static void swap(fv_draft *draft, fv_node *first, fv_node *second)
{
    const fv_node resize = *first, conv = *second;
    const fv_id source = resize.inputs[0];
    fv_shape small = draft->nodes[source].view.shape;
    small.dims[3] = conv.view.shape.dims[3];
    *first = conv;
    first->view = fv_view_dense(FV_FLOAT32, &small, NULL);
    first->inputs[FV_CONV_X] = source;
    first->uses = 1;
    *second = resize;
    second->view = conv.view;
    second->inputs[0] = (fv_id)(first - draft->nodes);
    second->uses = conv.uses;
}

void fv_draft_commute(fv_draft *draft)
{
    if (draft->planner.context->cuda) return; /* more launches would cost more than this saves */
    for (fv_node *node = draft->nodes; node < draft->nodes + draft->count; node++) {
        if (node->role != FV_ROLE_COMPUTED || node->op != FV_OP_CONV) continue;
        fv_node *resize = fv_draft_sole_producer(draft, node->inputs[FV_CONV_X], FV_OP_RESIZE);
        if (resize && gains_by_going_first(draft, node, resize)) swap(draft, resize, node);
    }
}
