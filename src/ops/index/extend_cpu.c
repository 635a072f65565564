/* Extensions of any type, a row at a time. */
#include "ops/cpu/tasks.h"
#include "ops/index/bytes.h"
#include "ops/index/index.h"

typedef struct extend_work {
    const fv_call *call;
    fv_extension axes[FV_MAX_RANK];
    int64_t strides[FV_MAX_RANK], tasks;
} extend_work;

static void extend_row(char *to, const char *from, int64_t size, int64_t length, fv_extension axis,
                       fv_border border)
{
    for (int64_t i = 0, run; i < length; i += run) {
        if (border == FV_BORDER_WRAP && i >= axis.kept) { /* repeat what is there, doubling it */
            const int64_t phase = i % axis.kept;
            run = fv_min(i - phase, length - i);
            fv_copy_few(to + i * size, to + phase * size, run * size);
            continue;
        }
        const int64_t source = fv_extension_source(axis, border, i);
        run = border == FV_BORDER_WRAP || i == axis.before
                  ? fv_min(axis.first + axis.kept - source, length - i)
                  : 1;
        fv_copy_few(to + i * size, from + source * size, run * size);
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
