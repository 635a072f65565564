/* Finds people and their keypoints, with BlazePose or with OpenPose's method. */
#ifndef FOVEAL_POSE_H
#define FOVEAL_POSE_H

#include <foveal/context.h>
#include <foveal/image.h>
#include <foveal/job.h>

typedef struct fv_pose fv_pose;
typedef struct fv_people fv_people;
typedef struct fv_pose_tracker fv_pose_tracker;

/* An order of parts; docs/pose.md lists them. */
typedef enum fv_skeleton {
    FV_SKELETON_NATIVE = 0, /* as an option: the model's own */
    FV_SKELETON_BODY25 = 1,
    FV_SKELETON_COCO17 = 2, /* the COCO data set's */
    FV_SKELETON_COCO18 = 3, /* OpenPose's COCO model: those and the neck */
    FV_SKELETON_MPI15 = 4,
    FV_SKELETON_BLAZEPOSE33 = 5
} fv_skeleton;

/* Owned by the library. */
typedef struct fv_skeleton_info {
    const char *name; /* "body25", "coco17", "coco18", "mpi15" or "blazepose33" */
    int32_t part_count, limb_count;
    const char *const *part_names;
    const uint8_t *limbs;   /* the limbs to draw, as pairs of parts */
    const uint8_t *colours; /* R, G and B of each part; a limb has its second part's */
} fv_skeleton_info;

/* NULL for FV_SKELETON_NATIVE and for an unknown value. */
FV_API const fv_skeleton_info *fv_skeleton_describe(fv_skeleton skeleton);

/* In pixels of the image. A part that was not found is all zeros. */
typedef struct fv_keypoint {
    float x, y, score;
} fv_keypoint;

typedef struct fv_pose_options {
    uint32_t size;
    fv_precision precision;
    const char *weights;  /* the second file of a model that has two; default: look beside `path` */
    fv_skeleton skeleton; /* default the model's own */
    int32_t max_people;   /* keep the best so many; default 0: all */

    /* BlazePose: levels of ever smaller tiles to search, 0 to 4. Each finds smaller people and
     * costs more. 0 is MediaPipe's way: the whole frame, and one landmark pass. Default 2. */
    int32_t tiles;

    /* OpenPose's method. The network's input, in multiples of 16; one side may be -1 to follow the
     * image. Larger finds smaller people, and time grows with the area. Default -1 by 368. */
    int32_t net_width, net_height;
    float net_dynamic;          /* caps a still's -1 side at this times 16:9; default 1; 0: never */
    int32_t maximize_positives; /* looser thresholds: more people, more false ones; default 0 */
    int32_t keep_maps;          /* make the maps of fv_people_maps, which is slow; default 0 */
} fv_pose_options;

FV_API void fv_pose_options_init(fv_pose_options *options, size_t size);

/* `path` is a model file or a folder that holds one model. The method is told from the network. */
FV_API fv_status fv_pose_open(fv_context *context, const char *path, const fv_pose_options *options,
                              fv_pose **out, fv_error *err);
FV_API void fv_pose_free(fv_pose *pose);

/* The order in which this model's results come. */
FV_API fv_skeleton fv_pose_skeleton(const fv_pose *pose);

/* Finds the people in a still. After a failure `people` is empty.
 * Threads: any number may share one `pose`, each with its own `people`. The same build, device,
 *          precision and batch give the same bytes, whatever the thread count. */
FV_API fv_status fv_pose_detect(const fv_pose *pose, const fv_image *image, fv_people *people,
                                fv_error *err);

/* The same for `count` stills of any sizes, as one job; images[i] fills people[i]. */
FV_API fv_status fv_pose_submit(const fv_pose *pose, const fv_image *images, size_t count,
                                fv_people *const *people, fv_job **job, fv_error *err);

/* Finds people in the frames of one video, given in order, from one thread at a time. BlazePose
 * follows each person from the last frame and searches afresh now and then, which is far quicker.
 * `pose` must outlive the tracker. */
FV_API fv_status fv_pose_tracker_create(const fv_pose *pose, fv_pose_tracker **out, fv_error *err);
FV_API fv_status fv_pose_tracker_next(fv_pose_tracker *tracker, const fv_image *frame,
                                      fv_people *people, fv_error *err);
FV_API void fv_pose_tracker_free(fv_pose_tracker *tracker);

/* Holds one image's results. Passing it to another call reuses its memory. NULL if memory ran out.
 * Pointers from the functions below are valid until it is reused or freed. */
FV_API fv_people *fv_people_create(void);
FV_API void fv_people_free(fv_people *people);
FV_API size_t fv_people_count(const fv_people *people);
FV_API fv_skeleton fv_people_skeleton(const fv_people *people);
FV_API float fv_people_score(const fv_people *people, size_t person);

/* One keypoint for each part of the skeleton, and the next person's follow; NULL past the last. */
FV_API const fv_keypoint *fv_people_keypoints(const fv_people *people, size_t person);

/* With `keep_maps`: the heat maps, background and part affinity fields at the size of the network's
 * input; `dims` gets channels, height and width. Otherwise NULL. */
FV_API const float *fv_people_maps(const fv_people *people, int32_t dims[3]);

#endif
