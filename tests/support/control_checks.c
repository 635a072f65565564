#include "support/control_checks.h"

#include "device/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The last register orders the uses of the variable, and follows its value. */
enum { REGISTERS = 4, ORDER = REGISTERS - 1, BLOCK = 3, DEEPEST = 3, MODULUS = 23, RUNS = 3 };
typedef enum kind { MULTIPLY_ADD, SET, ADD_TO_VARIABLE, READ_VARIABLE, BRANCH, LOOP } kind;

/* A statement follows from its seed, so that the graph and the C code need no tree in common. */
typedef struct statement {
    kind kind;
    int to, a, b;
    float number;
    uint64_t blocks[2];
} statement;

static statement statement_of(uint64_t block, int index, int depth)
{
    fv_random random = {block + 977u * (uint64_t)index};
    statement s = {.kind = (kind)fv_random_int(&random, 0, depth < DEEPEST ? LOOP : READ_VARIABLE)};
    s.to = fv_random_int(&random, 0, ORDER - 1);
    s.a = fv_random_int(&random, 0, ORDER - 1);
    s.b = fv_random_int(&random, 0, ORDER - 1);
    s.number = (float)fv_random_int(&random, 1, MODULUS - 1);
    for (int i = 0; i < 2; i++) s.blocks[i] = fv_random_next(&random);
    return s;
}

/* Every element of a vector does the same, so C needs one number for each. */
static void interpret(uint64_t block, int depth, float r[REGISTERS], float *variable)
{
    for (int index = 0; index < BLOCK; index++) {
        const statement s = statement_of(block, index, depth);
        if (s.kind == MULTIPLY_ADD) r[s.to] = fmodf(r[s.a] * r[s.b] + s.number, MODULUS);
        if (s.kind == SET) r[s.to] = s.number;
        if (s.kind == ADD_TO_VARIABLE) r[ORDER] = *variable = fmodf(*variable + r[s.a], MODULUS);
        if (s.kind == READ_VARIABLE) r[ORDER] = r[s.to] = *variable;
        if (s.kind == BRANCH) interpret(s.blocks[r[s.a] < s.number], depth + 1, r, variable);
        for (int left = s.kind == LOOP ? (int)r[s.a] % 4 : 0; left; left--)
            interpret(s.blocks[0], depth + 1, r, variable);
    }
}

typedef struct program {
    fv_graph *graph;
    fv_id variable;
    int64_t length;
} program;

static fv_id filled(const program *p, float number)
{
    fv_id id;
    float *data = fv_graph_new_constant(p->graph, FV_FLOAT32, &FV_SHAPE(p->length), &id);
    for (int64_t i = 0; i < p->length; i++) data[i] = number;
    return id;
}

static fv_id with(fv_graph *graph, fv_id x, fv_binary_kind how, float number)
{
    return fv_graph_binary(graph, how, x, fv_graph_scalar(graph, number));
}

static fv_id largest(fv_graph *graph, fv_id x)
{
    return FV_NODE(graph, FV_OP_REDUCE, &(fv_attrs){.reduce.kind = FV_REDUCE_MAXIMUM}, x);
}

static void build(const program *p, uint64_t block, int depth, fv_id r[REGISTERS]);

static void build_branch(const program *p, const statement *s, int depth, fv_id r[REGISTERS])
{
    fv_graph *graph = p->graph;
    const fv_id outer = graph->after;
    const fv_id predicate = with(graph, largest(graph, r[s->a]), FV_LESS, s->number);
    fv_id sides[2][REGISTERS];
    for (int side = 0; side < 2; side++) {
        graph->after = fv_graph_when(graph, predicate, side);
        memcpy(sides[side], r, sizeof sides[side]);
        build(p, s->blocks[side], depth + 1, sides[side]);
        for (int i = 0; i < REGISTERS; i++)
            sides[side][i] = FV_NODE(graph, FV_OP_IDENTITY, NULL, sides[side][i]);
        graph->after = outer;
    }
    for (int i = 0; i < REGISTERS; i++)
        r[i] = FV_NODE(graph, FV_OP_MERGE, NULL, sides[0][i], sides[1][i]);
}

