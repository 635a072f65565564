#include "formats/lower/node.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Exporters put a copy or two between a constant and its user. */
enum { MOST_COPIES = 16 };

const fv_rule *fv_rule_find(const fv_rule *const *tables, fv_bytes name)
{
    for (; *tables; tables++)
        for (const fv_rule *rule = *tables; rule->name; rule++)
            if (fv_bytes_are(name, rule->name)) return rule;
    return NULL;
}

bool fv_node_begin(fv_file_node *node, fv_import *import, size_t input_count, size_t output_count)
{
    *node = (fv_file_node){.import = import, .graph = import->graph};
    const size_t count = input_count + output_count;
    if (input_count > FV_MAX_VALUES || output_count > FV_MAX_NODE_OUTPUTS) {
        fv_import_fail(import, FV_ERR_LIMIT,
                       "a node has %zu inputs and %zu outputs, and the limits are %d and %d. The "
                       "file is probably damaged: download or export it again.",
                       input_count, output_count, FV_MAX_VALUES, FV_MAX_NODE_OUTPUTS);
        return false;
    }
    node->inputs = fv_import_alloc(import, count, sizeof(fv_id));
    if (!node->inputs) return false;
    for (size_t i = 0; i < count; i++) node->inputs[i] = FV_NO_VALUE;
    node->outputs = node->inputs + input_count;
    node->input_count = (int32_t)input_count;
    node->output_count = (int32_t)output_count;
    return true;
}

int32_t fv_node_rank(const fv_file_node *node, fv_id value)
{
    return value == FV_NO_VALUE ? -1 : node->graph->values[value].shape.rank;
}

void fv_node_set_rank(const fv_file_node *node, fv_id value, int32_t rank)
{
    fv_shape shape = {.rank = rank <= FV_MAX_RANK ? rank : -1};
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = -1;
    fv_import_declare(node->import, value, FV_DTYPE_NONE, &shape);
}

int32_t fv_node_length(const fv_file_node *node, fv_id vector)
{
    if (fv_node_rank(node, vector) != 1) return -1;
    const int64_t length = node->graph->values[vector].shape.dims[0];
    return length >= 0 && length <= FV_MAX_RANK ? (int32_t)length : -1;
}

static int32_t implied_rank(const fv_file_node *node, const fv_value *value)
{
    const fv_id second = value->input_count > 1 ? value->inputs[1] : FV_NO_VALUE;
    const int32_t a = value->input_count ? fv_node_rank(node, value->inputs[0]) : -1;
    const int32_t b = fv_node_rank(node, second);
    const int32_t listed = fv_node_length(node, second);
    switch (value->op) {
    case FV_OP_CONV:
    case FV_OP_POOL:
    case FV_OP_NORMALIZE:
    case FV_OP_ROI_ALIGN:
    case FV_OP_CROP:
    case FV_OP_SPACE_TO_DEPTH:
    case FV_OP_DEPTH_TO_SPACE: return 4;
    case FV_OP_RESIZE: return value->attrs.resize.every_axis ? a : 4;
    case FV_OP_EXPAND: return a < 0 || listed < 0 ? -1 : (int32_t)fv_max(a, listed);
    case FV_OP_RANGE: return 1;
    case FV_OP_GATHER:
        if (value->attrs.index.kind == FV_INDEX_ELEMENTS) return a;
        if (value->attrs.index.kind == FV_INDEX_TUPLES || value->attrs.index.batch_axes) return -1;
        return a < 1 || b < 0 ? -1 : a + b - 1;
    case FV_OP_SCATTER:
    case FV_OP_EXTEND:
    case FV_OP_PERMUTE:
    case FV_OP_REVERSE:
    case FV_OP_SPACE_TO_BATCH:
    case FV_OP_BATCH_TO_SPACE:
    case FV_OP_TOP_K:
    case FV_OP_UNARY:
    case FV_OP_CAST:
    case FV_OP_CAST_LIKE:
    case FV_OP_SCAN:
    case FV_OP_SOFTMAX:
    case FV_OP_LAYER_NORM:
    case FV_OP_LRN:
    case FV_OP_IDENTITY:
    case FV_OP_TRANSPOSE:
    case FV_OP_CONCAT:
    case FV_OP_PAD: return a;
    case FV_OP_SLICE:
        return value->attrs.slice.new_axis_mask || value->attrs.slice.shrink_mask ? -1 : a;
    case FV_OP_BINARY: return a < 0 || b < 0 ? -1 : (int32_t)fv_max(a, b);
    case FV_OP_REDUCE:
        if (value->attrs.reduce.keeps_axes) return a;
        return a < 0 || listed < 1 || value->attrs.reduce.axes > FV_AXES_LISTED_OR_ALL ? -1
                                                                                       : a - listed;
    case FV_OP_RESHAPE: return listed;
    case FV_OP_SQUEEZE: return a < 0 || listed < 1 ? -1 : a - listed;
    case FV_OP_UNSQUEEZE: return a < 0 || listed < 0 ? -1 : a + listed;
    default: return -1;
    }
}

