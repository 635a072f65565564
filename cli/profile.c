#include "profile.h"

#include "core/clock.h"
#include "core/error.h"
#include "terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_SECONDS 1.0

static fv_status add_steps(cli_profile *profile, const fv_run *run, fv_error *err)
{
    const size_t count = fv_run_step_count(run);
    if (!fv_grow(&profile->steps, &profile->capacity, profile->count + count + 1, sizeof(cli_step)))
        return fv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        fv_step_report report = fv_run_step(run, i);
        report.name = fv_region_text(&profile->names, report.name, strlen(report.name));
        if (!report.name) return fv_fail_memory(err);
        profile->steps[profile->count++] = (cli_step){report, run->program, count, 0, INFINITY, 0};
    }
    return FV_OK;
}

fv_status cli_profile_note(cli_profile *profile, const fv_run *run, cli_step **steps, fv_error *err)
{
    const size_t count = fv_run_step_count(run);
    size_t first = 0;
    while (first < profile->count && (profile->steps[first].program != run->program ||
                                      profile->steps[first].siblings != count))
        first += profile->steps[first].siblings;
    if (first == profile->count) FV_TRY(add_steps(profile, run, err));
    for (size_t i = 0; i < count; i++)
        profile->steps[first + i].multiply_adds += fv_run_step(run, i).multiply_adds;
    if (fv_run_arena_bytes(run) > profile->arena_bytes)
        profile->arena_bytes = fv_run_arena_bytes(run);
    if (steps) *steps = profile->steps + first;
    return FV_OK;
}

static fv_status time_steps(const fv_run *run, void *profile, fv_error *err)
{
    cli_step *steps;
    FV_TRY(cli_profile_note(profile, run, &steps, err));
    const size_t count = fv_run_step_count(run);
    double *seconds = calloc(count + 1, sizeof *seconds);
    if (!seconds) return fv_fail_memory(err);
    const fv_status status = fv_run_profile(run, seconds, err);
    for (size_t i = 0; i < count; i++) steps[i].seconds += seconds[i];
    free(seconds);
    return status;
}

static void print(const cli_profile *profile, FILE *to)
{
    double total = 0;
    for (size_t i = 0; i < profile->count; i++) total += profile->steps[i].best_seconds;
    fprintf(to, "%9s %6s %8s  %-14s %-26s %-18s %s\n", "ms", "share", "GFLOP/s", "operator",
            "kernel", "shape", "tensor");
    for (size_t i = 0; i < profile->count; i++) {
        const cli_step *step = &profile->steps[i];
        const double seconds = step->best_seconds;
        char rate[32] = "";
        if (step->multiply_adds > 0 && seconds > 0)
            snprintf(rate, sizeof rate, "%.1f", 2e-9 * step->multiply_adds / seconds);
        fprintf(to, "%9.3f %5.1f%% %8s  %-14s %-26s %-18s %s\n", seconds * 1e3,
                total > 0 ? 100 * seconds / total : 0, rate, step->report.op, step->report.kernel,
                fv_shape_text(&step->report.shape).text, cli_printable(step->report.name).text);
    }
    fprintf(to, "%9.3f in all, over %zu step%s timed one at a time\n", total * 1e3, profile->count,
            cli_plural(profile->count));
}

fv_status cli_profile_run(const fv_session *session, const fv_request *request, fv_outputs *outputs,
                          int most_runs, FILE *to, fv_error *err)
{
    cli_profile profile = {0};
    const fv_watcher watcher = {.execute = time_steps, .work = &profile};
    fv_status status = FV_OK;
    double end = INFINITY;
    for (int run = 0; status == FV_OK && run < most_runs && fv_seconds() < end; run++) {
        for (size_t i = 0; i < profile.count; i++)
            profile.steps[i].seconds = profile.steps[i].multiply_adds = 0;
        status = fv_session_watch(session, request, &watcher, outputs, err);
        for (size_t i = 0; i < profile.count; i++)
            profile.steps[i].best_seconds =
                fmin(profile.steps[i].best_seconds, profile.steps[i].seconds);
        if (!run) end = fv_seconds() + PROFILE_SECONDS;
    }
    if (status == FV_OK) print(&profile, to);
    cli_profile_free(&profile);
    return status;
}

void cli_profile_free(cli_profile *profile)
{
    free(profile->steps);
    fv_region_free(&profile->names);
}
