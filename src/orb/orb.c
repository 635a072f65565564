/* What every device shares: checking a call, planning it, and jobs. */
#include "orb/orb.h"

#include "core/error.h"
#include "device/job.h"
#include "orb/given.h"

#include <stdlib.h>
#include <string.h>

/* A batch this small is planned on the stack. */
enum { FEW_IMAGES = 4, DESCRIPTOR_ALIGNMENT = 16 };

fv_status fv_orb_create(fv_context *context, const fv_orb_options *options, fv_orb **out,
                        fv_error *err)
{
    if (out) *out = NULL;
    if (!context || !out) return fv_fail_null(err);
    fv_orb_options checked;
    FV_TRY(fv_orb_options_read(options, &checked, err));
    fv_orb *orb = malloc(sizeof *orb);
    if (!orb) return fv_fail_memory(err);
    orb->context = fv_context_retain(context);
    orb->device = context->cuda ? &fv_orb_cuda : &fv_orb_cpu;
    orb->options = checked;
    fv_orb_make_tables(checked.patch_size, checked.wta_k, &orb->tables);
    *out = orb;
    return FV_OK;
}

void fv_orb_free(fv_orb *orb)
{
    if (!orb) return;
    fv_context_free(orb->context);
    free(orb);
}

static fv_status read_mask(const fv_image *mask, fv_orb_request *request, fv_error *err)
{
    const fv_status status = fv_frame_from_image(mask, &request->mask, err);
    if (status) {
        fv_error_prefix(err, "The mask");
        return status;
    }
    if (mask->format != FV_PIXEL_GREY)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The mask is not FV_PIXEL_GREY. Give one byte for each pixel.");
    if (mask->width != request->frame.width || mask->height != request->frame.height)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "The mask is %dx%d, but the image is %dx%d. Give a mask of the image's size.",
            mask->width, mask->height, request->frame.width, request->frame.height);
    return FV_OK;
}

static fv_status read_images(const fv_image *image, const fv_image *mask, bool describes,
                             fv_orb_request *request, fv_error *err)
{
    request->mask = (fv_frame){0};
    request->masked = mask;
    request->describes = describes;
    FV_TRY(fv_frame_from_image(image, &request->frame, err));
    return mask ? read_mask(mask, request, err) : FV_OK;
}

static fv_status plan_search(const fv_orb *orb, const fv_image *image, const fv_image *mask,
                             bool describes, fv_orb_request *request, fv_error *err)
{
    FV_TRY(read_images(image, mask, describes, request, err));
    fv_orb_pyramid *pyramid = &request->pyramid;
    FV_TRY(fv_orb_plan_pyramid(&orb->options, orb->options.levels, image->width, image->height,
                               pyramid, err));
    while (pyramid->count && !pyramid->levels[pyramid->count - 1].searched) pyramid->count--;
    return FV_OK;
}

static fv_status plan_batch(const fv_orb *orb, const fv_image *images, const fv_image *const *masks,
                            size_t count, fv_orb_request *requests, fv_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const fv_status status =
            plan_search(orb, &images[i], masks ? masks[i] : NULL, true, &requests[i], err);
        if (!status) continue;
        fv_error_prefix(err, "Image %zu", i);
        return status;
    }
    return FV_OK;
}

typedef struct batch {
    const fv_orb *orb;
    const fv_orb_request *requests;
    size_t count;
    fv_features *const *features;
} batch;

static fv_status find_in_batch(void *work, const atomic_bool *cancelled, fv_error *err)
{
    const batch *job = work;
    if (!job->count) return FV_OK;
    const fv_status status =
        job->orb->device->find(job->orb, job->requests, job->count, cancelled, job->features, err);
    for (size_t i = 0; status && i < job->count; i++) fv_features_clear(job->features[i]);
    return status;
}

static fv_status find(const fv_orb *orb, const fv_image *image, const fv_image *mask,
                      bool describes, fv_features *features, fv_error *err)
{
    fv_orb_request request;
    FV_TRY(plan_search(orb, image, mask, describes, &request, err));
    return find_in_batch(&(batch){orb, &request, 1, &features}, NULL, err);
}

fv_status fv_orb_extract(const fv_orb *orb, const fv_image *image, const fv_image *mask,
                         fv_features *features, fv_error *err)
{
    fv_features_clear(features);
    return orb && features ? find(orb, image, mask, true, features, err) : fv_fail_null(err);
}

fv_status fv_orb_detect(const fv_orb *orb, const fv_image *image, const fv_image *mask,
                        fv_features *features, fv_error *err)
{
    fv_features_clear(features);
    return orb && features ? find(orb, image, mask, false, features, err) : fv_fail_null(err);
}