/* How a channels-first operator lowers can depend on its input's rank, which files seldom state. */
static void note_ranks(const fv_file_node *node, fv_id first)
{
    for (fv_id id = first; id < node->graph->count; id++) {
        const fv_value *value = &node->graph->values[id];
        if (value->kind == FV_VALUE_COMPUTED && value->shape.rank < 0)
            fv_node_set_rank(node, id, implied_rank(node, value));
    }
}

static fv_id apply(fv_file_node *node)
{
    const fv_rule *rule = node->rule;
    if (rule->lower) return rule->lower(node);
    return fv_graph_node(node->graph, rule->op, &rule->attrs, node->inputs, node->input_count);
}

static fv_id unsupported(const fv_file_node *node, int32_t output)
{
    fv_import *import = node->import;
    if (!node->rule)
        return fv_import_unsupported(import, node->inputs, node->input_count, "%.*s",
                                     FV_QUOTE(node->type));
    if (node->refusal[0])
        return fv_import_unsupported(import, node->inputs, node->input_count, "%.*s (%s)",
                                     FV_QUOTE(node->type), node->refusal);
    return fv_import_unsupported(import, node->inputs, node->input_count, "%.*s (output %d)",
                                 FV_QUOTE(node->type), output);
}

void fv_node_lower(fv_file_node *node)
{
    const fv_id first = node->graph->count;
    if (node->rule && !node->refusal[0] && node->output_count) node->outputs[0] = apply(node);
    for (int32_t i = 0; i < node->output_count && fv_import_ok(node->import); i++) {
        fv_id *output = &node->outputs[i];
        if (*output == FV_NO_VALUE || node->refusal[0])
            *output = unsupported(node, i);
        else if (*output < first) /* feeding the output must not feed the input */
            *output = FV_NODE(node->graph, FV_OP_IDENTITY, NULL, *output);
    }
    note_ranks(node, first);
    fv_import_spend(node->import, (size_t)(node->graph->count - first) * sizeof(fv_value));
}

fv_id fv_node_decline(fv_file_node *node, const char *format, ...)
{
    if (node->refusal[0]) return FV_NO_VALUE;
    va_list args;
    va_start(args, format);
    vsnprintf(node->refusal, sizeof node->refusal, format, args);
    va_end(args);
    return FV_NO_VALUE;
}

void fv_node_check_attribute(fv_file_node *node, fv_bytes name)
{
    if (node->rule && fv_bytes_among(name, node->rule->known ? node->rule->known : "") < 0)
        fv_node_decline(node, "with the attribute %.*s", FV_QUOTE(name));
}

int fv_node_choice(fv_file_node *node, const char *attribute, fv_bytes value, const char *words)
{
    const int choice = fv_bytes_among(value, words);
    if (choice >= 0) return choice;
    fv_node_decline(node, "with %s %.*s", attribute, FV_QUOTE(value));
    return 0;
}

int32_t fv_node_narrow(fv_file_node *node, int64_t value)
{
    if (value >= -INT32_MAX && value <= INT32_MAX) return (int32_t)value;
    fv_node_decline(node, "with an attribute of %" PRId64, value);
    return 1;
}

fv_id fv_node_input(const fv_file_node *node, int32_t index)
{
    return index >= 0 && index < node->input_count ? node->inputs[index] : FV_NO_VALUE;
}

bool fv_node_stored(const fv_file_node *node, fv_id value, fv_view *view)
{
    for (int copies = 0; value != FV_NO_VALUE && copies <= MOST_COPIES; copies++) {
        const fv_value *at = &node->graph->values[value];
        if (at->kind == FV_VALUE_CONSTANT) {
            *view = fv_view_dense(at->dtype, &at->shape, at->data);
            return true;
        }
        const bool is_copy =
            at->kind == FV_VALUE_COMPUTED && at->op == FV_OP_IDENTITY && at->input_count;
        value = is_copy ? at->inputs[0] : FV_NO_VALUE;
    }
    return false;
}

int32_t fv_node_ints(fv_file_node *node, int32_t index, int64_t *values, int32_t capacity)
{
    fv_view view;
    if (!fv_node_stored(node, fv_node_input(node, index), &view)) {
        fv_node_decline(node, "with input %d not a constant", index);
        return 0;
    }
    const int64_t count = fv_shape_elements(&view.shape);
    if (count > capacity) {
        fv_node_decline(node, "with %" PRId64 " numbers in input %d", count, index);
        return 0;
    }
    for (int64_t i = 0; i < count; i++) values[i] = fv_view_get_int(&view, i);
    for (fv_value *at = &node->graph->values[node->inputs[index]];;
         at = &node->graph->values[at->inputs[0]]) {
        at->is_setting = true;
        if (at->kind == FV_VALUE_CONSTANT) break;
    }
    return (int32_t)count;
}

int64_t fv_node_int(fv_file_node *node, int32_t index)
{
    int64_t value = 0;
    fv_node_ints(node, index, &value, 1);
    return value;
}
