#include "graph/session/request.h"

#include "core/arith.h"
#include "core/error.h"
#include "core/options.h"

#include <stdio.h>
#include <string.h>

fv_view fv_tensor_view(const fv_tensor *tensor)
{
    fv_view view = {.dtype = tensor->dtype, .shape.rank = tensor->rank};
    memcpy(view.shape.dims, tensor->dims, sizeof tensor->dims);
    if (fv_shape_is_valid(&view.shape)) view.pitch = fv_shape_row_length(&view.shape);
    if (tensor->memory != FV_MEMORY_DEVICE) view.data = (void *)tensor->data;
    return view;
}

static fv_status check_memory(const fv_context *context, fv_memory memory, fv_error *err)
{
    if ((unsigned)memory > FV_MEMORY_DEVICE)
        return fv_fail(err, FV_ERR_ARGUMENT, "%d is not an fv_memory.", (int)memory);
    if (memory == FV_MEMORY_DEVICE && !context->cuda)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Tensors in device memory need a CUDA context, and this one is %s.",
                       context->description);
    return FV_OK;
}

static fv_status check_feed(const fv_tensor *feed, size_t index, bool needs_data, fv_error *err)
{
    const fv_view view = fv_tensor_view(feed);
    FV_TRY(fv_check_reserved(feed->reserved, FV_COUNT_OF(feed->reserved), "fv_tensor", err));
    if (!fv_dtype_size(feed->dtype))
        return fv_fail(err, FV_ERR_ARGUMENT, "Feed %zu has no type. Set its dtype.", index);
    if (!fv_shape_is_valid(&view.shape))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Feed %zu has the shape %s. Give at most %d dimensions, all of them known, "
                       "and at most %d elements.",
                       index, fv_shape_text(&view.shape).text, FV_MAX_RANK, FV_MAX_ELEMENTS);
    if (needs_data && !feed->data && fv_shape_elements(&view.shape))
        return fv_fail(err, FV_ERR_ARGUMENT, "Feed %zu has no data.", index);
    return FV_OK;
}

static bool are_names(const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!names || !names[i]) return false;
    return true;
}

fv_status fv_request_read(const fv_context *context, const fv_request *given, bool needs_data,
                          fv_request *request, fv_error *err)
{
    *request = (fv_request){.size = sizeof *request};
    FV_TRY(fv_options_read(request, sizeof *request, given, "fv_request", err));
    if ((request->feed_count | request->fetch_count | request->target_count) >= FV_MAX_VALUES ||
        (request->feed_count && !request->feeds) ||
        !are_names(request->fetches, request->fetch_count) ||
        !are_names(request->targets, request->target_count))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The request counts more feeds, fetches or targets than it has.");
    for (size_t i = 0; i < request->feed_count; i++) {
        FV_TRY(check_feed(&request->feeds[i], i, needs_data, err));
        FV_TRY(check_memory(context, request->feeds[i].memory, err));
    }
    return check_memory(context, request->output_memory, err);
}

static bool keep_name(const char **name, fv_region *memory)
{
    if (!*name) return true;
    *name = fv_region_text(memory, *name, strlen(*name));
    return *name;
}

static bool keep_names(const char *const **names, size_t count, fv_region *memory)
{
    const char **kept = fv_region_copy(memory, *names, count * sizeof *kept);
    for (size_t i = 0; kept && i < count; i++)
        if (!keep_name(&kept[i], memory)) return false;
    *names = kept;
    return kept;
}

bool fv_request_keep(fv_request *request, fv_region *memory)
{
    fv_tensor *feeds = fv_region_copy(memory, request->feeds, request->feed_count * sizeof *feeds);
    for (size_t i = 0; feeds && i < request->feed_count; i++)
        if (!keep_name(&feeds[i].name, memory)) return false;
    request->feeds = feeds;
    return feeds && keep_names(&request->fetches, request->fetch_count, memory) &&
           keep_names(&request->targets, request->target_count, memory);
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

bool fv_request_names_equal(const fv_request *a, const fv_request *b)
{
    bool equal = a->feed_count == b->feed_count && a->fetch_count == b->fetch_count &&
                 a->target_count == b->target_count;
    for (size_t i = 0; equal && i < a->feed_count; i++)
        equal = same_name(a->feeds[i].name, b->feeds[i].name);
    for (size_t i = 0; equal && i < a->fetch_count; i++)
        equal = same_name(a->fetches[i], b->fetches[i]);
    for (size_t i = 0; equal && i < a->target_count; i++)
        equal = same_name(a->targets[i], b->targets[i]);
    return equal;
}

static fv_status find(const fv_graph *graph, const char *name, const fv_ports *usual, fv_id *id,
                      fv_error *err)
{
    *id = usual == &graph->inputs ? fv_graph_find_feed(graph, name)
                                  : fv_graph_find(graph, name, strlen(name));
    if (*id != FV_NO_VALUE) return FV_OK;
    char list[600] = "none";
    for (size_t i = 0, used = 0; i < usual->count && used < sizeof list; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s'%s'", i ? ", " : "",
                                 usual->items[i].name);
    return fv_fail(err, FV_ERR_ARGUMENT, "%s has no tensor '%.200s'. Its %s: %s.", graph->path,
                   name, usual == &graph->inputs ? "inputs" : "outputs", list);
}

static fv_status find_feed(const fv_graph *graph, const char *name, size_t index, fv_id *id,
                           fv_error *err)
{
    if (name) {
        FV_TRY(find(graph, name, &graph->inputs, id, err));
        if (!graph->values[*id].is_setting) return FV_OK;
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "%s: '%.200s' cannot be fed, as it was read once, for an operator's axis or "
                       "sizes. Export the model with the value that you need.",
                       graph->path, name);
    }
    if (index >= graph->inputs.count)
        return fv_fail(err, FV_ERR_ARGUMENT, "%s has %zu inputs, so feed %zu needs a name.",
                       graph->path, graph->inputs.count, index);
    *id = graph->inputs.items[index].value;
    return FV_OK;
}

fv_status fv_request_resolve(const fv_graph *graph, const fv_request *request, fv_region *memory,
                             fv_schedule_options *options, fv_error *err)
{
    const size_t named = request->fetch_count + request->target_count;
    options->feed_count = request->feed_count;
    options->fetch_count = named ? request->fetch_count : graph->outputs.count;
    options->target_count = request->target_count;
    fv_id *feeds = fv_region_alloc(memory, options->feed_count, sizeof *feeds);
    fv_id *fetches =
        fv_region_alloc(memory, options->fetch_count + options->target_count, sizeof *fetches);
    if (!feeds || !fetches) return fv_fail_memory(err);
    options->feeds = feeds;
    options->fetches = fetches;
    for (size_t i = 0; i < request->feed_count; i++)
        FV_TRY(find_feed(graph, request->feeds[i].name, i, &feeds[i], err));
    for (size_t i = 0; i < request->fetch_count; i++)
        FV_TRY(find(graph, request->fetches[i], &graph->outputs, fetches++, err));
    for (size_t i = 0; i < request->target_count; i++)
        FV_TRY(find(graph, request->targets[i], &graph->outputs, fetches++, err));
    for (size_t i = 0; !named && i < graph->outputs.count; i++)
        fetches[i] = graph->outputs.items[i].value;
    return FV_OK;
}
