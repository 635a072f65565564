/* Programs, and runs of their plans. */
#include "core/clock.h"
#include "core/error.h"
#include "graph/evaluate.h"
#include "graph/plan/plan.h"
#include "ops/on_host.h"

#include <stdlib.h>

enum { KEPT_PLANS = 32, OPERANDS_ON_STACK = 16 };

struct fv_program {
    fv_context *context;
    fv_precision precision;
    fv_prepared prepared;
    fv_weights weights;
    fv_cache plans;
};

static bool plan_matches(const fv_cached *plan, const void *request)
{
    return fv_plan_suits((const fv_plan *)plan, request);
}

static fv_status make_plan(const void *request, fv_cached **out, fv_error *err)
{
    fv_plan *plan;
    FV_TRY(fv_plan_create(request, &plan, err));
    *out = &plan->cached;
    return FV_OK;
}

static void destroy_plan(fv_cached *plan)
{
    fv_plan_free((fv_plan *)plan);
}

fv_status fv_program_create(fv_context *context, const fv_graph *graph,
                            const fv_program_options *options, fv_program **out, fv_error *err)
{
    static const fv_cache_kind plans = {KEPT_PLANS, plan_matches, make_plan, destroy_plan};
    *out = NULL;
    fv_program *program = calloc(1, sizeof *program);
    if (!program) return fv_fail_memory(err);
    program->context = context;
    program->precision = options->precision;
    fv_cache_init(&program->plans, &plans);
    const fv_status status = fv_prepare(context, graph, options, &program->prepared, err);
    if (status == FV_OK)
        *out = program;
    else
        fv_program_free(program);
    return status;
}

void fv_program_free(fv_program *program)
{
    if (!program) return;
    fv_cache_free(&program->plans);
    fv_weights_free(program->context, &program->weights);
    fv_graph_free(program->prepared.graph);
    free(program);
}

bool fv_program_plans_by(const fv_program *program, size_t feed)
{
    return program->prepared.decides_shape[program->prepared.feeds[feed]];
}

fv_status fv_program_infer(const fv_program *program, const fv_view *feeds, fv_view *fetches,
                           fv_error *err)
{
    const fv_plan_request request = {program->context, program->precision, &program->prepared, NULL,
                                     feeds};
    return fv_plan_infer(&request, fetches, err);
}

static fv_status reserve_memory(fv_run *run, fv_error *err)
{
    void *arena, *flag;
    FV_TRY(
        fv_workspace_reserve(run->workspace, FV_SLOT_ARENA, run->plan->arena_bytes, &arena, err));
    FV_TRY(fv_workspace_reserve(run->workspace, FV_SLOT_FLAGS, sizeof *run->overflow, &flag, err));
    run->arena = arena;
    run->overflow = flag;
    *run->overflow = 0;
    return FV_OK;
}

fv_status fv_run_begin(fv_program *program, fv_workspace *workspace, const fv_view *feeds,
                       fv_run *run, fv_error *err)
{
    FV_TRY(fv_workspace_check(workspace, err));
    const fv_plan_request request = {program->context, program->precision, &program->prepared,
                                     &program->weights, feeds};
    fv_cached *plan;
    FV_TRY(fv_cache_acquire(&program->plans, &request, &plan, err));
    *run = (fv_run){
        .program = program, .plan = (fv_plan *)plan, .workspace = workspace, .feeds = feeds};
    const fv_status status = reserve_memory(run, err);
    if (status != FV_OK) fv_run_end(run);
    return status;
}

void fv_run_end(fv_run *run)
{
    /* Launches that are still queued read the plan's constants. */
    if (run->plan->weights.count) fv_workspace_wait(run->workspace, NULL);
    fv_cache_release(&run->program->plans, &run->plan->cached);
    *run = (fv_run){0};
}

static fv_view located(const fv_run *run, const fv_operand *operand)
{
    fv_view view = operand->view;
    const size_t past = operand->offset - FV_IN_PLACE;
    if (operand->offset < FV_IN_PLACE) {
        view.data = run->arena + operand->offset;
    } else if (operand->offset != FV_OUTSIDE_ARENA) {
        char *start = run->feeds[past / FV_PLACE_SPAN].data;
        view.data = start ? start + past % FV_PLACE_SPAN : NULL;
    }
    return view;
}

