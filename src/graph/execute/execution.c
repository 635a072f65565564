/* Goes through the units of a schedule: guards, merges and loops. */
#include "graph/execute/execution.h"

#include "core/error.h"
#include "graph/evaluate.h"
#include "graph/prepare/prepare.h"
#include "graph/session/request.h"

#include <stdlib.h>

static fv_datum *in_slot(const fv_execution *e, int32_t slot)
{
    return slot == FV_NO_SLOT ? NULL : e->slots[slot];
}

static void fill(const fv_execution *e, int32_t slot, fv_datum *value)
{
    fv_datum_drop(e->store, e->slots[slot]);
    e->slots[slot] = value;
}

static fv_status blame(const fv_execution *e, fv_id id, fv_status status, fv_error *err)
{
    const fv_graph *graph = e->schedule->graph;
    const fv_value *value = &graph->values[id];
    if (status != FV_OK && status != FV_ERR_CANCELLED)
        fv_blame_node(err, graph->path,
                      value->kind == FV_VALUE_COMPUTED ? value->op : FV_OP_IDENTITY, value->name);
    return status;
}

static fv_status tensor_in(const fv_execution *e, int32_t slot, bool on_host, fv_datum **out,
                           fv_error *err)
{
    *out = in_slot(e, slot);
    if (!*out || (*out)->is_list || !(*out)->view.dtype)
        return fv_fail(err, FV_ERR_FORMAT, "a tensor is needed here, and there is %s.",
                       *out && (*out)->is_list ? "a list" : "none");
    if (!on_host || !(*out)->on_device) return FV_OK;
    FV_TRY(fv_datum_move(e->store, e->workspace, false, &e->slots[slot], err));
    *out = e->slots[slot];
    return FV_OK;
}

fv_status fv_unit_tensor(const fv_execution *e, const fv_unit *unit, int32_t index, bool on_host,
                         fv_datum **out, fv_error *err)
{
    if (unit->value != FV_NO_VALUE) {
        const fv_value *value = &e->schedule->graph->values[unit->value];
        *out = NULL;
        if (index >= value->input_count || value->inputs[index] == FV_NO_VALUE) return FV_OK;
        return tensor_in(e, unit->inputs.items[index], on_host, out, err);
    }
    const int32_t slot = unit->inputs.items[index];
    return blame(e, e->schedule->slot_values[slot], tensor_in(e, slot, on_host, out, err), err);
}

fv_status fv_unit_list(const fv_execution *e, const fv_unit *unit, fv_datum **out, fv_error *err)
{
    *out = in_slot(e, unit->inputs.items[0]);
    if (*out && (*out)->is_list) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT, "its first input is not a list. Export the model again.");
}

void fv_unit_give(const fv_execution *e, const fv_unit *unit, int32_t index, fv_datum *value)
{
    fill(e, unit->outputs.items[index], value);
}

static fv_status truth_in(const fv_execution *e, int32_t slot, bool *truth, fv_error *err)
{
    fv_datum *predicate;
    FV_TRY(tensor_in(e, slot, true, &predicate, err));
    if (fv_shape_elements(&predicate->view.shape) != 1)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "it decides a branch, but has the shape %s. Give one value.",
                       fv_shape_text(&predicate->view.shape).text);
    *truth = fv_view_get(&predicate->view, 0) != 0;
    return FV_OK;
}

static fv_status test(const fv_execution *e, const fv_guard *guard, bool *holds, fv_error *err)
{
    *holds = true;
    for (int32_t i = 0; *holds && i < guard->count; i++) {
        const fv_test *at = &guard->tests[i];
        *holds = in_slot(e, at->slot);
        if (!*holds || at->kind == FV_IS_ALIVE) continue;
        bool truth = false;
        FV_TRY(
            blame(e, e->schedule->slot_values[at->slot], truth_in(e, at->slot, &truth, err), err));
        *holds = truth == (at->kind == FV_IS_TRUE);
    }
    return FV_OK;
}

static fv_status merge(const fv_execution *e, const fv_unit *unit, fv_error *err)
{
    for (int32_t i = 0; i < unit->inputs.count; i++) {
        bool alive;
        FV_TRY(test(e, &unit->choices[i], &alive, err));
        if (!alive) continue;
        fv_datum *value = fv_datum_keep(in_slot(e, unit->inputs.items[i]));
        /* A token leaves a datum without a type, to show that the merge is alive. */
        if (!value) FV_TRY(fv_datum_wrap(&(fv_view){0}, &value, err));
        fv_unit_give(e, unit, 0, value);
        break;
    }
    return FV_OK;
}

static fv_status check_assertion(const fv_execution *e, const fv_unit *unit, fv_error *err)
{
    fv_datum *condition;
    FV_TRY(tensor_in(e, unit->inputs.items[0], true, &condition, err));
    for (int64_t i = 0; i < fv_shape_elements(&condition->view.shape); i++)
        if (fv_view_get(&condition->view, i) == 0)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "the model's own check failed. See that the inputs are of the shapes "
                           "and ranges that it was made for.");
    return FV_OK;
}

static void empty(const fv_execution *e, const fv_slots *slots)
{
    for (int32_t i = 0; i < slots->count; i++) fill(e, slots->items[i], NULL);
}

/* All at once, as one state's next value may be another state. */
static void hand_on(const fv_execution *e, const fv_unit *unit, const fv_slots *spent)
{
    for (int32_t i = 0; i < unit->inputs.count; i++)
        e->carried[i] = fv_datum_keep(in_slot(e, unit->inputs.items[i]));
    empty(e, spent);
    for (int32_t i = 0; i < unit->inputs.count; i++) fv_unit_give(e, unit, i, e->carried[i]);
}

