/* Features and matches as the text of other programs' files, the same in every locale. */
#ifndef FOVEAL_EXPORT_H
#define FOVEAL_EXPORT_H

#include <foveal/match.h>
#include <foveal/orb.h>

typedef enum fv_export_format {
    FV_EXPORT_YAML = 1, /* these three are for OpenCV's FileStorage */
    FV_EXPORT_XML = 2,
    FV_EXPORT_JSON = 3,
    FV_EXPORT_COLMAP = 4
} fv_export_format;

/* One image's features, in host memory. */
typedef struct fv_export_image {
    const fv_feature *keypoints;
    const uint8_t *descriptors; /* NULL if there are none */
    size_t count;
    const char *name; /* read only for COLMAP's matches: its path inside COLMAP's image folder */
    uint32_t reserved[8];
} fv_export_image;

/* For OpenCV, the nodes `keypoints` and `descriptors`. For COLMAP, what feature_importer reads from
 * "<image's file name>.txt". Release `*text` with fv_export_free. */
FV_API fv_status fv_export_features(fv_export_format format, const fv_export_image *image,
                                    char **text, fv_error *err);

/* images[0] holds the queries. For OpenCV, the nodes `keypoints1`, `descriptors1`, `keypoints2`,
 * `descriptors2` and `matches`. For COLMAP, one pair of matches_importer's raw list: join several
 * to make a longer list. */
FV_API fv_status fv_export_matches(fv_export_format format, const fv_export_image images[2],
                                   const fv_match *matches, size_t count, char **text,
                                   fv_error *err);
FV_API void fv_export_free(char *text);

#endif