static void build_loop(const program *p, const statement *s, int depth, fv_id r[REGISTERS])
{
    fv_graph *graph = p->graph;
    const fv_id outer = graph->after, passes = with(graph, largest(graph, r[s->a]), FV_MODULO, 4);
    const fv_id loop = fv_graph_loop(graph), left = fv_graph_loop_state(graph, loop, passes);
    fv_id states[REGISTERS];
    for (int i = 0; i < REGISTERS; i++) r[i] = states[i] = fv_graph_loop_state(graph, loop, r[i]);
    const fv_id condition = with(graph, left, FV_GREATER, 0);
    graph->after = fv_graph_when(graph, condition, true);
    build(p, s->blocks[0], depth + 1, r);
    fv_graph_loop_next(graph, left, with(graph, left, FV_SUBTRACT, 1));
    for (int i = 0; i < REGISTERS; i++) fv_graph_loop_next(graph, states[i], r[i]);
    graph->after = outer;
    const fv_id end = fv_graph_loop_end(graph, loop, condition, FV_NO_VALUE);
    for (int i = 0; i < REGISTERS; i++) r[i] = fv_graph_loop_result(graph, end, states[i]);
}

static void build_variable_use(const program *p, const statement *s, fv_id r[REGISTERS])
{
    fv_graph *graph = p->graph;
    const fv_id outer = graph->after;
    graph->after = FV_NODE(graph, FV_OP_GROUP, NULL, r[ORDER]);
    r[ORDER] = FV_NODE(graph, FV_OP_READ, NULL, p->variable);
    graph->after = outer;
    if (s->kind == READ_VARIABLE) {
        r[s->to] = r[ORDER];
        return;
    }
    const fv_id sum = fv_graph_binary(graph, FV_ADD, r[ORDER], r[s->a]);
    r[ORDER] =
        FV_NODE(graph, FV_OP_ASSIGN, NULL, p->variable, with(graph, sum, FV_MODULO, MODULUS));
}

static void build(const program *p, uint64_t block, int depth, fv_id r[REGISTERS])
{
    for (int index = 0; index < BLOCK; index++) {
        const statement s = statement_of(block, index, depth);
        if (s.kind == MULTIPLY_ADD) {
            const fv_id product = fv_graph_binary(p->graph, FV_MULTIPLY, r[s.a], r[s.b]);
            r[s.to] = with(p->graph, with(p->graph, product, FV_ADD, s.number), FV_MODULO, MODULUS);
        }
        if (s.kind == SET) r[s.to] = filled(p, s.number);
        if (s.kind == ADD_TO_VARIABLE || s.kind == READ_VARIABLE) build_variable_use(p, &s, r);
        if (s.kind == BRANCH) build_branch(p, &s, depth, r);
        if (s.kind == LOOP) build_loop(p, &s, depth, r);
    }
}

static fv_session *session_of_program(fv_context *context, uint64_t block, int64_t length)
{
    program p = {.graph = fv_graph_create("program"), .length = length};
    p.variable = fv_graph_variable(p.graph, "v", 1, FV_FLOAT32, &FV_SHAPE(length));
    p.graph->variables.items[0].initial = filled(&p, 5);
    fv_id r[REGISTERS];
    for (int i = 0; i < REGISTERS; i++)
        r[i] = fv_graph_input(p.graph, &"abcd"[i], 1, FV_FLOAT32, &FV_SHAPE(length));
    build(&p, block, 0, r);
    for (int i = 0; i < REGISTERS; i++) fv_graph_output(p.graph, r[i], &"wxyz"[i], 1);
    fv_session *session;
    fv_error err;
    FV_ASSERT_OK(fv_session_from_graph(context, p.graph, FV_PRECISION_FLOAT32, &session, &err));
    return session;
}

static fv_tensor tensor_on(fv_context *context, const fv_shape *shape, const float *values)
{
    fv_tensor tensor = {
        .dtype = FV_FLOAT32, .rank = shape->rank, .memory = fv_context_memory(context)};
    memcpy(tensor.dims, shape->dims, sizeof tensor.dims);
    const size_t bytes = (size_t)fv_shape_elements(shape) * sizeof *values;
    void *data;
    fv_error err;
    FV_ASSERT_OK(fv_context_alloc(context, tensor.memory, bytes, &data, &err));
    FV_ASSERT_OK(fv_context_copy(context, data, values, bytes, NULL, &err));
    tensor.data = data;
    return tensor;
}

