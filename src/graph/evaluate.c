#include "graph/evaluate.h"

#include "core/error.h"
#include "ops/move/move.h"

/* A result that is far larger than its operands, such as a broadcast, is left to the run. */
enum { ALWAYS_FOLDED = 1 << 16, MAX_GROWTH = 4 };

static bool is_foldable(const fv_call *call, bool at_any_cost)
{
    if (call->op == FV_OP_SHAPE) return true;
    int64_t elements = 0;
    for (int32_t i = 0; i < call->input_count; i++) {
        const fv_view *input = &call->inputs[i];
        if (!input->dtype) continue;
        if (!input->data) return false;
        elements += fv_shape_elements(&input->shape);
    }
    if (at_any_cost) return true;
    const fv_op_kind op = call->op;
    if (fv_op_of(op)->work || op == FV_OP_POOL || op == FV_OP_TOP_K || op == FV_OP_SUPPRESS)
        return false; /* slow references */
    return fv_shape_elements(&call->output->shape) <= ALWAYS_FOLDED + MAX_GROWTH * elements;
}

/* Whole sets of weights get cast and transposed, which the reference would be slow at. */
static fv_status compute(fv_context *context, const fv_call *call, fv_region *memory, fv_error *err)
{
    const fv_op *op = fv_op_of(call->op);
    if (op->check) FV_TRY(op->check(call, err));
    const fv_planner planner = {context, FV_PRECISION_FLOAT32, memory, NULL, NULL};
    fv_kernel kernel = {0};
    if (op->moves && op->plan_cpu) FV_TRY(op->plan_cpu(&planner, call, &kernel, err));
    if (kernel.run && !kernel.scratch_bytes)
        return kernel.run(call, &(fv_step){.state = kernel.state, .threads = context->threads},
                          err);
    op->reference(call);
    return FV_OK;
}

fv_status fv_call_evaluate(fv_context *context, const fv_call *call, bool at_any_cost,
                           fv_region *memory, fv_error *err)
{
    FV_TRY(fv_call_infer(call, err));
    if (!is_foldable(call, at_any_cost)) return FV_OK;
    fv_view *output = call->output;
    if (fv_op_keeps_order(call->op) && output->dtype == call->inputs[0].dtype) {
        output->data = call->inputs[0].data;
        return FV_OK;
    }
    output->data = fv_region_alloc(memory, fv_view_bytes(output), 1);
    if (!output->data) return fv_fail_memory(err);
    return fv_view_bytes(output) ? compute(context, call, memory, err) : FV_OK;
}

fv_status fv_check_feed(const fv_graph *graph, fv_id id, const fv_view *feed, fv_error *err)
{
    const fv_value *declared = &graph->values[id];
    if ((!declared->dtype || declared->dtype == feed->dtype) &&
        (declared->kind != FV_VALUE_INPUT || fv_shape_fits(&feed->shape, &declared->shape)))
        return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "%s: '%s' takes %s of shape %s, and was given %s of shape %s. Convert or "
                   "reshape it.",
                   graph->path, declared->name, fv_dtype_name(declared->dtype),
                   fv_shape_text(&declared->shape).text, fv_dtype_name(feed->dtype),
                   fv_shape_text(&feed->shape).text);
}

bool fv_shape_fits(const fv_shape *given, const fv_shape *declared)
{
    if (declared->rank < 0) return true;
    if (declared->rank != given->rank) return false;
    for (int axis = 0; axis < given->rank; axis++)
        if (declared->dims[axis] >= 0 && declared->dims[axis] != given->dims[axis]) return false;
    return true;
}

void fv_blame_node(fv_error *err, const char *path, fv_op_kind op, const char *name)
{
    if (name && *name)
        fv_error_prefix(err, "%s: node '%.200s' (%s)", path, name, fv_op_of(op)->name);
    else
        fv_error_prefix(err, "%s: a node (%s)", path, fv_op_of(op)->name);
}
