/* What a set of fetches needs of a graph, and whether it can be had. */
#include "core/error.h"
#include "graph/prepare/prepare.h"
#include "ops/op.h"

#include <stdio.h>
#include <string.h>

void fv_count_uses(const fv_graph *graph, const fv_id *roots, size_t root_count, const bool *fed,
                   int32_t *uses)
{
    for (size_t i = 0; i < root_count; i++) uses[roots[i]]++;
    for (fv_id id = graph->count - 1; id >= 0; id--) {
        const fv_value *value = &graph->values[id];
        if (!uses[id] || (fed && fed[id])) continue;
        for (int32_t i = 0; i < value->input_count; i++)
            if (value->inputs[i] != FV_NO_VALUE) uses[value->inputs[i]]++;
    }
}

typedef struct name_list {
    char text[1400];
    size_t used, left_out;
    fv_names seen;
} name_list;

static void list_once(name_list *list, const char *name)
{
    const size_t length = strlen(name);
    if (fv_names_get(&list->seen, name, length) >= 0) return;
    fv_names_set(&list->seen, name, length, 0); /* without memory, a name merely repeats */
    const size_t room = sizeof list->text - list->used;
    const size_t added =
        (size_t)snprintf(list->text + list->used, room, "%s%.200s", list->used ? ", " : "", name);
    if (added < room)
        list->used += added;
    else
        list->left_out++;
    list->text[list->used] = '\0';
}

static fv_status check_operators(const fv_graph *graph, const int32_t *uses, const bool *fed,
                                 fv_error *err)
{
    name_list missing = {0};
    for (fv_id id = 0; id < graph->count; id++) {
        const fv_value *value = &graph->values[id];
        if (uses[id] && !fed[id] && value->kind == FV_VALUE_COMPUTED &&
            value->op == FV_OP_UNSUPPORTED)
            list_once(&missing, value->attrs.unsupported);
    }
    const bool any = missing.seen.count || missing.used;
    fv_names_free(&missing.seen);
    if (!any) return FV_OK;
    char more[48] = "";
    if (missing.left_out) snprintf(more, sizeof more, " and %zu more", missing.left_out);
    return fv_fail(err, FV_ERR_UNSUPPORTED,
                   "%s needs operators that foveal does not have: %s%s. Fetch a tensor before "
                   "them, feed one after them, or export the model without them.",
                   graph->path, missing.text, more);
}

fv_status fv_check_needs(const fv_graph *graph, const int32_t *uses, const bool *fed, fv_error *err)
{
    FV_TRY(check_operators(graph, uses, fed, err));
    for (fv_id id = 0; id < graph->count; id++) {
        const fv_value *value = &graph->values[id];
        if (uses[id] && !fed[id] && value->kind == FV_VALUE_INPUT)
            return fv_fail(err, FV_ERR_ARGUMENT, "%s needs its input '%s' (%s, %s). Feed it.",
                           graph->path, value->name, fv_dtype_name(value->dtype),
                           fv_shape_text(&value->shape).text);
    }
    return FV_OK;
}

fv_status fv_mark_fed(const fv_graph *graph, fv_id id, bool *fed, fv_error *err)
{
    if (fed[id])
        return fv_fail(err, FV_ERR_ARGUMENT, "%s: '%s' is fed twice. Feed it once.", graph->path,
                       graph->values[id].name ? graph->values[id].name : "");
    fed[id] = true;
    return FV_OK;
}

fv_status fv_check_only_kernels(const fv_graph *graph, const int32_t *uses, const bool *fed,
                                fv_error *err)
{
    for (fv_id id = 0; id < graph->count; id++)
        if (uses[id] && !fed[id] && fv_op_is_control(graph->values[id].op))
            return fv_fail(
                err, FV_ERR_UNSUPPORTED,
                "%s has variables, branches or loops, which a network for this job cannot "
                "have. Freeze it first.",
                graph->path);
    return FV_OK;
}
