/* Runs the passes over a draft, chooses its kernels, and writes down what a run needs. */
#include "core/error.h"
#include "graph/evaluate.h"
#include "graph/plan/draft.h"
#include "ops/on_host.h"

#include <stdlib.h>
#include <string.h>

/* Weights that have been packed are dropped from memory whenever this many bytes were read. */
enum { EVICTION_BYTES = 8 << 20 };

static fv_draft start_draft(const fv_plan_request *request, fv_plan *plan)
{
    return (fv_draft){.request = request,
                      .planner = {request->context, request->precision, &plan->memory,
                                  request->model_weights, &plan->weights}};
}

/* Before a kernel spends time and memory on tables for a result that can never be held. */
static fv_status check_size(const fv_context *context, const fv_view *result, fv_error *err)
{
    const size_t bytes = (size_t)fv_shape_elements(&result->shape) * fv_dtype_size(result->dtype);
    if (!context->memory_limit || bytes <= context->memory_limit) return FV_OK;
    return fv_fail(err, FV_ERR_MEMORY,
                   "its result needs %.1f MB, and the context's memory_limit is %.1f MB. Raise it, "
                   "or use a smaller input or batch.",
                   (double)bytes / 1e6, (double)context->memory_limit / 1e6);
}

static fv_status plan_step(fv_draft *draft, fv_id id, fv_plan_step *step, fv_error *err)
{
    fv_node *node = &draft->nodes[id];
    const fv_op *op = fv_op_of(node->op);
    FV_TRY(check_size(draft->planner.context, &node->view, err));
    *step = (fv_plan_step){.name = node->name ? node->name : "",
                           .op = node->op,
                           .attrs = node->attrs,
                           .input_count = node->input_count};
    step->inputs =
        fv_region_alloc(draft->planner.memory, (size_t)node->input_count, sizeof *step->inputs);
    if (!step->inputs) return fv_fail_memory(err);
    fv_call call = fv_draft_call(draft, node);
    call.attrs = &step->attrs;
    for (int32_t i = 0; i < call.input_count; i++)
        if (fv_operand_is_in_place(draft, id, i)) draft->operands[i].dtype = FV_DTYPE_NONE;
    const fv_status status = fv_call_plan(&draft->planner, &call, &step->kernel, err);
    if (status == FV_ERR_UNSUPPORTED && draft->planner.context->cuda)
        step->kernel = (fv_kernel){.name = "reference, on the CPU", .run = fv_run_on_host};
    else
        FV_TRY(status);
    if (op->work) step->multiply_adds = op->work(&call);
    for (int32_t i = 0; i < call.input_count; i++) {
        fv_view *view = &step->inputs[i].view;
        *view = call.inputs[i];
        if (!view->constant || fv_operand_in(op->static_operands | op->packed_operands, i))
            continue;
        const void *placed;
        FV_TRY(fv_place_constant(&draft->planner, view, &placed, err));
        view->data = (void *)placed;
    }
    return FV_OK;
}

static size_t packed_bytes(const fv_plan_step *step)
{
    size_t bytes = 0;
    for (int32_t i = 0; i < step->input_count; i++)
        if (fv_operand_in(fv_op_of(step->op)->packed_operands, i))
            bytes += fv_view_bytes(&step->inputs[i].view);
    return bytes;
}

static fv_status plan_steps(fv_draft *draft, fv_plan *plan, fv_error *err)
{
    const fv_graph *source = draft->request->prepared->source;
    for (fv_id id = 0; id < draft->count; id++) plan->step_count += fv_node_is_step(draft, id);
    plan->steps = fv_region_alloc(&plan->memory, plan->step_count, sizeof *plan->steps);
    if (!plan->steps) return fv_fail_memory(err);
    fv_plan_step *step = plan->steps;
    size_t read = 0;
    for (fv_id id = 0; id < draft->count; id++) {
        if (!fv_node_is_step(draft, id)) continue;
        const fv_status status = plan_step(draft, id, step, err);
        if (status != FV_OK) {
            fv_blame_node(err, source->path, draft->nodes[id].op, draft->nodes[id].name);
            return status;
        }
        plan->leaves_gpu |= step->kernel.run == fv_run_on_host;
        read += packed_bytes(step++);
        if (read < EVICTION_BYTES) continue;
        read = 0;
        fv_file_evict(&source->files[0]);
        fv_file_evict(&source->files[1]);
    }
    return FV_OK;
}

