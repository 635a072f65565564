/* A detector filters each class's boxes apart, and each count is another shape. Together those
 * chains would need a new plan for every image. So kernels whose shapes follow from data share a
 * stretch only with those that they are joined to, and their plans are met again. */
#include "graph/schedule/survey.h"

static fv_id leader_of(fv_facts *facts, fv_id id)
{
    while (facts[id].piece != id) id = facts[id].piece = facts[facts[id].piece].piece;
    return id;
}

/* A piece's leader varies if any of it does. */
static void join(fv_facts *facts, fv_id a, fv_id b)
{
    a = leader_of(facts, a);
    b = leader_of(facts, b);
    if (facts[a].varies)
        facts[b].piece = a;
    else
        facts[a].piece = b;
}

void fv_survey_find_pieces(const fv_survey *survey)
{
    fv_facts *facts = survey->facts;
    const fv_id count = survey->graph->count;
    for (fv_id id = 0; id < count; id++) {
        const fv_value *value = &survey->graph->values[id];
        facts[id].piece = id;
        for (int32_t i = 0; facts[id].duty == FV_DUTY_KERNEL && i < value->input_count; i++) {
            if (value->inputs[i] == FV_NO_VALUE) continue;
            const fv_id origin = fv_origin(survey, value->inputs[i]);
            const fv_facts *from = &facts[origin];
            if (from->duty == FV_DUTY_KERNEL && !from->fixed && from->loop == facts[id].loop &&
                from->level == facts[id].level)
                join(facts, origin, id);
        }
    }
    for (fv_id id = 0; id < count; id++) facts[id].piece = leader_of(facts, id);
    for (fv_id id = 0; id < count; id++)
        if (!facts[facts[id].piece].varies) facts[id].piece = FV_NO_VALUE;
}
