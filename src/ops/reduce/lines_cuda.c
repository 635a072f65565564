/* Operators that work along lines. The quick kernels take floats whose lines have one stride. */
#include "ops/reduce/lines_cuda.h"

#include "ops/cpu/plan.h"
#include "ops/cuda/launch.h"
#include "ops/reduce/reduce.h"

extern const fv_cuda_module fv_module_lines, fv_module_lines_exact;

enum { BLOCK_BITS = 8, STEPS_OF_A_THREAD = 4, ENOUGH_BLOCKS = 128 };
_Static_assert(1 << BLOCK_BITS == FV_OP_THREADS, "teams fill a block");

/* The quick kernels of one operator, by the width of a pack over 4. */
typedef struct kernel_names {
    const char *rows[3], *columns[3];
} kernel_names;

static const kernel_names reduce_names = {
    {"fv_reduce_1", "fv_reduce_rows_4", "fv_reduce_rows_8"},
    {"fv_reduce_1", "fv_reduce_columns_4", "fv_reduce_columns_8"}};
static const kernel_names softmax_names = {{"fv_softmax_1", "fv_softmax_4", "fv_softmax_8"},
                                           {"fv_softmax_1"}};
static const kernel_names layer_norm_names = {
    {"fv_layer_norm_1", "fv_layer_norm_4", "fv_layer_norm_8"}, {"fv_layer_norm_1"}};

static const kernel_names *quick_kernels(const fv_call *call, const fv_lines *lines)
{
    for (int32_t i = 0; i < (call->op == FV_OP_LAYER_NORM ? 3 : 1); i++) {
        const fv_dtype dtype = call->inputs[i].dtype;
        if (dtype && dtype != FV_FLOAT32 && dtype != FV_FLOAT16) return NULL;
    }
    if (lines->along.rank > 1 || !lines->along.count) return NULL;
    switch (call->op) {
    case FV_OP_REDUCE:
        return call->attrs->reduce.kind < FV_REDUCE_LOG_SUM_EXP ? &reduce_names : NULL;
    case FV_OP_SOFTMAX: return call->attrs->softmax.kind != FV_HARDMAX ? &softmax_names : NULL;
    case FV_OP_LAYER_NORM: return &layer_norm_names;
    default: return NULL;
    }
}

static fv_walk walk_of(const fv_line_axes *axes, int32_t width)
{
    fv_walk walk = {.count = (uint32_t)(axes->count / width), .rank = axes->rank};
    for (int32_t i = 0; i < axes->rank; i++, width = 1) {
        const int32_t from = axes->rank - 1 - i;
        walk.axes[i].size = fv_divisor_of(fv_max(axes->dims[from] / width, 1));
        walk.axes[i].strides[FV_LINE_Y] = axes->strides[from].y * width;
        walk.axes[i].strides[FV_LINE_X] = axes->strides[from].x * width;
    }
    return walk;
}

static bool is_aligned(const fv_view *view, int64_t offsets, int32_t width)
{
    const int64_t size = (int64_t)fv_dtype_size(view->dtype);
    return !size || ((uintptr_t)view->data | (uint64_t)(offsets * size)) %
                            (uint64_t)fv_min(16, width * size) ==
                        0;
}

/* Whether the innermost of `packed` can go by packs, wherever all the other axes put them. */
static bool can_pack(const fv_call *call, const fv_line_axes *packed, const fv_line_axes *other,
                     bool packs_y, int32_t width)
{
    const int32_t last = packed->rank - 1;
    fv_places offsets = {0, 0};
    for (int32_t i = 0; i < last + (other->count > 1 ? other->rank : 0); i++) {
        const fv_places stride = i < last ? packed->strides[i] : other->strides[i - last];
        offsets = (fv_places){offsets.x | stride.x, offsets.y | stride.y};
    }
    if (call->op == FV_OP_LAYER_NORM &&
        !(is_aligned(&call->inputs[1], 0, width) && is_aligned(&call->inputs[2], 0, width)))
        return false;
    return packed->dims[last] % width == 0 && packed->strides[last].x == 1 &&
           is_aligned(&call->inputs[0], offsets.x, width) &&
           (!packs_y ||
            (packed->strides[last].y == 1 && is_aligned(call->output, offsets.y, width)));
}

