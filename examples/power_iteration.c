/* Finds the largest eigenvalue of [[3, 2], [-1, 0]] with a graph that is built in code, on many
 * sessions and threads at once. The flags and lines are those of TensorFlow's
 * tutorials_example_trainer:
 *
 *     power_iteration [--num_concurrent_sessions=10] [--num_concurrent_steps=10]
 *                     [--num_iterations=100] [--use_gpu[=true|false]] */
#include <foveal/foveal.h>

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WRONG_FLAG = 255 };

typedef struct flags {
    int sessions, steps, iterations;
    bool use_gpu;
} flags;

typedef struct step {
    const fv_session *session;
    int session_index, index, iterations;
    pthread_t thread;
    fv_error err;
} step;

/* y = A x, and y_normalized = y / sqrt(sum(y * y)). */
static fv_status build(fv_builder *graph, fv_error *err)
{
    const fv_tensor constants[] = {
        {"a", FV_FLOAT32, 2, {2, 2}, .data = (const float[]){3, 2, -1, 0}},
        {"x", FV_FLOAT32, 2, {2, 1}, .data = (const float[]){1, 1}},
        {"axis", FV_INT32, 0, .data = &(const int32_t){0}}};
    static const struct {
        const char *name, *op, *inputs[2];
    } nodes[] = {{"y", "MatMul", {"a", "x"}},
                 {"squares", "Square", {"y"}},
                 {"sum", "Sum", {"squares", "axis"}},
                 {"length", "Sqrt", {"sum"}},
                 {"y_normalized", "Div", {"y", "length"}}};
    fv_status status = FV_OK;
    for (size_t i = 0; i < sizeof constants / sizeof *constants && status == FV_OK; i++)
        status = fv_builder_constant(graph, &constants[i], err);
    for (size_t i = 0; i < sizeof nodes / sizeof *nodes && status == FV_OK; i++)
        status = fv_builder_node(graph, nodes[i].name, nodes[i].op, nodes[i].inputs,
                                 nodes[i].inputs[1] ? 2 : 1, NULL, err);
    return status;
}

static void *iterate(void *argument)
{
    step *s = argument;
    unsigned short seed[3] = {1, (unsigned short)s->session_index, (unsigned short)s->index};
    const double first = erand48(seed), second = erand48(seed), length = hypot(first, second);
    float x[2] = {(float)(first / length), (float)(second / length)};

    const fv_tensor feed = {"x", FV_FLOAT32, 2, {2, 1}, .data = x};
    const fv_request request = {.size = sizeof request,
                                .feeds = &feed,
                                .feed_count = 1,
                                .fetches = (const char *[]){"y:0", "y_normalized:0"},
                                .fetch_count = 2};
    fv_outputs *outputs = fv_outputs_create();
    for (int i = 0; i < s->iterations; i++) {
        if (fv_session_run(s->session, &request, outputs, &s->err) != FV_OK) break;
        const float *y = fv_outputs_get(outputs, 0)->data;
        printf("%06d/%06d lambda = %8.6f x = [%8.6f %8.6f] y = [%8.6f %8.6f]\n", s->session_index,
               s->index, x[0] * y[0] + x[1] * y[1], x[0], x[1], y[0], y[1]);
        memcpy(x, fv_outputs_get(outputs, 1)->data, sizeof x);
    }
    fv_outputs_free(outputs);
    return NULL;
}

static fv_status fail(const char *message, fv_error *err)
{
    snprintf(err->message, sizeof err->message, "%s", message);
    return FV_ERR_MEMORY;
}

/* Every step of every session is a thread. */
static fv_status run_steps(fv_session *const *sessions, const flags *wanted, fv_error *err)
{
    const size_t count = (size_t)wanted->sessions * (size_t)wanted->steps;
    step *steps = calloc(count + 1, sizeof *steps);
    if (!steps) return fail("Out of memory. Ask for fewer sessions or steps.", err);
    fv_status status = FV_OK;
    size_t started = 0;
    for (; started < count; started++) {
        step *s = &steps[started];
        s->session_index = (int)(started / (size_t)wanted->steps);
        s->index = (int)(started % (size_t)wanted->steps);
        s->session = sessions[s->session_index];
        s->iterations = wanted->iterations;
        if (!pthread_create(&s->thread, NULL, iterate, s)) continue;
        status = fail("No more threads can start. Ask for fewer sessions or steps.", err);
        break;
    }
    for (size_t i = 0; i < started; i++) {
        pthread_join(steps[i].thread, NULL);
        if (status == FV_OK && (status = steps[i].err.status) != FV_OK) *err = steps[i].err;
    }
    free(steps);
    return status;
}

static fv_status run_sessions(fv_context *context, const flags *wanted, fv_error *err)
{
    fv_builder *graph = fv_builder_create();
    fv_session **sessions = calloc((size_t)wanted->sessions + 1, sizeof(fv_session *));
    fv_status status = graph && sessions ? build(graph, err) : fail("Out of memory.", err);
    for (int i = 0; i < wanted->sessions && status == FV_OK; i++)
        status = fv_session_build(context, graph, NULL, &sessions[i], err);
    if (status == FV_OK) status = run_steps(sessions, wanted, err);
    for (int i = 0; sessions && i < wanted->sessions; i++) fv_session_free(sessions[i]);
    free((void *)sessions);
    fv_builder_free(graph);
    return status;
}

static bool read_count(const char *word, const char *flag, int *count)
{
    const size_t length = strlen(flag);
    if (strncmp(word, flag, length) != 0) return false;
    char *end;
    const long value = strtol(word + length, &end, 10);
    if (end == word + length || *end || value < 0 || value > INT32_MAX) return false;
    *count = (int)value;
    return true;
}

static bool read_flag(const char *word, flags *wanted)
{
    const bool on = !strcmp(word, "--use_gpu") || !strcmp(word, "--use_gpu=true");
    if (on || !strcmp(word, "--use_gpu=false")) {
        wanted->use_gpu = on;
        return true;
    }
    return read_count(word, "--num_concurrent_sessions=", &wanted->sessions) ||
           read_count(word, "--num_concurrent_steps=", &wanted->steps) ||
           read_count(word, "--num_iterations=", &wanted->iterations);
}

int main(int argc, char **argv)
{
    flags wanted = {.sessions = 10, .steps = 10, .iterations = 100};
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (read_flag(argv[i], &wanted)) continue;
        fprintf(stderr, "Unknown flag: %s\n", argv[i]);
        return WRONG_FLAG;
    }
    fv_context_options options;
    fv_context_options_init(&options, sizeof options);
    options.device = wanted.use_gpu ? FV_DEVICE_CUDA : FV_DEVICE_CPU;
    fv_context *context;
    fv_error err;
    fv_status status = fv_context_create(&options, &context, &err);
    if (status == FV_OK) status = run_sessions(context, &wanted, &err);
    fv_context_free(context);
    if (status != FV_OK) fprintf(stderr, "%s\n", err.message);
    return status != FV_OK;
}
