/* Gives each needed value the earliest level at which it can be had. */
#include "graph/control.h"
#include "graph/schedule/survey.h"
#include "ops/op.h"

static const char *const misplaced =
    "it uses a value of a loop from outside that loop. Export the model again.";

static void raise_to(int32_t *level, int32_t least)
{
    if (*level < least) *level = least;
}

/* Notes that `user`, which runs at `*level` of `loop`, waits for `source`. If that is an outer
 * value, it is a whole loop that waits. */
static void wait_for(fv_survey *survey, fv_id user, int32_t loop, int32_t *level, fv_id source)
{
    const fv_facts *from = &survey->facts[source];
    for (; loop != from->loop; loop = survey->loops[loop].outer) {
        if (!loop) {
            fv_survey_fail(survey, FV_ERR_FORMAT, user, misplaced);
            return;
        }
        level = &survey->loops[loop].level;
    }
    raise_to(level, from->level);
}

static void depend(fv_survey *survey, fv_id id, fv_id source)
{
    if (source == FV_NO_VALUE) return;
    fv_facts *facts = &survey->facts[id];
    wait_for(survey, id, facts->loop, &facts->level, source);
    facts->guard = fv_guard_both(survey, facts->guard, survey->facts[source].guard);
}

static void give_to_host(fv_facts *facts)
{
    facts->duty = FV_DUTY_HOST;
    facts->level |= 1;
}

static void order_kernel(fv_survey *survey, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    facts->duty = FV_DUTY_KERNEL;
    facts->fixed = facts->shapely = true;
    for (int32_t i = 0; i < value->input_count; i++) {
        if (value->inputs[i] == FV_NO_VALUE) continue;
        const fv_id origin = fv_origin(survey, value->inputs[i]);
        const fv_facts *from = &survey->facts[origin];
        if (fv_is_token(survey, origin))
            fv_survey_fail(survey, FV_ERR_FORMAT, id,
                           "one of its inputs has no value. Export the model again.");
        facts->fixed &= from->fixed;
        facts->shapely &= from->shapely;
        const bool host_must_see =
            !from->shapely && fv_operand_in(fv_op_of(value->op)->static_operands, i);
        facts->varies |= from->varies || (host_must_see && !survey->fed[origin]);
        if (from->duty == FV_DUTY_KERNEL && !from->fixed && from->loop == facts->loop &&
            (host_must_see || from->guard != facts->guard))
            raise_to(&facts->level, from->level + 1);
    }
    facts->shapely |= value->op == FV_OP_SHAPE;
    facts->level += facts->level & 1;
}

static void order_merge(fv_survey *survey, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    int32_t guard = -1;
    bool exact = true;
    for (int32_t i = 0; i < value->input_count; i++) {
        const fv_facts *from = &survey->facts[value->inputs[i]];
        if (from->dead) continue;
        wait_for(survey, id, facts->loop, &facts->level, value->inputs[i]);
        guard = guard < 0 ? from->guard : fv_guard_either(survey, guard, from->guard, &exact);
    }
    if (!exact) guard = fv_guard_with(survey, guard, id, FV_IS_ALIVE);
    facts->guard = fv_guard_both(survey, facts->guard, guard);
    if (facts->same == id) give_to_host(facts);
}

static void order_loop_end(fv_survey *survey, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    const int32_t index = survey->facts[value->inputs[0]].loop;
    const fv_loop *loop = &survey->loops[index];
    if (loop->end != id) fv_survey_fail(survey, FV_ERR_FORMAT, id, misplaced);
    int32_t within = 0;
    for (int32_t i = 1; i < value->input_count; i++)
        if (value->inputs[i] != FV_NO_VALUE && survey->needed[value->inputs[i]])
            wait_for(survey, id, index, &within, value->inputs[i]);
    for (fv_id at = loop->first_state; at != FV_NO_VALUE; at = survey->facts[at].next_state) {
        const fv_id next = survey->graph->values[at].attrs.later;
        if (!survey->needed[at] || !survey->needed[next]) continue;
        if (next > id) fv_survey_fail(survey, FV_ERR_FORMAT, at, misplaced);
        wait_for(survey, at, index, &within, next);
    }
    fv_facts *facts = &survey->facts[id];
    raise_to(&facts->level, loop->level);
    const int32_t alive = fv_guard_outside(survey, survey->facts[value->inputs[1]].guard, index);
    facts->guard = fv_guard_both(survey, facts->guard, survey->facts[value->inputs[0]].guard);
    facts->guard = fv_guard_both(survey, facts->guard, alive);
    give_to_host(facts);
}

