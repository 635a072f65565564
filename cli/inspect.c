/* foveal inspect: what a model file holds, and what a run of it would cost. */
#include "network.h"
#include "ops/op.h"
#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_ports(const char *title, const fv_graph *graph, const fv_ports *ports)
{
    printf("%s:\n", title);
    for (size_t i = 0; i < ports->count; i++) {
        const fv_value *value = &graph->values[ports->items[i].value];
        printf("  %s", cli_printable(ports->items[i].name).text);
        if (value->dtype != FV_DTYPE_NONE) printf("  %s", fv_dtype_name(value->dtype));
        if (value->shape.rank >= 0) printf("  %s", fv_shape_text(&value->shape).text);
        putchar('\n');
    }
}

/* Importers put these round each spatial operator of a channels-first file. */
static bool is_layout_change(const fv_graph *graph, const fv_value *value)
{
    static const int32_t to_last[] = {0, 2, 3, 1}, to_first[] = {0, 3, 1, 2};
    const fv_transpose_attrs *attrs = &value->attrs.transpose;
    return graph->channels_first && value->op == FV_OP_TRANSPOSE && attrs->rank == 4 &&
           (!memcmp(attrs->axes, to_last, sizeof to_last) ||
            !memcmp(attrs->axes, to_first, sizeof to_first));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Lists the operators that foveal has, or those that it lacks, and gives how many there were.
 * `names` has room for one for each value. */
static size_t print_operators(const fv_graph *graph, bool unsupported, const char **names)
{
    size_t count = 0;
    for (const fv_value *value = graph->values; value < graph->values + graph->count; value++) {
        if (value->kind != FV_VALUE_COMPUTED || is_layout_change(graph, value)) continue;
        if ((value->op == FV_OP_UNSUPPORTED) != unsupported) continue;
        names[count++] = unsupported ? value->attrs.unsupported : fv_op_of(value->op)->name;
    }
    if (count) puts(unsupported ? "unsupported operators:" : "operators:");
    qsort(names, count, sizeof *names, compare_names);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !strcmp(names[end], names[first])) end++;
        printf("%7zu  %s\n", end - first, cli_printable(names[first]).text);
    }
    return count;
}

/* The floats of every constant that an operator reads. `counted` is false for each value. */
static int64_t count_parameters(const fv_graph *graph, bool *counted)
{
    int64_t total = 0;
    for (const fv_value *value = graph->values; value < graph->values + graph->count; value++)
        for (int32_t i = 0; value->kind == FV_VALUE_COMPUTED && i < value->input_count; i++) {
            const fv_id id = value->inputs[i];
            if (id == FV_NO_VALUE || counted[id]) continue;
            counted[id] = true;
            const fv_value *input = &graph->values[id];
            if (input->kind == FV_VALUE_CONSTANT && fv_dtype_is_float(input->dtype))
                total += fv_shape_elements(&input->shape);
        }
    return total;
}

static void print_tensor(const char *name, const fv_view *view)
{
    printf("  %s  %s  %s\n", cli_printable(name).text, fv_dtype_name(view->dtype),
           fv_shape_text(&view->shape).text);
}

static fv_status print_cost(const fv_run *run, void *work, fv_error *err)
{
    (void)err;
    const cli_network *network = work;
    puts("given:");
    for (size_t i = 0; i < network->feed_count; i++) {
        const fv_view feed = cli_tensor_view(&network->feeds[i]);
        print_tensor(network->feeds[i].name, &feed);
    }
    puts("gives:");
    for (size_t i = 0; i < network->graph->outputs.count; i++) {
        const fv_view fetch = fv_run_fetch(run, i);
        print_tensor(network->graph->outputs.items[i].name, &fetch);
    }
    const size_t steps = fv_run_step_count(run);
    double multiply_adds = 0;
    for (size_t i = 0; i < steps; i++) multiply_adds += fv_run_step(run, i).multiply_adds;
    printf("work: %.4g GFLOP in %zu step%s\n", 2e-9 * multiply_adds, steps, cli_plural(steps));
    printf("working memory: %.1f MB on %s\n", (double)fv_run_arena_bytes(run) * 1e-6,
           fv_context_description(network->context));
    return FV_OK;
}

/* A file can be described even if it cannot be run, unless the caller chose shapes to run it at. */
static fv_status describe_run(cli_network *network, fv_error *err)
{
    fv_status status = cli_network_feed_all(network, err);
    const fv_request request = {
        .size = sizeof request, .feeds = network->feeds, .feed_count = network->feed_count};
    if (status == FV_OK)
        status = fv_session_visit(network->session, &request, print_cost, network, err);
    if (status == FV_OK || network->shapes.count || network->inputs.count) return status;
    printf("work and memory: not known. %s\n", err->message);
    return FV_OK;
}

static fv_status describe(cli_call *call, cli_network *network, fv_error *err)
{
    FV_TRY(cli_network_open(call, network, err));
    const fv_graph *graph = network->graph;
    const char **names = fv_region_alloc(&call->memory, graph->count, sizeof *names);
    bool *counted = fv_region_alloc(&call->memory, graph->count, sizeof *counted);
    if (!names || !counted) return fv_fail_memory(err);

    printf("format: %s\n", graph->format);
    print_ports("inputs", graph, &graph->inputs);
    print_ports("outputs", graph, &graph->outputs);
    printf("parameters: %lld\n", (long long)count_parameters(graph, counted));
    print_operators(graph, false, names);
    if (print_operators(graph, true, names) && !network->shapes.count) return FV_OK;
    return describe_run(network, err);
}

static fv_status inspect(cli_call *call, fv_error *err)
{
    cli_network network = {0};
    const cli_flag flags[] = {
        CLI_SHAPE_FLAG(&network), CLI_INPUT_FLAG(&network), CLI_DEVICE_FLAGS(&network.device), {0}};
    cli_parse(call, flags);
    const fv_status status = describe(call, &network, err);
    cli_network_close(&network);
    return status;
}

const cli_command cli_inspect_command = {
    .name = "inspect",
    .summary = "describe a model file",
    .usage = "foveal inspect MODEL [WEIGHTS] [--shape NAME=1x3x368x656]...",
    .details = "Prints a model's format, inputs, outputs, parameters and operators, and every "
               "operator that foveal\nlacks. Where the inputs' shapes are known, it adds the work "
               "and memory of one run.",
    .run = inspect};
