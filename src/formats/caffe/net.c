/* The .prototxt: inputs, layers, and the blobs between them. */
#include "formats/caffe/caffe.h"

#include <stdlib.h>

/* One writing of a blob. A layer that works in place writes the same name again. */
typedef struct top {
    fv_bytes name;
    fv_id value;
    bool used; /* what nothing uses is an output */
} top;

typedef struct net {
    fv_import *import;
    fv_caffe_weights weights;
    fv_names latest; /* a blob's name to its place in `tops` */
    top *tops;
    size_t count, capacity;
} net;

static top *find_top(const net *n, fv_bytes name)
{
    const int32_t index = fv_names_get(&n->latest, fv_bytes_start(name), name.size);
    return index < 0 ? NULL : &n->tops[index];
}

static void add_top(net *n, fv_bytes name, fv_id value)
{
    if (!fv_import_ok(n->import)) return;
    top *earlier = find_top(n, name);
    if (earlier) earlier->used = true;
    fv_graph_name(n->import->graph, value, fv_bytes_start(name), name.size);
    if (fv_grow(&n->tops, &n->capacity, n->count + 1, sizeof *n->tops) &&
        fv_names_set(&n->latest, fv_bytes_start(name), name.size, (int32_t)n->count))
        n->tops[n->count++] = (top){name, value, false};
    else
        fv_import_out_of_memory(n->import);
}

/* Takes `rank` fields from `*dim` on. Users reshape a net to suit their pictures, so its sizes are
 * only examples, apart from the number of channels. */
static fv_shape take_shape(net *n, fv_bytes name, const fv_text **dim, size_t rank)
{
    fv_shape shape = {.rank = *dim ? 0 : -1};
    if (!fv_import_rank(n->import, name, rank)) return shape;
    for (; *dim && (size_t)shape.rank < rank; *dim = fv_text_find_next(*dim), shape.rank++) {
        const int64_t size = fv_caffe_int(n->import, *dim, -1);
        shape.dims[shape.rank] = shape.rank == 1 && size > 0 ? size : -1;
    }
    return shape;
}

/* Each name takes the next of the `listed` shapes, or else four `loose` sizes. The last shape
 * serves for any further names. */
static void add_inputs(net *n, const fv_text *name, const fv_text *listed, const fv_text *loose)
{
    for (fv_shape shape = {.rank = -1}; name; name = fv_text_find_next(name)) {
        const fv_bytes text = name->value;
        if (listed) {
            const fv_text *dim = fv_text_find(listed, "dim");
            shape = take_shape(n, text, &dim, fv_text_count(listed, "dim"));
            listed = fv_text_find_next(listed);
        } else if (loose) {
            shape = take_shape(n, text, &loose, 4);
        }
        add_top(
            n, text,
            fv_graph_input(n->import->graph, fv_bytes_start(text), text.size, FV_FLOAT32, &shape));
    }
}

/* Whether any of the layer's rules of this kind holds for inference, at level 0 and in no stage. */
static bool any_rule_holds(fv_import *import, const fv_text *layer, const char *kind)
{
    for (const fv_text *rule = fv_text_find(layer, kind); rule; rule = fv_text_find_next(rule))
        if (fv_bytes_among(fv_text_value(rule, "phase"), "TRAIN 0") < 0 &&
            !fv_text_find(rule, "stage") &&
            fv_caffe_int(import, fv_text_find(rule, "min_level"), 0) <= 0 &&
            fv_caffe_int(import, fv_text_find(rule, "max_level"), 0) >= 0)
            return true;
    return false;
}

static bool is_for_inference(fv_import *import, const fv_text *layer)
{
    return fv_text_find(layer, "include") ? any_rule_holds(import, layer, "include")
                                          : !any_rule_holds(import, layer, "exclude");
}

const fv_rule *const fv_caffe_tables[] = {fv_caffe_pair_rules, fv_caffe_rules, fv_caffe_map_rules,
                                          NULL};

