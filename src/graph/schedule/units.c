/* Gathers the needed values into units, and joins those by slots. */
#include "core/error.h"
#include "graph/schedule/survey.h"

#include <stdlib.h>

/* A unit to be. */
typedef struct entry {
    int32_t loop, level, guard, piece; /* what a stretch's kernels share */
    fv_id id;                          /* its first value; FV_NO_VALUE for a body's last unit */
    int32_t number;                    /* as in fv_facts.unit */
} entry;

typedef struct gathering {
    fv_survey *survey;
    fv_schedule *schedule;
    entry *entries;
    size_t count, stretch_count;
    fv_id *exports; /* for each unit, the first of its values that has a slot */
    fv_id *feeds, *fetches, *members;
} gathering;

static entry *add_entry(gathering *g, entry wanted)
{
    wanted.number = (int32_t)g->count;
    g->exports[g->count] = FV_NO_VALUE;
    g->entries[g->count] = wanted;
    return &g->entries[g->count++];
}

/* A result is taken inside its loop, as soon as the condition is known. */
static entry entry_of_result(fv_survey *survey, fv_id id)
{
    const fv_value *result = &survey->graph->values[id];
    const fv_value *end = &survey->graph->values[result->inputs[0]];
    const fv_facts *x = &survey->facts[result->inputs[1]],
                   *condition = &survey->facts[end->inputs[1]];
    const int32_t loop = survey->facts[end->inputs[0]].loop;
    const int32_t level =
        condition->loop == loop && condition->level > x->level ? condition->level : x->level;
    return (entry){
        loop, level | 1, fv_guard_both(survey, x->guard, fv_guard_of_pass(survey, loop, false)),
        0,    id,        0};
}

static void list_entries(gathering *g)
{
    fv_survey *survey = g->survey;
    fv_names stretches = {0};
    const size_t key_bytes = offsetof(entry, id);
    for (fv_id id = 0; id < survey->graph->count && survey->status == FV_OK; id++) {
        fv_facts *facts = &survey->facts[id];
        const entry wanted = {facts->loop, facts->level, facts->guard, facts->piece, id, 0};
        if (facts->duty == FV_DUTY_HOST)
            add_entry(g, fv_is_op(survey, id, FV_OP_LOOP_RESULT) ? entry_of_result(survey, id)
                                                                 : wanted);
        if (facts->duty != FV_DUTY_KERNEL) continue;
        facts->unit = fv_names_get(&stretches, (const char *)&wanted, key_bytes);
        if (facts->unit >= 0) continue;
        const entry *added = add_entry(g, wanted);
        facts->unit = added->number;
        g->stretch_count++;
        if (!fv_names_set(&stretches, (const char *)added, key_bytes, added->number))
            survey->status = fv_fail_memory(survey->err);
    }
    fv_names_free(&stretches);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->loop != b->loop     ? a->loop - b->loop
           : a->level != b->level ? a->level - b->level
                                  : a->id - b->id;
}

/* Gives the value's data a slot, which a stretch that makes it must then fill. */
static int32_t slot_of(gathering *g, fv_id id)
{
    if (id == FV_NO_VALUE || g->survey->facts[id].dead) return FV_NO_SLOT;
    id = fv_origin(g->survey, id);
    fv_facts *facts = &g->survey->facts[id];
    if (facts->slot != FV_NO_SLOT || fv_is_token(g->survey, id)) return facts->slot;
    facts->slot = (int32_t)g->schedule->slot_count;
    g->schedule->slot_values[g->schedule->slot_count++] = id;
    if (facts->duty == FV_DUTY_KERNEL) {
        facts->next_export = g->exports[facts->unit];
        g->exports[facts->unit] = id;
    }
    return facts->slot;
}

static fv_slots slots_of(gathering *g, const fv_id *ids, size_t count)
{
    int32_t *items = fv_survey_alloc(g->survey, &g->schedule->memory, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++) items[i] = slot_of(g, ids[i]);
    return (fv_slots){items, items ? (int32_t)count : 0};
}

static fv_guard guard_of(gathering *g, int32_t guard)
{
    const fv_conditions set = fv_guard_conditions(g->survey, guard);
    fv_test *tests =
        fv_survey_alloc(g->survey, &g->schedule->memory, (size_t)set.count, sizeof *tests);
    for (int32_t i = 0; tests && i < set.count; i++)
        tests[i] = (fv_test){slot_of(g, set.items[i] / 4), (fv_test_kind)(set.items[i] % 4)};
    return (fv_guard){tests, tests ? set.count : 0};
}

