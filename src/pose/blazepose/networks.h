/* BlazePose's two networks, as their files declare them. */
#ifndef FV_POSE_BLAZEPOSE_NETWORKS_H
#define FV_POSE_BLAZEPOSE_NETWORKS_H

#include "graph/graph.h"
#include "pose/blazepose/sizes.h"

/* Also the order of a setup's graphs. */
typedef enum fv_blaze_role { FV_BLAZE_DETECTOR, FV_BLAZE_LANDMARKER, FV_BLAZE_OTHER } fv_blaze_role;

/* Tells the networks by their shapes, as names and the order of outputs vary between releases. */
fv_blaze_role fv_blaze_role_of(const fv_graph *graph);

/* Gives how many fetches the role has, or 0 if the graph does not play it. */
size_t fv_blaze_find_fetches(const fv_graph *graph, fv_blaze_role role,
                             fv_id fetches[FV_BLAZE_MAX_FETCHES]);

/* A file may declare one thing and compute another. Errors: FV_ERR_FORMAT. */
fv_status fv_blaze_check_fetch(fv_blaze_role role, size_t index, const fv_view *fetch, size_t batch,
                               fv_error *err);

#endif
