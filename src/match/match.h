/* One call's sets and options, and the ways to match them. Any number of threads call these at
 * once. */
#ifndef FV_MATCH_MATCH_H
#define FV_MATCH_MATCH_H

#include "device/workspace.h"
#include "match/rules.h"

/* Checked. Strides are never 0. */
typedef struct fv_match_request {
    fv_descriptors query, train;
    fv_match_options options;
} fv_match_request;

fv_status fv_match_request_read(const fv_context *context, const fv_descriptors *query,
                                const fv_descriptors *train, const fv_match_options *options,
                                fv_match_request *request, fv_error *err);

struct fv_matches {
    fv_match *list;
    size_t count, capacity;
};

/* Lengthens the list by `count`, to be filled through `added`. */
fv_status fv_matches_extend(fv_matches *matches, size_t count, fv_match **added, fv_error *err);

/* Fills `matches`, which is empty. Neither set is empty, and `written` has been seen to. */
typedef fv_status fv_match_fn(fv_workspace *workspace, const fv_match_request *request,
                              fv_matches *matches, fv_error *err);

fv_match_fn fv_match_nearest; /* for a k of 1 to FV_PASS_MAX_NEAREST */
fv_match_fn fv_match_lists;   /* for any k, with no ratio test or cross-check */

/* The slow and obvious way, for host memory. The tests hold every device to it. */
fv_match_fn fv_match_reference;

#endif
