/* Extensions of any type, a few rows at a time, as all rows are made of the same runs. */
#include "ops/cpu/tasks.h"
#include "ops/index/bytes.h"
#include "ops/index/index.h"

enum { BATCH_ROWS = 32, BATCH_BYTES = 16 * 1024, LEAST_REPEAT_BYTES = 256 };

typedef struct extend_work {
    const fv_call *call;
    fv_extension axes[FV_MAX_RANK];
    int64_t strides[FV_MAX_RANK], tasks;
} extend_work;

typedef struct row_batch {
    char *to;
    const char *from[BATCH_ROWS];
    int64_t count, pitch; /* in bytes */
} row_batch;

/* In two pieces of a constant size, which may overlap. */
static inline void copy_ends(char *to, const char *from, int64_t bytes, int64_t piece)
{
    memcpy(to, from, (size_t)piece);
    memcpy(to + bytes - piece, from + bytes - piece, (size_t)piece);
}

/* From each row's input or, if it `repeats`, from the row itself. Places are in bytes. */
static void copy_run(const row_batch *rows, int64_t place, int64_t source, int64_t bytes,
                     bool repeats)
{
    char *row = rows->to;
    const int64_t count = rows->count, pitch = rows->pitch;
#define EACH_ROW(copy)                                               \
    for (int64_t i = 0; i < count; i++, row += pitch) {              \
        const char *from = (repeats ? row : rows->from[i]) + source; \
        copy;                                                        \
    }
    if (bytes == 4)
        EACH_ROW(memcpy(row + place, from, 4))
    else if (bytes >= 8 && bytes < 16)
        EACH_ROW(copy_ends(row + place, from, bytes, 8))
    else if (bytes >= 16 && bytes <= 32)
        EACH_ROW(copy_ends(row + place, from, bytes, 16))
    else
        EACH_ROW(fv_copy_few(row + place, from, bytes))
#undef EACH_ROW
}

static void extend_rows(const row_batch *rows, int64_t size, int64_t length, fv_extension axis,
                        fv_border border)
{
    for (int64_t i = 0, run; i < length; i += run) {
        if (border == FV_BORDER_WRAP && i >= axis.kept) { /* repeat what is there, doubling it */
            const int64_t phase = i % axis.kept;
            run = fv_min(i - phase, length - i);
            copy_run(rows, i * size, phase * size, run * size, true);
            continue;
        }
        const int64_t source = fv_extension_source(axis, border, i);
        run = border == FV_BORDER_WRAP || i == axis.before
                  ? fv_min(axis.first + axis.kept - source, length - i)
                  : 1;
        copy_run(rows, i * size, source * size, run * size, false);
    }
}

/* Goes through the rows of the output. */
typedef struct cursor {
    int64_t at[FV_MAX_RANK];
    int64_t sources[FV_MAX_RANK]; /* what the axes before each one add to the input's offset */
} cursor;

static void find_sources(const extend_work *work, cursor *c, int axis)
{
    for (; axis + 1 < work->call->output->shape.rank; axis++)
        c->sources[axis + 1] =
            c->sources[axis] + work->strides[axis] * fv_extension_source(work->axes[axis],
                                                                         work->call->attrs->extend,
                                                                         c->at[axis]);
}

/* No further than to the start of the next matrix. */
static void advance(const extend_work *work, cursor *c, int64_t rows)
{
    const fv_shape *shape = &work->call->output->shape;
    int axis = shape->rank - 2;
    for (; axis >= 0 && (c->at[axis] += rows) == shape->dims[axis]; axis--, rows = 1)
        c->at[axis] = 0;
    if (axis >= 0) find_sources(work, c, axis);
}

static void extend_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const extend_work *work = argument;
    const fv_view *out = work->call->output;
    const fv_border border = work->call->attrs->extend;
    const int last = out->shape.rank - 1, down = (int)fv_max(last - 1, 0);
    const int64_t size = (int64_t)fv_dtype_size(out->dtype), length = out->shape.dims[last];
    const int64_t most = fv_clamp(BATCH_BYTES / (length * size), 1, BATCH_ROWS);
    const int64_t height = out->shape.dims[down], period = work->axes[down].kept;
    const bool rows_repeat = border == FV_BORDER_WRAP && last && out->pitch == length &&
                             period < height && period * length * size >= LEAST_REPEAT_BYTES;
    const fv_span rows = fv_span_of(fv_shape_rows(&out->shape), work->tasks, task);
    cursor c = {0};
    fv_shape_unravel(&out->shape, rows.first * length, c.at);
    find_sources(work, &c, 0);
    row_batch batch = {.pitch = out->pitch * size};
    for (int64_t row = rows.first; row < rows.end; row += batch.count) {
        const int64_t made =
            fv_min(c.at[down], row - rows.first); /* of this matrix, by this task */
        batch.to = (char *)out->data + row * batch.pitch;
        batch.count = rows_repeat ? fv_min(rows.end - row, height - c.at[down]) : rows.end - row;
        if (rows_repeat && made >= period) {
            const int64_t back = made - made % period;
            batch.count = fv_min(batch.count, back);
            memcpy(batch.to, batch.to - back * batch.pitch, (size_t)(batch.count * batch.pitch));
            advance(work, &c, batch.count);
            continue;
        }
        batch.count = fv_min(batch.count, rows_repeat ? fv_min(most, period - made) : most);
        for (int64_t i = 0; i < batch.count; i++, advance(work, &c, 1))
            batch.from[i] = (const char *)work->call->inputs[0].data + c.sources[last] * size;
        extend_rows(&batch, size, length, work->axes[last], border);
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
