#include "graph/graph.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

fv_graph *fv_graph_create(const char *path)
{
    fv_graph *graph = calloc(1, sizeof *graph);
    if (!graph) return NULL;
    graph->after = FV_NO_VALUE;
    graph->path = fv_region_text(&graph->memory, path, strlen(path));
    if (graph->path) return graph;
    free(graph);
    return NULL;
}

void fv_graph_free(fv_graph *graph)
{
    if (!graph) return;
    free(graph->values);
    free(graph->inputs.items);
    free(graph->outputs.items);
    free(graph->variables.items);
    fv_names_free(&graph->names);
    fv_region_free(&graph->memory);
    fv_file_unmap(&graph->files[0]);
    fv_file_unmap(&graph->files[1]);
    free(graph);
}

fv_status fv_graph_status(const fv_graph *graph, fv_error *err)
{
    switch (graph->status) {
    case FV_OK: return FV_OK;
    case FV_ERR_LIMIT:
        return fv_fail(err, FV_ERR_LIMIT,
                       "%s has more than %d tensors, or one with more than %d dimensions or %d "
                       "elements. It may be damaged: download it again.",
                       graph->path, FV_MAX_VALUES, FV_MAX_RANK, FV_MAX_ELEMENTS);
    case FV_ERR_FORMAT:
        return fv_fail(err, FV_ERR_FORMAT,
                       "%s uses a tensor that it does not define. Export or download it again.",
                       graph->path);
    default:
        return fv_fail(err, FV_ERR_MEMORY, "%s: out of memory. Free some and try again.",
                       graph->path);
    }
}

bool fv_graph_require(fv_graph *graph, bool condition, fv_status failure)
{
    if (graph->status == FV_OK && !condition) graph->status = failure;
    return condition && graph->status == FV_OK;
}

static fv_id add(fv_graph *graph, const fv_value *value)
{
    if (!fv_graph_require(graph, graph->count < FV_MAX_VALUES, FV_ERR_LIMIT) ||
        !fv_graph_require(
            graph,
            fv_grow(&graph->values, &graph->capacity, (size_t)graph->count + 1, sizeof *value),
            FV_ERR_MEMORY))
        return FV_NO_VALUE;
    graph->values[graph->count] = *value;
    graph->values[graph->count].after = graph->after;
    return graph->count++;
}

static const char *add_name(fv_graph *graph, fv_id value, const char *name, size_t length)
{
    if (!fv_graph_require(graph, value >= 0 && value < graph->count, FV_ERR_FORMAT)) return NULL;
    const char *copy = fv_region_text(&graph->memory, name, length);
    if (!fv_graph_require(graph, copy && fv_names_set(&graph->names, copy, length, value),
                          FV_ERR_MEMORY))
        return NULL;
    if (!graph->values[value].name) graph->values[value].name = copy;
    return copy;
}

static void add_port(fv_graph *graph, fv_ports *ports, fv_id value, const char *name, size_t length)
{
    const fv_port port = {add_name(graph, value, name, length), value};
    if (fv_graph_require(graph,
                         fv_grow(&ports->items, &ports->capacity, ports->count + 1, sizeof port),
                         FV_ERR_MEMORY))
        ports->items[ports->count++] = port;
}

void fv_graph_name(fv_graph *graph, fv_id value, const char *name, size_t length)
{
    add_name(graph, value, name, length);
}

void fv_graph_output(fv_graph *graph, fv_id value, const char *name, size_t length)
{
    add_port(graph, &graph->outputs, value, name, length);
}

fv_id fv_graph_find(const fv_graph *graph, const char *name, size_t length)
{
    const fv_id value = fv_names_get(&graph->names, name, length);
    if (value == FV_NO_VALUE && length > 2 && !memcmp(name + length - 2, ":0", 2))
        return fv_names_get(&graph->names, name, length - 2);
    return value;
}

fv_id fv_graph_find_feed(const fv_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (!strcmp(graph->inputs.items[i].name, name)) return graph->inputs.items[i].value;
    return fv_graph_find(graph, name, strlen(name));
}

fv_id fv_graph_input(fv_graph *graph, const char *name, size_t length, fv_dtype dtype,
                     const fv_shape *shape)
{
    fv_graph_require(graph, shape->rank <= FV_MAX_RANK, FV_ERR_LIMIT);
    const fv_id value =
        add(graph, &(fv_value){.kind = FV_VALUE_INPUT, .dtype = dtype, .shape = *shape});
    add_port(graph, &graph->inputs, value, name, length);
    return value;
}

