/* From a network's maps to people, by the rules of OpenPose's CUDA build. Every device gives the
 * same bytes for the same maps.
 *
 *     fv_grouping_start(&grouping, workspace, err);
 *     ... wait for the workspace's queue ...
 *     fv_grouping_finish(&grouping, workspace, people, err);
 */
#ifndef FV_POSE_OPENPOSE_GROUPING_H
#define FV_POSE_OPENPOSE_GROUPING_H

#include "device/simd.h"
#include "device/workspace.h"
#include "pose/openpose/links.h"

typedef struct fv_grouping {
    const fv_body_rules *rules;
    fv_maps maps;   /* in the device's memory */
    float to_image; /* pixels of the image for each of the enlarged maps' */
    bool keep_maps;

    /* Set by fv_grouping_start. */
    fv_search search;
    fv_maps host_maps; /* with keep_maps */
} fv_grouping;

/* Uses the workspace's three job slots. On the CPU it computes; on CUDA it queues. */
fv_status fv_grouping_start(fv_grouping *grouping, fv_workspace *workspace, fv_error *err);
fv_status fv_grouping_finish(const fv_grouping *grouping, fv_workspace *workspace,
                             fv_people *people, fv_error *err);

/* Their steps. */
FV_SIMD_DECLARE(fv_task_fn, fv_mark_row); /* of an fv_search */
void fv_search_on_cpu(const fv_search *search, fv_cpu_level level, fv_threads *threads);
fv_status fv_assemble_people(const fv_search *search, float to_image, fv_workspace *workspace,
                             fv_people *people, fv_error *err);

/* `out` is C, 8 H, 8 W. */
void fv_enlarge_maps(const fv_maps *maps, fv_threads *threads, float *out);

#endif
