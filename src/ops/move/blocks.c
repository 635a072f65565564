/* Operators that trade blocks of pixels for channels, or for images of a batch. Each is the other's
 * copy with its ends exchanged. */
#include "core/error.h"
#include "ops/move/rules.h"

static fv_status infer_depth(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const int64_t *dims = x->dims, block = call->attrs->depth_to_space.block, cells = block * block;
    const bool spreads = call->op == FV_OP_DEPTH_TO_SPACE;
    if (x->rank != 4 || block < 1 || cells > FV_MAX_ELEMENTS ||
        (spreads ? dims[3] % cells : dims[1] % block + dims[2] % block))
        return fv_fail(err, FV_ERR_ARGUMENT, "an image of %s cannot be %s blocks of %d.",
                       fv_shape_text(x).text, spreads ? "spread over" : "cut into", (int)block);
    call->output->shape =
        spreads ? FV_SHAPE(dims[0], dims[1] * block, dims[2] * block, dims[3] / cells)
                : FV_SHAPE(dims[0], dims[1] / block, dims[2] / block, dims[3] * cells);
    return FV_OK;
}

/* Appends an axis, given its strides in the tensor of whole blocks and in the other. */
static void add_axis(fv_move *move, bool spreads, int64_t size, int64_t spatial, int64_t packed)
{
    move->dims[move->rank] = size;
    move->to_strides[move->rank] = spreads ? spatial : packed;
    move->from_strides[move->rank++] = spreads ? packed : spatial;
}

static void move_depth(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    const fv_depth_to_space_attrs *attrs = &call->attrs->depth_to_space;
    const bool spreads = call->op == FV_OP_DEPTH_TO_SPACE;
    const fv_view *wide = spreads ? call->output : call->inputs;
    const fv_view *deep = spreads ? call->inputs : call->output;
    const int64_t block = attrs->block, channels = wide->shape.dims[3];
    const int64_t cell = attrs->channels_outermost ? 1 : channels;
    int64_t spatial[FV_MAX_RANK], packed[FV_MAX_RANK];
    fv_view_strides(wide, spatial);
    fv_view_strides(deep, packed);
    *move = (fv_move){0};
    add_axis(move, spreads, deep->shape.dims[0], spatial[0], packed[0]);
    for (int axis = 1; axis <= 2; axis++) {
        add_axis(move, spreads, deep->shape.dims[axis], block * spatial[axis], packed[axis]);
        add_axis(move, spreads, block, spatial[axis], axis == 1 ? block * cell : cell);
    }
    add_axis(move, spreads, channels, 1, attrs->channels_outermost ? block * block : 1);
}

static fv_status infer_batch(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const int64_t count = fv_shape_elements(&call->inputs[1].shape);
    const bool spreads = call->op == FV_OP_BATCH_TO_SPACE;
    if (count >= x->rank || x->rank + count > FV_MOVE_RANK)
        return fv_fail(err, FV_ERR_UNSUPPORTED, "it cannot have blocks along %d axes of %s.",
                       (int)count, fv_shape_text(x).text);
    int64_t *dims = call->output->shape.dims;
    for (int axis = 1; axis <= count; axis++) {
        const int64_t block = fv_view_get_int(&call->inputs[1], axis - 1);
        int64_t *shrinks = &dims[spreads ? 0 : axis], *grows = &dims[spreads ? axis : 0];
        if (block < 1 || block > FV_MAX_ELEMENTS || *shrinks % block || *grows > FV_MAX_ELEMENTS)
            return fv_fail(err, FV_ERR_ARGUMENT, "%s does not divide by a block of %lld.",
                           fv_shape_text(x).text, (long long)block);
        *shrinks /= block;
        *grows *= block;
    }
    return FV_OK;
}

/* The place within a block counts for more in the batch than the image does. */
static void move_batch(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    const bool spreads = call->op == FV_OP_BATCH_TO_SPACE;
    const fv_view *wide = spreads ? call->output : call->inputs;
    const fv_view *many = spreads ? call->inputs : call->output;
    const int64_t count = fv_shape_elements(&call->inputs[1].shape);
    int64_t spatial[FV_MAX_RANK], packed[FV_MAX_RANK], images = many->shape.dims[0];
    fv_view_strides(wide, spatial);
    fv_view_strides(many, packed);
    *move = (fv_move){0};
    for (int axis = 0; axis < wide->shape.rank; axis++) {
        if (!axis || axis > count) {
            add_axis(move, spreads, wide->shape.dims[axis], spatial[axis], packed[axis]);
            continue;
        }
        const int64_t block = fv_view_get_int(&call->inputs[1], axis - 1);
        images /= block;
        add_axis(move, spreads, many->shape.dims[axis], block * spatial[axis], packed[axis]);
        add_axis(move, spreads, block, spatial[axis], images * packed[0]);
    }
}

const fv_op fv_op_depth_to_space = FV_MOVING_OP("depth to space", 1, 1, 0, infer_depth, move_depth);
const fv_op fv_op_space_to_depth = FV_MOVING_OP("space to depth", 1, 1, 0, infer_depth, move_depth);
const fv_op fv_op_batch_to_space =
    FV_MOVING_OP("batch to space", 2, 2, 1 << 1, infer_batch, move_batch);
const fv_op fv_op_space_to_batch =
    FV_MOVING_OP("space to batch", 2, 2, 1 << 1, infer_batch, move_batch);
