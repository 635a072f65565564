/* ORB keypoints and descriptors: the same bytes as OpenCV 4.13's cv::ORB, on every device. */
#ifndef FOVEAL_ORB_H
#define FOVEAL_ORB_H

#include <foveal/context.h>
#include <foveal/image.h>
#include <foveal/job.h>

#define FV_ORB_DESCRIPTOR_BYTES 32

typedef struct fv_orb fv_orb;
typedef struct fv_features fv_features;

/* OpenCV's KeyPoint without its class_id. Pixel centres are at whole coordinates. */
typedef struct fv_feature {
    float x, y;     /* in pixels of the image */
    float size;     /* the patch's side, likewise */
    float angle;    /* degrees, clockwise on screen */
    float response; /* larger is a stronger corner */
    int32_t octave; /* the level of the pyramid */
} fv_feature;

typedef enum fv_orb_score { FV_ORB_SCORE_HARRIS = 0, FV_ORB_SCORE_FAST = 1 } fv_orb_score;

typedef struct fv_orb_options {
    uint32_t size;

    /* The parameters of cv::ORB, in its order and with its defaults. */
    int32_t features;       /* how many to aim for; ties all stay, so there may be more; 500 */
    float scale_factor;     /* between levels, above 1; 1.2 */
    int32_t levels;         /* 1 to 64; 8 */
    int32_t edge_threshold; /* pixels at each level's edge that hold no keypoint; 31 */
    int32_t first_level;    /* the image's own level; those before it are enlarged; 0 */
    int32_t wta_k;          /* 2, 3 or 4; with 3 and 4, match by pairs of bits; 2 */
    fv_orb_score score;     /* FV_ORB_SCORE_HARRIS */
    int32_t patch_size;     /* 2 to 255; 31 */
    int32_t fast_threshold; /* 0 to 255; 20 */

    /* ORB-SLAM3's extractor, which spreads points evenly instead of taking the strongest. It has
     * its own edge and score, and no first_level. Default 0. */
    int32_t spread;
    int32_t fallback_threshold; /* with `spread`, for cells that hold no corner; default 7 */

    /* Never more than `features`: among equals the higher, then the leftmost, stays. Default 0. */
    int32_t hard_cap;

    /* Report where a point truly is. OpenCV's are up to 3 pixels off on the coarse levels. Points
     * given to fv_orb_describe are read likewise. Default 0. */
    int32_t unbiased;

    /* fv_orb_describe keeps every point, in the caller's order. Default 0: as OpenCV does, it drops
     * those within `edge_threshold` of the image's edge and sorts the rest by octave. */
    int32_t keep_order;
} fv_orb_options;

FV_API void fv_orb_options_init(fv_orb_options *options, size_t size);

/* Takes microseconds and never touches the device: working memory belongs to the context.
 * Threads: any number may share one `orb`. Results depend on nothing but the options and pixels. */
FV_API fv_status fv_orb_create(fv_context *context, const fv_orb_options *options, fv_orb **out,
                               fv_error *err);
FV_API void fv_orb_free(fv_orb *orb);

/* Finds keypoints and describes them, in order of octave, then y, then x. Finding none is no error.
 * `mask` is NULL, or an FV_PIXEL_GREY image of the same size that is not zero where points may be.
 * After a failure `features` is empty. */
FV_API fv_status fv_orb_extract(const fv_orb *orb, const fv_image *image, const fv_image *mask,
                                fv_features *features, fv_error *err);

/* The same keypoints, with no descriptors. */
FV_API fv_status fv_orb_detect(const fv_orb *orb, const fv_image *image, const fv_image *mask,
                               fv_features *features, fv_error *err);

/* Describes the caller's points by their position, angle and octave, and copies those it keeps to
 * `features`. `points` is host memory, and may be the keypoints of `features` itself. */
FV_API fv_status fv_orb_describe(const fv_orb *orb, const fv_image *image, const fv_feature *points,
                                 size_t count, fv_features *features, fv_error *err);

/* fv_orb_extract for `count` images of any sizes, as one job; images[i] fills features[i]. `masks`
 * may be NULL, and so may any of its `count` entries. */
FV_API fv_status fv_orb_submit(const fv_orb *orb, const fv_image *images,
                               const fv_image *const *masks, size_t count,
                               fv_features *const *features, fv_job **job, fv_error *err);

typedef struct fv_feature_count {
    uint32_t count;    /* features written */
    uint32_t overflow; /* 1 if there were more than fitted; those written are then the first ones */
} fv_feature_count;

/* The caller's memory for one image's results: device or pinned, or host memory on the CPU. */
typedef struct fv_feature_buffers {
    fv_feature *keypoints;
    uint8_t *descriptors; /* aligned to 16 bytes; NULL to detect only */
    fv_feature_count *count;
    size_t capacity; /* in features; with `hard_cap`, the option `features` is always enough */
} fv_feature_buffers;

/* Queues the work for `count` images on the CUstream `stream`, and returns without waiting for it.
 * Pinned and device pixels, and the buffers, must be left alone until the stream has got past it;
 * `orb` may be freed at once. On the CPU `stream` is ignored and the work is done on return. */
FV_API fv_status fv_orb_enqueue(const fv_orb *orb, const fv_image *images,
                                const fv_image *const *masks, size_t count,
                                const fv_feature_buffers *buffers, void *stream, fv_error *err);

/* Holds one image's results, on the host. Passing it to another call reuses its memory. NULL if
 * memory ran out. Pointers from the functions below are valid until it is reused or freed. */
FV_API fv_features *fv_features_create(void);
FV_API void fv_features_free(fv_features *features);
FV_API size_t fv_features_count(const fv_features *features);
FV_API const fv_feature *fv_features_keypoints(const fv_features *features);

/* FV_ORB_DESCRIPTOR_BYTES for each keypoint. NULL if there are none, and after fv_orb_detect. */
FV_API const uint8_t *fv_features_descriptors(const fv_features *features);

#endif
