/* What one set of feeds and fetches needs of a graph, in running order.
 *
 * Kernels are gathered into *stretches*: pieces in which every shape follows from the shapes of the
 * feeds, so that each is one program. A stretch ends where the host must see a value: at a branch,
 * a variable or a list, and where data decides a shape. Most networks are a single stretch.
 * Values pass between units in numbered slots. A schedule is immutable once made. */
#ifndef FV_GRAPH_SCHEDULE_SCHEDULE_H
#define FV_GRAPH_SCHEDULE_SCHEDULE_H

#include "core/cache.h"
#include "graph/program.h"

/* In place of a slot: an operand that is left out, or has no data. */
enum { FV_NO_SLOT = -1 };

typedef enum fv_test_kind { FV_IS_FALSE, FV_IS_TRUE, FV_IS_ALIVE } fv_test_kind;

typedef struct fv_test {
    int32_t slot;
    fv_test_kind kind;
} fv_test;

/* Holds if all its tests do. */
typedef struct fv_guard {
    const fv_test *tests;
    int32_t count;
} fv_guard;

typedef struct fv_slots {
    int32_t *items;
    int32_t count;
} fv_slots;

typedef struct fv_stretch {
    fv_graph *graph; /* of its own, with constants that point into the whole */
    fv_program_options options;
    bool has_products; /* convolutions and their like, which are worth a trip to the GPU */
    fv_cache programs; /* one for each context */
} fv_stretch;

typedef struct fv_unit {
    /* What it carries out: a control operator, or FV_NO_VALUE for a stretch or a body's last unit.
     */
    fv_id value;
    fv_guard guard; /* it is skipped unless this holds */
    fv_slots inputs, outputs;
    fv_slots spent; /* no later unit reads these */

    fv_stretch *stretch;
    fv_guard *choices; /* of a merge, and of the fetches: when each input is alive */
    int32_t variable;
    const struct fv_body *body; /* of a loop, whose inputs are the states' first values */
} fv_unit;

/* The last unit only hands values on. In a loop it runs if there is another pass, and takes the
 * next values to the states; in the outermost body its inputs are the fetches. */
typedef struct fv_body {
    fv_unit *units;
    size_t count;
} fv_body;

typedef struct fv_schedule {
    const fv_graph *graph;
    const fv_id *feeds, *fetches;
    size_t feed_count, fetch_count;

    /* Set if this is all there is. Its feeds and fetches are then the schedule's. */
    fv_stretch *straight;

    fv_body *bodies;    /* the outermost comes first */
    fv_id *slot_values; /* the feeds come first */
    size_t slot_count;
    bool assigns;

    fv_stretch *stretches;
    size_t stretch_count;
    fv_region memory;
} fv_schedule;

typedef struct fv_schedule_options {
    fv_precision precision;
    const fv_id *feeds, *fetches; /* borrowed; the targets follow the fetches */
    size_t feed_count, fetch_count, target_count;
    /* For each variable. One that keeps its initial value is taken for a constant. */
    const atomic_bool *changed;
} fv_schedule_options;

/* Free the schedule even on failure. */
fv_status fv_schedule_make(const fv_graph *graph, const fv_schedule_options *options,
                           fv_schedule *schedule, fv_error *err);
void fv_schedule_free(fv_schedule *schedule);

/* The stretch's program for a context, which lasts as long as the schedule. */
fv_status fv_stretch_program(fv_stretch *stretch, fv_context *context, fv_program **out,
                             fv_error *err);

#endif
