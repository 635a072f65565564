/* Finds people and the keypoints of their bodies, hands and faces. See docs/pose.md. */
#ifndef FOVEAL_POSE_H
#define FOVEAL_POSE_H

#include <foveal/context.h>
#include <foveal/image.h>
#include <foveal/job.h>

typedef struct fv_pose fv_pose;
typedef struct fv_people fv_people;
typedef struct fv_pose_tracker fv_pose_tracker;
struct fv_segmenter;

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

/* A person's keypoints come in sets. With any model, a face has OpenPose's 70 and a hand its 21. */
typedef enum fv_part_set {
    FV_SET_BODY = 0,
    FV_SET_FACE = 1,
    FV_SET_LEFT_HAND = 2,
    FV_SET_RIGHT_HAND = 3
} fv_part_set;

/* Its name is "face", "left_hand" or "right_hand". NULL for the body and for an unknown value. */
FV_API const fv_skeleton_info *fv_part_set_describe(fv_part_set set);

/* In pixels of the image. A part that was not found is all zeros. */
typedef struct fv_keypoint {
    float x, y, score;
} fv_keypoint;

/* In metres from the middle of the hips: x to the image's right, y down, z away from the camera. */
typedef struct fv_world_point {
    float x, y, z, score;
} fv_world_point;

/* Round a hand or a face: its top left corner and its side, in pixels. A side of 0 is none. */
typedef struct fv_square {
    float x, y, side;
} fv_square;

/* Where hands or faces are looked for. The numbers are those of OpenPose's --hand_detector. */
typedef enum fv_locator {
    FV_LOCATE_BY_BODY = 0,   /* where each body has them; without a body model, by search */
    FV_LOCATE_BY_SEARCH = 1, /* all over the image, with or without a body; MediaPipe's models */
    FV_LOCATE_AS_GIVEN = 2,  /* in the squares of fv_pose_given */
    FV_LOCATE_BY_HISTORY = 3 /* hands in a video: by the body, and by the last frame's hands */
} fv_locator;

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
    int32_t keep_candidates;    /* list the peaks of fv_people_candidates; default 0 */
    int32_t scales;             /* average the maps of so many inputs, 1 to 8; default 1 */
    float scale_gap;            /* each is smaller by this share of the first; default 0.25 */
    float upsampling;           /* search the maps enlarged so many times; default 0, which is 8 */

    /* OpenPose's least peak, or RTMO's least score of a person. Default 0: the model's own. */
    float threshold;

    /* BlazePose. */
    int32_t keep_masks; /* make the masks of fv_people_mask; default 0 */
    int32_t keep_world; /* give the points of fv_people_world; default 0 */
    /* Its boxes of people take the place of the tiles. It must outlive the model. Default NULL. */
    const struct fv_segmenter *detector;

    /* A file or a folder with MediaPipe's or OpenPose's model; default NULL: no hands, no faces. */
    const char *hand_model, *face_model;
    fv_locator hand_locator, face_locator; /* default by the body */

    /* OpenPose's hands and faces. */
    int32_t hand_net_side, face_net_side; /* of a crop, a multiple of 16; default 368 */
    int32_t hand_scales;    /* keep the best of so many sizes of each square; default 1 */
    float hand_scale_range; /* they span this share of its side; default 0.4 */

    /* OpenPose's method: the frames of calls that overlap share runs of the network, up to so many
     * at once, at most 32. A GPU then does more frames a second, but each takes longer, and the
     * last bits of a result depend on timing. Default 0: like 1, each frame runs by itself. */
    int32_t batch;
    uint32_t reserved;
} fv_pose_options;

FV_API void fv_pose_options_init(fv_pose_options *options, size_t size);

/* `path` is a model file or a folder that holds one model. The method is told from the network.
 * With NULL there is no body model: the options must then name a hand or a face model, or the
 * skeleton of the maps or bodies that will be given. Only with that can they be located by body. */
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

/* What the caller knows of one image. Set `size` and zero the rest. All is in host memory. */
typedef struct fv_pose_given {
    uint32_t size;
    float threshold; /* above 0, it replaces the option of that name for this image */

    /* For FV_LOCATE_AS_GIVEN: person i has faces[i], and the left and right hands[2 * i] and
     * hands[2 * i + 1]. People with no body are added where there are more squares than bodies. */
    const fv_square *faces, *hands;
    size_t face_count, hand_pair_count;

    /* Either of these takes the place of the body model. */
    const fv_people *bodies; /* not the `people` of the same call */
    const float *maps;       /* the output of an OpenPose network: channels, height, width */
    int32_t map_channels, map_height, map_width;
    uint32_t reserved;
} fv_pose_given;

/* fv_pose_detect and fv_pose_tracker_next with what is given, which may be NULL. */
FV_API fv_status fv_pose_detect_given(const fv_pose *pose, const fv_image *image,
                                      const fv_pose_given *given, fv_people *people, fv_error *err);
FV_API fv_status fv_pose_tracker_next_given(fv_pose_tracker *tracker, const fv_image *frame,
                                            const fv_pose_given *given, fv_people *people,
                                            fv_error *err);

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

/* OpenPose's method: pixels of the image for each of those maps', kept or not. Otherwise 0. */
FV_API float fv_people_map_scale(const fv_people *people);

/* With `keep_candidates`: every peak of one of the model's own parts, in a person or not. */
FV_API const fv_keypoint *fv_people_candidates(const fv_people *people, int32_t part,
                                               size_t *count);

/* A set's keypoints, and the next person's follow. They are all zeros where that hand, face or body
 * was not found. NULL past the last person, and for a set that was not looked for. */
FV_API const fv_keypoint *fv_people_parts(const fv_people *people, size_t person, fv_part_set set);

/* Where a hand or a face was looked for, or would have been had the square not been too small. */
FV_API fv_square fv_people_square(const fv_people *people, size_t person, fv_part_set set);

/* With `keep_maps` and OpenPose's model: the maps of a hand's or a face's crop, with the background
 * last. A left hand's are mirrored. NULL where there was no crop. */
FV_API const float *fv_people_crop_maps(const fv_people *people, size_t person, fv_part_set set,
                                        int32_t dims[3]);

/* With `keep_world`: a point for each part of the skeleton, and the next person's follow. */
FV_API const fv_world_point *fv_people_world(const fv_people *people, size_t person);

/* With `keep_masks`: the person's pixels, as the run lengths that fv_runs_to_pixels takes. */
FV_API const uint32_t *fv_people_mask(const fv_people *people, size_t person, size_t *count);

/* -1 for a person who has been given none. */
FV_API int64_t fv_people_id(const fv_people *people, size_t person);

/* To make or change results of your own. Adding a person ends the life of earlier pointers. */

/* Empties `people`, and sets the order of the parts to come; FV_SKELETON_NATIVE for no bodies. */
FV_API void fv_people_reset(fv_people *people, fv_skeleton skeleton);

/* Appends a person and gives their body's keypoints, all zeros. NULL if memory ran out. */
FV_API fv_keypoint *fv_people_add(fv_people *people, float score);

/* Appends all that another fv_people, of the same skeleton, has of one person. */
FV_API fv_status fv_people_append(fv_people *people, const fv_people *from, size_t person,
                                  fv_error *err);

/* fv_people_parts, to be written. A set that was missing is added for everyone, as zeros. */
FV_API fv_keypoint *fv_people_edit(fv_people *people, size_t person, fv_part_set set);
FV_API void fv_people_set_id(fv_people *people, size_t person, int64_t id);

#endif
