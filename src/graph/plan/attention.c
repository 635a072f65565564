/* Finds attention: a product, scales and a mask, a softmax, and a second product. The reshapes and
 * transposes that split tokens into heads and join them again become the order of its operands. */
#include "graph/plan/heads.h"

/* PyTorch guards against rows that are wholly masked with where(isnan(weights), 0, weights). */
static const fv_node *softmax_behind(const fv_draft *draft, fv_id id, bool *guarded)
{
    const fv_node *select = fv_draft_sole_producer(draft, id, FV_OP_SELECT);
    double number;
    *guarded = select && fv_match_number(draft, select->inputs[1], &number) && number == 0;
    if (*guarded) {
        const fv_node *test = &draft->nodes[select->inputs[0]];
        id = select->inputs[2];
        if (test->role != FV_ROLE_COMPUTED || test->op != FV_OP_UNARY || test->uses != 1 ||
            test->attrs.unary.kind != FV_ACT_IS_NAN || test->inputs[0] != id)
            return NULL;
    }
    const fv_node *softmax = fv_match_op(draft, id, FV_OP_SOFTMAX);
    if (!softmax || softmax->uses != 1 + *guarded || softmax->attrs.softmax.kind != FV_SOFTMAX)
        return NULL;
    const int32_t axis = softmax->attrs.softmax.axis;
    return axis == -1 || axis == softmax->view.shape.rank - 1 ? softmax : NULL;
}

typedef struct scores {
    const fv_node *product;
    fv_id mask;
    const fv_shape *shape; /* that the mask is broadcast to */
    double scale;
} scores;

static bool have_same_matrices(const fv_shape *a, const fv_shape *b)
{
    return a->rank > 1 && b->rank > 1 && fv_shape_elements(a) == fv_shape_elements(b) &&
           a->dims[a->rank - 1] == b->dims[b->rank - 1] &&
           a->dims[a->rank - 2] == b->dims[b->rank - 2];
}

static bool find_scores(const fv_draft *draft, fv_id id, const fv_shape *shape, scores *found)
{
    for (const fv_node *node; id != FV_NO_VALUE && (node = &draft->nodes[id])->uses == 1 &&
                              have_same_matrices(&node->view.shape, shape);) {
        const fv_id *terms = fv_match_binary(draft, id, FV_ADD);
        if ((found->product = fv_match_op(draft, id, FV_OP_MATMUL))) return true;
        for (int side = 0; side < 2 && terms[0] != FV_NO_VALUE; side++) {
            scores masked = {NULL, terms[!side], &node->view.shape, 1};
            if (found->mask != FV_NO_VALUE || found->scale != 1) return false;
            if (!find_scores(draft, terms[side], shape, &masked)) continue;
            *found = masked;
            return true;
        }
        id = fv_node_is_reshape(draft, node) ? node->inputs[0]
                                             : fv_match_scaled(draft, id, &found->scale);
    }
    return false;
}

static bool is_all_zeros(const fv_view *view)
{
    for (int64_t i = 0; view->constant && i < fv_shape_elements(&view->shape); i++)
        if (((const float *)view->data)[i] != 0) return false;
    return view->constant;
}

/* Gives the product's depth, unless it has vectors, is empty or broadcasts an operand. */
static bool is_plain_product(const fv_draft *draft, const fv_node *node, int64_t *depth)
{
    const fv_shape *y = &node->view.shape, *a = &draft->nodes[node->inputs[FV_MATMUL_A]].view.shape;
    const fv_shape *b = &draft->nodes[node->inputs[FV_MATMUL_B]].view.shape;
    if (a->rank < 2 || b->rank < 2 || !fv_shape_elements(y) || !fv_shape_elements(a) ||
        node->inputs[FV_MATMUL_BIAS] != FV_NO_VALUE)
        return false;
    const int64_t rows = y->dims[y->rank - 2], count = fv_shape_rows(y) / rows;
    *depth = a->dims[a->rank - 1 - node->attrs.matmul.transposes[FV_MATMUL_A]];
    return fv_shape_elements(a) == count * rows * *depth &&
           fv_shape_elements(b) == count * *depth * y->dims[y->rank - 1];
}

