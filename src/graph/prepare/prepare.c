/* Copies what the fetches need into a graph of its own, and runs the passes over it. */
#include "graph/prepare/prepare.h"

#include "core/error.h"
#include "ops/op.h"

#include <string.h>

static const fv_transpose_attrs to_channels_first = {4, {0, 3, 1, 2}};
static const fv_transpose_attrs to_channels_last = {4, {0, 2, 3, 1}};

typedef struct copying {
    const fv_graph *source;
    const fv_program_options *options;
    bool turns_images;
    fv_builder builder;
    bool *fed;
    int32_t *uses;
    fv_deferred *values; /* what each of the source's has become */
} copying;

static fv_id cast(copying *copy, fv_id x, fv_dtype dtype)
{
    return fv_build(&copy->builder, FV_OP_CAST, &(fv_attrs){.cast = dtype}, &x, 1);
}

/* Kernels compute in float32, or in a float16 of the plan's choosing, whatever the file stores. */
static fv_deferred widened(copying *copy, fv_id x, fv_dtype dtype)
{
    return fv_deferred_of(dtype == FV_FLOAT16 ? cast(copy, x, FV_FLOAT32) : x);
}

static fv_id copy_feed(copying *copy, fv_id id)
{
    const fv_value *value = &copy->source->values[id];
    fv_shape shape = value->kind == FV_VALUE_INPUT ? value->shape : (fv_shape){.rank = -1};
    if (copy->turns_images && shape.rank == 4)
        shape = FV_SHAPE(shape.dims[0], shape.dims[2], shape.dims[3], shape.dims[1]);
    const char *name = value->name ? value->name : "";
    const fv_id feed =
        fv_graph_input(copy->builder.graph, name, strlen(name), value->dtype, &shape);
    copy->values[id] = widened(copy, feed, value->dtype);
    if (copy->turns_images)
        copy->values[id] =
            fv_defer_transpose(&copy->builder, &copy->values[id], &to_channels_first);
    return feed;
}

static fv_deferred copy_node(copying *copy, fv_value node)
{
    fv_graph *graph = copy->builder.graph;
    if (node.op == FV_OP_NORMALIZE && copy->options->normalize_per_image)
        node.attrs.normalize.per_image = true;
    fv_deferred result = fv_build_deferred(&copy->builder, &node, copy->values);
    result.rank = node.shape.rank;
    if (node.op == FV_OP_CAST && node.attrs.cast == FV_FLOAT16)
        result = widened(copy, fv_settle(&copy->builder, &result), FV_FLOAT16);
    /* A layer's name is on the transpose after it, which may be about to vanish. */
    if (result.base != FV_NO_VALUE && !graph->values[result.base].name)
        graph->values[result.base].name = node.name;
    return result;
}

static fv_id copy_fetch(copying *copy, fv_id id)
{
    fv_deferred *value = &copy->values[id], turned;
    if (copy->turns_images) {
        turned = fv_defer_transpose(&copy->builder, value, &to_channels_last);
        value = &turned;
    }
    const fv_value *declared = &copy->source->values[id];
    const bool is_cast = declared->kind == FV_VALUE_COMPUTED && declared->op == FV_OP_CAST;
    const fv_id fetch = fv_settle(&copy->builder, value);
    return (is_cast ? declared->attrs.cast : declared->dtype) == FV_FLOAT16
               ? cast(copy, fetch, FV_FLOAT16)
               : fetch;
}