static int32_t bits_for(int64_t count)
{
    int32_t bits = 0;
    while (bits < BLOCK_BITS && INT64_C(1) << bits < count) bits++;
    return bits;
}

/* Where lines are not rows, neighbouring threads take neighbouring lines, so that they read
 * neighbouring elements; but no more of them than leaves the GPU enough blocks. */
static void form_teams(fv_lines_args *args, bool rows)
{
    const int32_t wanted = bits_for(fv_ceil_div(args->along.count, STEPS_OF_A_THREAD));
    int32_t side = rows ? 0 : (int32_t)fv_min(bits_for(args->across.count), 5);
    while (side > 1 && wanted + side > BLOCK_BITS && args->across.count >> side < ENOUGH_BLOCKS)
        side--;
    args->team_bits = args->op == FV_OP_SCAN ? 0 : (int32_t)fv_min(wanted, BLOCK_BITS - side);
    args->team_shift = rows ? 0 : BLOCK_BITS - args->team_bits;
}

static fv_lines_args describe(const fv_call *call, const fv_step *step)
{
    const fv_attrs *attrs = call->attrs;
    fv_lines_args args = {.x = fv_rows_of(&call->inputs[0]),
                          .y = fv_rows_of(call->output),
                          .x_type = call->inputs[0].dtype,
                          .y_type = call->output->dtype,
                          .op = call->op,
                          .overflow = step->overflow};
    args.y.aligned = true; /* enough for the width that is chosen */
    if (call->op == FV_OP_REDUCE) args.reduce = attrs->reduce;
    if (call->op == FV_OP_SCAN) args.scan = attrs->scan;
    if (call->op == FV_OP_SOFTMAX) args.softmax = attrs->softmax.kind;
    if (call->op == FV_OP_LRN) args.lrn = attrs->lrn;
    if (call->op != FV_OP_LAYER_NORM) return args;
    args.epsilon = attrs->layer_norm.epsilon;
    args.scale_type = call->inputs[1].dtype;
    args.bias_type = call->inputs[2].dtype;
    if (args.scale_type) args.scale = fv_rows_of(&call->inputs[1]);
    if (args.bias_type) args.bias = fv_rows_of(&call->inputs[2]);
    return args;
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_lines *lines = step->state;
    const bool rows = lines->along.strides[lines->along.rank - 1].x == 1;
    const kernel_names *quick = quick_kernels(call, lines);
    const char *const *names = !quick ? NULL : rows ? quick->rows : quick->columns;
    int32_t width = !names || !names[1] ? 1 : call->inputs[0].dtype == FV_FLOAT16 ? 8 : 4;
    while (width > 1 &&
           !(rows ? can_pack(call, &lines->along, &lines->across, call->op != FV_OP_REDUCE, width)
                  : can_pack(call, &lines->across, &lines->along, true, width)))
        width = width > 4 ? 4 : 1;

    fv_lines_args args = describe(call, step);
    args.length = (int32_t)lines->along.count;
    args.along = walk_of(&lines->along, rows ? width : 1);
    args.across = walk_of(&lines->across, rows ? 1 : width);
    form_teams(&args, rows);
    const fv_cuda_kernel kernel = fv_kernel_over(names ? &fv_module_lines : &fv_module_lines_exact,
                                                 names ? names[width / 4] : "fv_lines_exact",
                                                 (int64_t)args.across.count << args.team_bits);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

fv_status fv_lines_plan_cuda(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    const fv_lines lines = fv_lines_of(call, fv_call_axes(call));
    const char *name = quick_kernels(call, &lines) ? "lines_cuda" : "exact_lines_cuda";
    return fv_kernel_keep(planner, (fv_kernel){name, run, &lines, 0}, sizeof lines, kernel, err);
}