static bool can_hold(fv_graph *graph, fv_dtype dtype, const fv_shape *shape)
{
    return fv_graph_require(graph, fv_dtype_size(dtype), FV_ERR_FORMAT) &&
           fv_graph_require(graph, fv_shape_is_valid(shape), FV_ERR_LIMIT);
}

static fv_id add_constant(fv_graph *graph, fv_dtype dtype, const fv_shape *shape, const void *data)
{
    return add(
        graph,
        &(fv_value){.kind = FV_VALUE_CONSTANT, .dtype = dtype, .shape = *shape, .data = data});
}

void *fv_graph_new_constant(fv_graph *graph, fv_dtype dtype, const fv_shape *shape, fv_id *id)
{
    *id = FV_NO_VALUE;
    if (!can_hold(graph, dtype, shape)) return NULL;
    void *data =
        fv_region_alloc(&graph->memory, (size_t)fv_shape_elements(shape), fv_dtype_size(dtype));
    if (fv_graph_require(graph, data, FV_ERR_MEMORY)) *id = add_constant(graph, dtype, shape, data);
    return *id == FV_NO_VALUE ? NULL : data;
}

static fv_id add_copy(fv_graph *graph, fv_dtype dtype, const fv_shape *shape, const void *data)
{
    fv_id id;
    void *copy = fv_graph_new_constant(graph, dtype, shape, &id);
    if (copy && data) memcpy(copy, data, (size_t)fv_shape_elements(shape) * fv_dtype_size(dtype));
    return id;
}

fv_id fv_graph_constant(fv_graph *graph, fv_dtype dtype, const fv_shape *shape, const void *data)
{
    if (!can_hold(graph, dtype, shape)) return FV_NO_VALUE;
    if (!data || (uintptr_t)data % fv_dtype_size(dtype)) return add_copy(graph, dtype, shape, data);
    return add_constant(graph, dtype, shape, data);
}

fv_id fv_graph_ints(fv_graph *graph, const int64_t *values, int32_t count)
{
    return add_copy(graph, FV_INT64, &FV_SHAPE(count), values);
}

fv_id fv_graph_scalar(fv_graph *graph, float value)
{
    return add_copy(graph, FV_FLOAT32, &(fv_shape){0}, &value);
}

fv_id fv_graph_node(fv_graph *graph, fv_op_kind op, const fv_attrs *attrs, const fv_id *inputs,
                    int32_t input_count)
{
    for (int32_t i = 0; i < input_count; i++)
        fv_graph_require(graph, inputs[i] >= FV_NO_VALUE && inputs[i] < graph->count,
                         FV_ERR_FORMAT);
    fv_value value = {
        .kind = FV_VALUE_COMPUTED, .shape.rank = -1, .op = op, .input_count = input_count};
    if (attrs) value.attrs = *attrs;
    value.inputs = fv_region_copy(&graph->memory, inputs, (size_t)input_count * sizeof *inputs);
    fv_graph_require(graph, value.inputs, FV_ERR_MEMORY);
    return add(graph, &value);
}

fv_id fv_graph_unary(fv_graph *graph, fv_activation function, fv_id x)
{
    if (function.kind == FV_ACT_NONE) return x;
    return FV_NODE(graph, FV_OP_UNARY, &(fv_attrs){.unary = function}, x);
}

fv_id fv_graph_binary(fv_graph *graph, fv_binary_kind kind, fv_id a, fv_id b)
{
    return FV_NODE(graph, FV_OP_BINARY, &(fv_attrs){.binary.kind = kind}, a, b);
}

fv_id fv_graph_to_channels_last(fv_graph *graph, fv_id nchw)
{
    const fv_attrs attrs = {.transpose = {4, {0, 2, 3, 1}}};
    return FV_NODE(graph, FV_OP_TRANSPOSE, &attrs, nchw);
}

fv_id fv_graph_to_channels_first(fv_graph *graph, fv_id nhwc)
{
    const fv_attrs attrs = {.transpose = {4, {0, 3, 1, 2}}};
    return FV_NODE(graph, FV_OP_TRANSPOSE, &attrs, nhwc);
}