void fv_check_random_programs(fv_context *context, int count, int64_t length)
{
    fv_random random = fv_random_seeded(6);
    fv_outputs *outputs = fv_outputs_create();
    float *values = calloc((size_t)length, sizeof *values);
    fv_error err;
    for (int program_index = 0; program_index < count; program_index++) {
        const uint64_t block = fv_random_next(&random);
        fv_session *session = session_of_program(context, block, length);
        float variable = 5, r[REGISTERS];
        for (int run = 0; run < RUNS; run++) {
            fv_tensor feeds[REGISTERS];
            for (int i = 0; i < REGISTERS; i++) {
                r[i] = (float)fv_random_int(&random, 0, MODULUS - 1);
                for (int64_t j = 0; j < length; j++) values[j] = r[i];
                feeds[i] = tensor_on(context, &FV_SHAPE(length), values);
            }
            const fv_request request = {
                .size = sizeof request, .feeds = feeds, .feed_count = REGISTERS};
            FV_ASSERT_OK(fv_session_run(session, &request, outputs, &err));
            interpret(block, 0, r, &variable);
            for (int i = 0; i < REGISTERS; i++) {
                const float *got = fv_outputs_get(outputs, (size_t)i)->data;
                if (got[0] != r[i] || got[length - 1] != r[i])
                    FV_TEST_FAIL("program %d, run %d: register %d is %g, not %g", program_index,
                                 run, i, got[0], r[i]);
                fv_context_release(context, feeds[i].memory, (void *)feeds[i].data);
            }
        }
        fv_session_free(session);
    }
    free(values);
    fv_outputs_free(outputs);
}

/* Running sums of x's rows; then as many of them as x's largest element says. */
static fv_graph *running_sums(int64_t rows)
{
    fv_graph *graph = fv_graph_create("sums");
    const fv_id x = fv_graph_input(graph, "x", 1, FV_FLOAT32, &FV_SHAPE(rows, -1));
    fv_id all;
    int64_t *indices = fv_graph_new_constant(graph, FV_INT64, &FV_SHAPE(rows), &all);
    for (int64_t i = 0; i < rows; i++) indices[i] = i;
    const fv_id zero = fv_graph_scalar(graph, 0), empty = FV_NODE(graph, FV_OP_LIST, NULL, zero);
    const fv_id source = FV_NODE(graph, FV_OP_LIST_PUT, NULL, empty, all, x);

    const fv_id loop = fv_graph_loop(graph), i = fv_graph_loop_state(graph, loop, zero);
    const fv_id sum = fv_graph_loop_state(graph, loop, zero);
    const fv_id sums = fv_graph_loop_state(graph, loop, empty);
    const fv_id condition = with(graph, i, FV_LESS, (float)rows);
    graph->after = fv_graph_when(graph, condition, true);
    const fv_id next =
        fv_graph_binary(graph, FV_ADD, sum, FV_NODE(graph, FV_OP_LIST_TAKE, NULL, source, i));
    fv_graph_loop_next(graph, sums, FV_NODE(graph, FV_OP_LIST_PUT, NULL, sums, i, next));
    fv_graph_loop_next(graph, sum, next);
    fv_graph_loop_next(graph, i, with(graph, i, FV_ADD, 1));
    graph->after = FV_NO_VALUE;
    const fv_id end = fv_graph_loop_end(graph, loop, condition, FV_NO_VALUE);

    const fv_id stack =
        FV_NODE(graph, FV_OP_LIST_TAKE, NULL, fv_graph_loop_result(graph, end, sums));
    const fv_id count =
        FV_NODE(graph, FV_OP_CAST, &(fv_attrs){.cast = FV_INT64}, largest(graph, x));
    const fv_id start = fv_graph_ints(graph, &(int64_t){0}, 1);
    const fv_id stop = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, count, start);
    fv_graph_output(graph, FV_NODE(graph, FV_OP_SLICE, NULL, stack, start, stop), "y", 1);
    return graph;
}

void fv_check_lists_and_computed_shapes(fv_context *context, int64_t rows, int64_t length)
{
    fv_session *session;
    fv_error err;
    FV_ASSERT_OK(
        fv_session_from_graph(context, running_sums(rows), FV_PRECISION_FLOAT32, &session, &err));
    fv_outputs *outputs = fv_outputs_create();
    float *values = calloc((size_t)(rows * length), sizeof *values);
    for (int64_t step = 0; step < 4; step++) {
        for (int64_t i = 0; i < rows * length; i++) values[i] = (float)step;
        const fv_tensor feed = tensor_on(context, &FV_SHAPE(rows, length), values);
        const fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
        FV_ASSERT_OK(fv_session_run(session, &request, outputs, &err));
        const fv_tensor *y = fv_outputs_get(outputs, 0);
        assert_true(y->rank == 2 && y->dims[0] == step && y->dims[1] == length);
        for (int64_t i = 0; i < step * length; i++)
            assert_int_equal(((const float *)y->data)[i], step * (i / length + 1));
        fv_context_release(context, feed.memory, (void *)feed.data);
    }
    free(values);
    fv_outputs_free(outputs);
    fv_session_free(session);
}