static fv_status copy_needed(copying *copy, fv_prepared *prepared, fv_error *err)
{
    const fv_graph *source = copy->source;
    const fv_program_options *options = copy->options;
    fv_builder *builder = &copy->builder;
    for (size_t i = 0; i < options->feed_count; i++) {
        const fv_id id = options->feeds[i];
        FV_TRY(fv_mark_fed(source, id, copy->fed, err));
        prepared->feeds[i] = copy_feed(copy, id);
    }
    fv_count_uses(source, options->fetches, options->fetch_count, copy->fed, copy->uses);
    FV_TRY(fv_check_needs(source, copy->uses, copy->fed, err));
    FV_TRY(fv_check_only_kernels(source, copy->uses, copy->fed, err));
    for (fv_id id = 0; id < source->count && builder->status == FV_OK; id++) {
        const fv_value *value = &source->values[id];
        if (!copy->uses[id] || copy->fed[id]) continue;
        builder->name = value->name;
        if (value->kind == FV_VALUE_COMPUTED)
            copy->values[id] = copy_node(copy, *value);
        else
            copy->values[id] = widened(
                copy, fv_graph_constant(builder->graph, value->dtype, &value->shape, value->data),
                value->dtype);
    }
    for (size_t i = 0; i < options->fetch_count && builder->status == FV_OK; i++) {
        builder->name = source->values[options->fetches[i]].name;
        prepared->fetches[i] = copy_fetch(copy, options->fetches[i]);
    }
    return builder->status == FV_OK ? fv_graph_status(builder->graph, err) : builder->status;
}

static fv_status count_uses(fv_prepared *prepared, fv_error *err)
{
    fv_graph *graph = prepared->graph;
    prepared->uses = fv_region_alloc(&graph->memory, (size_t)graph->count, sizeof(int32_t));
    if (!prepared->uses) return fv_fail_memory(err);
    fv_count_uses(graph, prepared->fetches, prepared->fetch_count, NULL, prepared->uses);
    return FV_OK;
}

static fv_status find_shape_deciders(fv_prepared *prepared, fv_error *err)
{
    fv_graph *graph = prepared->graph;
    bool *decides = fv_region_alloc(&graph->memory, (size_t)graph->count, sizeof *decides);
    if (!decides) return fv_fail_memory(err);
    for (fv_id id = graph->count - 1; id >= 0; id--) {
        const fv_value *node = &graph->values[id];
        if (!prepared->uses[id] || node->op == FV_OP_SHAPE) continue;
        for (int32_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] != FV_NO_VALUE &&
                (decides[id] || fv_operand_in(fv_op_of(node->op)->static_operands, i)))
                decides[node->inputs[i]] = true;
    }
    prepared->decides_shape = decides;
    return FV_OK;
}

fv_status fv_prepare(fv_context *context, const fv_graph *source, const fv_program_options *options,
                     fv_prepared *prepared, fv_error *err)
{
    fv_graph *graph = fv_graph_create(source->path);
    *prepared = (fv_prepared){.source = options->whole ? options->whole : source,
                              .graph = graph,
                              .works_in_place = options->works_in_place && !context->cuda,
                              .feed_count = options->feed_count,
                              .fetch_count = options->fetch_count};
    if (!graph) return fv_fail_memory(err);
    prepared->feeds = fv_region_alloc(&graph->memory, options->feed_count, sizeof(fv_id));
    prepared->fetches = fv_region_alloc(&graph->memory, options->fetch_count, sizeof(fv_id));
    fv_region passing = {0};
    const size_t count = (size_t)source->count;
    copying copy = {.source = source,
                    .options = options,
                    .turns_images = options->channels_last && source->channels_first,
                    .builder = {.context = context, .graph = graph, .err = err},
                    .fed = fv_region_alloc(&passing, count, sizeof(bool)),
                    .uses = fv_region_alloc(&passing, count, sizeof(int32_t)),
                    .values = fv_region_alloc(&passing, count, sizeof(fv_deferred))};
    const fv_status status =
        prepared->feeds && prepared->fetches && copy.fed && copy.uses && copy.values
            ? copy_needed(&copy, prepared, err)
            : fv_fail_memory(err);
    fv_region_free(&passing);
    FV_TRY(status);
    FV_TRY(count_uses(prepared, err));
    FV_TRY(fv_fold_into_convolutions(prepared, err));
    FV_TRY(count_uses(prepared, err));
    return find_shape_deciders(prepared, err);
}
