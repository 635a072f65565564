/* One frame's people, as the files and the drawing want them. */
#ifndef CLI_OPENPOSE_FINDINGS_H
#define CLI_OPENPOSE_FINDINGS_H

#include "openpose/settings.h"
#include "pose/people.h"

/* Zero at first; it keeps its memory from one frame to the next. */
typedef struct op_findings {
    fv_people *people;
    fv_skeleton own_skeleton;  /* the model's, which its maps keep */
    fv_openpose_frame pixels;  /* to be drawn */
    fv_openpose_frame written; /* in the units of --keypoint_scale */

    fv_keypoint *points;
    int64_t *ids;
    size_t point_capacity, id_capacity;
    int32_t candidate_counts[FV_POSE_MAX_PARTS];
} op_findings;

/* Puts `people`, found in `image`, into the skeleton of --model_pose, and sets the rest. */
fv_status op_findings_arrange(op_findings *findings, const op_settings *settings,
                              const fv_image *image, fv_error *err);

/* Everyone's points of a set, or NULL. */
static inline const fv_keypoint *op_points_of(const fv_openpose_frame *frame, fv_part_set set)
{
    return (const fv_keypoint *[]){frame->bodies, frame->faces, frame->left_hands,
                                   frame->right_hands}[set];
}

void op_findings_free(op_findings *findings);

#endif
