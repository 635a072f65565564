#include "core/error.h"
#include "core/region.h"
#include "orb/orb.h"

#include <stdlib.h>

struct fv_features {
    fv_feature *keypoints;
    uint8_t *descriptors;
    void *scratch;
    size_t count, keypoint_capacity, descriptor_capacity, scratch_capacity;
    bool described;
};

fv_features *fv_features_create(void)
{
    return calloc(1, sizeof(fv_features));
}

void fv_features_free(fv_features *features)
{
    if (!features) return;
    free(features->keypoints);
    free(features->descriptors);
    free(features->scratch);
    free(features);
}

size_t fv_features_count(const fv_features *features)
{
    return features ? features->count : 0;
}

const fv_feature *fv_features_keypoints(const fv_features *features)
{
    return fv_features_count(features) ? features->keypoints : NULL;
}

const uint8_t *fv_features_descriptors(const fv_features *features)
{
    return fv_features_count(features) && features->described ? features->descriptors : NULL;
}

void fv_features_clear(fv_features *features)
{
    if (features) features->count = 0;
}

void *fv_features_scratch(fv_features *features, size_t bytes)
{
    return fv_grow(&features->scratch, &features->scratch_capacity, bytes, 1) ? features->scratch
                                                                              : NULL;
}

fv_status fv_features_resize(fv_features *features, size_t count, bool described,
                             fv_feature_buffers *buffers, fv_error *err)
{
    features->count = 0;
    if (!fv_grow(&features->keypoints, &features->keypoint_capacity, count, sizeof(fv_feature)) ||
        !fv_grow(&features->descriptors, &features->descriptor_capacity, described ? count : 0,
                 FV_ORB_DESCRIPTOR_BYTES))
        return fv_fail_memory(err);
    features->count = count;
    features->described = described;
    *buffers = (fv_feature_buffers){.keypoints = features->keypoints,
                                    .descriptors = described ? features->descriptors : NULL,
                                    .capacity = count};
    return FV_OK;
}