static void order_loop_result(fv_survey *survey, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    const int32_t loop = survey->facts[survey->graph->values[value->inputs[0]].inputs[0]].loop;
    const fv_facts *x = &survey->facts[value->inputs[1]];
    fv_facts *facts = &survey->facts[id];
    depend(survey, id, value->inputs[0]);
    if (x->loop != loop) depend(survey, id, value->inputs[1]);
    facts->guard = fv_guard_both(survey, facts->guard, fv_guard_outside(survey, x->guard, loop));
    if (facts->same == id) give_to_host(facts);
}

static void order_variable_use(fv_survey *survey, fv_id id, fv_id *last_assignments)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    const int32_t variable = fv_variable_of(survey, id);
    if (variable < 0 || (value->op == FV_OP_READ && facts->same != id)) return;
    /* No assignment has the id 0, as its variable comes before it. */
    const fv_id last = last_assignments[variable];
    if (last && survey->facts[last].loop == facts->loop &&
        (value->op == FV_OP_ASSIGN || (value->op == FV_OP_READ && value->attrs.read_for_update)))
        raise_to(&facts->level, survey->facts[last].level);
    if (value->op == FV_OP_ASSIGN) last_assignments[variable] = id;
    give_to_host(facts);
}

static void order_computed(fv_survey *survey, fv_id id, fv_id *last_assignments)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    const bool waits_for_all =
        value->op != FV_OP_MERGE && value->op != FV_OP_LOOP_END && value->op != FV_OP_LOOP_RESULT;
    for (int32_t i = 0; waits_for_all && i < value->input_count; i++)
        depend(survey, id, value->inputs[i]);
    switch (value->op) {
    case FV_OP_MERGE: order_merge(survey, id); break;
    case FV_OP_LOOP_END: order_loop_end(survey, id); break;
    case FV_OP_LOOP_RESULT: order_loop_result(survey, id); break;
    case FV_OP_LOOP_STATE:
        if (survey->facts[value->inputs[1]].loop == facts->loop)
            fv_survey_fail(survey, FV_ERR_FORMAT, id, misplaced);
        break;
    case FV_OP_WHEN:
        if (facts->fixed) break;
        facts->guard = fv_guard_with(survey, facts->guard, fv_origin(survey, value->inputs[0]),
                                     value->attrs.when ? FV_IS_TRUE : FV_IS_FALSE);
        /* Past a loop's results too, so that its body has the last use of each state. */
        facts->level = (facts->level | 1) + 1;
        break;
    case FV_OP_READ:
    case FV_OP_IS_ASSIGNED:
    case FV_OP_ASSIGN: order_variable_use(survey, id, last_assignments); break;
    case FV_OP_GROUP:
    case FV_OP_LOOP:
    case FV_OP_VARIABLE: break;
    default:
        if (fv_op_is_control(value->op))
            give_to_host(facts);
        else if (facts->same == id)
            order_kernel(survey, id);
    }
}

void fv_survey_order(fv_survey *survey)
{
    const fv_graph *graph = survey->graph;
    fv_id *last_assignments =
        fv_survey_alloc(survey, &survey->passing, graph->variables.count, sizeof(fv_id));
    for (fv_id id = 0; id < graph->count && survey->status == FV_OK; id++) {
        const fv_value *value = &graph->values[id];
        if (!survey->needed[id] || survey->fed[id]) continue;
        const fv_loop *loop = &survey->loops[survey->facts[id].loop];
        if (loop->depth > FV_MAX_NESTING)
            fv_survey_fail(survey, FV_ERR_LIMIT, id, "it lies within more than 64 loops.");
        if (id > loop->end) fv_survey_fail(survey, FV_ERR_FORMAT, id, misplaced);
        if (survey->status != FV_OK) return;
        depend(survey, id, value->after);
        if (value->kind == FV_VALUE_COMPUTED) order_computed(survey, id, last_assignments);
        /* A layer's name is often on an identity after it. */
        fv_facts *origin = &survey->facts[fv_origin(survey, id)];
        if (!origin->name) origin->name = value->name;
    }
}
