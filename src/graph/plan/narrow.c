/* Chooses which tensors are float16: the feature maps inside a network. Images of a few channels,
 * vectors and whatever is only copied on its way to a result stay float32, so the last layer's sums
 * reach the caller unrounded. */
#include "core/error.h"
#include "graph/plan/draft.h"
#include "ops/conv/conv.h"

enum { IMAGE_CHANNELS = 4 };

static bool is_feature_map(const fv_view *view)
{
    return view->shape.rank == 4 && view->shape.dims[3] > IMAGE_CHANNELS;
}

/* A convolution's vectors are read as float32. */
static bool wants_wide_operand(const fv_node *node, int32_t operand)
{
    if (fv_op_of(node->op)->moves) return !node->narrowed;
    return node->op == FV_OP_CONV && operand != FV_CONV_X && operand != FV_CONV_RESIDUAL;
}

static void choose_types(fv_draft *draft)
{
    for (fv_id id = draft->count - 1; id >= 0; id--) {
        fv_node *node = &draft->nodes[id];
        if (node->role != FV_ROLE_COMPUTED) continue;
        node->narrowed = node->view.dtype == FV_FLOAT32 && is_feature_map(&node->view) &&
                         !node->is_fetch && !node->must_stay_wide &&
                         !fv_node_cuts_new_rows(draft, node);
        if (node->narrowed) node->view.dtype = FV_FLOAT16;
        for (int32_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] != FV_NO_VALUE && wants_wide_operand(node, i))
                draft->nodes[node->inputs[i]].must_stay_wide = true;
    }
}

static bool needs_narrow_copy(const fv_node *node, int32_t operand, const fv_node *input)
{
    if (input->narrowed || fv_op_of(node->op)->moves ||
        fv_operand_in(fv_op_of(node->op)->static_operands, operand))
        return false;
    if (input->view.dtype == FV_FLOAT16) return true; /* the caller's, without a kernel's pitch */
    return node->op == FV_OP_CONV && input->view.dtype == FV_FLOAT32 &&
           (operand == FV_CONV_RESIDUAL || (operand == FV_CONV_X && is_feature_map(&input->view)));
}

static fv_status use_narrow_copy(fv_draft *draft, fv_id *operand, fv_error *err)
{
    const fv_node *wide = &draft->nodes[*operand];
    fv_node *copy = &draft->nodes[*operand + 1];
    if (copy->role == FV_ROLE_NONE)
        *copy = (fv_node){.role = FV_ROLE_COMPUTED,
                          .name = wide->name,
                          .view = fv_view_dense(FV_FLOAT16, &wide->view.shape, NULL),
                          .op = FV_OP_CAST,
                          .attrs.cast = FV_FLOAT16,
                          .inputs = fv_region_copy(&draft->passing, operand, sizeof *operand),
                          .input_count = 1,
                          .narrowed = true};
    ++*operand;
    return copy->inputs ? FV_OK : fv_fail_memory(err);
}

fv_status fv_draft_narrow(fv_draft *draft, fv_error *err)
{
    if (draft->planner.precision != FV_PRECISION_FLOAT16) return FV_OK;
    choose_types(draft);
    for (fv_node *node = draft->nodes; node < draft->nodes + draft->count; node++)
        for (int32_t i = 0; node->role == FV_ROLE_COMPUTED && i < node->input_count; i++) {
            fv_id *operand = &node->inputs[i];
            if (*operand != FV_NO_VALUE && needs_narrow_copy(node, i, &draft->nodes[*operand]))
                FV_TRY(use_narrow_copy(draft, operand, err));
        }
    fv_draft_prune(draft);
    return FV_OK;
}