static fv_status run_body(fv_execution *e, const fv_body *body, fv_error *err);

static fv_status run_loop(fv_execution *e, const fv_unit *unit, fv_error *err)
{
    const fv_unit *last = &unit->body->units[unit->body->count - 1];
    hand_on(e, unit, &(fv_slots){0});
    for (bool goes_on = true; goes_on;) {
        FV_TRY(fv_workspace_check(e->workspace, err));
        if (e->watcher && e->watcher->most_passes && ++e->passes > e->watcher->most_passes)
            return fv_fail(err, FV_ERR_LIMIT, "%s: its loops went on for more than %lld passes.",
                           e->schedule->graph->path, (long long)e->watcher->most_passes);
        FV_TRY(run_body(e, unit->body, err));
        FV_TRY(test(e, &last->guard, &goes_on, err));
        if (goes_on)
            hand_on(e, last, &last->spent);
        else
            empty(e, &last->spent);
    }
    return FV_OK;
}

static fv_status run_unit(fv_execution *e, const fv_unit *unit, fv_error *err)
{
    if (unit->stretch) return fv_execute_stretch(e, unit, err);
    if (unit->value == FV_NO_VALUE) return FV_OK;
    switch (e->schedule->graph->values[unit->value].op) {
    case FV_OP_MERGE: return merge(e, unit, err);
    case FV_OP_LOOP_END: return run_loop(e, unit, err);
    case FV_OP_LOOP_RESULT:
        fv_unit_give(e, unit, 0, fv_datum_keep(in_slot(e, unit->inputs.items[1])));
        return FV_OK;
    case FV_OP_ASSERT: return blame(e, unit->value, check_assertion(e, unit, err), err);
    case FV_OP_READ:
    case FV_OP_IS_ASSIGNED:
    case FV_OP_ASSIGN: return blame(e, unit->value, fv_execute_variable_op(e, unit, err), err);
    default: return blame(e, unit->value, fv_execute_list_op(e, unit, err), err);
    }
}

/* All but its last unit. */
static fv_status run_body(fv_execution *e, const fv_body *body, fv_error *err)
{
    for (const fv_unit *unit = body->units; unit < body->units + body->count - 1; unit++) {
        bool alive;
        FV_TRY(test(e, &unit->guard, &alive, err));
        if (alive) FV_TRY(run_unit(e, unit, err));
        empty(e, &unit->spent);
    }
    return FV_OK;
}

static fv_status take_feed(const fv_execution *e, size_t index, const fv_tensor *feed,
                           fv_error *err)
{
    fv_view view = fv_tensor_view(feed);
    view.data = (void *)feed->data;
    FV_TRY(fv_check_feed(e->schedule->graph, e->schedule->feeds[index], &view, err));
    FV_TRY(fv_datum_wrap(&view, &e->slots[index], err));
    e->slots[index]->lent = true;
    e->slots[index]->on_device = feed->memory == FV_MEMORY_DEVICE;
    return e->slots[index]->on_device ? fv_cuda_follow(e->workspace->queue, feed->stream, err)
                                      : FV_OK;
}

static fv_status give_fetch(const fv_execution *e, const fv_unit *last, int32_t index,
                            fv_view *fetch, fv_error *err)
{
    const int32_t slot = last->inputs.items[index];
    bool alive;
    FV_TRY(test(e, &last->choices[index], &alive, err));
    if (!alive)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "it lies in a branch that was not taken. Fetch the branches' result.");
    fv_datum *value;
    FV_TRY(tensor_in(e, slot, false, &value, err));
    /* A feed may lie in the very memory that the results are about to replace. */
    if (value->lent)
        FV_TRY(fv_datum_move(e->store, e->workspace, value->on_device, &e->slots[slot], err));
    *fetch = e->slots[slot]->view;
    return FV_OK;
}

fv_status fv_execute(fv_execution *e, const fv_tensor *feeds, fv_view *fetches, fv_error *err)
{
    const fv_schedule *schedule = e->schedule;
    e->slots = calloc(2 * schedule->slot_count + 1, sizeof(fv_datum *));
    if (!e->slots) return fv_fail_memory(err);
    e->carried = e->slots + schedule->slot_count;
    for (size_t i = 0; i < schedule->feed_count; i++) FV_TRY(take_feed(e, i, &feeds[i], err));
    for (size_t i = schedule->feed_count; i < schedule->slot_count; i++) {
        const fv_view constant = fv_constant_view(schedule->graph, schedule->slot_values[i]);
        if (constant.dtype) FV_TRY(fv_datum_wrap(&constant, &e->slots[i], err));
    }
    if (schedule->assigns) pthread_mutex_lock(&e->store->updating);
    const fv_status status = run_body(e, schedule->bodies, err);
    if (schedule->assigns) pthread_mutex_unlock(&e->store->updating);
    FV_TRY(status);
    const fv_unit *last = &schedule->bodies->units[schedule->bodies->count - 1];
    for (int32_t i = 0; i < last->inputs.count; i++)
        FV_TRY(blame(e, schedule->fetches[i], give_fetch(e, last, i, &fetches[i], err), err));
    return FV_OK;
}

void fv_execution_end(fv_execution *e)
{
    fv_workspace_wait(e->workspace, NULL);
    for (size_t i = 0; e->slots && i < e->schedule->slot_count; i++)
        fv_datum_drop(e->store, e->slots[i]);
    free(e->slots);
    fv_workspace_give_back(e->host_workspace);
}