/* An input that is dead whatever the feeds gets a test that never holds. */
static fv_guard *guards_of(gathering *g, const fv_id *ids, size_t count)
{
    static const fv_test never = {FV_NO_SLOT, FV_IS_ALIVE};
    fv_guard *guards = fv_survey_alloc(g->survey, &g->schedule->memory, count, sizeof *guards);
    for (size_t i = 0; guards && i < count; i++) {
        const fv_facts *facts = &g->survey->facts[ids[i]];
        guards[i] = facts->dead ? (fv_guard){&never, 1} : guard_of(g, facts->guard);
    }
    return guards;
}

/* Lists the states that change in g->fetches, and their first or next values in g->feeds. */
static size_t list_states(gathering *g, int32_t loop, bool next)
{
    const fv_survey *survey = g->survey;
    size_t count = 0;
    for (fv_id id = survey->loops[loop].first_state; id != FV_NO_VALUE;
         id = survey->facts[id].next_state) {
        if (!survey->needed[id] || survey->facts[id].same != id) continue;
        const fv_value *state = &survey->graph->values[id];
        g->feeds[count] = next ? state->attrs.later : state->inputs[1];
        g->fetches[count++] = id;
    }
    return count;
}

static void hand_to_states(gathering *g, int32_t loop, bool next, fv_unit *unit)
{
    const size_t count = list_states(g, loop, next);
    unit->inputs = slots_of(g, g->feeds, count);
    unit->outputs = slots_of(g, g->fetches, count);
}

static void make_host_unit(gathering *g, const entry *from, fv_unit *unit)
{
    fv_survey *survey = g->survey;
    const fv_value *value = &survey->graph->values[from->id];
    unit->value = from->id;
    /* A merge's guard may ask whether the merge itself is alive. */
    if (value->op != FV_OP_MERGE)
        unit->guard = guard_of(g, from->guard);
    else if (value->after != FV_NO_VALUE)
        unit->guard = guard_of(g, survey->facts[value->after].guard);
    if (value->op == FV_OP_LOOP_END) {
        const int32_t loop = survey->facts[value->inputs[0]].loop;
        unit->body = &g->schedule->bodies[loop];
        hand_to_states(g, loop, false, unit);
        return;
    }
    unit->inputs = slots_of(g, value->inputs, (size_t)value->input_count);
    unit->outputs = slots_of(g, &from->id, value->op != FV_OP_ASSIGN && value->op != FV_OP_ASSERT);
    if (value->op == FV_OP_MERGE)
        unit->choices = guards_of(g, value->inputs, (size_t)value->input_count);
    if (value->op == FV_OP_READ || value->op == FV_OP_IS_ASSIGNED || value->op == FV_OP_ASSIGN)
        unit->variable = fv_variable_of(survey, from->id);
    g->schedule->assigns |= value->op == FV_OP_ASSIGN;
}

static void make_last_unit(gathering *g, int32_t loop, fv_unit *unit)
{
    const fv_schedule_options *options = g->survey->options;
    if (loop) {
        unit->guard = guard_of(g, fv_guard_of_pass(g->survey, loop, true));
        hand_to_states(g, loop, true, unit);
        return;
    }
    unit->inputs = slots_of(g, options->fetches, options->fetch_count);
    unit->choices = guards_of(g, options->fetches, options->fetch_count);
    for (size_t i = 0; i < options->target_count; i++)
        slot_of(g, options->fetches[options->fetch_count + i]);
}

/* A stretch that nothing reads stays an empty unit. */
static void make_stretch(gathering *g, const entry *from, fv_unit *unit)
{
    fv_cut cut = {from->number, g->feeds, g->fetches, 0, 0, g->members};
    for (fv_id id = g->exports[from->number]; id != FV_NO_VALUE;
         id = g->survey->facts[id].next_export)
        g->fetches[cut.fetch_count++] = id;
    if (!cut.fetch_count) return;
    unit->stretch = &g->schedule->stretches[g->schedule->stretch_count++];
    fv_stretch_cut_out(g->survey, &cut, unit->stretch);
    unit->stretch->options.works_in_place = true;
    unit->inputs = slots_of(g, cut.feeds, cut.feed_count);
    unit->outputs = slots_of(g, cut.fetches, cut.fetch_count);
    unit->guard = guard_of(g, from->guard);
}

