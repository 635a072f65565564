#include "graph/plan/heads.h"

#include "ops/move/move.h"

fv_heads fv_heads_laid_out(fv_id id, const int64_t sizes[FV_HEAD_AXES], int outer, int middle,
                           int inner)
{
    fv_heads place = {id, {sizes[0], sizes[1], sizes[2], sizes[3]}, .scale = 1};
    place.steps[inner] = 1;
    place.steps[middle] = sizes[inner];
    place.steps[outer] = sizes[inner] * sizes[middle];
    place.steps[FV_ITEM] = sizes[inner] * sizes[middle] * sizes[outer];
    return place;
}

bool fv_heads_in_order(const fv_heads *place, int outer, int middle)
{
    const fv_heads plain = fv_heads_laid_out(place->id, place->sizes, outer, middle, FV_DEPTH);
    for (int axis = 0; axis < FV_HEAD_AXES; axis++)
        if (place->sizes[axis] > 1 && place->steps[axis] != plain.steps[axis]) return false;
    return true;
}

bool fv_heads_suit_kernels(const fv_draft *draft, const fv_heads *place, bool *tokens_first)
{
    const int64_t row = fv_shape_row_length(&draft->nodes[place->id].view.shape);
    *tokens_first = row != place->sizes[FV_DEPTH] || !fv_heads_in_order(place, FV_HEAD, FV_TOKEN);
    return (row == place->sizes[FV_DEPTH] ||
            row == place->sizes[FV_HEAD] * place->sizes[FV_DEPTH]) &&
           (!*tokens_first || fv_heads_in_order(place, FV_TOKEN, FV_HEAD));
}

/* Each of the layout's axes must lie within one of the transpose's. */
static bool undo_transpose(const fv_draft *draft, const fv_node *node, fv_heads *place)
{
    const fv_shape *shape = &node->view.shape;
    const fv_transpose_attrs *order = &node->attrs.transpose;
    int64_t after[FV_MAX_RANK], before[FV_MAX_RANK];
    fv_view_strides(&node->view, after);
    fv_view_strides(&draft->nodes[node->inputs[0]].view, before);
    for (int axis = 0; axis < FV_HEAD_AXES; axis++) {
        if (place->sizes[axis] == 1) continue;
        int64_t *step = &place->steps[axis];
        int own = 0;
        while (after[own] > *step) own++;
        if (*step % after[own] || after[own] * shape->dims[own] % (*step * place->sizes[axis]))
            return false;
        *step = *step / after[own] * before[order->rank ? order->axes[own] : shape->rank - 1 - own];
    }
    return true;
}

fv_id fv_match_scaled(const fv_draft *draft, fv_id id, double *scale)
{
    double number;
    const fv_id *quotient = fv_match_binary(draft, id, FV_DIVIDE);
    if (fv_match_number(draft, quotient[1], &number)) {
        *scale /= number;
        return quotient[0];
    }
    const fv_id *product = fv_match_binary(draft, id, FV_MULTIPLY);
    for (int side = 0; side < 2; side++)
        if (fv_match_number(draft, product[side], &number)) {
            *scale *= number;
            return product[!side];
        }
    return FV_NO_VALUE;
}

bool fv_node_is_reshape(const fv_draft *draft, const fv_node *node)
{
    return node->role == FV_ROLE_COMPUTED && fv_op_keeps_order(node->op) &&
           draft->nodes[node->inputs[0]].view.dtype == node->view.dtype;
}

bool fv_heads_step_back(const fv_draft *draft, fv_heads *place)
{
    const fv_node *node = &draft->nodes[place->id];
    if (fv_node_is_reshape(draft, node) ||
        (fv_match_op(draft, place->id, FV_OP_TRANSPOSE) && undo_transpose(draft, node, place)))
        place->id = node->inputs[0];
    else
        place->id = fv_match_scaled(draft, place->id, &place->scale);
    return place->id != FV_NO_VALUE;
}

fv_heads fv_heads_source(const fv_draft *draft, fv_heads place, bool may_scale, bool *tokens_first)
{
    enum { MOST_STEPS = 12 };
    fv_heads best = {.id = FV_NO_VALUE};
    for (int steps = 0; steps < MOST_STEPS && (may_scale || place.scale == 1); steps++) {
        bool turned;
        if (fv_heads_suit_kernels(draft, &place, &turned)) {
            best = place;
            *tokens_first = turned;
        }
        if (!fv_heads_step_back(draft, &place)) break;
    }
    return best;
}
