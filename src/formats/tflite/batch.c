/* Converters fix the batch at 1. We free it, so that tiles and crops can run as one batch, unless
 * some operator would mix up the items of a larger one. */
#include "formats/tflite/tflite.h"

enum { TENSOR_SHAPE_SIGNATURE = 7 };

static bool leads_with_one(const fv_shape *shape)
{
    return shape->rank > 1 && shape->dims[0] == 1;
}

static fv_shape shape_of(const fv_tflite *model, int32_t index)
{
    return fv_tflite_describe(model, fv_tflite_tensor(model, index)).shape;
}

static bool is_open(const fv_tflite *model, int32_t index, int axis)
{
    const fv_flat_vector signature =
        fv_flat_items(fv_tflite_tensor(model, index), TENSOR_SHAPE_SIGNATURE, 4);
    return (size_t)axis < signature.count && fv_flat_int_at(signature, (size_t)axis) < 0;
}

static bool is_batched(const fv_tflite *model, int32_t index)
{
    return (size_t)index < model->tensors.count && model->slots[index].batched;
}

fv_stored fv_tflite_describe_free(const fv_tflite *model, int32_t index)
{
    fv_stored stored = fv_tflite_describe(model, fv_tflite_tensor(model, index));
    for (int axis = 0; axis < stored.shape.rank; axis++)
        if (stored.shape.dims[axis] < 0 || is_open(model, index, axis) ||
            (!axis && is_batched(model, index)))
            stored.shape.dims[axis] = -1;
    return stored;
}

void fv_tflite_free_batch(fv_tflite *model, int32_t input)
{
    const fv_shape shape = shape_of(model, input);
    if (leads_with_one(&shape) && !is_open(model, input, 0)) model->slots[input].batched = true;
}

/* The greatest rank among the inputs that hold the batch, or 0. */
static int32_t batched_rank(const fv_tflite_operator *details)
{
    int32_t rank = 0;
    for (size_t i = 0; i < details->inputs.count; i++) {
        const int32_t index = fv_flat_int_at(details->inputs, i);
        if (is_batched(details->model, index))
            rank = (int32_t)fv_max(rank, shape_of(details->model, index).rank);
    }
    return rank;
}

static bool moves_first_axis(const fv_file_node *node)
{
    fv_view axes;
    return fv_bytes_are(node->type, "TRANSPOSE") &&
           fv_node_stored(node, fv_node_input(node, 1), &axes) && fv_shape_elements(&axes.shape) &&
           fv_view_get_int(&axes, 0);
}

static bool reduces(const fv_file_node *node)
{
    return node->rule && (node->rule->op == FV_OP_REDUCE || node->rule->op == FV_OP_SCAN);
}

static bool reduces_first_axis(const fv_file_node *node, int32_t rank)
{
    fv_view axes;
    if (!reduces(node)) return false;
    if (!fv_node_stored(node, fv_node_input(node, 1), &axes)) return true;
    for (int64_t i = 0; i < fv_shape_elements(&axes.shape); i++)
        if (fv_view_get_int(&axes, i) % rank == 0) return true;
    return false;
}

bool fv_tflite_pass_batch_on(const fv_file_node *node)
{
    const fv_tflite_operator *details = node->details;
    fv_tflite *model = details->model;
    const int32_t rank = batched_rank(details);
    if (!rank || fv_bytes_are(node->type, "SHAPE")) return false;
    const bool may_change_rank =
        reduces(node) || fv_bytes_among(node->type, "RESHAPE SQUEEZE FULLY_CONNECTED") >= 0;
    const bool mixes =
        fv_bytes_among(node->type, "GATHER_ND SCATTER_ND SPARSE_TO_DENSE WHERE "
                                   "REVERSE_SEQUENCE EMBEDDING_LOOKUP GATHER REVERSE_V2 "
                                   "BROADCAST_TO UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD") >= 0;
    bool kept = !mixes && !moves_first_axis(node) && !reduces_first_axis(node, rank);
    for (size_t i = 0; i < details->outputs.count; i++) {
        const int32_t index = fv_flat_int_at(details->outputs, i);
        if (index == FV_TFLITE_OMITTED) continue;
        const fv_shape shape = shape_of(model, index);
        kept &= leads_with_one(&shape) && (shape.rank == rank || may_change_rank);
        if (kept) model->slots[index].batched = true;
    }
    model->needs_batch_of_one |= !kept;
    return kept;
}

void fv_tflite_settle_batch(const fv_tflite *model)
{
    for (size_t i = 0; model->needs_batch_of_one && i < model->tensors.count; i++)
        if (model->slots[i].batched && model->slots[i].value != FV_NO_VALUE)
            model->import->graph->values[model->slots[i].value].shape.dims[0] = 1;
}