fv_view fv_run_feed(const fv_run *run, size_t index)
{
    fv_view view = located(run, &run->plan->feeds[index]);
    if (run->plan->feeds[index].offset >= FV_IN_PLACE) view.data = NULL;
    return view;
}

fv_view fv_run_fetch(const fv_run *run, size_t index)
{
    return located(run, &run->plan->fetches[index]);
}

static fv_status run_step(const fv_run *run, const fv_plan_step *step, fv_error *err)
{
    fv_view few[OPERANDS_ON_STACK], output = located(run, &step->output);
    fv_view *inputs = step->input_count <= OPERANDS_ON_STACK
                          ? few
                          : malloc((size_t)step->input_count * sizeof *inputs);
    if (!inputs) return fv_fail_memory(err);
    for (int32_t i = 0; i < step->input_count; i++) inputs[i] = located(run, &step->inputs[i]);
    const fv_call call = {step->op, &step->attrs, inputs, step->input_count, &output};
    const fv_step means = {.state = step->kernel.state,
                           .scratch = run->arena + step->scratch_offset,
                           .scratch_bytes = run->plan->shared_scratch_bytes,
                           .threads = run->program->context->threads,
                           .queue = run->workspace->queue,
                           .overflow = run->overflow};
    const fv_op *op = fv_op_of(step->op);
    fv_status status = op->check && !means.queue ? op->check(&call, err) : FV_OK;
    if (status == FV_OK) status = step->kernel.run(&call, &means, err);
    if (status == FV_ERR_ARGUMENT)
        fv_blame_node(err, run->program->prepared.graph->path, step->op, step->name);
    if (inputs != few) free(inputs);
    return status;
}

static fv_status run_steps(const void *work, fv_cuda_queue *queue, fv_error *err)
{
    (void)queue;
    const fv_run *run = work;
    for (size_t i = 0; i < run->plan->step_count; i++) {
        FV_TRY(fv_workspace_check(run->workspace, err));
        FV_TRY(run_step(run, &run->plan->steps[i], err));
    }
    return FV_OK;
}

fv_status fv_run_execute(const fv_run *run, fv_error *err)
{
    FV_TRY(fv_workspace_check(run->workspace, err));
    if (!run->workspace->queue || !run->plan->step_count || run->plan->leaves_gpu)
        return run_steps(run, NULL, err);
    return fv_workspace_replay(run->workspace, run->plan->serial, run_steps, run, err);
}

fv_status fv_run_wait(const fv_run *run, fv_error *err)
{
    FV_TRY(fv_workspace_wait(run->workspace, err));
    if (!*run->overflow) return FV_OK;
    if (*run->overflow == FV_FAULT_INDEX)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s: an index was out of range. Run it on the CPU to see which.",
                       run->program->prepared.graph->path);
    return fv_fail(err, FV_ERR_OVERFLOW,
                   "%s: a value was too large for float16, or was not a number. Run it in float32.",
                   run->program->prepared.graph->path);
}

size_t fv_run_step_count(const fv_run *run)
{
    return run->plan->step_count;
}

fv_step_report fv_run_step(const fv_run *run, size_t index)
{
    const fv_plan_step *step = &run->plan->steps[index];
    return (fv_step_report){step->name,
                            fv_op_of(step->op)->name,
                            step->kernel.name,
                            step->output.view.shape,
                            step->multiply_adds,
                            step->kernel.run == fv_run_on_host ? FV_STEP_LEAVES_GPU
                            : run->workspace->queue            ? FV_STEP_ON_GPU
                                                               : FV_STEP_ON_CPU};
}

size_t fv_run_arena_bytes(const fv_run *run)
{
    return run->plan->arena_bytes;
}

fv_status fv_run_profile(const fv_run *run, double *seconds, fv_error *err)
{
    fv_cuda_queue *queue = run->workspace->queue;
    for (size_t i = 0; i < run->plan->step_count; i++) {
        const double start = fv_seconds();
        if (queue) FV_TRY(fv_cuda_timer_start(queue, err));
        FV_TRY(run_step(run, &run->plan->steps[i], err));
        seconds[i] = fv_seconds() - start;
        if (queue) FV_TRY(fv_cuda_timer_stop(queue, &seconds[i], err));
    }
    return FV_OK;
}