static void find_attention(fv_draft *draft, fv_node *node)
{
    fv_attention_attrs a = {0};
    const fv_node *softmax =
        softmax_behind(draft, node->inputs[FV_MATMUL_A], &a.zeroes_masked_rows);
    if (!softmax || node->attrs.matmul.transposes[FV_MATMUL_A]) return;
    scores found = {NULL, FV_NO_VALUE, NULL, 1};
    int64_t depth, keys;
    if (!find_scores(draft, softmax->inputs[0], &softmax->view.shape, &found) ||
        !is_plain_product(draft, found.product, &depth) || !is_plain_product(draft, node, &keys))
        return;
    const fv_shape *shape = found.shape ? found.shape : &found.product->view.shape;
    const fv_view *mask = found.mask == FV_NO_VALUE ? NULL : &draft->nodes[found.mask].view;
    if (mask && (shape->rank > 4 || fv_shape_row_length(&mask->shape) != keys)) return;
    a.keys = (int32_t)keys;
    a.depth = (int32_t)depth;
    a.value_depth = (int32_t)fv_shape_row_length(&node->view.shape);
    a.queries = (int32_t)shape->dims[shape->rank - 2];
    a.heads = shape->rank > 2 ? (int32_t)shape->dims[shape->rank - 3] : 1;
    a.batch = (int32_t)(fv_shape_rows(shape) / a.queries / a.heads);

    const fv_node *users[] = {found.product, found.product, node};
    fv_id inputs[FV_ATTENTION_OPERANDS];
    for (int i = FV_ATTENTION_Q; i <= FV_ATTENTION_V; i++) {
        const int side = i == FV_ATTENTION_Q ? FV_MATMUL_A : FV_MATMUL_B;
        const bool by_depth = users[i]->attrs.matmul.transposes[side] != (i == FV_ATTENTION_K);
        const int64_t sizes[] = {a.batch, a.heads, i == FV_ATTENTION_Q ? a.queries : a.keys,
                                 i == FV_ATTENTION_V ? a.value_depth : a.depth};
        const fv_heads given =
            fv_heads_laid_out(users[i]->inputs[side], sizes, FV_HEAD,
                              by_depth ? FV_DEPTH : FV_TOKEN, by_depth ? FV_TOKEN : FV_DEPTH);
        const fv_heads source =
            fv_heads_source(draft, given, i != FV_ATTENTION_V, &a.tokens_first[i]);
        if (source.id == FV_NO_VALUE) return;
        inputs[i] = source.id;
        found.scale *= source.scale;
    }
    inputs[FV_ATTENTION_MASK] = mask && !is_all_zeros(mask) ? found.mask : FV_NO_VALUE;
    a.scale = (float)found.scale;
    node->op = FV_OP_ATTENTION;
    node->attrs.attention = a;
    _Static_assert((int)FV_ATTENTION_OPERANDS == FV_MATMUL_OPERANDS, "they share the list");
    for (int i = 0; i < FV_ATTENTION_OPERANDS; i++) node->inputs[i] = inputs[i];
}

/* Has attention write the result of a reshape or transpose after it, if that has its tokens first.
 */
static void join_heads(fv_draft *draft, fv_id id)
{
    fv_node *node = &draft->nodes[id], *earlier = &draft->nodes[node->inputs[0]];
    for (int steps = 0; steps < 2 && earlier->uses == 1 && fv_node_is_reshape(draft, earlier);
         steps++)
        earlier = &draft->nodes[earlier->inputs[0]];
    if (!fv_draft_sole_producer(draft, (fv_id)(earlier - draft->nodes), FV_OP_ATTENTION)) return;
    fv_attention_attrs *a = &earlier->attrs.attention;
    const int64_t sizes[] = {a->batch, a->heads, a->queries, a->value_depth};
    fv_heads place = fv_heads_laid_out(id, sizes, FV_TOKEN, FV_HEAD, FV_DEPTH);
    bool turned;
    if (!fv_heads_suit_kernels(draft, &place, &turned) || !fv_heads_step_back(draft, &place) ||
        !(a->result_tokens_first ? fv_heads_in_order(&place, FV_TOKEN, FV_HEAD)
                                 : fv_heads_in_order(&place, FV_HEAD, FV_TOKEN)))
        return;
    a->result_tokens_first = true;
    fv_node_become(node, earlier);
}

void fv_draft_find_attention(fv_draft *draft)
{
    for (fv_id id = 0; id < draft->first_fetch; id++) {
        fv_node *node = &draft->nodes[id];
        if (fv_match_op(draft, id, FV_OP_MATMUL))
            find_attention(draft, node);
        else if (fv_match_op(draft, id, FV_OP_TRANSPOSE) || fv_node_is_reshape(draft, node))
            join_heads(draft, id);
    }
    fv_draft_prune(draft);
}
