/* The nodes of a draft, with their types and shapes. */
#include "core/arith.h"
#include "core/error.h"
#include "graph/evaluate.h"
#include "graph/plan/draft.h"
#include "ops/conv/chain.h"

bool fv_feed_is_static(const fv_plan_request *request, size_t index)
{
    const fv_view *feed = &request->feeds[index];
    return request->prepared->decides_shape[request->prepared->feeds[index]] &&
           (feed->data || !fv_shape_elements(&feed->shape));
}

fv_call fv_draft_call(const fv_draft *draft, fv_node *node)
{
    for (int32_t i = 0; i < node->input_count; i++)
        draft->operands[i] =
            node->inputs[i] == FV_NO_VALUE ? (fv_view){0} : draft->nodes[node->inputs[i]].view;
    return (fv_call){node->op, &node->attrs, draft->operands, node->input_count, &node->view};
}

void fv_draft_prune(fv_draft *draft)
{
    for (fv_id id = 0; id < draft->count; id++) draft->nodes[id].uses = id >= draft->first_fetch;
    for (fv_id id = draft->count - 1; id >= 0; id--) {
        const fv_node *node = &draft->nodes[id];
        if (!node->uses || node->role != FV_ROLE_COMPUTED) continue;
        for (int32_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] != FV_NO_VALUE) draft->nodes[node->inputs[i]].uses++;
    }
    for (fv_node *node = draft->nodes; node < draft->nodes + draft->count; node++)
        if (!node->uses && node->role == FV_ROLE_COMPUTED) node->role = FV_ROLE_NONE;
}

static void make_plan_constant(fv_draft *draft, fv_node *node)
{
    node->role = FV_ROLE_CONSTANT;
    node->view.constant = FV_CONSTANT_OF_PLAN | (uint64_t)(node - draft->nodes);
}

static fv_status take_feed(fv_draft *draft, size_t index, fv_error *err)
{
    const fv_prepared *prepared = draft->request->prepared;
    const fv_view *feed = &draft->request->feeds[index];
    FV_TRY(fv_check_feed(prepared->graph, prepared->feeds[index], feed, err));
    fv_node *node = &draft->nodes[fv_node_id(prepared->feeds[index])];
    node->role = FV_ROLE_FEED;
    node->view = fv_view_dense(feed->dtype, &feed->shape, NULL);
    if (!fv_feed_is_static(draft->request, index)) return FV_OK;
    make_plan_constant(draft, node);
    node->view.data = fv_region_copy(draft->planner.memory, feed->data, fv_view_bytes(&node->view));
    return node->view.data ? FV_OK : fv_fail_memory(err);
}

static fv_status take_node(fv_draft *draft, fv_node *node, const fv_value *value, fv_error *err)
{
    *node = (fv_node){.role = FV_ROLE_COMPUTED,
                      .name = value->name,
                      .op = value->op,
                      .attrs = value->attrs,
                      .input_count = value->input_count};
    node->inputs = fv_region_alloc(&draft->passing, (size_t)node->input_count, sizeof(fv_id));
    if (!node->inputs) return fv_fail_memory(err);
    for (int32_t i = 0; i < node->input_count; i++) node->inputs[i] = fv_node_id(value->inputs[i]);
    const fv_prepared *prepared = draft->request->prepared;
    const fv_call call = fv_draft_call(draft, node);
    const fv_status status = fv_call_evaluate(
        draft->planner.context, &call, prepared->decides_shape[value - prepared->graph->values],
        draft->planner.memory, err);
    if (status != FV_OK)
        fv_blame_node(err, prepared->graph->path, node->op, node->name);
    else if (node->view.data)
        make_plan_constant(draft, node);
    return status;
}

static fv_status take_fetch(fv_draft *draft, size_t index, fv_error *err)
{
    const fv_id source = fv_node_id(draft->request->prepared->fetches[index]);
    const fv_view *view = &draft->nodes[source].view;
    fv_node *node = &draft->nodes[draft->first_fetch + (fv_id)index];
    *node = (fv_node){.role = FV_ROLE_COMPUTED,
                      .name = draft->nodes[source].name,
                      .view = fv_view_dense(view->dtype, &view->shape, NULL),
                      .op = FV_OP_IDENTITY,
                      .inputs = fv_region_copy(&draft->passing, &source, sizeof source),
                      .input_count = 1,
                      .is_fetch = true};
    return node->inputs ? FV_OK : fv_fail_memory(err);
}

fv_status fv_draft_infer(fv_draft *draft, fv_error *err)
{
    const fv_prepared *prepared = draft->request->prepared;
    const fv_graph *graph = prepared->graph;
    int64_t most_operands = FV_CHAIN_OPERANDS;
    for (fv_id id = 0; id < graph->count; id++)
        most_operands = fv_max(most_operands, graph->values[id].input_count);
    draft->first_fetch = fv_node_id(graph->count);
    draft->count = draft->first_fetch + (fv_id)prepared->fetch_count;
    draft->nodes = fv_region_alloc(&draft->passing, (size_t)draft->count, sizeof(fv_node));
    draft->operands = fv_region_alloc(&draft->passing, (size_t)most_operands, sizeof(fv_view));
    if (!draft->nodes || !draft->operands) return fv_fail_memory(err);

    for (size_t i = 0; i < prepared->feed_count; i++) FV_TRY(take_feed(draft, i, err));
    for (fv_id id = 0; id < graph->count; id++) {
        if (graph->values[id].kind != FV_VALUE_CONSTANT) continue;
        fv_node *node = &draft->nodes[fv_node_id(id)];
        *node = (fv_node){.role = FV_ROLE_CONSTANT, .view = fv_constant_view(graph, id)};
        node->view.constant = (uint64_t)id + 1;
    }
    for (fv_id id = 0; id < graph->count; id++)
        if (prepared->uses[id] && graph->values[id].kind == FV_VALUE_COMPUTED)
            FV_TRY(take_node(draft, &draft->nodes[fv_node_id(id)], &graph->values[id], err));
    for (size_t i = 0; i < prepared->fetch_count; i++) FV_TRY(take_fetch(draft, i, err));
    fv_draft_prune(draft);
    return FV_OK;
}
