/* foveal run: a network from .npy files to .npy files. */
#include "claims.h"
#include "interrupt.h"
#include "network.h"
#include "npy.h"
#include "profile.h"
#include "terminal.h"

#include <math.h>
#include <stdio.h>

enum { VALUES_SHOWN = 8 };

typedef struct run_command {
    cli_network network;
    cli_words outputs, targets;
    const char *checkpoint;
    const char **names, **files; /* of each --output */
    cli_output *writers;
    fv_outputs *results;
    bool profile;
} run_command;

static fv_status read_outputs(cli_call *call, run_command *run, fv_error *err)
{
    const size_t count = run->outputs.count;
    run->names = fv_region_alloc(&call->memory, count, sizeof *run->names);
    run->files = fv_region_alloc(&call->memory, count, sizeof *run->files);
    run->writers = fv_region_alloc(&call->memory, count, sizeof *run->writers);
    if (!run->names || !run->files || !run->writers) return fv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        FV_TRY(cli_network_split(call, &run->network, &run->network.graph->outputs, i,
                                 run->outputs.items[i], &run->names[i], &run->files[i], err));
        FV_TRY(cli_claim_output(call, run->files[i], run->names[i], err));
    }
    return FV_OK;
}

/* No file is replaced until all have been written. */
static fv_status write_outputs(run_command *run, fv_error *err)
{
    const atomic_bool *interrupted = cli_catch_interrupts();
    const size_t count = run->outputs.count;
    fv_status status = FV_OK;
    for (size_t i = 0; i < count && status == FV_OK; i++) {
        const fv_view result = cli_tensor_view(fv_outputs_get(run->results, i));
        status = cli_output_open(&run->writers[i], run->files[i], CLI_OUTPUT_WHOLE, err);
        if (status == FV_OK) status = cli_npy_write(&run->writers[i], &result, err);
        if (*interrupted) status = FV_ERR_CANCELLED;
    }
    for (size_t i = 0; i < count; i++) {
        if (status == FV_OK) status = cli_output_finish(&run->writers[i], err);
        cli_output_drop(&run->writers[i]);
    }
    return status;
}

static void print_summary(const fv_tensor *tensor)
{
    const fv_view view = cli_tensor_view(tensor);
    const int64_t count = fv_shape_elements(&view.shape);
    printf("%s: %s %s", cli_printable(tensor->name).text, fv_dtype_name(view.dtype),
           fv_shape_text(&view.shape).text);
    if (count <= VALUES_SHOWN) {
        fputs(" [", stdout);
        for (int64_t i = 0; i < count; i++)
            printf(fv_dtype_is_float(view.dtype) ? "%s%g" : "%s%.0f", i ? ", " : "",
                   fv_view_get(&view, i));
        puts("]");
        return;
    }
    double low = INFINITY, high = -INFINITY, sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = fv_view_get(&view, i);
        low = fmin(low, value);
        high = fmax(high, value);
        sum += value;
    }
    printf(", min %g, mean %g, max %g\n", low, sum / (double)count, high);
}

static fv_status execute(cli_call *call, run_command *run, fv_error *err)
{
    const cli_network *network = &run->network;
    FV_TRY(cli_network_open(call, &run->network, err));
    FV_TRY(read_outputs(call, run, err));

    const fv_request request = {.size = sizeof request,
                                .feeds = network->feeds,
                                .feed_count = network->feed_count,
                                .fetches = run->names,
                                .fetch_count = run->outputs.count,
                                .targets = run->targets.items,
                                .target_count = run->targets.count};
    if (!(run->results = fv_outputs_create())) return fv_fail_memory(err);
    /* A second run would change variables again. */
    const int runs = network->graph->variables.count ? 1 : CLI_PROFILE_RUNS;
    FV_TRY(run->profile
               ? cli_profile_run(network->session, &request, run->results, runs, stderr, err)
               : fv_session_run(network->session, &request, run->results, err));
    if (run->checkpoint) FV_TRY(fv_session_save(network->session, run->checkpoint, err));
    if (run->outputs.count) return write_outputs(run, err);
    for (size_t i = 0; i < fv_outputs_count(run->results); i++)
        print_summary(fv_outputs_get(run->results, i));
    return FV_OK;
}

static fv_status run_network(cli_call *call, fv_error *err)
{
    run_command run = {0};
    const cli_flag flags[] = {
        CLI_INPUT_FLAG(&run.network),
        {"output", "[NAME=]OUT.npy",
         "save this tensor to a file; without names, the model's outputs in order",
         .list = &run.outputs},
        {"profile", NULL, "print each step's kernel and time on standard error",
         .on = &run.profile},
        {"target", "NAME", "run this node for its effect, such as a step of training",
         .list = &run.targets},
        {"save", "PREFIX", "afterwards, save the variables as a TensorFlow checkpoint",
         .text = &run.checkpoint},
        CLI_DEVICE_FLAGS(&run.network.device),
        {0}};
    cli_parse(call, flags);
    const fv_status status = execute(call, &run, err);
    fv_outputs_free(run.results);
    cli_network_close(&run.network);
    return status;
}

const cli_command cli_run_command = {
    .name = "run",
    .summary = "run a network on .npy files",
    .usage = "foveal run MODEL [WEIGHTS] [--input NAME=IN.npy]... [--output NAME=OUT.npy]...",
    .details = "Runs a TensorFlow, TensorFlow Lite, ONNX or Caffe network. MODEL is a file or a\n"
               "SavedModel's folder, and WEIGHTS a .caffemodel or a TensorFlow checkpoint.\n"
               "Any named tensor can be fed or saved, and only what is needed is computed.\n"
               "With no --output, it prints a summary of the model's outputs.",
    .run = run_network};
