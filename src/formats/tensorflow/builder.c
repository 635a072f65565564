/* A builder writes a GraphDef, which then goes the way of one from a file. */
#include "core/options.h"
#include "formats/readers/text.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/tensorflow/text_form.h"
#include "graph/session.h"

#include <foveal/builder.h>

#include <stdlib.h>

enum { GRAPH_NODE = 1, GRAPH_VERSIONS = 4, VERSIONS_PRODUCER = 1, PRODUCER = 27 };

struct fv_builder {
    fv_wire_writer graph;
    fv_names names;
    fv_region memory;
};

/* A node that is being written. */
typedef struct draft {
    fv_builder *builder;
    const char *name;
    size_t start, opened;
} draft;

fv_builder *fv_builder_create(void)
{
    return calloc(1, sizeof(fv_builder));
}

void fv_builder_free(fv_builder *builder)
{
    if (!builder) return;
    free(builder->graph.data);
    fv_names_free(&builder->names);
    fv_region_free(&builder->memory);
    free(builder);
}

static fv_status begin(fv_builder *builder, const char *name, const char *op, draft *node,
                       fv_error *err)
{
    if (!name || !*name || strpbrk(name, ":^"))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "A node needs a name without ':' or '^', not '%.200s'.", name ? name : "");
    if (fv_names_get(&builder->names, name, strlen(name)) >= 0)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The graph already has a node '%.200s'. Choose another name.", name);
    fv_wire_writer *out = &builder->graph;
    *node = (draft){.builder = builder, .name = name, .start = out->size};
    node->opened = fv_wire_open(out, GRAPH_NODE);
    fv_wire_put_bytes(out, FV_TF_NAME, fv_bytes_of(name));
    fv_wire_put_bytes(out, FV_TF_OP, fv_bytes_of(op));
    return FV_OK;
}

/* Takes the node back unless all has gone well. */
static fv_status finish(const draft *node, fv_status status, fv_error *err)
{
    fv_builder *builder = node->builder;
    fv_wire_close(&builder->graph, node->opened);
    if (status == FV_OK) {
        const size_t length = strlen(node->name);
        const char *kept = fv_region_text(&builder->memory, node->name, length);
        if (!builder->graph.failed && kept && fv_names_set(&builder->names, kept, length, 0))
            return FV_OK;
        status = fv_fail_memory(err);
    }
    builder->graph.size = node->start;
    builder->graph.failed = false;
    fv_error_prefix(err, "Node '%.200s'", node->name);
    return status;
}

typedef struct attribute {
    size_t entry, value;
} attribute;

static attribute open_attribute(fv_wire_writer *out, fv_bytes name)
{
    const size_t entry = fv_wire_open(out, FV_TF_ATTRIBUTE);
    fv_wire_put_bytes(out, FV_TF_KEY, name);
    return (attribute){entry, fv_wire_open(out, FV_TF_VALUE)};
}

static void close_attribute(fv_wire_writer *out, attribute opened)
{
    fv_wire_close(out, opened.value);
    fv_wire_close(out, opened.entry);
}

