/* foveal bench: times a network, or hands over to a job that times itself. */
#include "claims.h"
#include "core/arith.h"
#include "core/clock.h"
#include "media/kind.h"
#include "network.h"
#include "terminal.h"
#include "timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_SECONDS 1.0
enum { PROFILE_PASSES = 10 };

static const struct {
    const char *name;
    const cli_command *command;
} jobs[] = {{"pose", &cli_bench_pose_command}, {"orb", &cli_bench_orb_command}};

typedef struct network_bench {
    cli_network network;
    cli_timing timing;
    bool profile;
    const fv_run *run;
} network_bench;

/* The same numbers every time: floats from -0.5 to 0.5, bytes of any value, other integers 0. */
static fv_status make_up_data(fv_tensor *feed, fv_region *memory, fv_error *err)
{
    fv_view view = cli_tensor_view(feed);
    feed->data = view.data = fv_region_alloc(memory, fv_view_bytes(&view), 1);
    if (!view.data) return fv_fail_memory(err);
    const bool is_float = fv_dtype_is_float(view.dtype);
    const int64_t count = is_float || view.dtype == FV_UINT8 ? fv_shape_elements(&view.shape) : 0;
    unsigned short seed[3] = {1, 2, 3};
    for (int64_t i = 0; i < count; i++)
        fv_view_set(&view, i, is_float ? erand48(seed) - 0.5 : erand48(seed) * 256);
    return FV_OK;
}

/* A run may overwrite its feeds. */
static fv_status restore_feeds(void *work, fv_error *err)
{
    const network_bench *bench = work;
    fv_workspace *workspace = bench->run->workspace;
    for (size_t i = 0; i < bench->network.feed_count; i++) {
        const fv_view to = fv_run_feed(bench->run, i);
        const void *from = bench->network.feeds[i].data;
        if (!to.data) continue;
        if (workspace->queue)
            FV_TRY(fv_cuda_copy(workspace->queue, to.data, from, fv_view_bytes(&to), err));
        else
            memcpy(to.data, from, fv_view_bytes(&to));
    }
    return fv_workspace_wait(workspace, err);
}

static fv_status run_once(void *work, fv_error *err)
{
    const network_bench *bench = work;
    FV_TRY(fv_run_execute(bench->run, err));
    return fv_run_wait(bench->run, err);
}

static void print_profile(FILE *to, const fv_run *run, const double *seconds)
{
    const size_t count = fv_run_step_count(run);
    double total = 0;
    for (size_t i = 0; i < count; i++) total += seconds[i];
    fprintf(to, "%9s %6s %8s  %-14s %-26s %-18s %s\n", "ms", "share", "GFLOP/s", "operator",
            "kernel", "shape", "tensor");
    for (size_t i = 0; i < count; i++) {
        const fv_step_report step = fv_run_step(run, i);
        char rate[32] = "";
        if (step.multiply_adds > 0 && seconds[i] > 0)
            snprintf(rate, sizeof rate, "%.1f", 2e-9 * step.multiply_adds / seconds[i]);
        fprintf(to, "%9.3f %5.1f%% %8s  %-14s %-26s %-18s %s\n", seconds[i] * 1e3,
                total > 0 ? 100 * seconds[i] / total : 0, rate, step.op, step.kernel,
                fv_shape_text(&step.shape).text, cli_printable(step.name).text);
    }
    fprintf(to, "%9.3f in all, over %zu step%s timed one at a time\n", total * 1e3, count,
            cli_plural(count));
}

/* Gives each step's best time of a few passes. */
static fv_status time_steps(network_bench *bench, double *best, double *latest, fv_error *err)
{
    const double end = fv_seconds() + PROFILE_SECONDS;
    for (int pass = 0; pass == 0 || (pass < PROFILE_PASSES && fv_seconds() < end); pass++) {
        FV_TRY(restore_feeds(bench, err));
        FV_TRY(fv_run_profile(bench->run, latest, err));
        for (size_t i = 0; i < fv_run_step_count(bench->run); i++)
            best[i] = pass ? fmin(best[i], latest[i]) : latest[i];
    }
    return FV_OK;
}

