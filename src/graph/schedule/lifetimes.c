/* Finds the unit after which each slot can be emptied. */
#include "graph/schedule/survey.h"

typedef struct lifetimes {
    const fv_survey *survey;
    const fv_schedule *schedule;
    fv_unit **running; /* for each loop, the unit that the walk has reached */
    fv_unit **last;    /* for each slot */
} lifetimes;

/* A slot belongs to the loop that makes its value. A use in an inner loop counts as one by that
 * loop's unit. Constants stay. */
static void use(const lifetimes *l, int32_t slot)
{
    if (slot == FV_NO_SLOT) return;
    const fv_id id = l->schedule->slot_values[slot];
    if (!fv_is_constant(l->survey, id)) l->last[slot] = l->running[l->survey->facts[id].loop];
}

static void use_tests(const lifetimes *l, const fv_guard *guard)
{
    for (int32_t i = 0; i < guard->count; i++) use(l, guard->tests[i].slot);
}

/* No deeper than FV_MAX_NESTING. */
static void walk(const lifetimes *l, const fv_body *body)
{
    for (fv_unit *unit = body->units; unit < body->units + body->count; unit++) {
        l->running[body - l->schedule->bodies] = unit;
        use_tests(l, &unit->guard);
        for (int32_t i = 0; i < unit->inputs.count; i++) {
            use(l, unit->inputs.items[i]);
            if (unit->choices) use_tests(l, &unit->choices[i]);
        }
        /* States are written before a pass begins, so those that nothing reads go with its first
         * unit. */
        if (unit->body) l->running[unit->body - l->schedule->bodies] = unit->body->units;
        const bool is_last = unit == body->units + body->count - 1;
        for (int32_t i = 0; !is_last && i < unit->outputs.count; i++)
            use(l, unit->outputs.items[i]);
        if (unit->body) walk(l, unit->body);
    }
}

void fv_survey_find_last_uses(fv_survey *survey, fv_schedule *schedule)
{
    const lifetimes l = {
        survey, schedule,
        fv_survey_alloc(survey, &survey->passing, (size_t)survey->loop_count, sizeof(fv_unit *)),
        fv_survey_alloc(survey, &survey->passing, schedule->slot_count, sizeof(fv_unit *))};
    int32_t *room = fv_survey_alloc(survey, &schedule->memory, schedule->slot_count, sizeof *room);
    if (!room) return;
    walk(&l, schedule->bodies);
    for (size_t slot = 0; slot < schedule->slot_count; slot++)
        if (l.last[slot]) l.last[slot]->spent.count++;
    for (size_t slot = 0; slot < schedule->slot_count; slot++) {
        if (!l.last[slot]) continue;
        fv_slots *spent = &l.last[slot]->spent;
        if (!spent->items) {
            spent->items = room;
            room += spent->count;
            spent->count = 0;
        }
        spent->items[spent->count++] = (int32_t)slot;
    }
}
