/* Matches 32-byte binary descriptors: the same results as OpenCV's BFMatcher, on every device. */
#ifndef FOVEAL_MATCH_H
#define FOVEAL_MATCH_H

#include <foveal/context.h>
#include <foveal/job.h>
#include <foveal/orb.h>

#define FV_MAX_DESCRIPTORS (1 << 28) /* in one set */
#define FV_MAX_MATCHES (1 << 28)     /* from one call */

typedef struct fv_matches fv_matches;

typedef struct fv_match {
    int32_t query, train; /* a row of each set */
    int32_t distance;
} fv_match;

/* A view of descriptors that the caller owns. Zero is the default of every field. */
typedef struct fv_descriptors {
    const uint8_t *rows; /* FV_ORB_DESCRIPTOR_BYTES each, packed */
    size_t count;

    /* Each row's x and y, which only a search in a region reads. For keypoints, give the first
     * one's &x and sizeof(fv_feature). A row whose position is not finite matches nothing. */
    const float *positions;
    size_t position_stride; /* in bytes; 0 means packed pairs */

    /* NULL, or the count that fv_orb_enqueue writes; `count` is then the buffers' capacity. */
    const fv_feature_count *written;

    void *stream;     /* device and pinned memory: the CUstream that makes it ready */
    fv_memory memory; /* of all three pointers */
    uint32_t reserved[7];
} fv_descriptors;

typedef enum fv_match_norm {
    FV_MATCH_HAMMING = 0, /* the bits that differ */
    FV_MATCH_HAMMING2 = 1 /* the pairs of bits that differ: for ORB with a wta_k of 3 or 4 */
} fv_match_norm;

/* Where a query's candidates lie. Bounds are included, and differences are taken in float. */
typedef enum fv_match_region {
    FV_MATCH_ANYWHERE = 0,
    FV_MATCH_WINDOW = 1, /* in a square around its position, which may be a predicted one */
    FV_MATCH_STEREO = 2  /* along its row; the queries are the left image of a rectified pair */
} fv_match_region;

typedef struct fv_match_options {
    uint32_t size;
    fv_match_norm norm;   /* default FV_MATCH_HAMMING */
    int32_t k;            /* the most matches for one query; 0 means all (a radius search); 1 */
    int32_t max_distance; /* the radius: no match is further than this; 256 */

    /* Keeps the nearest only if its distance is below `ratio` times that of the second nearest,
     * however far that is, or if there is no second. Needs a `k` of 1. Default 0: no test. */
    double ratio;

    /* Keeps a match only if the query is in turn the nearest candidate of its train row. Needs a
     * `k` of 1. Default 0. */
    int32_t cross_check;

    fv_match_region region;             /* default FV_MATCH_ANYWHERE */
    float window_radius;                /* half of the square's side; 16 */
    float row_tolerance;                /* stereo: the largest difference in y; 2 */
    float min_disparity, max_disparity; /* stereo: query x - train x; 0 and infinity */

    /* NULL, or a row for each query with a byte for each train row: 0 forbids the pair. It lies in
     * the same kind of memory as the queries, and is ready when they are. */
    const uint8_t *mask;
    size_t mask_stride; /* in bytes; 0 means the train set's `count` */
} fv_match_options;

FV_API void fv_match_options_init(fv_match_options *options, size_t size);

/* Lists matches in order of query, then distance, then train row; so of equally near rows the first
 * is taken. An empty set is no error. After a failure `matches` is empty.
 * Threads: any number may share `context`. Results depend on nothing but the sets and options. */
FV_API fv_status fv_match_descriptors(fv_context *context, const fv_descriptors *query,
                                      const fv_descriptors *train, const fv_match_options *options,
                                      fv_matches *matches, fv_error *err);

FV_API fv_status fv_match_submit(fv_context *context, const fv_descriptors *query,
                                 const fv_descriptors *train, const fv_match_options *options,
                                 fv_matches *matches, fv_job **job, fv_error *err);

/* The descriptors and positions that `features` holds, until it is reused or freed. */
FV_API fv_descriptors fv_descriptors_of(const fv_features *features);

/* Holds one call's results, on the host. Passing it to another call reuses its memory. NULL if
 * memory ran out. The list is valid until it is reused or freed. */
FV_API fv_matches *fv_matches_create(void);
FV_API void fv_matches_free(fv_matches *matches);
FV_API size_t fv_matches_count(const fv_matches *matches);
FV_API const fv_match *fv_matches_list(const fv_matches *matches);

#endif
