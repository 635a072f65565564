/* Random numbers. A stateful node keeps its counter in a variable that has no name. */
#include "ops/random/random.h"

#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"
#include "graph/control.h"

#include <unistd.h>

/* `bounds` is the index of the first input that may be one. */
static fv_id draw(fv_file_node *node, fv_id key, fv_id counter, int32_t bounds)
{
    fv_attrs attrs = node->rule->attrs;
    const fv_wire message = fv_tf_message(node);
    attrs.random.dtype =
        fv_tf_dtype(message, "dtype", fv_tf_dtype(message, "Tout", attrs.random.dtype));
    if (attrs.random.dtype == FV_DTYPE_NONE) return fv_node_decline(node, "of that type");
    return FV_NODE(node->graph, FV_OP_RANDOM, &attrs, INPUT(0), key, counter, INPUT(bounds),
                   INPUT(bounds + 1));
}

static fv_id new_counter(fv_file_node *node, int64_t high)
{
    fv_graph *graph = node->graph;
    const fv_id turn = graph->after;
    graph->after = FV_NO_VALUE;
    const fv_id initial = LIST(0, high);
    const fv_id token = fv_graph_variable(graph, "", 0, FV_INT64, &FV_SHAPE(2));
    graph->after = turn;
    if (token != FV_NO_VALUE)
        graph->variables.items[graph->values[token].attrs.variable].initial = initial;
    return token;
}

static fv_id stateful(fv_file_node *node)
{
    int64_t seeds[2] = {fv_tf_int(fv_tf_message(node), "seed", 0),
                        fv_tf_int(fv_tf_message(node), "seed2", 0)};
    if (!seeds[0] && !seeds[1] && getentropy(seeds, sizeof seeds) != 0)
        return fv_node_decline(node, "without a seed, which the system cannot give");
    const fv_id token = new_counter(node, seeds[1]);
    const fv_id count = REDUCE(PRODUCT, AS_INT64(INPUT(0)), FV_NO_VALUE);
    const fv_id used = TIMES(count, LIST(FV_RANDOM_SKIP, 0));
    const fv_id old = FV_NODE(node->graph, FV_OP_READ, &(fv_attrs){.read_for_update = true}, token);
    const fv_id moved_on = PLAIN(ASSIGN, token, PLUS(old, used));
    return draw(node, LIST(seeds[0]), MINUS(moved_on, used), 1);
}

/* TensorFlow scrambles a seed of two integers into a key and the upper half of a counter. */
static void scramble(fv_file_node *node, fv_id seed, fv_id *key, fv_id *counter)
{
    const fv_attrs attrs = {.random = {FV_UNIFORM, FV_INT64}};
    const fv_id bits = FV_NODE(node->graph, FV_OP_RANDOM, &attrs, LIST(2), LIST(0x02461e293ec8f720),
                               AS_INT64(seed));
    *key = fv_lower_range(node->graph, bits, 0, 0, 1);
    *counter = TIMES(bits, LIST(0, 1));
}

static fv_id seeded(fv_file_node *node)
{
    fv_id key, counter;
    scramble(node, INPUT(1), &key, &counter);
    return draw(node, key, counter, 2);
}

enum { PHILOX = 1, DEVICE_DEFAULT = 3 };

static fv_id algorithm(fv_file_node *node)
{
    return fv_lower_cast(node->graph, NUMBER(PHILOX), FV_INT32);
}

static fv_id key_and_counter(fv_file_node *node)
{
    fv_id key, counter;
    scramble(node, INPUT(0), &key, &counter);
    if (node->output_count > 1) node->outputs[1] = fv_lower_cast(node->graph, counter, FV_UINT64);
    if (node->output_count > 2) node->outputs[2] = algorithm(node);
    return fv_lower_cast(node->graph, key, FV_UINT64);
}

/* An algorithm that is not stored comes from one of the two rules above. */
static fv_id keyed(fv_file_node *node)
{
    fv_view stored;
    const int64_t named = fv_node_stored(node, INPUT(3), &stored) ? fv_node_int(node, 3) : PHILOX;
    if (named != PHILOX && named != DEVICE_DEFAULT)
        return fv_node_decline(node, "with an algorithm other than Philox");
    return draw(node, INPUT(1), INPUT(2), 4);
}

#define GIVES(how) .attrs.random = {how, FV_FLOAT32}, .known = "dtype seed seed2"

const fv_rule fv_tf_random_rules[] = {
    {"RandomUniform", stateful, GIVES(FV_UNIFORM)},
    {"RandomUniformInt", stateful, GIVES(FV_UNIFORM)},
    {"RandomStandardNormal", stateful, GIVES(FV_NORMAL)},
    {"TruncatedNormal", stateful, GIVES(FV_TRUNCATED_NORMAL)},
    {"StatelessRandomUniform", seeded, GIVES(FV_UNIFORM)},
    {"StatelessRandomUniformInt", seeded, GIVES(FV_UNIFORM)},
    {"StatelessRandomNormal", seeded, GIVES(FV_NORMAL)},
    {"StatelessTruncatedNormal", seeded, GIVES(FV_TRUNCATED_NORMAL)},
    {"StatelessRandomUniformV2", keyed, GIVES(FV_UNIFORM)},
    {"StatelessRandomUniformIntV2", keyed, GIVES(FV_UNIFORM)},
    {"StatelessRandomNormalV2", keyed, GIVES(FV_NORMAL)},
    {"StatelessTruncatedNormalV2", keyed, GIVES(FV_TRUNCATED_NORMAL)},
    {"StatelessRandomGetKeyCounter", .lower = key_and_counter},
    {"StatelessRandomGetKeyCounterAlg", .lower = key_and_counter},
    {"StatelessRandomGetAlg", .lower = algorithm},
    {0},
};
