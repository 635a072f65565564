/* Runs the passes over a survey. */
#include "core/error.h"
#include "graph/evaluate.h"
#include "graph/prepare/prepare.h"
#include "graph/schedule/survey.h"

void *fv_survey_alloc(fv_survey *survey, fv_region *memory, size_t count, size_t size)
{
    if (survey->status != FV_OK) return NULL;
    void *items = fv_region_alloc(memory, count, size);
    if (!items) survey->status = fv_fail_memory(survey->err);
    return items;
}

void fv_survey_fail(fv_survey *survey, fv_status status, fv_id id, const char *cause)
{
    if (survey->status != FV_OK) return;
    const fv_value *value = &survey->graph->values[id];
    survey->status = fv_fail(survey->err, status, "%s", cause);
    fv_blame_node(survey->err, survey->graph->path,
                  value->kind == FV_VALUE_COMPUTED ? value->op : FV_OP_IDENTITY, value->name);
}

static fv_status mark_feeds(fv_survey *survey)
{
    const fv_graph *graph = survey->graph;
    for (size_t i = 0; i < survey->options->feed_count; i++)
        FV_TRY(fv_mark_fed(graph, survey->options->feeds[i], survey->fed, survey->err));
    return FV_OK;
}

static fv_status run_passes(fv_survey *survey, fv_schedule *schedule)
{
    const size_t count = (size_t)survey->graph->count;
    survey->facts = fv_survey_alloc(survey, &survey->passing, count, sizeof *survey->facts);
    survey->fed = fv_survey_alloc(survey, &survey->passing, count, sizeof *survey->fed);
    survey->needed = fv_survey_alloc(survey, &survey->passing, count, sizeof *survey->needed);
    FV_TRY(survey->status);
    FV_TRY(mark_feeds(survey));
    fv_survey_simplify(survey);
    FV_TRY(survey->status);
    fv_survey_find_needs(survey);
    FV_TRY(survey->status);
    FV_TRY(fv_check_needs(survey->graph, survey->needed, survey->fed, survey->err));
    fv_survey_order(survey);
    FV_TRY(survey->status);
    fv_survey_find_pieces(survey);
    fv_survey_make_units(survey, schedule);
    return survey->status;
}

fv_status fv_schedule_make(const fv_graph *graph, const fv_schedule_options *options,
                           fv_schedule *schedule, fv_error *err)
{
    *schedule = (fv_schedule){.graph = graph,
                              .feeds = options->feeds,
                              .fetches = options->fetches,
                              .feed_count = options->feed_count,
                              .fetch_count = options->fetch_count};
    fv_survey survey = {.graph = graph, .options = options, .err = err};
    const fv_status status = run_passes(&survey, schedule);
    fv_guards_free(&survey.guards);
    fv_region_free(&survey.passing);
    return status;
}

void fv_schedule_free(fv_schedule *schedule)
{
    for (size_t i = 0; i < schedule->stretch_count; i++) fv_stretch_free(&schedule->stretches[i]);
    fv_region_free(&schedule->memory);
}
