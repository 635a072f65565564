#include "network.h"

#include "claims.h"
#include "npy.h"
#include "terminal.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAMES_SHOWN = 8 };

fv_view cli_tensor_view(const fv_tensor *tensor)
{
    fv_shape shape = {.rank = tensor->rank};
    memcpy(shape.dims, tensor->dims, sizeof shape.dims);
    return fv_view_dense(tensor->dtype, &shape, tensor->data);
}

static void explain_unknown_name(const cli_network *network, const fv_ports *ports,
                                 const char *text, fv_error *err)
{
    char names[1024] = "";
    for (size_t i = 0; i < ports->count && i <= NAMES_SHOWN; i++) {
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                 i < NAMES_SHOWN ? ports->items[i].name : "...");
    }
    const char *kind = ports == &network->graph->inputs ? "input" : "output";
    if (!strchr(text, '='))
        fv_error_set(err, FV_ERR_ARGUMENT, "%s has %zu %s%s (%s), so none is left for %s.",
                     network->path, ports->count, kind, cli_plural(ports->count), names, text);
    else
        fv_error_set(err, FV_ERR_ARGUMENT, "%s has no tensor '%.*s'. Its %ss are: %s.",
                     network->path, (int)strcspn(text, "="), text, kind, names);
}

fv_status cli_network_split(cli_call *call, const cli_network *network, const fv_ports *ports,
                            size_t index, const char *text, const char **name, const char **value,
                            fv_error *err)
{
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        const size_t length = (size_t)(sign - text);
        if (fv_graph_find(network->graph, text, length) == FV_NO_VALUE) continue;
        *name = fv_region_text(&call->memory, text, length);
        *value = sign + 1;
        if (!**value) return fv_fail(err, FV_ERR_ARGUMENT, "Nothing follows '%s'.", text);
        return *name ? FV_OK : fv_fail_memory(err);
    }
    const bool is_unnamed = !strchr(text, '=') || access(text, F_OK) == 0;
    if (!is_unnamed || index >= ports->count) {
        explain_unknown_name(network, ports, text, err);
        return FV_ERR_ARGUMENT;
    }
    *name = ports->items[index].name;
    *value = text;
    return FV_OK;
}

static bool is_fed(const cli_network *network, fv_id value)
{
    for (size_t i = 0; i < network->feed_count; i++)
        if (fv_graph_find_feed(network->graph, network->feeds[i].name) == value) return true;
    return false;
}

static fv_status add_feed(cli_network *network, const char *name, const fv_view *view,
                          fv_error *err)
{
    if (is_fed(network, fv_graph_find_feed(network->graph, name)))
        return fv_fail(err, FV_ERR_ARGUMENT, "The tensor '%s' is given twice.", name);
    fv_tensor *feed = &network->feeds[network->feed_count++];
    *feed = (fv_tensor){
        .name = name, .dtype = view->dtype, .rank = view->shape.rank, .data = view->data};
    memcpy(feed->dims, view->shape.dims, sizeof feed->dims);
    return FV_OK;
}

/* Every element of every type fits a long double exactly, on x86-64 and on AArch64. */
static long double exact_element(const fv_view *view, int64_t index)
{
    if (view->dtype == FV_UINT64) return (long double)((const uint64_t *)view->data)[index];
    if (view->dtype == FV_INT64) return (long double)((const int64_t *)view->data)[index];
    return fv_view_get(view, index);
}

static fv_status convert(fv_view *array, fv_dtype dtype, const char *name, const char *file,
                         fv_region *memory, fv_error *err)
{
    if (dtype == FV_DTYPE_NONE || dtype == array->dtype) return FV_OK;
    const int64_t count = fv_shape_elements(&array->shape);
    void *data = fv_region_alloc(memory, (size_t)count, fv_dtype_size(dtype));
    if (!data) return fv_fail_memory(err);
    const fv_view result = fv_view_dense(dtype, &array->shape, data);
    for (int64_t i = 0; i < count; i++) {
        const long double value = exact_element(array, i);
        if (fv_dtype_is_float(dtype) || fv_dtype_is_float(array->dtype))
            fv_view_set(&result, i, (double)value);
        else
            fv_view_set_int(&result, i, fv_view_get_int(array, i));
        const long double kept = exact_element(&result, i);
        const bool only_rounded = fv_dtype_is_float(dtype) && !isinf(kept);
        if (kept != value && !only_rounded)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "%s holds %s, but '%s' takes %s, which would change its value %.15Lg. "
                           "Save it with astype(numpy.%s).",
                           file, fv_dtype_name(array->dtype), name, fv_dtype_name(dtype), value,
                           fv_dtype_name(dtype));
    }
    *array = result;
    return FV_OK;
}

static bool read_shape(const char *text, fv_shape *shape)
{
    for (char *end; shape->rank < FV_MAX_RANK && isdigit((unsigned char)*text); text = end + 1) {
        shape->dims[shape->rank++] = strtoll(text, &end, 10);
        if (!*end) return fv_shape_is_valid(shape);
        if (!strchr("xX,", *end)) break;
    }
    return false;
}