/* The old generation spells InnerProduct as INNER_PRODUCT. */
static const fv_rule *find_rule(fv_bytes type)
{
    for (const fv_rule *const *table = fv_caffe_tables; *table; table++)
        for (const fv_rule *rule = *table; rule->name; rule++) {
            const char *name = rule->name;
            size_t at = 0;
            for (; at < type.size && *name; at++)
                if (type.data[at] != '_' && (type.data[at] | 0x20) != (*name++ | 0x20)) break;
            if (at == type.size && !*name) return rule;
        }
    return NULL;
}

static const fv_text *checked_parameters(fv_file_node *node, const fv_text *layer)
{
    if (!node->rule || !node->rule->known) return NULL;
    const fv_text *found = layer->first;
    while (found && fv_bytes_among(found->name, node->rule->known) != 0) found = found->next;
    for (const fv_text *field = found ? found->first : NULL; field; field = field->next)
        if (fv_bytes_among(field->name, "engine filler weight_filler bias_filler") < 0)
            fv_node_check_attribute(node, field->name);
    return found;
}

static fv_id use_bottom(net *n, fv_bytes layer, const fv_text *bottom)
{
    top *source = find_top(n, bottom->value);
    if (!source)
        return fv_import_fail(n->import, FV_ERR_FORMAT,
                              "line %zu: layer '%.*s' reads '%.*s', which is neither an input nor "
                              "the top of an earlier layer. Correct the name.",
                              bottom->line, FV_QUOTE(layer), FV_QUOTE(bottom->value));
    source->used = true;
    return source->value;
}

static void add_layer(net *n, const fv_text *layer)
{
    const fv_bytes type = fv_text_value(layer, "type");
    const fv_text *bottom = fv_text_find(layer, "bottom"), *name = fv_text_find(layer, "top");
    if (fv_bytes_are(type, "Input")) {
        add_inputs(n, name, fv_text_find(fv_text_find(layer, "input_param"), "shape"), NULL);
        return;
    }
    if (!type.size)
        fv_import_fail(n->import, FV_ERR_FORMAT, "line %zu: the layer has no type. %s", layer->line,
                       fv_text_find(layer, "layer")
                           ? "Convert this format of 2013 with Caffe's upgrade_net_proto_text."
                           : "Add one.");
    fv_file_node node;
    if (!fv_node_begin(&node, n->import, fv_text_count(layer, "bottom"),
                       fv_text_count(layer, "top")))
        return;
    node.type = type;
    node.rule = find_rule(type);
    fv_caffe_layer details = {&n->weights, fv_text_value(layer, "name"),
                              checked_parameters(&node, layer)};
    node.details = &details;
    for (int32_t i = 0; bottom; bottom = fv_text_find_next(bottom))
        node.inputs[i++] = use_bottom(n, details.name, bottom);
    fv_node_lower(&node);
    for (int32_t i = 0; name; name = fv_text_find_next(name))
        add_top(n, name->value, node.outputs[i++]);
}

void fv_import_caffe(fv_import *import)
{
    const fv_text *root;
    import->status = fv_text_parse(import->source.bytes, &import->scratch, &root, import->err);
    if (import->status != FV_OK) {
        fv_error_prefix(import->err, "%s", import->source.path);
        return;
    }
    net n = {.import = import};
    fv_caffe_weights_index(import, &n.weights);
    add_inputs(&n, fv_text_find(root, "input"), fv_text_find(root, "input_shape"),
               fv_text_find(root, "input_dim"));
    for (const fv_text *field = root->first; field && fv_import_ok(import); field = field->next)
        if (fv_bytes_among(field->name, "layer layers") >= 0 && is_for_inference(import, field))
            add_layer(&n, field);
    for (const top *t = n.tops; t && t < n.tops + n.count; t++)
        if (!t->used && import->graph->values[t->value].kind != FV_VALUE_INPUT)
            fv_graph_output(import->graph, t->value, fv_bytes_start(t->name), t->name.size);
    if (!import->graph->outputs.count) fv_import_damaged(import, "it has no layer with a result");
    fv_caffe_weights_free(&n.weights);
    fv_names_free(&n.latest);
    free(n.tops);
}
