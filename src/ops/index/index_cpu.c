/* Gathers, scatters and extensions of any type, by whole rows where they can be. */
#include "ops/cpu/plan.h"
#include "ops/cpu/tasks.h"
#include "ops/cpu/walk.h"
#include "ops/index/index.h"
#include "ops/move/move.h"

#include <string.h>

typedef struct index_plan {
    fv_walk walk;
    fv_lookup lookup;
    fv_kernel copy; /* of a scatter */
} index_plan;

typedef struct index_work {
    const fv_call *call;
    const fv_lookup *lookup;
} index_work;

static inline void copy_bytes(char *to, const char *from, int64_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 1)
        *to = *from;
    else
        memcpy(to, from, (size_t)bytes);
}

/* Hands on `count` adjacent elements. */
static inline void transfer(const fv_call *call, int64_t size, int64_t pick, int64_t place,
                            int64_t count)
{
    const fv_view *out = call->output, *updates = &call->inputs[2];
    if (call->op == FV_OP_GATHER) {
        copy_bytes((char *)out->data + pick * size, (char *)call->inputs[0].data + place * size,
                   count * size);
    } else if (!call->attrs->index.combines) {
        copy_bytes((char *)out->data + place * size, (char *)updates->data + pick * size,
                   count * size);
    } else if (out->dtype == FV_FLOAT32 && call->attrs->index.combination == FV_ADD) {
        for (int64_t i = 0; i < count; i++)
            ((float *)out->data)[place + i] += ((const float *)updates->data)[pick + i];
    } else {
        for (int64_t i = 0; i < count; i++)
            fv_combine_into(call->attrs->index.combination, out->data, out->dtype, place + i,
                            updates->data, updates->dtype, pick + i);
    }
}

static void visit(const void *argument, const fv_sheet *sheet)
{
    const index_work *work = argument;
    const int64_t size = (int64_t)fv_dtype_size(work->call->output->dtype);
    const int64_t *across = sheet->columns.strides;
    const bool whole = !across[FV_INDICES] && across[FV_PICKS] == 1 && across[FV_TABLE] == 1;
    const int64_t run = whole ? sheet->columns.size : 1;
    for (int64_t row = 0; row < sheet->rows.size; row++) {
        int64_t at[FV_WALK_ARRAYS];
        for (int a = 0; a < FV_WALK_ARRAYS; a++)
            at[a] = sheet->offsets[a] + row * sheet->rows.strides[a];
        for (int64_t column = 0; column < sheet->columns.size; column += run) {
            const int64_t offset = fv_look_up(work->lookup, work->call->inputs[1].data,
                                              at[FV_INDICES] + column * across[FV_INDICES]);
            if (offset >= 0)
                transfer(work->call, size, at[FV_PICKS] + column * across[FV_PICKS],
                         at[FV_TABLE] + column * across[FV_TABLE] + offset, run);
        }
    }
}

/* A scatter's updates go on one thread, in their order. */
static fv_status run_walk(const fv_call *call, const fv_step *step, fv_error *err)
{
    const index_plan *plan = step->state;
    const bool gathers = call->op == FV_OP_GATHER;
    if (!gathers) {
        const fv_call copy = fv_scatter_copy(call);
        FV_TRY(plan->copy.run(
            &copy, &(fv_step){.state = plan->copy.state, .threads = step->threads}, err));
    }
    if (plan->walk.rank)
        fv_walk_run(&plan->walk, gathers ? step->threads : NULL, 1, visit,
                    &(index_work){call, &plan->lookup});
    return FV_OK;
}

fv_status fv_index_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    const fv_indexing g = fv_indexing_of(call);
    index_plan plan = {.lookup = g.lookup};
    if (fv_shape_elements(&g.shape)) fv_walk_add(&plan.walk, (fv_walk_axis){.size = 1});
    for (int i = 0; plan.walk.rank && i < g.shape.rank; i++)
        if (g.shape.dims[i] > 1)
            fv_walk_add(&plan.walk,
                        (fv_walk_axis){g.shape.dims[i],
                                       {g.strides[0][i], g.strides[1][i], g.strides[2][i]}});
    if (call->op == FV_OP_SCATTER) {
        const fv_call copy = fv_scatter_copy(call);
        if (call->inputs[2].dtype != call->output->dtype) return FV_OK;
        FV_TRY(fv_move_plan_cpu(planner, &copy, &plan.copy, err));
    }
    const fv_kernel chosen = {fv_op_of(call->op)->name, run_walk, &plan, 0};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}

typedef struct extend_work {
    const fv_call *call;
    fv_extension axes[FV_MAX_RANK];
    int64_t strides[FV_MAX_RANK], tasks;
} extend_work;

static void extend_row(char *to, const char *from, int64_t size, int64_t length, fv_extension axis,
                       fv_border border)
{
    for (int64_t i = 0, run; i < length; i += run) {
        const int64_t source = fv_extension_source(axis, border, i);
        run = border == FV_BORDER_WRAP || i == axis.before
                  ? fv_min(axis.first + axis.kept - source, length - i)
                  : 1;
        copy_bytes(to + i * size, from + source * size, run * size);
    }
}

static void extend_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const extend_work *work = argument;
    const fv_view *out = work->call->output;
    const fv_border border = work->call->attrs->extend;
    const int last = out->shape.rank - 1;
    const int64_t size = (int64_t)fv_dtype_size(out->dtype), length = out->shape.dims[last];
    const fv_span rows = fv_span_of(fv_shape_rows(&out->shape), work->tasks, task);
    int64_t at[FV_MAX_RANK];
    fv_shape_unravel(&out->shape, rows.first * length, at);
    for (int64_t row = rows.first; row < rows.end; row++) {
        int64_t source = 0;
        for (int axis = 0; axis < last; axis++)
            source += fv_extension_source(work->axes[axis], border, at[axis]) * work->strides[axis];
        extend_row((char *)out->data + row * out->pitch * size,
                   (const char *)work->call->inputs[0].data + source * size, size, length,
                   work->axes[last], border);
        for (int axis = last - 1; axis >= 0 && ++at[axis] == out->shape.dims[axis]; axis--)
            at[axis] = 0;
    }
}

static fv_status run_extend(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const fv_shape *shape = &call->output->shape;
    extend_work work = {.call = call,
                        .tasks = fv_task_count(step->threads, fv_shape_rows(shape),
                                               (double)fv_shape_elements(shape))};
    fv_view_strides(&call->inputs[0], work.strides);
    for (int axis = 0; axis < shape->rank; axis++) work.axes[axis] = fv_extension_of(call, axis);
    fv_parallel_for(step->threads, work.tasks, extend_part, &work);
    return FV_OK;
}

fv_status fv_extend_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    (void)planner, (void)err;
    if (call->output->shape.rank) *kernel = (fv_kernel){.name = "extend", .run = run_extend};
    return FV_OK;
}