static fv_status profile(network_bench *bench, fv_error *err)
{
    const size_t count = fv_run_step_count(bench->run);
    double *seconds = calloc(2 * count + 1, sizeof *seconds);
    if (!seconds) return fv_fail_memory(err);
    const fv_status status = time_steps(bench, seconds, seconds + count, err);
    const bool json_has_stdout = bench->timing.json && !strcmp(bench->timing.json, "-");
    if (status == FV_OK) print_profile(json_has_stdout ? stderr : stdout, bench->run, seconds);
    free(seconds);
    return status;
}

static fv_status time_run(const fv_run *run, void *work, fv_error *err)
{
    network_bench *bench = work;
    bench->run = run;
    for (size_t i = 0; i < fv_run_step_count(run); i++)
        bench->timing.multiply_adds += fv_run_step(run, i).multiply_adds;
    FV_TRY(cli_time(&bench->timing, bench->network.context, restore_feeds, run_once, bench, err));
    return bench->profile ? profile(bench, err) : FV_OK;
}

static fv_status time_network(cli_call *call, network_bench *bench, fv_error *err)
{
    cli_network *network = &bench->network;
    const char *first = call->operands.count ? call->operands.items[0] : "";
    if (fv_extension_kind(first) == FV_MEDIA_PICTURE)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "To time a picture, name the job, pose or orb: foveal bench pose %s", first);
    FV_TRY(cli_network_open(call, network, err));
    FV_TRY(cli_claim_output(call, bench->timing.json, "--json", err));
    FV_TRY(cli_network_feed_all(network, err));
    for (size_t i = 0; i < network->feed_count; i++)
        if (!network->feeds[i].data) FV_TRY(make_up_data(&network->feeds[i], &call->memory, err));
    const fv_request request = {
        .size = sizeof request, .feeds = network->feeds, .feed_count = network->feed_count};
    return fv_session_visit(network->session, &request, time_run, bench, err);
}

/* The job that the first operand names, or NULL. It decides which flags there are, so it is looked
 * for before they are parsed: of those that all share, only --quiet stands without a value. */
static const cli_command *find_job(const cli_call *call)
{
    int at = 1;
    while (at < call->argc && call->argv[at][0] == '-')
        at += strchr(call->argv[at], '=') || strstr(call->argv[at], "-quiet") ? 1 : 2;
    for (size_t i = 0; at < call->argc && i < FV_COUNT_OF(jobs); i++)
        if (!strcmp(call->argv[at], jobs[i].name)) return jobs[i].command;
    return NULL;
}

static fv_status bench_anything(cli_call *call, fv_error *err)
{
    const cli_command *job = find_job(call);
    if (job) {
        call->command = job;
        return job->run(call, err);
    }
    network_bench bench = {.timing.start = fv_seconds()};
    const cli_flag flags[] = {
        CLI_INPUT_FLAG(&bench.network),
        CLI_SHAPE_FLAG(&bench.network),
        {"profile", NULL, "also print each step's kernel and time", .on = &bench.profile},
        CLI_TIMING_FLAGS(&bench.timing),
        CLI_DEVICE_FLAGS(&bench.network.device),
        {0}};
    cli_parse(call, flags);
    const fv_status status = time_network(call, &bench, err);
    cli_network_close(&bench.network);
    return status;
}

const cli_command cli_bench_command = {
    .name = "bench",
    .summary = "time a network, or finding people or features in a picture",
    .usage = "foveal bench MODEL [WEIGHTS] [--input NAME=IN.npy]... [--shape NAME=1x3x368x656]...\n"
             "foveal bench pose|orb PICTURE",
    .details =
        "Times a network after warming up, with its inputs already on the device and its outputs "
        "left there.\nInputs that have no file get seeded numbers. 'foveal bench pose --help' and\n"
        "'foveal bench orb --help' describe the second form.",
    .run = bench_anything};
