/* Which values the fetches and targets need, and which variables are as good as constants. */
#include "graph/schedule/survey.h"

typedef struct search {
    fv_survey *survey;
    fv_id *stack;
    size_t count;
} search;

static void need(search *s, fv_id id)
{
    if (id == FV_NO_VALUE || s->survey->needed[id] || s->survey->facts[id].dead) return;
    s->survey->needed[id] = 1;
    s->stack[s->count++] = id;
}

static void follow(search *s, fv_id id)
{
    const fv_value *value = &s->survey->graph->values[id];
    if (s->survey->fed[id] || value->kind == FV_VALUE_INPUT) return;
    need(s, value->after);
    for (int32_t i = 0; i < value->input_count; i++) need(s, value->inputs[i]);
    if (!fv_is_op(s->survey, id, FV_OP_LOOP) && !fv_is_op(s->survey, id, FV_OP_LOOP_STATE)) return;
    need(s, value->attrs.later);
    if (value->attrs.later == FV_NO_VALUE)
        fv_survey_fail(s->survey, FV_ERR_FORMAT, id,
                       "its loop is not closed. Export the model again.");
}

static void fold_reads(fv_survey *survey)
{
    const fv_variables *all = &survey->graph->variables;
    bool *assigned = fv_survey_alloc(survey, &survey->passing, all->count, sizeof *assigned);
    for (fv_id id = 0; id < survey->graph->count && survey->status == FV_OK; id++) {
        if (!survey->needed[id] || !fv_is_op(survey, id, FV_OP_ASSIGN)) continue;
        const int32_t variable = fv_variable_of(survey, id);
        if (variable >= 0) assigned[variable] = true;
    }
    for (fv_id id = 0; id < survey->graph->count && survey->status == FV_OK; id++) {
        if (!survey->needed[id] || !fv_is_op(survey, id, FV_OP_READ)) continue;
        const int32_t variable = fv_variable_of(survey, id);
        if (variable < 0 || assigned[variable] || survey->options->changed[variable]) continue;
        const fv_id initial = all->items[variable].initial;
        if (initial != FV_NO_VALUE && fv_is_constant(survey, initial))
            survey->facts[id].same = initial;
    }
}

void fv_survey_find_needs(fv_survey *survey)
{
    const fv_schedule_options *options = survey->options;
    search s = {
        survey,
        fv_survey_alloc(survey, &survey->passing, (size_t)survey->graph->count, sizeof(fv_id)), 0};
    if (!s.stack) return;
    for (size_t i = 0; i < options->fetch_count + options->target_count; i++) {
        const fv_id id = options->fetches[i];
        need(&s, id);
        if (survey->facts[id].loop)
            fv_survey_fail(survey, FV_ERR_ARGUMENT, id,
                           "it lies inside a loop. Fetch one of the loop's results.");
        if (i >= options->fetch_count) continue;
        if (survey->facts[id].dead)
            fv_survey_fail(survey, FV_ERR_ARGUMENT, id,
                           "it lies in a branch that is never taken. Fetch the branches' result.");
        if (fv_is_token(survey, fv_origin(survey, id)))
            fv_survey_fail(survey, FV_ERR_ARGUMENT, id,
                           "it has no value to fetch. Name it as a target.");
    }
    while (s.count) follow(&s, s.stack[--s.count]);
    fold_reads(survey);
}