static void make_straight(gathering *g)
{
    const fv_schedule_options *options = g->survey->options;
    fv_cut cut = {0, g->feeds, g->fetches, options->feed_count, 0, g->members};
    for (size_t i = 0; i < options->feed_count; i++) g->feeds[i] = options->feeds[i];
    for (size_t i = 0; i < options->fetch_count + options->target_count; i++) {
        const fv_id id = options->fetches[i];
        if (g->survey->needed[id] && !fv_is_token(g->survey, fv_origin(g->survey, id)))
            g->fetches[cut.fetch_count++] = id;
    }
    g->schedule->straight = &g->schedule->stretches[g->schedule->stretch_count++];
    fv_stretch_cut_out(g->survey, &cut, g->schedule->straight);
}

static void make_bodies(gathering *g)
{
    fv_survey *survey = g->survey;
    fv_schedule *schedule = g->schedule;
    for (int32_t loop = 0; loop < survey->loop_count; loop++) {
        const fv_id end = survey->loops[loop].end;
        if (!loop || (end != FV_NO_VALUE && survey->facts[end].duty == FV_DUTY_HOST))
            add_entry(g, (entry){loop, INT32_MAX, 0, 0, FV_NO_VALUE, 0});
    }
    qsort(g->entries, g->count, sizeof *g->entries, compare_entries);
    fv_region *memory = &schedule->memory;
    fv_unit *units = fv_survey_alloc(survey, memory, g->count, sizeof *units);
    schedule->bodies = fv_survey_alloc(survey, memory, (size_t)survey->loop_count, sizeof(fv_body));
    schedule->slot_values =
        fv_survey_alloc(survey, memory, (size_t)survey->graph->count, sizeof(fv_id));
    if (survey->status != FV_OK) return;
    for (size_t i = 0; i < schedule->feed_count; i++) slot_of(g, schedule->feeds[i]);
    /* Backwards, so that a stretch knows which of its values others read. */
    for (size_t i = g->count; i-- && survey->status == FV_OK;) {
        const entry *from = &g->entries[i];
        fv_body *body = &schedule->bodies[from->loop];
        *body = (fv_body){&units[i], body->count + 1};
        units[i].value = FV_NO_VALUE;
        if (from->id == FV_NO_VALUE)
            make_last_unit(g, from->loop, &units[i]);
        else if (survey->facts[from->id].duty == FV_DUTY_HOST)
            make_host_unit(g, from, &units[i]);
        else
            make_stretch(g, from, &units[i]);
    }
    if (survey->status == FV_OK) fv_survey_find_last_uses(survey, schedule);
}

static bool is_straight(const gathering *g)
{
    const fv_schedule_options *options = g->survey->options;
    for (size_t i = 0; i < options->fetch_count + options->target_count; i++)
        if (g->survey->facts[options->fetches[i]].guard) return false;
    return g->count == g->stretch_count && g->count <= 1;
}

void fv_survey_make_units(fv_survey *survey, fv_schedule *schedule)
{
    const fv_schedule_options *options = survey->options;
    const size_t room =
        (size_t)survey->graph->count + options->fetch_count + options->target_count + 1;
    fv_region *passing = &survey->passing;
    gathering g = {.survey = survey,
                   .schedule = schedule,
                   .entries = fv_survey_alloc(survey, passing, room, sizeof(entry)),
                   .exports = fv_survey_alloc(survey, passing, room, sizeof(fv_id)),
                   .feeds = fv_survey_alloc(survey, passing, room, sizeof(fv_id)),
                   .fetches = fv_survey_alloc(survey, passing, room, sizeof(fv_id)),
                   .members = fv_survey_alloc(survey, passing, room, sizeof(fv_id))};
    list_entries(&g);
    schedule->stretches =
        fv_survey_alloc(survey, &schedule->memory, g.stretch_count + 1, sizeof(fv_stretch));
    if (survey->status != FV_OK) return;
    if (is_straight(&g))
        make_straight(&g);
    else
        make_bodies(&g);
}
