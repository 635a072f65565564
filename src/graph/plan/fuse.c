/* Fusion. A node that can be folded into the producer of its operand becomes that producer, with
 * more to do; so the work happens at the later place, where every operand is ready. */
#include "graph/plan/draft.h"
#include "ops/matmul/matmul.h"
#include "ops/move/move.h"
#include "ops/pool/pool.h"
#include "ops/resize/resize.h"

enum { MAX_FUSED_PADDING = 1 << 10 };

/* The node behind an operand, if it is a float32 `op`. */
static fv_node *producer(const fv_draft *draft, fv_id id, fv_op_kind op)
{
    if (id == FV_NO_VALUE) return NULL;
    fv_node *node = &draft->nodes[id];
    return node->role == FV_ROLE_COMPUTED && node->op == op && node->view.dtype == FV_FLOAT32
               ? node
               : NULL;
}

fv_node *fv_draft_sole_producer(const fv_draft *draft, fv_id id, fv_op_kind op)
{
    fv_node *node = producer(draft, id, op);
    return node && node->uses == 1 ? node : NULL;
}

/* A convolution that has not got to its activation yet. */
static fv_node *open_conv(const fv_draft *draft, fv_id id)
{
    fv_node *conv = fv_draft_sole_producer(draft, id, FV_OP_CONV);
    return conv && conv->attrs.conv.activation.kind == FV_ACT_NONE && !conv->attrs.conv.max_pool
               ? conv
               : NULL;
}

/* Likewise a product of matrices. */
static fv_node *open_product(const fv_draft *draft, fv_id id)
{
    fv_node *product = fv_draft_sole_producer(draft, id, FV_OP_MATMUL);
    return product && product->attrs.matmul.activation.kind == FV_ACT_NONE &&
                   draft->nodes[product->inputs[FV_MATMUL_A]].view.shape.rank > 1 &&
                   draft->nodes[product->inputs[FV_MATMUL_B]].view.shape.rank > 1
               ? product
               : NULL;
}

void fv_node_become(fv_node *node, fv_node *earlier)
{
    node->op = earlier->op;
    node->attrs = earlier->attrs;
    node->inputs = earlier->inputs;
    node->input_count = earlier->input_count;
    if (earlier->name) node->name = earlier->name;
    earlier->role = FV_ROLE_NONE;
}

/* Gives the amounts, if the operand is an image with zeros added round it. */
static const fv_node *zero_padding(const fv_draft *draft, fv_id id, int64_t amounts[4][2])
{
    const fv_node *pad = producer(draft, id, FV_OP_PAD);
    if (!pad || pad->view.shape.rank != 4 ||
        !fv_shape_elements(&draft->nodes[pad->inputs[0]].view.shape) ||
        (pad->inputs[2] != FV_NO_VALUE && fv_view_get(&draft->nodes[pad->inputs[2]].view, 0) != 0))
        return NULL;
    for (int axis = 0; axis < 4; axis++)
        for (int side = 0; side < 2; side++) {
            amounts[axis][side] = fv_pad_amount(&draft->nodes[pad->inputs[1]].view, axis, side);
            if (amounts[axis][side] < 0 || amounts[axis][side] > MAX_FUSED_PADDING) return NULL;
        }
    return amounts[0][0] || amounts[0][1] ? NULL : pad;
}

static void skip_over(fv_draft *draft, fv_id *operand)
{
    fv_node *skipped = &draft->nodes[*operand];
    *operand = skipped->inputs[0];
    if (--skipped->uses) draft->nodes[*operand].uses++;
}

static void fuse_padding(fv_draft *draft, fv_node *conv)
{
    int64_t amounts[4][2];
    if (!zero_padding(draft, conv->inputs[FV_CONV_X], amounts) || amounts[3][0] || amounts[3][1])
        return;
    const fv_call call = fv_draft_call(draft, conv);
    const fv_conv_geometry geometry = fv_conv_geometry_of(&call);
    fv_window *window = &conv->attrs.conv.window;
    window->padding = FV_PAD_EXPLICIT;
    for (int axis = 0; axis < 2; axis++) {
        const fv_sweep *sweep = axis ? &geometry.x : &geometry.y;
        window->pads[axis][0] = sweep->before + (int32_t)amounts[1 + axis][0];
        window->pads[axis][1] = sweep->after + (int32_t)amounts[1 + axis][1];
    }
    skip_over(draft, &conv->inputs[FV_CONV_X]);
}

