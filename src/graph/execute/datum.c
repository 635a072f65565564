#include "graph/execute/datum.h"

#include "core/error.h"
#include "graph/prepare/prepare.h"

#include <stdlib.h>
#include <string.h>

fv_status fv_store_init(fv_store *store, fv_context *context, fv_graph *graph, fv_error *err)
{
    const size_t count = graph->variables.count;
    *store = (fv_store){.context = context,
                        .graph = graph,
                        .changed = fv_region_alloc(&graph->memory, count, sizeof(atomic_bool)),
                        .variables = fv_region_alloc(&graph->memory, count, sizeof(fv_datum *))};
    pthread_mutex_init(&store->updating, NULL);
    pthread_mutex_init(&store->lock, NULL);
    if (!store->changed || !store->variables) return fv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const fv_view initial = fv_constant_view(graph, graph->variables.items[i].initial);
        if (initial.dtype) FV_TRY(fv_datum_wrap(&initial, &store->variables[i], err));
    }
    if (!context->cuda) {
        store->host = fv_context_retain(context);
        return FV_OK;
    }
    const fv_context_options options = {.size = sizeof options,
                                        .device = FV_DEVICE_CPU,
                                        .threads = fv_threads_count(context->threads),
                                        .cpu_level = context->cpu_level,
                                        .memory_limit = context->memory_limit};
    return fv_context_create(&options, &store->host, err);
}

static void destroy(const fv_store *store, fv_datum *datum)
{
    fv_buffer_free(store->context, &datum->buffer);
    free(datum->items);
    free(datum);
}

static void free_spares(fv_store *store)
{
    pthread_mutex_lock(&store->lock);
    for (int i = 0; i < 2 * FV_SIZE_CLASSES; i++) {
        fv_datum **list = &store->spare[i % 2][i / 2];
        for (fv_datum *spare; (spare = *list); destroy(store, spare)) *list = spare->base;
    }
    pthread_mutex_unlock(&store->lock);
}

void fv_store_free(fv_store *store)
{
    for (size_t i = 0; store->variables && i < store->graph->variables.count; i++)
        fv_datum_drop(store, store->variables[i]);
    free_spares(store);
    fv_context_free(store->host);
    pthread_mutex_destroy(&store->updating);
    pthread_mutex_destroy(&store->lock);
}

fv_datum *fv_store_read(fv_store *store, int32_t variable)
{
    pthread_mutex_lock(&store->lock);
    fv_datum *value = fv_datum_keep(store->variables[variable]);
    pthread_mutex_unlock(&store->lock);
    return value;
}

void fv_store_assign(fv_store *store, int32_t variable, fv_datum *value)
{
    pthread_mutex_lock(&store->lock);
    fv_datum *old = store->variables[variable];
    store->variables[variable] = fv_datum_keep(value);
    if (!atomic_exchange(&store->changed[variable], true) && old) store->epoch++;
    pthread_mutex_unlock(&store->lock);
    fv_datum_drop(store, old);
}

fv_status fv_datum_wrap(const fv_view *view, fv_datum **out, fv_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return fv_fail_memory(err);
    atomic_init(&(*out)->owners, 1);
    (*out)->view = *view;
    return FV_OK;
}

/* malloc is quick below this, and above it gives fresh pages that each cost a fault. */
enum { LEAST_SPARE_HOST_BYTES = 1 << 17 };

static bool is_worth_keeping(bool on_device, size_t bytes)
{
    return on_device || bytes >= LEAST_SPARE_HOST_BYTES;
}

static int size_class(size_t bytes)
{
    return bytes <= 256 ? 8 : 64 - __builtin_clzll(bytes - 1);
}

static fv_status reserve(fv_store *store, bool on_device, size_t bytes, fv_buffer *buffer,
                         fv_error *err)
{
    const fv_memory memory = on_device ? FV_MEMORY_DEVICE : FV_MEMORY_HOST;
    if (!is_worth_keeping(on_device, bytes))
        return fv_buffer_reserve(store->context, buffer, memory, bytes, err);
    const int class = size_class(bytes);
    pthread_mutex_lock(&store->lock);
    fv_datum *spare = store->spare[on_device][class];
    if (spare) store->spare[on_device][class] = spare->base;
    pthread_mutex_unlock(&store->lock);
    if (spare) {
        *buffer = spare->buffer;
        free(spare);
        return FV_OK;
    }
    bytes = (size_t)1 << class;
    if (fv_buffer_reserve(store->context, buffer, memory, bytes, NULL) == FV_OK) return FV_OK;
    free_spares(store);
    return fv_buffer_reserve(store->context, buffer, memory, bytes, err);
}

fv_status fv_datum_create(fv_store *store, fv_dtype dtype, const fv_shape *shape, bool on_device,
                          fv_datum **out, fv_error *err)
{
    const fv_view view = fv_view_dense(dtype, shape, NULL);
    const size_t bytes = fv_view_bytes(&view);
    fv_datum *made;
    FV_TRY(fv_datum_wrap(&view, &made, err));
    const fv_status status = reserve(store, on_device, bytes, &made->buffer, err);
    if (status != FV_OK) {
        free(made);
        return status;
    }
    made->on_device = on_device;
    made->view.data = made->buffer.data;
    *out = made;
    return FV_OK;
}

fv_datum *fv_datum_keep(fv_datum *datum)
{
    if (datum) datum->owners++;
    return datum;
}

/* Lists hold only tensors, and each row has fewer axes than its base, so this is never deep. */
void fv_datum_drop(fv_store *store, fv_datum *datum)
{
    if (!datum || --datum->owners) return;
    for (size_t i = 0; datum->items && i < datum->count; i++)
        fv_datum_drop(store, datum->items[i].tensor);
    fv_datum_drop(store, datum->base);
    if (!datum->buffer.data || !is_worth_keeping(datum->on_device, datum->buffer.bytes)) {
        destroy(store, datum);
        return;
    }
    fv_datum **list = &store->spare[datum->on_device][size_class(datum->buffer.bytes)];
    pthread_mutex_lock(&store->lock);
    datum->base = *list;
    *list = datum;
    pthread_mutex_unlock(&store->lock);
}

fv_status fv_datum_copy_to(const fv_datum *from, fv_workspace *workspace, void *to, bool to_device,
                           fv_error *err)
{
    const size_t bytes = fv_view_bytes(&from->view);
    if (from->on_device || to_device)
        return fv_workspace_copy(workspace, to, from->view.data, bytes, err);
    if (bytes) memcpy(to, from->view.data, bytes);
    return FV_OK;
}

fv_status fv_datum_move(fv_store *store, fv_workspace *workspace, bool to_device, fv_datum **datum,
                        fv_error *err)
{
    fv_datum *from = *datum, *to;
    FV_TRY(fv_datum_create(store, from->view.dtype, &from->view.shape, to_device, &to, err));
    fv_status status = fv_datum_copy_to(from, workspace, to->view.data, to_device, err);
    if (status == FV_OK && (from->on_device || to_device))
        status = fv_workspace_wait(workspace, err);
    if (status == FV_OK) *datum = to;
    fv_datum_drop(store, status == FV_OK ? from : to);
    return status;
}
