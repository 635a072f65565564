/* Runs one stretch of a schedule, on the device that suits it. */
#include "core/error.h"
#include "graph/execute/execution.h"

#include <string.h>

enum {
    GPU_WORTHY_BYTES = 1 << 16, /* less than this comes down faster than a kernel starts */
    HOST_RESULT_BYTES = 256     /* counts, shapes and predicates, which the host will want */
};

static fv_status choose_workspace(fv_execution *e, const fv_unit *unit, fv_workspace **out,
                                  fv_error *err)
{
    size_t on_device = 0;
    for (int32_t i = 0; i < unit->inputs.count; i++) {
        fv_datum *input;
        FV_TRY(fv_unit_tensor(e, unit, i, false, &input, err));
        if (input->on_device) on_device += fv_view_bytes(&input->view);
    }
    *out = e->workspace;
    if (!e->workspace->queue || unit->stretch->has_products || on_device >= GPU_WORTHY_BYTES)
        return FV_OK;
    if (!e->host_workspace)
        FV_TRY(
            fv_workspace_borrow(e->store->host, e->workspace->cancelled, &e->host_workspace, err));
    *out = e->host_workspace;
    return FV_OK;
}

static fv_status describe_feeds(const fv_execution *e, const fv_unit *unit,
                                const fv_program *program, bool on_host, fv_view *feeds,
                                fv_error *err)
{
    for (int32_t i = 0; i < unit->inputs.count; i++) {
        fv_datum *input;
        FV_TRY(fv_unit_tensor(e, unit, i, on_host || fv_program_plans_by(program, (size_t)i),
                              &input, err));
        feeds[i] = input->view;
        if (input->on_device) feeds[i].data = NULL;
    }
    return FV_OK;
}

static fv_status use_run(const fv_execution *e, const fv_unit *unit, const fv_run *run,
                         fv_view *results, fv_error *err)
{
    const bool on_gpu = run->workspace->queue;
    for (int32_t i = 0; i < unit->inputs.count; i++) {
        void *to = fv_run_feed(run, (size_t)i).data;
        if (to)
            FV_TRY(
                fv_datum_copy_to(e->slots[unit->inputs.items[i]], run->workspace, to, on_gpu, err));
    }
    for (int32_t i = 0; i < unit->outputs.count; i++) {
        const fv_view result = fv_run_fetch(run, (size_t)i);
        fv_datum *kept;
        FV_TRY(fv_datum_create(e->store, result.dtype, &result.shape,
                               on_gpu && fv_view_bytes(&result) > HOST_RESULT_BYTES, &kept, err));
        fv_unit_give(e, unit, i, kept);
        results[i] = kept->view;
    }
    FV_TRY(fv_run_watched(run, e->watcher, err));
    for (int32_t i = 0; i < unit->outputs.count; i++) {
        const void *made = fv_run_fetch(run, (size_t)i).data;
        if (made != results[i].data)
            FV_TRY(fv_workspace_copy(run->workspace, results[i].data, made,
                                     fv_view_bytes(&results[i]), err));
    }
    return fv_run_wait(run, err);
}

fv_status fv_execute_stretch(fv_execution *e, const fv_unit *unit, fv_error *err)
{
    fv_workspace *workspace;
    FV_TRY(choose_workspace(e, unit, &workspace, err));
    fv_program *program;
    FV_TRY(fv_stretch_program(unit->stretch, workspace->context, &program, err));
    void *room;
    const size_t count = (size_t)unit->inputs.count + (size_t)unit->outputs.count;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST, count * sizeof(fv_view), &room, err));
    fv_view *feeds = memset(room, 0, count * sizeof *feeds);
    FV_TRY(describe_feeds(e, unit, program, !workspace->queue, feeds, err));
    fv_run run;
    FV_TRY(fv_run_begin(program, workspace, feeds, &run, err));
    const fv_status status = use_run(e, unit, &run, feeds + unit->inputs.count, err);
    fv_run_end(&run);
    return status;
}