static fv_status put_tensor(fv_wire_writer *out, const fv_tensor *tensor, bool with_data,
                            fv_error *err)
{
    fv_shape shape = {.rank = tensor->rank};
    memcpy(shape.dims, tensor->dims, sizeof shape.dims);
    const int64_t type = fv_tf_type_code(tensor->dtype);
    if (!type) return fv_fail(err, FV_ERR_ARGUMENT, "it has no type. Set its dtype.");
    if (with_data ? !fv_shape_is_valid(&shape) : shape.rank > FV_MAX_RANK)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "its shape is %s. Give at most %d dimensions and %d elements.",
                       fv_shape_text(&shape).text, FV_MAX_RANK, FV_MAX_ELEMENTS);
    attribute opened = open_attribute(out, fv_bytes_of("dtype"));
    fv_wire_put_int(out, FV_TF_TYPE, type);
    close_attribute(out, opened);
    opened = open_attribute(out, fv_bytes_of(with_data ? "value" : "shape"));
    if (with_data) {
        const size_t bytes = (size_t)fv_shape_elements(&shape) * fv_dtype_size(tensor->dtype);
        if ((bytes && !tensor->data) || tensor->memory == FV_MEMORY_DEVICE)
            return fv_fail(err, FV_ERR_ARGUMENT, "a constant needs data in host memory.");
        const size_t message = fv_wire_open(out, FV_TF_TENSOR);
        fv_wire_put_int(out, FV_TF_TENSOR_TYPE, type);
        fv_tf_put_shape(out, FV_TF_TENSOR_SHAPE, &shape);
        fv_wire_put_bytes(out, FV_TF_TENSOR_BYTES, (fv_bytes){tensor->data, bytes});
        fv_wire_close(out, message);
    } else {
        fv_tf_put_shape(out, FV_TF_SHAPE, &shape);
    }
    close_attribute(out, opened);
    return FV_OK;
}

fv_status fv_builder_input(fv_builder *builder, const fv_tensor *description, fv_error *err)
{
    if (!builder || !description) return fv_fail_null(err);
    draft node;
    FV_TRY(begin(builder, description->name, "Placeholder", &node, err));
    return finish(&node, put_tensor(&builder->graph, description, false, err), err);
}

fv_status fv_builder_constant(fv_builder *builder, const fv_tensor *value, fv_error *err)
{
    if (!builder || !value) return fv_fail_null(err);
    draft node;
    FV_TRY(begin(builder, value->name, "Const", &node, err));
    return finish(&node, put_tensor(&builder->graph, value, true, err), err);
}

/* Text does not say whether 1 is an integer, a float, a list or a shape, so a word is written as
 * every kind that it can be. The operator's rule takes the one that it wants. */
static void put_word(fv_wire_writer *out, fv_bytes word, bool may_be_whole)
{
    const int flag = fv_bytes_among(word, "false true");
    int64_t whole;
    float real;
    fv_wire_put_bytes(out, FV_TF_STRING, word);
    if (flag >= 0) fv_wire_put_int(out, FV_TF_BOOL, flag);
    if (fv_tf_named_type(word, &whole)) fv_wire_put_int(out, FV_TF_TYPE, whole);
    if (may_be_whole && fv_text_to_int(word, &whole)) fv_wire_put_int(out, FV_TF_INT, whole);
    if (fv_text_to_float(word, &real)) fv_wire_put_float(out, FV_TF_FLOAT, real);
}

/* The parser gives a list as a run of fields with one name. Returns the field after them. */
static const fv_text *put_attribute(fv_wire_writer *out, const fv_text *first)
{
    const fv_text *end = first;
    fv_shape shape = {0};
    bool is_whole = true;
    for (int64_t size = 0; end && fv_bytes_equal(end->name, first->name); end = end->next) {
        is_whole &= fv_text_to_int(end->value, &size);
        if (shape.rank < FV_MAX_RANK) shape.dims[shape.rank] = size;
        shape.rank += shape.rank <= FV_MAX_RANK;
    }
    const attribute opened = open_attribute(out, first->name);
    if (first->next == end) put_word(out, first->value, true);
    if (is_whole && shape.rank <= FV_MAX_RANK) fv_tf_put_shape(out, FV_TF_SHAPE, &shape);
    const size_t list = fv_wire_open(out, FV_TF_LIST);
    for (const fv_text *at = first; at != end; at = at->next) put_word(out, at->value, is_whole);
    fv_wire_close(out, list);
    close_attribute(out, opened);
    return end;
}