static fv_activation *activation_of(fv_node *node)
{
    if (node->op == FV_OP_CONV) return &node->attrs.conv.activation;
    if (node->op == FV_OP_MATMUL) return &node->attrs.matmul.activation;
    if (node->op == FV_OP_BINARY) return &node->attrs.binary.activation;
    return &node->attrs.normalize.activation;
}

static bool suits_epilogues(const fv_draft *draft, fv_activation activation)
{
    return draft->planner.context->cuda ? fv_conv_activates_on_cuda(activation)
                                        : activation.kind <= FV_ACT_LAST_QUICK;
}

static void fuse_activation(fv_draft *draft, fv_node *node, fv_activation activation)
{
    fv_node *earlier = open_conv(draft, node->inputs[0]);
    if (!earlier) earlier = open_product(draft, node->inputs[0]);
    const bool has_epilogue = earlier;
    if (!earlier) earlier = fv_draft_sole_producer(draft, node->inputs[0], FV_OP_BINARY);
    if (!earlier) earlier = fv_draft_sole_producer(draft, node->inputs[0], FV_OP_NORMALIZE);
    if (!earlier || activation_of(earlier)->kind != FV_ACT_NONE ||
        !(has_epilogue ? suits_epilogues(draft, activation) : fv_activation_is_fusable(activation)))
        return;
    *activation_of(earlier) = activation;
    fv_node_become(node, earlier);
}

static void fuse_slopes(fv_draft *draft, fv_node *node)
{
    const fv_view *slopes = &draft->nodes[node->inputs[1]].view;
    if (!slopes->constant || slopes->dtype != FV_FLOAT32 || fv_shape_rows(&slopes->shape) != 1 ||
        !fv_shape_equal(&draft->nodes[node->inputs[0]].view.shape, &node->view.shape))
        return;
    if (fv_shape_elements(&slopes->shape) == 1) {
        const float slope = (float)fv_view_get(slopes, 0);
        fuse_activation(draft, node, (fv_activation){FV_ACT_LEAKY_RELU, slope, 0});
        return;
    }
    fv_node *conv = open_conv(draft, node->inputs[0]);
    if (!conv) return;
    conv->attrs.conv.activation.kind = FV_ACT_LEAKY_RELU;
    conv->inputs[FV_CONV_SLOPES] = node->inputs[1];
    fv_node_become(node, conv);
}

/* Whether it repeats each pixel twice both ways, as a feature pyramid does. */
static bool doubles_pixels(const fv_draft *draft, fv_node *resize)
{
    const fv_call call = fv_draft_call(draft, resize);
    if (!fv_resize_is_plain(&call) || !fv_is_nearest(resize->attrs.resize.interpolation))
        return false;
    for (int index = 1; index <= 2; index++) {
        const fv_resize_axis axis = fv_resize_axis_of(&call, index);
        if (axis.out != 2 * (int64_t)axis.in) return false;
        for (int32_t i = 0; i < axis.out; i++)
            if (fv_resize_taps_at(axis, i).first != i / 2) return false;
    }
    return true;
}

static void fuse_doubling(fv_draft *draft, fv_node *conv)
{
    fv_id *residual = &conv->inputs[FV_CONV_RESIDUAL];
    fv_node *resize = fv_draft_sole_producer(draft, *residual, FV_OP_RESIZE);
    if (!draft->planner.context->cuda || !resize || !doubles_pixels(draft, resize)) return;
    const fv_call call = fv_draft_call(draft, conv);
    if (fv_conv_takes_coarse_residual_on_cuda(&draft->planner, &call)) skip_over(draft, residual);
}

static bool fuse_residual(fv_draft *draft, fv_node *sum, int side)
{
    fv_node *conv = open_conv(draft, sum->inputs[side]);
    const fv_view *other = &draft->nodes[sum->inputs[!side]].view;
    if (!conv || conv->inputs[FV_CONV_RESIDUAL] != FV_NO_VALUE || other->constant ||
        other->dtype != FV_FLOAT32 || !fv_shape_equal(&other->shape, &conv->view.shape))
        return false;
    fv_id *residual = &conv->inputs[FV_CONV_RESIDUAL];
    *residual = sum->inputs[!side];
    int64_t added[4][2];
    if (zero_padding(draft, *residual, added) &&
        !(added[1][0] | added[1][1] | added[2][0] | added[2][1] | added[3][0]))
        skip_over(draft, residual);
    else
        fuse_doubling(draft, conv);
    fv_node_become(sum, conv);
    return true;
}

