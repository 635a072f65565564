#include "support/cpu_cases.h"

#include "device/cpu.h"

#include <string.h>

static const char *check_with(const fv_case *test, fv_cpu_level level, int threads,
                              uint64_t *digest)
{
    fv_context *context = fv_test_cpu(level, threads);
    fv_case hashed = *test;
    hashed.digest = digest;
    const char *name = fv_case_check(context, &hashed);
    fv_context_free(context);
    if (!strcmp(name, "reference"))
        FV_TEST_FAIL("seed %llu: no tuned kernel took it", (unsigned long long)test->seed);
    return name;
}

const char *fv_case_check_on_cpus(const fv_case *test)
{
    const int threads = 2 + (int)(test->seed % 6);
    const char *name = NULL;
    for (fv_cpu_level level = FV_CPU_PORTABLE; level <= fv_cpu_best_level(); level++) {
        uint64_t alone, together;
        check_with(test, level, 1, &alone);
        name = check_with(test, level, threads, &together);
        if (alone != together)
            FV_TEST_FAIL("seed %llu: %s on %s gives other bytes with %d threads than with one",
                         (unsigned long long)test->seed, name, fv_cpu_level_name(level), threads);
    }
    return name;
}

int32_t fv_random_gap(fv_random *random)
{
    return fv_random_int(random, 0, 1) ? fv_random_int(random, 1, 19) : 0;
}

fv_case_operand fv_random_operand(fv_random *random, fv_shape shape)
{
    return (fv_case_operand){.dtype = FV_FLOAT32, .shape = shape, .gap = fv_random_gap(random)};
}

fv_window fv_random_window(fv_random *random, int32_t most)
{
    fv_window window = {.padding = fv_random_int(random, FV_PAD_EXPLICIT, FV_PAD_SAME_LOWER)};
    for (int axis = 0; axis < 2; axis++) {
        window.strides[axis] = fv_random_int(random, 1, most);
        window.dilations[axis] = fv_random_int(random, 0, 2) ? 1 : fv_random_int(random, 1, most);
        for (int side = 0; side < 2 && window.padding == FV_PAD_EXPLICIT; side++)
            window.pads[axis][side] = fv_random_int(random, 0, 3);
    }
    return window;
}

fv_activation fv_random_fusable(fv_random *random)
{
    const fv_activation choices[] = {
        {FV_ACT_NONE, 0, 0}, FV_RELU, {FV_ACT_CLIP, -0.5f, 1.5f}, {FV_ACT_LEAKY_RELU, 0.2f, 0}};
    return choices[fv_random_int(random, 0, 3)];
}
