/* Makes reshapes and concatenations cost nothing, by having their operands computed inside their
 * results. A tensor can live in one place, so any other that wants it gets a copy. */
#include "core/arith.h"
#include "graph/plan/draft.h"
#include "ops/move/move.h"

enum { HALVES_IN_16_BYTES = 8 };

bool fv_node_cuts_new_rows(const fv_draft *draft, const fv_node *node)
{
    return node->role == FV_ROLE_COMPUTED && fv_op_keeps_order(node->op) &&
           fv_shape_row_length(&node->view.shape) !=
               fv_shape_row_length(&draft->nodes[node->inputs[0]].view.shape);
}

static bool can_live_at(const fv_draft *draft, const fv_node *guest, int64_t start, int64_t pitch)
{
    const bool dense = pitch == fv_shape_row_length(&guest->view.shape);
    if (guest->role == FV_ROLE_FEED) return dense && !start;
    if (guest->narrowed && (start % HALVES_IN_16_BYTES || pitch % HALVES_IN_16_BYTES)) return false;
    return guest->role == FV_ROLE_COMPUTED && (dense || !fv_node_cuts_new_rows(draft, guest));
}

static void offer_place(fv_draft *draft, fv_id id, int32_t operand, int64_t offset, int64_t pitch)
{
    const fv_node *host = &draft->nodes[id];
    fv_node *guest = &draft->nodes[host->inputs[operand]];
    if (guest->host != FV_NO_VALUE || guest->view.dtype != host->view.dtype ||
        !fv_shape_elements(&guest->view.shape) ||
        !can_live_at(draft, guest, host->start + offset, pitch))
        return;
    guest->host = id;
    guest->operand = operand;
    guest->root = host->root;
    guest->start = host->start + offset;
    guest->view.pitch = pitch;
}

static void host_reshaped(fv_draft *draft, fv_id id)
{
    const fv_node *node = &draft->nodes[id];
    const int64_t length = fv_shape_row_length(&draft->nodes[node->inputs[0]].view.shape);
    offer_place(draft, id, 0, 0, fv_node_cuts_new_rows(draft, node) ? length : node->view.pitch);
}

/* A part is a view if it is a slice of every row, or one unbroken run of rows. */
static void host_parts(fv_draft *draft, fv_id id)
{
    const fv_node *node = &draft->nodes[id];
    const fv_shape *shape = &node->view.shape;
    const int axis = (node->attrs.concat_axis + shape->rank) % shape->rank;
    for (int outer = 0; outer < axis && axis < shape->rank - 1; outer++)
        if (shape->dims[outer] != 1) return;
    int64_t strides[FV_MAX_RANK], offset = 0;
    fv_view_strides(&node->view, strides);
    for (int32_t i = 0; i < node->input_count; i++) {
        offer_place(draft, id, i, offset, node->view.pitch);
        offset += draft->nodes[node->inputs[i]].view.shape.dims[axis] * strides[axis];
    }
}

void fv_draft_place(fv_draft *draft)
{
    for (fv_id id = 0; id < draft->count; id++) {
        fv_node *node = &draft->nodes[id];
        node->host = FV_NO_VALUE;
        node->root = id;
        if (node->narrowed) node->view.pitch = fv_round_up(node->view.pitch, HALVES_IN_16_BYTES);
    }
    /* Backwards, so that a host's own place is final before it takes guests. */
    for (fv_id id = draft->count - 1; id >= 0; id--) {
        const fv_node *node = &draft->nodes[id];
        if (node->role != FV_ROLE_COMPUTED) continue;
        if (node->op == FV_OP_CONCAT) host_parts(draft, id);
        if (fv_op_keeps_order(node->op)) host_reshaped(draft, id);
    }
}

bool fv_operand_is_in_place(const fv_draft *draft, fv_id id, int32_t operand)
{
    const fv_id input = draft->nodes[id].inputs[operand];
    return input != FV_NO_VALUE && draft->nodes[input].host == id &&
           draft->nodes[input].operand == operand;
}

bool fv_node_is_step(const fv_draft *draft, fv_id id)
{
    const fv_node *node = &draft->nodes[id];
    if (node->role != FV_ROLE_COMPUTED || !fv_shape_elements(&node->view.shape)) return false;
    if (node->op != FV_OP_CONCAT) return !fv_operand_is_in_place(draft, id, 0);
    for (int32_t i = 0; i < node->input_count; i++)
        if (!fv_operand_is_in_place(draft, id, i)) return true;
    return false;
}