/* Makes the other term a product's bias, or its residual. */
static bool fuse_term(fv_draft *draft, fv_node *sum, int side)
{
    fv_node *product = open_product(draft, sum->inputs[side]);
    const fv_shape *other = &draft->nodes[sum->inputs[!side]].view.shape;
    if (!product || !fv_shape_equal(&product->view.shape, &sum->view.shape)) return false;
    const bool is_bias = product->inputs[FV_MATMUL_BIAS] == FV_NO_VALUE &&
                         fv_shape_rows(other) == 1 &&
                         fv_shape_row_length(other) == fv_shape_row_length(&sum->view.shape);
    fv_id *term = &product->inputs[is_bias ? FV_MATMUL_BIAS : FV_MATMUL_RESIDUAL];
    if (*term != FV_NO_VALUE || (!is_bias && (draft->nodes[sum->inputs[!side]].view.constant ||
                                              !fv_shape_equal(other, &sum->view.shape))))
        return false;
    *term = sum->inputs[!side];
    fv_node_become(sum, product);
    return true;
}

/* For a convolution that is being trained. A constant one got its bias when it was prepared. */
static bool fuse_bias(fv_draft *draft, fv_node *sum, int side)
{
    fv_node *conv = open_conv(draft, sum->inputs[side]);
    const fv_view *bias = &draft->nodes[sum->inputs[!side]].view;
    if (!conv || conv->inputs[FV_CONV_BIAS] != FV_NO_VALUE || bias->dtype != FV_FLOAT32 ||
        draft->nodes[conv->inputs[FV_CONV_FILTER]].view.constant ||
        !fv_shape_equal(&bias->shape, &FV_SHAPE(conv->view.shape.dims[3])))
        return false;
    conv->inputs[FV_CONV_BIAS] = sum->inputs[!side];
    fv_node_become(sum, conv);
    return true;
}

static void fuse_binary(fv_draft *draft, fv_node *node)
{
    if (node->attrs.binary.activation.kind != FV_ACT_NONE) return;
    if (node->attrs.binary.kind == FV_PRELU)
        fuse_slopes(draft, node);
    else if (node->attrs.binary.kind == FV_ADD)
        for (int side = 1; side >= 0; side--)
            if (fuse_bias(draft, node, side) || fuse_residual(draft, node, side) ||
                fuse_term(draft, node, side))
                break;
}

static bool halves_by_maximum(const fv_call *pool)
{
    for (int axis = 0; axis < 2; axis++) {
        const fv_sweep sweep = fv_pool_sweep(pool, axis);
        if (sweep.taps != 2 || sweep.stride != 2 || sweep.dilation != 1 || sweep.before ||
            sweep.in != 2 * sweep.out)
            return false;
    }
    return !pool->attrs->pool.average;
}

static void fuse_pool(fv_draft *draft, fv_node *pool)
{
    fv_node *conv = fv_draft_sole_producer(draft, pool->inputs[0], FV_OP_CONV);
    fv_call call = fv_draft_call(draft, pool);
    if (!conv || conv->attrs.conv.max_pool || !halves_by_maximum(&call)) return;
    fv_conv_pools_fn *pools =
        draft->planner.context->cuda ? fv_conv_pools_on_cuda : fv_conv_pools_on_cpu;
    call = fv_draft_call(draft, conv);
    if (!pools(&draft->planner, &call)) return;
    conv->attrs.conv.max_pool = true;
    fv_node_become(pool, conv);
}

/* A slice of everything, or a transpose that only moves axes of one element, need not copy. */
static void drop_idle_move(const fv_draft *draft, fv_node *node)
{
    const fv_call call = fv_draft_call(draft, node);
    const int64_t elements = fv_shape_elements(&node->view.shape);
    fv_move move;
    if (elements != fv_shape_elements(&call.inputs[0].shape) || !fv_move_at(&call, 0, &move) ||
        move.rank != 1 || move.dims[0] != elements || move.from_strides[0] != 1)
        return;
    node->op = FV_OP_IDENTITY;
    node->input_count = 1;
}

void fv_draft_fuse(fv_draft *draft)
{
    for (fv_node *node = draft->nodes; node < draft->nodes + draft->count; node++) {
        if (node->role != FV_ROLE_COMPUTED || node->view.dtype != FV_FLOAT32) continue;
        switch (node->op) {
        case FV_OP_CONV: fuse_padding(draft, node); break;
        case FV_OP_UNARY: fuse_activation(draft, node, node->attrs.unary); break;
        case FV_OP_BINARY: fuse_binary(draft, node); break;
        case FV_OP_POOL: fuse_pool(draft, node); break;
        case FV_OP_SLICE:
        case FV_OP_TRANSPOSE: drop_idle_move(draft, node); break;
        default: break;
        }
    }
    fv_draft_prune(draft);
}
