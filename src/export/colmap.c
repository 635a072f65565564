/* The text that COLMAP's feature_importer and matches_importer read. */
#include "export/writers.h"

#include <math.h>

enum { SIFT_BYTES = 128 }; /* COLMAP takes no other length, so descriptors end in zeros */

static void write_features(FILE *to, const fv_export_image *image)
{
    fprintf(to, "%zu %d\n", image->count, SIFT_BYTES);
    for (size_t i = 0; i < image->count; i++) {
        const fv_feature *point = &image->keypoints[i];
        /* Its first pixel's centre is at 0.5, and its scale is a radius. */
        fprintf(to, "%.9g %.9g %.9g %.9g", point->x + 0.5, point->y + 0.5, point->size / 2.0,
                point->angle * M_PI / 180);
        int byte = 0;
        for (; image->descriptors && byte < FV_ORB_DESCRIPTOR_BYTES; byte++)
            fprintf(to, " %d", image->descriptors[i * FV_ORB_DESCRIPTOR_BYTES + byte]);
        for (; byte < SIFT_BYTES; byte++) fputs(" 0", to);
        fputc('\n', to);
    }
}

static void write_matches(FILE *to, const fv_export *content)
{
    fprintf(to, "%s %s\n", content->images[0].name, content->images[1].name);
    for (size_t i = 0; i < content->match_count; i++)
        fprintf(to, "%d %d\n", content->matches[i].query, content->matches[i].train);
    fputc('\n', to);
}

void fv_write_colmap(FILE *to, const fv_export *content)
{
    if (content->image_count == 1)
        write_features(to, content->images);
    else
        write_matches(to, content);
}
