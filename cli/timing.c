#include "timing.h"

#include "claims.h"
#include "core/clock.h"
#include "json.h"
#include "output.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>

#define WARM_UP_SECONDS 0.2
#define DEFAULT_SECONDS 2.0
enum { DEFAULT_MIN_RUNS = 5, DEFAULT_MAX_RUNS = 1000 };

typedef struct steps {
    cli_step_fn *prepare, *step;
    void *work;
} steps;

typedef struct figures {
    double median, min, max, first_result; /* seconds */
    int32_t runs;
} figures;

fv_status cli_timing_read_picture(cli_call *call, const cli_timing *timing, fv_picture **out,
                                  fv_error *err)
{
    if (call->operands.count != 2)
        return fv_fail(err, FV_ERR_ARGUMENT, "Name one picture after 'foveal %s'.",
                       call->command->name);
    const char *path = call->operands.items[1];
    FV_TRY(cli_claim_input(call, path, err));
    FV_TRY(cli_claim_output(call, timing->json, "--json", err));
    return fv_picture_read(path, out, err);
}

static fv_status time_once(const steps *timed, double *seconds, fv_error *err)
{
    if (timed->prepare) FV_TRY(timed->prepare(timed->work, err));
    const double start = fv_seconds();
    FV_TRY(timed->step(timed->work, err));
    *seconds = fv_seconds() - start;
    return FV_OK;
}

static int compare_seconds(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static fv_status measure(const cli_timing *timing, const steps *timed, double *seconds,
                         figures *result, fv_error *err)
{
    const double warm = fv_seconds() + WARM_UP_SECONDS;
    FV_TRY(time_once(timed, seconds, err));
    result->first_result = fv_seconds() - timing->start;
    while (fv_seconds() < warm) FV_TRY(time_once(timed, seconds, err));

    const int32_t least = timing->runs ? timing->runs : DEFAULT_MIN_RUNS;
    const int32_t most = timing->runs ? timing->runs : DEFAULT_MAX_RUNS;
    const double end = fv_seconds() + DEFAULT_SECONDS;
    int32_t runs = 0;
    while (runs < least || (runs < most && fv_seconds() < end))
        FV_TRY(time_once(timed, &seconds[runs++], err));

    qsort(seconds, (size_t)runs, sizeof *seconds, compare_seconds);
    result->median = (seconds[(runs - 1) / 2] + seconds[runs / 2]) / 2;
    result->min = seconds[0];
    result->max = seconds[runs - 1];
    result->runs = runs;
    return FV_OK;
}

static json_t *milliseconds(double seconds)
{
    return cli_json_number(seconds * 1e3, 4);
}

static fv_status write_json(const char *path, const fv_context *context, const figures *result,
                            fv_error *err)
{
    const char *description = fv_context_description(context);
    char *line = cli_json_line(json_pack(
        "{so so so si ss# so so}", "median_ms", milliseconds(result->median), "min_ms",
        milliseconds(result->min), "max_ms", milliseconds(result->max), "runs", result->runs,
        "device", description, (int)strcspn(description, " "), "device_description",
        cli_json_text(description), "first_result_ms", milliseconds(result->first_result)));
    if (!line) return fv_fail_memory(err);
    const fv_status status = cli_output_save(path, line, err);
    free(line);
    return status;
}

static void print_figures(const cli_timing *timing, const fv_context *context,
                          const figures *result)
{
    printf("device: %s\n", fv_context_description(context));
    printf("median: %.3f ms over %d run%s (min %.3f, max %.3f)\n", result->median * 1e3,
           result->runs, cli_plural(result->runs), result->min * 1e3, result->max * 1e3);
    if (timing->multiply_adds > 0)
        printf("speed: %.1f GFLOP/s\n", 2e-9 * timing->multiply_adds / result->median);
    printf("first result: %.0f ms after the start\n", result->first_result * 1e3);
}

fv_status cli_time(const cli_timing *timing, const fv_context *context, cli_step_fn *prepare,
                   cli_step_fn *step, void *work, fv_error *err)
{
    double *seconds = calloc(timing->runs ? timing->runs : DEFAULT_MAX_RUNS, sizeof *seconds);
    if (!seconds) return fv_fail_memory(err);
    figures result;
    const fv_status status = measure(timing, &(steps){prepare, step, work}, seconds, &result, err);
    free(seconds);
    FV_TRY(status);
    if (timing->json) return write_json(timing->json, context, &result, err);
    print_figures(timing, context, &result);
    return FV_OK;
}
