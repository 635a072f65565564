/* Adding a node to a prepared graph, or the constant that it comes to. */
#include "core/arith.h"
#include "core/error.h"
#include "graph/evaluate.h"
#include "graph/prepare/prepare.h"

#include <stdlib.h>

fv_view fv_constant_view(const fv_graph *graph, fv_id id)
{
    if (id == FV_NO_VALUE || graph->values[id].kind != FV_VALUE_CONSTANT) return (fv_view){0};
    const fv_value *value = &graph->values[id];
    return fv_view_dense(value->dtype, &value->shape, value->data);
}

static fv_id add_node(fv_builder *builder, const fv_call *call, const fv_id *inputs, fv_view *views)
{
    fv_graph *graph = builder->graph;
    bool all_constant = true;
    for (int32_t i = 0; i < call->input_count; i++) {
        views[i] = fv_constant_view(graph, inputs[i]);
        all_constant &= views[i].dtype || inputs[i] == FV_NO_VALUE;
    }
    if (all_constant) {
        builder->status =
            fv_call_evaluate(builder->context, call, false, &graph->memory, builder->err);
        if (builder->status != FV_OK) {
            fv_blame_node(builder->err, graph->path, call->op, builder->name);
            return FV_NO_VALUE;
        }
        const fv_view *result = call->output;
        if (result->data)
            return fv_graph_constant(graph, result->dtype, &result->shape, result->data);
    }
    return fv_graph_node(graph, call->op, call->attrs, inputs, call->input_count);
}

fv_id fv_build(fv_builder *builder, fv_op_kind op, const fv_attrs *attrs, const fv_id *inputs,
               int32_t input_count)
{
    if (builder->status == FV_OK) builder->status = fv_graph_status(builder->graph, builder->err);
    if (builder->status != FV_OK) return FV_NO_VALUE;
    const int32_t count = (int32_t)fv_max(input_count, fv_max(fv_op_of(op)->operands, 1));
    fv_id *operands = calloc((size_t)count, sizeof *operands);
    fv_view *views = calloc((size_t)count, sizeof *views), output;
    fv_id id = FV_NO_VALUE;
    if (operands && views) {
        for (int32_t i = 0; i < count; i++) operands[i] = i < input_count ? inputs[i] : FV_NO_VALUE;
        id = add_node(builder, &(fv_call){op, attrs, views, count, &output}, operands, views);
    } else {
        builder->status = fv_fail_memory(builder->err);
    }
    free(operands);
    free(views);
    if (id != FV_NO_VALUE) builder->graph->values[id].name = builder->name;
    return id;
}
