/* The conditions under which a value is alive. Two kernels share a stretch only if theirs are the
 * same. */
#include "core/error.h"
#include "graph/control.h"
#include "graph/schedule/survey.h"

#include <stdlib.h>

enum { MAX_CONDITIONS = 4 * FV_MAX_NESTING };

typedef struct list {
    int32_t items[2 * MAX_CONDITIONS], count;
} list;

fv_conditions fv_guard_conditions(const fv_survey *survey, int32_t guard)
{
    static const int32_t none[1];
    return guard ? survey->guards.sets[guard - 1] : (fv_conditions){none, 0};
}

static int32_t number_of(fv_survey *survey, const list *set)
{
    fv_guards *all = &survey->guards;
    if (set->count > MAX_CONDITIONS)
        fv_survey_fail(survey, FV_ERR_LIMIT, set->items[0] / 4,
                       "too many branches lie within one another after it. The limit is 64.");
    if (!set->count || survey->status != FV_OK) return 0;
    const size_t bytes = (size_t)set->count * sizeof *set->items;
    const int32_t known = fv_names_get(&all->numbers, (const char *)set->items, bytes);
    if (known >= 0) return known;
    const int32_t *kept = fv_region_copy(&survey->passing, set->items, bytes);
    if (!kept || !fv_grow(&all->sets, &all->capacity, all->count + 1, sizeof *all->sets) ||
        !fv_names_set(&all->numbers, (const char *)kept, bytes, (int32_t)all->count + 1)) {
        survey->status = fv_fail_memory(survey->err);
        return 0;
    }
    all->sets[all->count++] = (fv_conditions){kept, set->count};
    return (int32_t)all->count;
}

/* Keeps, in order, what is in both sets, and if `all` also what is in one. */
static void combine(fv_conditions a, fv_conditions b, bool all, list *out)
{
    out->count = 0;
    for (int32_t i = 0, j = 0; i < a.count || j < b.count;) {
        const int32_t x = i < a.count ? a.items[i] : INT32_MAX;
        const int32_t y = j < b.count ? b.items[j] : INT32_MAX;
        if (all || x == y) out->items[out->count++] = x < y ? x : y;
        i += x <= y;
        j += y <= x;
    }
}

int32_t fv_guard_with(fv_survey *survey, int32_t guard, fv_id value, fv_test_kind kind)
{
    const int32_t condition = 4 * value + (int32_t)kind;
    list set;
    combine(fv_guard_conditions(survey, guard), (fv_conditions){&condition, 1}, true, &set);
    return number_of(survey, &set);
}

int32_t fv_guard_both(fv_survey *survey, int32_t a, int32_t b)
{
    if (!a || !b || a == b) return a ? a : b;
    list set;
    combine(fv_guard_conditions(survey, a), fv_guard_conditions(survey, b), true, &set);
    return number_of(survey, &set);
}

/* The first that `whole` has and `part` lacks. */
static int32_t first_extra(fv_conditions whole, const list *part)
{
    int32_t i = 0;
    while (i < part->count && whole.items[i] == part->items[i]) i++;
    return whole.items[i];
}

int32_t fv_guard_either(fv_survey *survey, int32_t a, int32_t b, bool *exact)
{
    const fv_conditions x = fv_guard_conditions(survey, a), y = fv_guard_conditions(survey, b);
    list shared;
    combine(x, y, false, &shared);
    const bool opposite = x.count == shared.count + 1 && y.count == shared.count + 1 &&
                          (first_extra(x, &shared) ^ first_extra(y, &shared)) == 1;
    *exact &= opposite || x.count == shared.count || y.count == shared.count;
    return number_of(survey, &shared);
}

int32_t fv_guard_outside(fv_survey *survey, int32_t guard, int32_t loop)
{
    const fv_conditions all = fv_guard_conditions(survey, guard);
    list outer = {.count = 0};
    for (int32_t i = 0; i < all.count; i++)
        if (survey->facts[all.items[i] / 4].loop != loop) outer.items[outer.count++] = all.items[i];
    return number_of(survey, &outer);
}

int32_t fv_guard_of_pass(fv_survey *survey, int32_t loop, bool goes_on)
{
    const fv_id condition = survey->graph->values[survey->loops[loop].end].inputs[1];
    return fv_guard_with(survey, survey->facts[condition].guard, fv_origin(survey, condition),
                         goes_on ? FV_IS_TRUE : FV_IS_FALSE);
}

void fv_guards_free(fv_guards *guards)
{
    free(guards->sets);
    fv_names_free(&guards->numbers);
}
