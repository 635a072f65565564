/* What can be told of a graph before a run: which values only pass another on, and which lie
 * in a branch that is never taken. */
#include "graph/prepare/prepare.h"
#include "graph/schedule/survey.h"
#include "ops/op.h"

fv_id fv_origin(const fv_survey *survey, fv_id id)
{
    fv_facts *facts = survey->facts;
    while (facts[id].same != id) id = facts[id].same = facts[facts[id].same].same;
    return id;
}

bool fv_is_op(const fv_survey *survey, fv_id id, fv_op_kind op)
{
    const fv_value *value = &survey->graph->values[id];
    return value->kind == FV_VALUE_COMPUTED && value->op == op && !survey->fed[id];
}

bool fv_is_constant(const fv_survey *survey, fv_id id)
{
    return survey->graph->values[id].kind == FV_VALUE_CONSTANT && !survey->fed[id];
}

bool fv_is_token(const fv_survey *survey, fv_id id)
{
    static const fv_op_kind tokens[] = {FV_OP_GROUP,    FV_OP_WHEN,     FV_OP_LOOP,
                                        FV_OP_LOOP_END, FV_OP_VARIABLE, FV_OP_ASSERT};
    for (size_t i = 0; i < sizeof tokens / sizeof *tokens; i++)
        if (fv_is_op(survey, id, tokens[i])) return true;
    return false;
}

int32_t fv_variable_of(fv_survey *survey, fv_id user)
{
    const fv_id handle = fv_origin(survey, survey->graph->values[user].inputs[0]);
    if (fv_is_op(survey, handle, FV_OP_VARIABLE))
        return survey->graph->values[handle].attrs.variable;
    fv_survey_fail(
        survey, FV_ERR_UNSUPPORTED, user,
        "it is not given a variable, or which one depends on the run. Freeze the model.");
    return -1;
}

/* Whether the host can carry out a control operator with these inputs. */
static bool is_well_formed(const fv_survey *survey, const fv_value *value)
{
    const fv_op *op = fv_op_of(value->op);
    if (value->input_count < op->required ||
        (op->operands >= 0 && value->input_count > op->operands))
        return false;
    for (int32_t i = 0; i < (value->op == FV_OP_MERGE ? value->input_count : op->required); i++)
        if (value->inputs[i] == FV_NO_VALUE) return false;
    if (value->op == FV_OP_LOOP_STATE || value->op == FV_OP_LOOP_END)
        return fv_is_op(survey, value->inputs[0], FV_OP_LOOP);
    return value->op != FV_OP_LOOP_RESULT || fv_is_op(survey, value->inputs[0], FV_OP_LOOP_END);
}

static void inherit(const fv_survey *survey, fv_facts *facts, fv_id from, bool dies_with_it)
{
    if (from == FV_NO_VALUE) return;
    const fv_facts *source = &survey->facts[from];
    facts->dead |= dies_with_it && source->dead;
    if (survey->loops[source->loop].depth > survey->loops[facts->loop].depth)
        facts->loop = source->loop;
}

static void settle_merge(const fv_survey *survey, const fv_value *value, fv_facts *facts)
{
    int32_t alive = 0;
    fv_id last = FV_NO_VALUE;
    for (int32_t i = 0; i < value->input_count; i++)
        if (!survey->facts[value->inputs[i]].dead) {
            alive++;
            last = value->inputs[i];
        }
    facts->dead |= !alive;
    if (alive == 1) facts->same = last;
}

/* A state that is handed on as it is has its first value throughout. */
static void settle_states(const fv_survey *survey, const fv_loop *loop)
{
    for (fv_id id = loop->first_state; id != FV_NO_VALUE; id = survey->facts[id].next_state) {
        const fv_value *state = &survey->graph->values[id];
        const fv_id next = state->attrs.later;
        if (next != FV_NO_VALUE && next < loop->end && fv_origin(survey, next) == id)
            survey->facts[id].same = state->inputs[1];
    }
}

static void simplify_control(fv_survey *survey, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    const fv_id first = value->input_count ? value->inputs[0] : id;
    fv_loop *loop = &survey->loops[first == FV_NO_VALUE ? 0 : survey->facts[first].loop];
    switch (value->op) {
    case FV_OP_WHEN: {
        const fv_id origin = fv_origin(survey, first);
        const fv_view known = fv_constant_view(survey->graph, origin);
        facts->fixed = fv_is_constant(survey, origin) && fv_shape_elements(&known.shape) == 1;
        facts->dead |= facts->fixed && (fv_view_get(&known, 0) != 0) != value->attrs.when;
        break;
    }
    case FV_OP_MERGE: settle_merge(survey, value, facts); break;
    case FV_OP_ASSIGN: facts->same = value->inputs[1]; break;
    case FV_OP_LOOP:
        survey->loops[survey->loop_count] = (fv_loop){value->attrs.later, FV_NO_VALUE, facts->loop,
                                                      survey->loops[facts->loop].depth + 1, 1};
        facts->loop = survey->loop_count++;
        break;
    case FV_OP_LOOP_STATE:
        facts->loop = survey->facts[first].loop;
        facts->next_state = loop->first_state;
        loop->first_state = id;
        break;
    case FV_OP_LOOP_END:
        facts->loop = loop->outer;
        if (loop->end == id) settle_states(survey, loop);
        break;
    case FV_OP_LOOP_RESULT: {
        const fv_id origin = fv_origin(survey, value->inputs[1]);
        facts->loop = survey->facts[first].loop;
        if (survey->loops[survey->facts[origin].loop].depth <= loop->depth ||
            fv_is_constant(survey, origin))
            facts->same = origin;
        break;
    }
    default: break;
    }
}

static void simplify(fv_survey *survey, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    *facts =
        (fv_facts){.same = id, .name = value->name, .level = 1, .unit = -1, .slot = FV_NO_SLOT};
    facts->fixed = facts->shapely = fv_is_constant(survey, id);
    if (survey->fed[id] || value->kind == FV_VALUE_INPUT) return;
    inherit(survey, facts, value->after, true);
    if (value->kind != FV_VALUE_COMPUTED) return;
    for (int32_t i = 0; i < value->input_count; i++)
        inherit(survey, facts, value->inputs[i],
                value->op != FV_OP_MERGE && (value->op != FV_OP_LOOP_END || i < 2));
    /* One that declares float16 is where a result becomes that again. */
    if (value->op == FV_OP_IDENTITY && value->dtype != FV_FLOAT16 && value->input_count == 1 &&
        value->inputs[0] != FV_NO_VALUE)
        facts->same = value->inputs[0];
    if (!fv_op_is_control(value->op)) return;
    if (is_well_formed(survey, value))
        simplify_control(survey, id);
    else
        fv_survey_fail(survey, FV_ERR_FORMAT, id,
                       "it has the wrong inputs. Export the model again.");
}

void fv_survey_simplify(fv_survey *survey)
{
    size_t loops = 1;
    for (fv_id id = 0; id < survey->graph->count; id++) loops += fv_is_op(survey, id, FV_OP_LOOP);
    survey->loops = fv_survey_alloc(survey, &survey->passing, loops, sizeof *survey->loops);
    if (!survey->loops) return;
    survey->loops[survey->loop_count++] = (fv_loop){survey->graph->count, FV_NO_VALUE, 0, 0, 1};
    for (fv_id id = 0; id < survey->graph->count && survey->status == FV_OK; id++)
        simplify(survey, id);
}
