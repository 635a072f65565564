/* Times ORB on one packed grey or BGR frame from standard input, for orb_cpu.py.
 *
 *     orb_cpu WIDTH HEIGHT CHANNELS FEATURES SPREAD LEVEL THREADS RUNS
 *
 * Prints the median milliseconds, with a new detector for each run, and the number of features. */
#include "core/clock.h"
#include "support/orb_scenes.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1, HEIGHT, CHANNELS, FEATURES, SPREAD, LEVEL, THREADS, RUNS, ARGUMENTS };

static int ascending(const void *one, const void *other)
{
    const double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

static void time_runs(const int32_t *given, const fv_image *image)
{
    fv_error err;
    fv_context *context = fv_test_cpu(given[LEVEL], given[THREADS]);
    fv_orb_options options = fv_orb_test_defaults();
    options.features = given[FEATURES];
    options.spread = given[SPREAD];
    fv_features *features = fv_features_create();
    double *seconds = calloc(given[RUNS], sizeof *seconds);
    for (int32_t run = 0; run < given[RUNS]; run++) {
        const double start = fv_seconds();
        fv_orb *orb = fv_orb_test_create(context, &options);
        FV_ASSERT_OK(fv_orb_extract(orb, image, NULL, features, &err));
        fv_orb_free(orb);
        seconds[run] = fv_seconds() - start;
    }
    qsort(seconds, given[RUNS], sizeof *seconds, ascending);
    printf("%.4f %zu\n", 1e3 * seconds[given[RUNS] / 2], fv_features_count(features));
    free(seconds);
    fv_features_free(features);
    fv_context_free(context);
}

int main(int argc, char **argv)
{
    if (argc != ARGUMENTS) {
        fputs("Run bench/orb_cpu.py, which calls this program.\n", stderr);
        return 2;
    }
    int32_t given[ARGUMENTS];
    for (int i = 1; i < ARGUMENTS; i++) given[i] = (int32_t)strtol(argv[i], NULL, 10);
    const size_t bytes = (size_t)given[WIDTH] * given[HEIGHT] * given[CHANNELS];
    uint8_t *pixels = malloc(bytes);
    const bool whole = fread(pixels, 1, bytes, stdin) == bytes;
    const fv_pixel_format format = given[CHANNELS] == 3 ? FV_PIXEL_BGR : FV_PIXEL_GREY;
    if (whole)
        time_runs(given, &(fv_image){given[WIDTH], given[HEIGHT], format, .planes = {pixels}});
    else
        fputs("The frame is cut short.\n", stderr);
    free(pixels);
    return !whole;
}
