#include "ops/weights.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

struct fv_packed {
    uint64_t constant; /* 0 in a free entry */
    const char *form;
    int64_t parameters[4];
    fv_buffer buffer;
};

void fv_weights_free(fv_context *context, fv_weights *weights)
{
    for (size_t i = 0; i < weights->capacity; i++)
        fv_buffer_free(context, &weights->entries[i].buffer);
    free(weights->entries);
    *weights = (fv_weights){0};
}

/* Open addressing by the constant's number. */
static struct fv_packed *entry_for(const fv_weights *weights, const struct fv_packed *key)
{
    for (size_t i = key->constant * 0x9e3779b97f4a7c15u >> 32;; i++) {
        struct fv_packed *entry = &weights->entries[i & (weights->capacity - 1)];
        if (!entry->constant ||
            (entry->constant == key->constant && !strcmp(entry->form, key->form) &&
             !memcmp(entry->parameters, key->parameters, sizeof key->parameters)))
            return entry;
    }
}

static bool make_room(fv_weights *weights)
{
    if (2 * (weights->count + 1) <= weights->capacity) return true;
    fv_weights larger = {.count = weights->count,
                         .last_filter = weights->last_filter,
                         .capacity = weights->capacity ? 2 * weights->capacity : 64};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries) return false;
    for (size_t i = 0; i < weights->capacity; i++)
        if (weights->entries[i].constant)
            *entry_for(&larger, &weights->entries[i]) = weights->entries[i];
    free(weights->entries);
    *weights = larger;
    return true;
}

static fv_status make(fv_context *context, const fv_packing *packing, fv_buffer *out, fv_error *err)
{
    fv_buffer host = {0};
    FV_TRY(fv_buffer_reserve(context, &host, FV_MEMORY_HOST, packing->bytes, err));
    memset(host.data, 0, packing->bytes);
    packing->fill(host.data, packing->work, context->threads);
    if (!context->cuda) {
        *out = host;
        return FV_OK;
    }
    fv_status status = fv_buffer_reserve(context, out, FV_MEMORY_DEVICE, packing->bytes, err);
    if (status == FV_OK)
        status = fv_cuda_upload(context->cuda, out->data, host.data, packing->bytes, err);
    if (status != FV_OK) fv_buffer_free(context, out);
    fv_buffer_free(context, &host);
    return status;
}

fv_status fv_pack(const fv_planner *planner, const fv_packing *packing, const void **packed,
                  fv_error *err)
{
    struct fv_packed key = {.constant = packing->source->constant, .form = packing->form};
    memcpy(key.parameters, packing->parameters, sizeof key.parameters);
    fv_weights *weights =
        key.constant & FV_CONSTANT_OF_PLAN ? planner->plan_weights : planner->model_weights;
    if (!make_room(weights)) return fv_fail_memory(err);
    struct fv_packed *entry = entry_for(weights, &key);
    if (!entry->constant) {
        FV_TRY(make(planner->context, packing, &key.buffer, err));
        *entry = key;
        weights->count++;
    }
    *packed = entry->buffer.data;
    return FV_OK;
}

static void copy_bytes(void *packed, const void *work, fv_threads *threads)
{
    (void)threads;
    const fv_view *source = work;
    memcpy(packed, source->data, fv_view_bytes(source));
}

fv_status fv_place_constant(const fv_planner *planner, const fv_view *source, const void **placed,
                            fv_error *err)
{
    *placed = source->data;
    if (!planner->context->cuda || !fv_view_bytes(source)) return FV_OK;
    const fv_packing packing = {.source = source,
                                .form = "as it is",
                                .bytes = fv_view_bytes(source),
                                .fill = copy_bytes,
                                .work = source};
    return fv_pack(planner, &packing, placed, err);
}