static size_t offset_of(const fv_draft *draft, fv_id id)
{
    if (id == FV_NO_VALUE || draft->nodes[id].role == FV_ROLE_CONSTANT) return FV_OUTSIDE_ARENA;
    const fv_node *node = &draft->nodes[id];
    return draft->nodes[node->root].root_offset +
           (size_t)node->start * fv_dtype_size(node->view.dtype);
}

static fv_operand operand_of(const fv_draft *draft, fv_id id)
{
    return (fv_operand){draft->nodes[id].view, offset_of(draft, id)};
}

static fv_status note_places(const fv_draft *draft, fv_plan *plan, fv_error *err)
{
    const fv_prepared *prepared = draft->request->prepared;
    plan->feeds = fv_region_alloc(&plan->memory, prepared->feed_count, sizeof(fv_operand));
    plan->fetches = fv_region_alloc(&plan->memory, prepared->fetch_count, sizeof(fv_operand));
    if (!plan->feeds || !plan->fetches) return fv_fail_memory(err);
    for (size_t i = 0; i < prepared->feed_count; i++)
        plan->feeds[i] = operand_of(draft, fv_node_id(prepared->feeds[i]));
    for (size_t i = 0; i < prepared->fetch_count; i++)
        plan->fetches[i] = operand_of(draft, draft->first_fetch + (fv_id)i);
    fv_plan_step *step = plan->steps;
    for (fv_id id = 0; id < draft->count; id++) {
        if (!fv_node_is_step(draft, id)) continue;
        for (int32_t i = 0; i < step->input_count; i++)
            step->inputs[i].offset = offset_of(draft, draft->nodes[id].inputs[i]);
        step++->output = operand_of(draft, id);
    }
    return FV_OK;
}

static fv_status run_passes(fv_draft *draft, fv_plan *plan, fv_error *err)
{
    FV_TRY(fv_draft_infer(draft, err));
    FV_TRY(fv_draft_recognise(draft, err));
    fv_draft_find_attention(draft);
    fv_draft_commute(draft);
    fv_draft_fuse(draft);
    FV_TRY(fv_draft_join_formulas(draft, err));
    FV_TRY(fv_draft_chain(draft, err));
    FV_TRY(fv_draft_narrow(draft, err));
    fv_draft_place(draft);
    FV_TRY(plan_steps(draft, plan, err));
    FV_TRY(fv_draft_lay_out_arena(draft, plan, err));
    return note_places(draft, plan, err);
}

fv_status fv_plan_create(const fv_plan_request *request, fv_plan **out, fv_error *err)
{
    fv_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return fv_fail_memory(err);
    plan->context = request->context;
    plan->serial = fv_context_serial(request->context);
    fv_draft draft = start_draft(request, plan);
    const fv_status status = run_passes(&draft, plan, err);
    fv_region_free(&draft.passing);
    if (status == FV_OK)
        *out = plan;
    else
        fv_plan_free(plan);
    return status;
}

void fv_plan_free(fv_plan *plan)
{
    fv_weights_free(plan->context, &plan->weights);
    fv_region_free(&plan->memory);
    free(plan);
}

bool fv_plan_suits(const fv_plan *plan, const fv_plan_request *request)
{
    for (size_t i = 0; i < request->prepared->feed_count; i++) {
        const fv_view *planned = &plan->feeds[i].view, *given = &request->feeds[i];
        if (planned->dtype != given->dtype || !fv_shape_equal(&planned->shape, &given->shape) ||
            (planned->data != NULL) != fv_feed_is_static(request, i) ||
            (planned->data && given->data &&
             memcmp(planned->data, given->data, fv_view_bytes(planned)) != 0))
            return false;
    }
    return true;
}

fv_status fv_plan_infer(const fv_plan_request *request, fv_view *fetches, fv_error *err)
{
    fv_plan unfinished = {0};
    fv_draft draft = start_draft(request, &unfinished);
    const fv_status status = fv_draft_infer(&draft, err);
    for (size_t i = 0; status == FV_OK && i < request->prepared->fetch_count; i++)
        fetches[i] = draft.nodes[draft.first_fetch + (fv_id)i].view;
    fv_region_free(&draft.passing);
    fv_region_free(&unfinished.memory);
    return status;
}
