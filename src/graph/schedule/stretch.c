/* Copies a stretch into a graph of its own, which holds nothing but kernels. */
#include "core/error.h"
#include "graph/schedule/survey.h"
#include "ops/move/move.h"

#include <stdlib.h>
#include <string.h>

typedef struct placed_program {
    fv_cached cached;
    const fv_context *context;
    fv_program *program;
} placed_program;

typedef struct placing {
    const fv_stretch *stretch;
    fv_context *context;
} placing;

static bool is_placed(const fv_cached *item, const void *wanted)
{
    return ((const placed_program *)item)->context == ((const placing *)wanted)->context;
}

static fv_status make_program(const void *wanted, fv_cached **out, fv_error *err)
{
    const placing *place = wanted;
    fv_program_options options = place->stretch->options;
    if (!place->context->cuda && options.precision == FV_PRECISION_FLOAT16)
        options.precision = FV_PRECISION_FLOAT32;
    placed_program *made = calloc(1, sizeof *made);
    if (!made) return fv_fail_memory(err);
    made->context = place->context;
    const fv_status status =
        fv_program_create(place->context, place->stretch->graph, &options, &made->program, err);
    if (status == FV_OK)
        *out = &made->cached;
    else
        free(made);
    return status;
}

static void destroy_program(fv_cached *item)
{
    fv_program_free(((placed_program *)item)->program);
    free(item);
}

/* A session has two contexts at most, so none is ever dropped. */
static const fv_cache_kind programs = {2, is_placed, make_program, destroy_program};

fv_status fv_stretch_program(fv_stretch *stretch, fv_context *context, fv_program **out,
                             fv_error *err)
{
    fv_cached *item;
    FV_TRY(fv_cache_acquire(&stretch->programs, &(placing){stretch, context}, &item, err));
    *out = ((placed_program *)item)->program;
    fv_cache_release(&stretch->programs, item);
    return FV_OK;
}

void fv_stretch_free(fv_stretch *stretch)
{
    if (!stretch->graph) return;
    fv_cache_free(&stretch->programs);
    fv_graph_free(stretch->graph);
}

static bool claim(const fv_survey *survey, const fv_cut *cut, fv_id id)
{
    if (survey->facts[id].copied_by == cut->unit + 1) return false;
    survey->facts[id].copied_by = cut->unit + 1;
    return true;
}

static void visit(const fv_survey *survey, fv_cut *cut, fv_id id, size_t *member_count)
{
    if (id == FV_NO_VALUE) return;
    id = fv_origin(survey, id);
    if (!claim(survey, cut, id)) return;
    const fv_facts *facts = &survey->facts[id];
    if (facts->fixed || (facts->duty == FV_DUTY_KERNEL && facts->unit == cut->unit))
        cut->members[(*member_count)++] = id;
    else
        cut->feeds[cut->feed_count++] = id;
}

static int compare_ids(const void *a, const void *b)
{
    return *(const fv_id *)a - *(const fv_id *)b;
}

static size_t find_members(const fv_survey *survey, fv_cut *cut)
{
    size_t count = 0;
    for (size_t i = 0; i < cut->feed_count; i++) claim(survey, cut, cut->feeds[i]);
    for (size_t i = 0; i < cut->fetch_count; i++) visit(survey, cut, cut->fetches[i], &count);
    for (size_t done = 0; done < count; done++) {
        const fv_value *value = &survey->graph->values[cut->members[done]];
        for (int32_t i = 0; i < value->input_count; i++)
            visit(survey, cut, value->inputs[i], &count);
    }
    qsort(cut->members, count, sizeof *cut->members, compare_ids);
    return count;
}

static fv_id copy_feed(const fv_survey *survey, fv_graph *to, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    const char *name = facts->name ? facts->name : "";
    const fv_dtype dtype = survey->fed[id] ? value->dtype : FV_DTYPE_NONE;
    const fv_shape shape = value->kind == FV_VALUE_INPUT ? value->shape : (fv_shape){.rank = -1};
    const fv_id feed = fv_graph_input(to, name, strlen(name), dtype, &shape);
    facts->copy = dtype ? feed : FV_NODE(to, FV_OP_CAST, &(fv_attrs){.cast = FV_WIDENED}, feed);
    return feed;
}

static void copy_kernel(const fv_survey *survey, fv_graph *to, fv_id id)
{
    const fv_value *value = &survey->graph->values[id];
    fv_facts *facts = &survey->facts[id];
    fv_id *inputs = fv_region_alloc(&to->memory, (size_t)value->input_count, sizeof *inputs);
    if (!fv_graph_require(to, inputs, FV_ERR_MEMORY)) return;
    for (int32_t i = 0; i < value->input_count; i++)
        inputs[i] = value->inputs[i] == FV_NO_VALUE
                        ? FV_NO_VALUE
                        : survey->facts[fv_origin(survey, value->inputs[i])].copy;
    facts->copy = fv_graph_node(to, value->op, &value->attrs, inputs, value->input_count);
    if (facts->copy == FV_NO_VALUE) return;
    fv_value *copy = &to->values[facts->copy];
    copy->name = facts->name;
    copy->dtype = value->dtype;
    copy->shape = value->shape;
}

static void copy_members(const fv_survey *survey, const fv_cut *cut, size_t count,
                         fv_stretch *stretch)
{
    const fv_value *values = survey->graph->values;
    /* Constants first, as a variable's may come after what reads it. */
    for (const fv_id *id = cut->members; id < cut->members + count; id++)
        if (values[*id].kind == FV_VALUE_CONSTANT)
            survey->facts[*id].copy = fv_graph_constant(stretch->graph, values[*id].dtype,
                                                        &values[*id].shape, values[*id].data);
    for (const fv_id *id = cut->members; id < cut->members + count; id++) {
        if (values[*id].kind == FV_VALUE_CONSTANT) continue;
        copy_kernel(survey, stretch->graph, *id);
        stretch->has_products |= fv_op_of(values[*id].op)->packed_operands != 0;
    }
}

void fv_stretch_cut_out(fv_survey *survey, fv_cut *cut, fv_stretch *stretch)
{
    fv_graph *to = stretch->graph = fv_graph_create(survey->graph->path);
    if (!to) {
        survey->status = fv_fail_memory(survey->err);
        return;
    }
    fv_cache_init(&stretch->programs, &programs);
    to->channels_first = survey->graph->channels_first;
    const size_t member_count = find_members(survey, cut);
    fv_id *feeds = fv_survey_alloc(survey, &to->memory, cut->feed_count, sizeof *feeds);
    fv_id *fetches = fv_survey_alloc(survey, &to->memory, cut->fetch_count, sizeof *fetches);
    if (!feeds || !fetches) return;
    for (size_t i = 0; i < cut->feed_count; i++) feeds[i] = copy_feed(survey, to, cut->feeds[i]);
    copy_members(survey, cut, member_count, stretch);
    for (size_t i = 0; i < cut->fetch_count; i++)
        fetches[i] = survey->facts[fv_origin(survey, cut->fetches[i])].copy;
    stretch->options = (fv_program_options){.precision = survey->options->precision,
                                            .feeds = feeds,
                                            .fetches = fetches,
                                            .feed_count = cut->feed_count,
                                            .fetch_count = cut->fetch_count,
                                            .whole = survey->graph};
    survey->status = fv_graph_status(to, survey->err);
}