static fv_status put_attributes(fv_wire_writer *out, const fv_rule *rule, const char *text,
                                fv_region *tree, fv_error *err)
{
    const fv_text *root;
    const fv_status status = fv_text_parse(fv_bytes_of(text), tree, &root, err);
    if (status == FV_ERR_MEMORY) return status;
    if (status != FV_OK)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "its attributes, \"%.200s\", cannot be read. Write them like \"axis: 1 "
                       "strides: [1, 2, 2, 1] padding: 'SAME'\".",
                       text);
    const char *known = rule->known ? rule->known : "";
    for (const fv_text *at = root->first; at; at = put_attribute(out, at)) {
        if (!at->value.data || (at->name.data[0] >= 'a' && fv_bytes_among(at->name, known) < 0))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "%s takes no such attribute as '%.*s'. It takes: %s.", rule->name,
                           FV_QUOTE(at->name), *known ? known : "none");
    }
    return FV_OK;
}

static fv_status put_inputs(fv_builder *builder, const char *const *inputs, size_t count,
                            bool may_be_later, fv_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!inputs || !inputs[i]) return fv_fail(err, FV_ERR_ARGUMENT, "input %zu is NULL.", i);
        const char *name = inputs[i] + (*inputs[i] == '^');
        if (!may_be_later && fv_names_get(&builder->names, name, strcspn(name, ":")) < 0)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "its input '%.200s' is not in the graph. Add that first.", inputs[i]);
        fv_wire_put_bytes(&builder->graph, FV_TF_INPUT, fv_bytes_of(inputs[i]));
    }
    return FV_OK;
}

fv_status fv_builder_node(fv_builder *builder, const char *name, const char *op,
                          const char *const *inputs, size_t input_count, const char *attributes,
                          fv_error *err)
{
    if (!builder || !op) return fv_fail_null(err);
    const fv_rule *rule = fv_rule_find(fv_tf_tables, fv_bytes_of(op));
    if (!rule)
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "foveal has no operator '%.200s'. Use one of TensorFlow's, such as MatMul, "
                       "from the table of operators in its manual.",
                       op);
    draft node;
    FV_TRY(begin(builder, name, op, &node, err));
    /* A loop's Merge names the NextIteration that follows it. */
    fv_status status = put_inputs(builder, inputs, input_count, !strcmp(op, "Merge"), err);
    fv_region tree = {0};
    if (status == FV_OK && attributes)
        status = put_attributes(&builder->graph, rule, attributes, &tree, err);
    fv_region_free(&tree);
    return finish(&node, status, err);
}

static fv_status read_built(fv_graph *graph, const fv_builder *builder, const char *weights,
                            fv_error *err)
{
    static const char versions[] = {GRAPH_VERSIONS << 3 | FV_WIRE_BYTES, 2, VERSIONS_PRODUCER << 3,
                                    PRODUCER};
    const size_t size = builder->graph.size;
    char *copy = fv_region_alloc(&graph->memory, size + sizeof versions, 1);
    if (!copy) return fv_fail_memory(err);
    memcpy(copy, builder->graph.data, size);
    memcpy(copy + size, versions, sizeof versions);
    const fv_source source = {.path = graph->path, .bytes = {copy, size + sizeof versions}};
    return fv_graph_read_with_checkpoint(graph, &source, weights, err);
}

fv_status fv_session_build(fv_context *context, const fv_builder *builder,
                           const fv_session_options *options, fv_session **out, fv_error *err)
{
    if (out) *out = NULL;
    if (!context || !builder || !out) return fv_fail_null(err);
    if (!builder->graph.size)
        return fv_fail(err, FV_ERR_ARGUMENT, "The graph is empty. Add its nodes first.");
    fv_session_options full;
    fv_session_options_init(&full, sizeof full);
    FV_TRY(fv_options_read(&full, sizeof full, options, "fv_session_options", err));
    fv_graph *graph = fv_graph_create("The graph");
    if (!graph) return fv_fail_memory(err);
    const fv_status status = read_built(graph, builder, full.weights, err);
    if (status == FV_OK) return fv_session_from_graph(context, graph, full.precision, out, err);
    fv_graph_free(graph);
    return status;
}