static fv_status add_empty_feed(cli_network *network, const char *name, const fv_shape *shape,
                                fv_error *err)
{
    const fv_dtype declared =
        network->graph->values[fv_graph_find_feed(network->graph, name)].dtype;
    const fv_view view = fv_view_dense(declared ? declared : FV_FLOAT32, shape, NULL);
    return add_feed(network, name, &view, err);
}

static fv_status read_feeds(cli_call *call, cli_network *network, fv_error *err)
{
    const fv_ports *ports = &network->graph->inputs;
    const char *name, *value;
    for (size_t i = 0; i < network->inputs.count; i++) {
        fv_view array;
        FV_TRY(cli_network_split(call, network, ports, i, network->inputs.items[i], &name, &value,
                                 err));
        FV_TRY(cli_npy_read(value, &call->memory, &array, err));
        const fv_dtype declared =
            network->graph->values[fv_graph_find_feed(network->graph, name)].dtype;
        FV_TRY(convert(&array, declared, name, value, &call->memory, err));
        FV_TRY(add_feed(network, name, &array, err));
        FV_TRY(cli_claim_input(call, value, err));
    }
    for (size_t i = 0; i < network->shapes.count; i++) {
        fv_shape shape = {0};
        FV_TRY(cli_network_split(call, network, ports, network->feed_count,
                                 network->shapes.items[i], &name, &value, err));
        if (!read_shape(value, &shape))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "--shape takes up to %d sizes, such as 1x3x368x656, with at most %d "
                           "elements in all; not '%s'.",
                           FV_MAX_RANK, FV_MAX_ELEMENTS, value);
        FV_TRY(add_empty_feed(network, name, &shape, err));
    }
    return FV_OK;
}

fv_status cli_network_feed_all(cli_network *network, fv_error *err)
{
    for (size_t i = 0; i < network->graph->inputs.count; i++) {
        const fv_port *port = &network->graph->inputs.items[i];
        const fv_shape *shape = &network->graph->values[port->value].shape;
        if (is_fed(network, port->value)) continue;
        fv_shape one_item = *shape;
        if (shape->rank > 1 && shape->dims[0] < 0) one_item.dims[0] = 1;
        if (!fv_shape_is_valid(&one_item))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "The shape of the input '%s' is %s. Give one with --shape %s=AxBxCxD.",
                           port->name, fv_shape_text(shape).text, port->name);
        FV_TRY(add_empty_feed(network, port->name, &one_item, err));
    }
    return FV_OK;
}

fv_status cli_network_open(cli_call *call, cli_network *network, fv_error *err)
{
    const cli_words *operands = &call->operands;
    if (operands->count == 0) return fv_fail(err, FV_ERR_ARGUMENT, "Name a model file.");
    if (operands->count > 2)
        return fv_fail(err, FV_ERR_ARGUMENT, "'%s' is one word too many after MODEL and WEIGHTS.",
                       operands->items[2]);
    network->path = operands->items[0];
    for (size_t i = 0; i < operands->count; i++)
        FV_TRY(cli_claim_input(call, operands->items[i], err));

    FV_TRY(cli_device_open(&network->device, &network->context, err));
    fv_session_options options;
    fv_session_options_init(&options, sizeof options);
    options.precision = (fv_precision)network->device.precision;
    options.weights = operands->count > 1 ? operands->items[1] : NULL;
    FV_TRY(fv_session_open(network->context, network->path, &options, &network->session, err));
    network->graph = fv_session_graph(network->session);

    const size_t most =
        network->inputs.count + network->shapes.count + network->graph->inputs.count;
    network->feeds = fv_region_alloc(&call->memory, most, sizeof *network->feeds);
    if (!network->feeds) return fv_fail_memory(err);
    return read_feeds(call, network, err);
}

void cli_network_close(cli_network *network)
{
    fv_session_free(network->session);
    fv_context_free(network->context);
}

static fv_status make_up_data(fv_tensor *feed, fv_region *memory, fv_error *err)
{
    fv_view view = cli_tensor_view(feed);
    feed->data = view.data = fv_region_alloc(memory, fv_view_bytes(&view), 1);
    if (!view.data) return fv_fail_memory(err);
    const bool is_float = fv_dtype_is_float(view.dtype);
    const int64_t count = is_float || view.dtype == FV_UINT8 ? fv_shape_elements(&view.shape) : 0;
    unsigned short seed[3] = {1, 2, 3};
    for (int64_t i = 0; i < count; i++)
        fv_view_set(&view, i, is_float ? erand48(seed) - 0.5 : erand48(seed) * 256);
    return FV_OK;
}

fv_status cli_network_make_up_data(cli_network *network, fv_region *memory, fv_error *err)
{
    for (size_t i = 0; i < network->feed_count; i++)
        if (!network->feeds[i].data) FV_TRY(make_up_data(&network->feeds[i], memory, err));
    return FV_OK;
}

fv_request cli_network_request(const cli_network *network)
{
    return (fv_request){
        .size = sizeof(fv_request), .feeds = network->feeds, .feed_count = network->feed_count};
}
