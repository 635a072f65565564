/* Any group of elements follows from the key and the counter alone, so the reference and both
 * kernels differ only in who makes which. */
#include "ops/random/random.h"

#include "ops/cpu/plan.h"
#include "ops/cpu/tasks.h"
#include "ops/cuda/launch.h"
#include "ops/move/rules.h"
#include "ops/random/philox.h"

enum { SHAPE, KEY, COUNTER, LOW, HIGH };

extern const fv_cuda_module fv_module_random;

static bool is_words(const fv_view *view, int64_t count)
{
    return (view->dtype == FV_INT64 || view->dtype == FV_UINT64) && view->shape.rank == 1 &&
           view->shape.dims[0] >= count;
}

static bool is_bound(const fv_view *view, fv_dtype dtype)
{
    return view->dtype == dtype && fv_shape_elements(&view->shape) == 1;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_random_attrs *attrs = &call->attrs->random;
    const fv_view *in = call->inputs;
    if (!is_words(&in[KEY], 1) || !is_words(&in[COUNTER], 2))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "it needs a key of one 64-bit integer and a counter of two.");
    const bool bounded = in[LOW].dtype || in[HIGH].dtype;
    if (fv_dtype_is_float(attrs->dtype)
            ? bounded
            : attrs->distribution != FV_UNIFORM || fv_dtype_size(attrs->dtype) < 4)
        return fv_fail(err, FV_ERR_UNSUPPORTED, "it cannot give %s.", fv_dtype_name(attrs->dtype));
    if (bounded && (!is_bound(&in[LOW], attrs->dtype) || !is_bound(&in[HIGH], attrs->dtype)))
        return fv_fail(err, FV_ERR_ARGUMENT, "each of its bounds must be one %s.",
                       fv_dtype_name(attrs->dtype));
    call->output->dtype = attrs->dtype;
    return fv_shape_from_list(&in[SHAPE], &call->output->shape, err);
}

static fv_status check(const fv_call *call, fv_error *err)
{
    const fv_view *low = &call->inputs[LOW], *high = &call->inputs[HIGH];
    if (!low->dtype || fv_view_get_int(low, 0) < fv_view_get_int(high, 0)) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "its lower bound of %.0f is not below the upper, %.0f.",
                   fv_view_get(low, 0), fv_view_get(high, 0));
}

static fv_random_args args_of(const fv_call *call)
{
    const fv_view *in = call->inputs, *out = call->output;
    const int64_t count = fv_shape_elements(&out->shape);
    const uint32_t per_group = fv_dtype_size(call->attrs->random.dtype) == 8 ? 2 : 4;
    return (fv_random_args){.attrs = call->attrs->random,
                            .key = in[KEY].data,
                            .counter = in[COUNTER].data,
                            .low = in[LOW].data,
                            .high = in[HIGH].data,
                            .out = out->data,
                            .out_dtype = out->dtype,
                            .count = (uint32_t)count,
                            .per_group = per_group,
                            .groups = (uint32_t)fv_ceil_div(count, per_group),
                            .row_length = (uint32_t)fv_shape_row_length(&out->shape),
                            .pitch = out->pitch};
}

typedef struct random_work {
    fv_random_args args;
    int64_t tasks;
} random_work;

static void write_groups(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const random_work work = *(const random_work *)argument;
    const fv_span groups = fv_span_of(work.args.groups, work.tasks, task);
    for (int64_t i = groups.first; i < groups.end; i++)
        fv_random_write_group(&work.args, (uint32_t)i);
}

static void reference(const fv_call *call)
{
    write_groups(&(random_work){args_of(call), 1}, 0, 0);
}

static fv_status run_on_cpu(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    random_work work = {.args = args_of(call)};
    work.tasks = fv_task_count(step->threads, work.args.groups, 16.0 * work.args.count);
    fv_parallel_for(step->threads, work.tasks, write_groups, &work);
    return FV_OK;
}

static fv_status run_on_cuda(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_random_args args = args_of(call);
    const fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_random, "fv_random_groups", args.groups);
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

static fv_status plan(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                      fv_error *err)
{
    (void)call, (void)err;
    *kernel = planner->context->cuda ? (fv_kernel){.name = "random_cuda", .run = run_on_cuda}
                                     : (fv_kernel){.name = "random", .run = run_on_cpu};
    return FV_OK;
}

const fv_op fv_op_random = {.name = "random",
                            .required = 3,
                            .operands = 5,
                            .static_operands = 1 << SHAPE,
                            .any_type = true,
                            .infer = infer,
                            .check = check,
                            .reference = reference,
                            .plan_cpu = plan,
                            .plan_cuda = plan};