static fv_status describe(const fv_orb *orb, const fv_orb_request *request, const fv_feature *kept,
                          const fv_orb_site *sites, size_t count, fv_features *features,
                          fv_error *err)
{
    if (!count) return FV_OK;
    fv_feature_buffers out;
    FV_TRY(fv_features_resize(features, count, true, &out, err));
    memcpy(out.keypoints, kept, count * sizeof *kept);
    return orb->device->describe(orb, request, sites, count, out.descriptors, err);
}

fv_status fv_orb_describe(const fv_orb *orb, const fv_image *image, const fv_feature *points,
                          size_t count, fv_features *features, fv_error *err)
{
    fv_features_clear(features);
    if (!orb || !features || (count && !points)) return fv_fail_null(err);
    fv_orb_request request;
    FV_TRY(read_images(image, NULL, true, &request, err));
    FV_TRY(fv_orb_plan_given(&orb->options, points, count, &request, err));
    if (!count) return FV_OK;
    fv_feature *kept = fv_features_scratch(features, count * (sizeof *kept + sizeof(fv_orb_site)));
    if (!kept) return fv_fail_memory(err);
    fv_orb_site *sites = (fv_orb_site *)(kept + count);
    count = fv_orb_arrange_given(&orb->options, &request, points, count, kept, sites);
    const fv_status status = describe(orb, &request, kept, sites, count, features, err);
    if (status) fv_features_clear(features);
    return status;
}

static fv_status start_batch(const fv_orb *orb, const fv_image *images,
                             const fv_image *const *masks, size_t count,
                             fv_features *const *features, fv_region *memory, fv_job **job,
                             fv_error *err)
{
    batch *work = fv_region_alloc(memory, 1, sizeof *work);
    if (!work) return fv_fail_memory(err);
    *work = (batch){.orb = orb, .count = count};
    if (count) {
        fv_orb_request *requests = fv_region_alloc(memory, count, sizeof *requests);
        work->requests = requests;
        work->features = fv_region_copy(memory, features, count * sizeof *features);
        if (!requests || !work->features) return fv_fail_memory(err);
        FV_TRY(plan_batch(orb, images, masks, count, requests, err));
    }
    return fv_job_start(orb->context, find_in_batch, work, memory, job, err);
}

fv_status fv_orb_submit(const fv_orb *orb, const fv_image *images, const fv_image *const *masks,
                        size_t count, fv_features *const *features, fv_job **job, fv_error *err)
{
    if (job) *job = NULL;
    if (!orb || !job || (count && (!images || !features))) return fv_fail_null(err);
    for (size_t i = 0; i < count; i++) {
        if (!features[i]) return fv_fail_null(err);
        fv_features_clear(features[i]);
    }
    fv_region memory = {0};
    const fv_status status = start_batch(orb, images, masks, count, features, &memory, job, err);
    fv_region_free(&memory);
    return status;
}

static fv_status check_buffers(const fv_feature_buffers *buffers, size_t index, fv_error *err)
{
    if (!buffers->count || (buffers->capacity && !buffers->keypoints))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The buffers of image %zu lack `count` or `keypoints`. Only `descriptors` "
                       "may be NULL.",
                       index);
    if ((uintptr_t)buffers->descriptors % DESCRIPTOR_ALIGNMENT ||
        ((uintptr_t)buffers->keypoints | (uintptr_t)buffers->count) % sizeof(float))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The buffers of image %zu are misaligned. Align `descriptors` to 16 bytes "
                       "and the others to 4.",
                       index);
    return FV_OK;
}

fv_status fv_orb_enqueue(const fv_orb *orb, const fv_image *images, const fv_image *const *masks,
                         size_t count, const fv_feature_buffers *buffers, void *stream,
                         fv_error *err)
{
    if (!orb || (count && (!images || !buffers))) return fv_fail_null(err);
    for (size_t i = 0; i < count; i++) FV_TRY(check_buffers(&buffers[i], i, err));
    fv_orb_request few[FEW_IMAGES];
    fv_orb_request *requests = count <= FEW_IMAGES ? few : calloc(count, sizeof *requests);
    if (!requests) return fv_fail_memory(err);
    fv_status status = plan_batch(orb, images, masks, count, requests, err);
    for (size_t i = 0; i < count; i++) requests[i].describes = buffers[i].descriptors;
    if (!status && count) status = orb->device->enqueue(orb, requests, count, buffers, stream, err);
    if (requests != few) free(requests);
    return status;
}
