/* ORB on the CPU. reference.c says what is computed, and work.h how. */
#include "core/error.h"
#include "orb/cpu/work.h"

static size_t count_corners(const fv_orb_work *work)
{
    size_t total = 0;
    for (int32_t l = 0; l < work->count; l++) total += work->levels[l].count;
    return total;
}

/* As many as fit. */
static size_t write_features(const fv_orb_work *work, fv_orb_site *sites,
                             const fv_feature_buffers *out)
{
    size_t count = 0;
    for (int32_t l = 0; l < work->count; l++) {
        const fv_orb_level_work *own = &work->levels[l];
        for (size_t i = 0; i < own->count && count < out->capacity; i++, count++) {
            const fv_orb_corner corner = own->corners[i];
            sites[count] = (fv_orb_site){corner.x, corner.y, l, 0};
            out->keypoints[count] =
                fv_orb_feature(own->level, l, corner.x, corner.y, 0, corner.response);
        }
    }
    fv_orb_finish_sites(work, sites, count, sites, out->descriptors);
    for (size_t i = 0; i < count; i++) out->keypoints[i].angle = sites[i].angle;
    return count;
}

/* Into `features`, or else into `buffers`. */
static fv_status find_in_one(const fv_orb *orb, const fv_orb_request *request,
                             fv_workspace *workspace, fv_features *features,
                             const fv_feature_buffers *buffers, fv_error *err)
{
    fv_orb_work work;
    fv_orb_site *sites;
    FV_TRY(fv_workspace_check(workspace, err));
    FV_TRY(fv_orb_start_work(&work, orb, request, workspace, true, err));
    fv_orb_build_pyramid(&work);
    FV_TRY(fv_orb_choose_corners(&work, &sites, err));
    const size_t found = count_corners(&work);
    if (buffers) {
        const size_t written = write_features(&work, sites, buffers);
        *buffers->count = (fv_feature_count){(uint32_t)written, written < found};
        return FV_OK;
    }
    fv_feature_buffers own;
    FV_TRY(fv_features_resize(features, found, request->describes, &own, err));
    write_features(&work, sites, &own);
    return FV_OK;
}

static fv_status find_in_all(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                             const atomic_bool *cancelled, fv_features *const *features,
                             const fv_feature_buffers *buffers, fv_error *err)
{
    fv_workspace *workspace;
    fv_status status = fv_workspace_borrow(orb->context, cancelled, &workspace, err);
    for (size_t i = 0; i < count && !status; i++)
        status = find_in_one(orb, &requests[i], workspace, features ? features[i] : NULL,
                             buffers ? &buffers[i] : NULL, err);
    fv_workspace_give_back(workspace);
    return status;
}

static fv_status find(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                      const atomic_bool *cancelled, fv_features *const *features, fv_error *err)
{
    return find_in_all(orb, requests, count, cancelled, features, NULL, err);
}

static fv_status enqueue(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                         const fv_feature_buffers *buffers, void *stream, fv_error *err)
{
    (void)stream;
    return find_in_all(orb, requests, count, NULL, NULL, buffers, err);
}

static fv_status describe(const fv_orb *orb, const fv_orb_request *request,
                          const fv_orb_site *sites, size_t count, uint8_t *descriptors,
                          fv_error *err)
{
    fv_orb_work work;
    fv_workspace *workspace;
    FV_TRY(fv_workspace_borrow(orb->context, NULL, &workspace, err));
    const fv_status status = fv_orb_start_work(&work, orb, request, workspace, false, err);
    if (!status) {
        fv_orb_build_pyramid(&work);
        fv_orb_finish_sites(&work, sites, count, NULL, descriptors);
    }
    fv_workspace_give_back(workspace);
    return status;
}

const fv_orb_device fv_orb_cpu = {.find = find, .enqueue = enqueue, .describe = describe};
