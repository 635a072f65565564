/* Reading and assigning a session's variables. */
#include "core/error.h"
#include "graph/evaluate.h"
#include "graph/execute/execution.h"

static fv_status check_assignment(const fv_variable *variable, const fv_view *x,
                                  const fv_datum *old, bool keeps_shape, fv_error *err)
{
    const fv_shape *shape = old ? &old->view.shape : &variable->shape;
    /* Kernels compute a float16 variable's new value in float32. */
    const bool widened = variable->dtype == FV_FLOAT16 && x->dtype == FV_FLOAT32;
    if ((!variable->dtype || variable->dtype == x->dtype || widened) &&
        (!keeps_shape || fv_shape_fits(&x->shape, shape)))
        return FV_OK;
    return fv_fail(
        err, FV_ERR_ARGUMENT,
        "the variable '%s' holds %s of shape %s, and was given %s of shape %s. Convert or "
        "reshape it.",
        variable->name, fv_dtype_name(variable->dtype), fv_shape_text(shape).text,
        fv_dtype_name(x->dtype), fv_shape_text(&x->shape).text);
}

static fv_status assign(const fv_execution *e, const fv_unit *unit, const fv_datum *old,
                        fv_error *err)
{
    const fv_graph *graph = e->schedule->graph;
    fv_datum *x;
    FV_TRY(fv_unit_tensor(e, unit, 1, false, &x, err));
    FV_TRY(check_assignment(&graph->variables.items[unit->variable], &x->view, old,
                            graph->values[unit->value].attrs.assign_keeps_shape, err));
    fv_datum **slot = &e->slots[unit->inputs.items[1]];
    if (x->lent) FV_TRY(fv_datum_move(e->store, e->workspace, x->on_device, slot, err));
    fv_store_assign(e->store, unit->variable, *slot);
    return FV_OK;
}

static fv_status use_value(const fv_execution *e, const fv_unit *unit, fv_datum *value,
                           fv_error *err)
{
    const fv_graph *graph = e->schedule->graph;
    const fv_op_kind op = graph->values[unit->value].op;
    if (op == FV_OP_ASSIGN) return assign(e, unit, value, err);
    if (op == FV_OP_IS_ASSIGNED) {
        fv_datum *answer;
        FV_TRY(fv_datum_create(e->store, FV_BOOL, &(fv_shape){0}, false, &answer, err));
        fv_view_set_int(&answer->view, 0, value != NULL);
        fv_unit_give(e, unit, 0, answer);
        return FV_OK;
    }
    if (!value)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "the variable '%s' has no value yet. Run its initialiser as a target first, "
                       "or give a checkpoint as the weights.",
                       graph->variables.items[unit->variable].name);
    fv_unit_give(e, unit, 0, fv_datum_keep(value));
    return FV_OK;
}

fv_status fv_execute_variable_op(const fv_execution *e, const fv_unit *unit, fv_error *err)
{
    fv_datum *value = fv_store_read(e->store, unit->variable);
    const fv_status status = use_value(e, unit, value, err);
    fv_datum_drop(e->store, value);
    return status;
}
