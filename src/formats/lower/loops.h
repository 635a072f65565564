/* Loops that count their passes, and the lists that they fill (graph/control.h).
 *
 *     fv_counted_loop loop = fv_loop_begin(graph);
 *     sum = fv_loop_state(&loop, zero);
 *     fv_loop_enter(&loop, count, FV_NO_VALUE);
 *     fv_graph_loop_next(graph, sum, ... sum ... loop.index ...);
 *     fv_loop_leave(&loop);
 *     total = fv_loop_result(&loop, sum); */
#ifndef FV_FORMATS_LOWER_LOOPS_H
#define FV_FORMATS_LOWER_LOOPS_H

#include "formats/lower/lower.h"
#include "graph/control.h"

typedef struct fv_counted_loop {
    fv_graph *graph;
    fv_id index; /* an int64 scalar, from 0 */
    fv_id outer, token, condition, end;
} fv_counted_loop;

fv_counted_loop fv_loop_begin(fv_graph *graph);
fv_id fv_loop_state(const fv_counted_loop *loop, fv_id initial);

/* The body runs while the index is below `count` and `condition` holds; one may be left out. */
void fv_loop_enter(fv_counted_loop *loop, fv_id count, fv_id condition);
void fv_loop_leave(fv_counted_loop *loop);
fv_id fv_loop_result(const fv_counted_loop *loop, fv_id state);

fv_id fv_lower_index(fv_graph *graph, int64_t value);          /* an int64 scalar */
fv_id fv_lower_as_index(fv_graph *graph, fv_id x);             /* the same from any one integer */
fv_id fv_lower_length(fv_graph *graph, fv_id x, int64_t axis); /* and of an axis */
fv_id fv_lower_take(fv_file_node *node, fv_id x, fv_id indices, int64_t axis); /* as NumPy's */

fv_id fv_lower_empty_list(fv_graph *graph, fv_id blank);
fv_id fv_lower_list_size(fv_graph *graph, fv_id list); /* as an index */

/* Lists cut and join along the first axis. These move an axis there and back, at any rank. */
fv_id fv_lower_axis_to_front(fv_graph *graph, fv_id x, int64_t axis);
fv_id fv_lower_front_to_axis(fv_graph *graph, fv_id x, int64_t axis);

#endif
