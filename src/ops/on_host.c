#include "ops/on_host.h"

#include "core/error.h"

static fv_status bring_down(fv_cuda_queue *queue, fv_view *view, fv_region *memory, fv_error *err)
{
    const void *from = view->data;
    const size_t bytes = fv_view_bytes(view);
    view->data = fv_region_alloc(memory, bytes, 1);
    if (!view->data) return fv_fail_memory(err);
    return bytes ? fv_cuda_copy(queue, view->data, from, bytes, err) : FV_OK;
}

static fv_status compute(const fv_call *call, fv_cuda_queue *queue, fv_region *memory,
                         fv_error *err)
{
    const fv_op *op = fv_op_of(call->op);
    fv_view *inputs =
        fv_region_copy(memory, call->inputs, (size_t)call->input_count * sizeof *inputs);
    if (!inputs) return fv_fail_memory(err);
    for (int32_t i = 0; i < call->input_count; i++) {
        const bool stayed =
            inputs[i].constant && fv_operand_in(op->static_operands | op->packed_operands, i);
        if (inputs[i].dtype && !stayed) FV_TRY(bring_down(queue, &inputs[i], memory, err));
    }
    /* The result too, for what lies between its rows. */
    fv_view output = *call->output;
    FV_TRY(bring_down(queue, &output, memory, err));
    FV_TRY(fv_cuda_wait(queue, err));
    const fv_call on_host = {call->op, call->attrs, inputs, call->input_count, &output};
    if (op->check) FV_TRY(op->check(&on_host, err));
    op->reference(&on_host);
    return fv_cuda_copy(queue, call->output->data, output.data, fv_view_bytes(&output), err);
}

fv_status fv_run_on_host(const fv_call *call, const fv_step *step, fv_error *err)
{
    fv_region memory = {0};
    const fv_status status = compute(call, step->queue, &memory, err);
    const fv_status waited = fv_cuda_wait(step->queue, status == FV_OK ? err : NULL);
    fv_region_free(&memory);
    return status == FV_OK ? waited : status;
}
