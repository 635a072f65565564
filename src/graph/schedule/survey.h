/* A schedule in the making, and the passes over it in the order in which they run. */
#ifndef FV_GRAPH_SCHEDULE_SURVEY_H
#define FV_GRAPH_SCHEDULE_SURVEY_H

#include "graph/schedule/schedule.h"

typedef enum fv_duty {
    FV_DUTY_NONE, /* it is given, is a token, or has another's data */
    FV_DUTY_KERNEL,
    FV_DUTY_HOST
} fv_duty;

typedef struct fv_facts {
    fv_id same; /* a step towards the value whose data this one has; itself at the end */
    const char *name;
    fv_duty duty;
    bool dead;    /* whatever the feeds */
    bool fixed;   /* follows from constants alone, so any stretch can make its own */
    bool shapely; /* follows from constants and shapes, so a plan can work it out */
    bool varies;  /* its shape follows from data */

    /* Units run in order of level: stretches on even ones, and the host's on odd ones, by id. */
    int32_t loop, level, guard;
    fv_id next_state;

    fv_id piece; /* see fv_survey_find_pieces */
    int32_t unit, slot;
    fv_id next_export;
    int32_t copied_by; /* the stretch that `copy` belongs to, plus 1 */
    fv_id copy;
} fv_facts;

/* Loop 0 is the whole graph. Each comes after the one that it is in. */
typedef struct fv_loop {
    fv_id end, first_state;
    int32_t outer, depth;
    int32_t level; /* the highest among the outer loop's values that it uses */
} fv_loop;

/* A sorted set of conditions, each a value's id times 4 plus an fv_test_kind. */
typedef struct fv_conditions {
    const int32_t *items;
    int32_t count;
} fv_conditions;

/* Equal sets have equal numbers, and 0 is the empty one. */
typedef struct fv_guards {
    fv_conditions *sets;
    size_t count, capacity;
    fv_names numbers;
} fv_guards;

/* As in a graph, the first failure sticks. */
typedef struct fv_survey {
    const fv_graph *graph;
    const fv_schedule_options *options;
    fv_facts *facts;
    bool *fed;
    int32_t *needed;
    fv_loop *loops;
    int32_t loop_count;
    fv_guards guards;
    fv_region passing; /* freed with the survey */
    fv_status status;
    fv_error *err;
} fv_survey;

/* Zeroed, from `memory`; NULL after a failure. */
void *fv_survey_alloc(fv_survey *survey, fv_region *memory, size_t count, size_t size);

/* Blames the graph: `cause` says what is wrong with the value. */
void fv_survey_fail(fv_survey *survey, fv_status status, fv_id id, const char *cause);

/* The value whose data `id` has. */
fv_id fv_origin(const fv_survey *survey, fv_id id);
bool fv_is_op(const fv_survey *survey, fv_id id, fv_op_kind op); /* and is not fed */
bool fv_is_constant(const fv_survey *survey, fv_id id);
bool fv_is_token(const fv_survey *survey, fv_id id);

/* The variable that a read or an assignment reaches, or -1 after a failure. */
int32_t fv_variable_of(fv_survey *survey, fv_id user);

/* Finds each value's loop, its origin and whether it is dead; then which are needed. */
void fv_survey_simplify(fv_survey *survey);
void fv_survey_find_needs(fv_survey *survey);

/* Gives each needed value its duty, guard and level. */
void fv_survey_order(fv_survey *survey);

/* Kernels of one level and guard share a stretch if they have the same `piece`. */
void fv_survey_find_pieces(const fv_survey *survey);
void fv_survey_make_units(fv_survey *survey, fv_schedule *schedule);
void fv_survey_find_last_uses(fv_survey *survey, fv_schedule *schedule);

/* A stretch is copied out of the graph: what its fetches need of unit `unit`, and of constants.
 * Any other value that they need is added to its feeds, whose array must have room. */
typedef struct fv_cut {
    int32_t unit;
    fv_id *feeds;
    const fv_id *fetches;
    size_t feed_count, fetch_count;
    fv_id *members; /* room for every value */
} fv_cut;

void fv_stretch_cut_out(fv_survey *survey, fv_cut *cut, fv_stretch *stretch);
void fv_stretch_free(fv_stretch *stretch);

fv_conditions fv_guard_conditions(const fv_survey *survey, int32_t guard);
int32_t fv_guard_with(fv_survey *survey, int32_t guard, fv_id value, fv_test_kind kind);
int32_t fv_guard_both(fv_survey *survey, int32_t a, int32_t b);

/* What holds wherever either does. `exact` is cleared unless that implies one of them. */
int32_t fv_guard_either(fv_survey *survey, int32_t a, int32_t b, bool *exact);

/* Without the conditions on the loop's own values. */
int32_t fv_guard_outside(fv_survey *survey, int32_t guard, int32_t loop);

/* When the loop's condition is alive and true, or false. */
int32_t fv_guard_of_pass(fv_survey *survey, int32_t loop, bool goes_on);
void fv_guards_free(fv_guards *guards);

#endif
