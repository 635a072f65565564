/* The most float32 arithmetic that this machine can do: the floor of the CPU's benchmarks.
 *
 *     peak THREADS
 *
 * It prints the best GFLOP/s of that many threads, which do nothing but multiply and add the widest
 * vectors in their registers. */
#include "core/clock.h"
#include "device/cpu.h"
#include "device/simd.h"
#include "device/threads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SUMS = 12, TURNS = 20000, TASKS_PER_THREAD = 100 };

/* Independent sums hide each instruction's latency. Zeros would draw less power, and run faster. */
#define DEFINE_LOOP(name, lanes)                                                               \
    static void name(const void *work, int64_t task, int worker)                               \
    {                                                                                          \
        (void)work, (void)task, (void)worker;                                                  \
        typedef float vector __attribute__((vector_size((lanes) * sizeof(float))));            \
        const vector a = (vector){0} + 1.2345f, b = (vector){0} + 0.6789f;                     \
        vector sums[SUMS] = {0};                                                               \
        for (int turn = 0; turn < TURNS; turn++) {                                             \
            FV_UNROLL                                                                          \
            for (int i = 0; i < SUMS; i++) {                                                   \
                vector sum = sums[i];                                                          \
                __asm__ volatile(MULTIPLY_ADD : "+" REGISTER(sum) : REGISTER(a), REGISTER(b)); \
                sums[i] = sum;                                                                 \
            }                                                                                  \
        }                                                                                      \
    }

typedef struct loop {
    fv_task_fn *run;
    int lanes;
} loop;

#ifdef __x86_64__
#define MULTIPLY_ADD "vfmadd231ps %2, %1, %0"
#define REGISTER "v"
static fv_task_fn with_avx512 __attribute__((target("avx512f")));
static fv_task_fn with_avx2 __attribute__((target("avx2,fma")));
DEFINE_LOOP(with_avx512, 16)
DEFINE_LOOP(with_avx2, 8)
static const loop loops[FV_CPU_NEON + 1] = {
    [FV_CPU_AVX2] = {with_avx2, 8}, [FV_CPU_AVX512] = {with_avx512, 16}};
#elif defined(__aarch64__)
#define MULTIPLY_ADD "fmla %0.4s, %1.4s, %2.4s"
#define REGISTER "w"
DEFINE_LOOP(with_neon, 4)
static const loop loops[FV_CPU_NEON + 1] = {[FV_CPU_NEON] = {with_neon, 4}};
#else
static const loop loops[FV_CPU_NEON + 1];
#endif

int main(int argc, char **argv)
{
    const long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > FV_MAX_THREADS) {
        fputs("usage: peak THREADS\n", stderr);
        return 2;
    }
    const loop *widest = &loops[fv_cpu_best_level()];
    fv_threads *threads;
    fv_error err;
    if (!widest->run || fv_threads_create((int)count, &threads, &err) != FV_OK) {
        fprintf(stderr, "%s\n", widest->run ? err.message : "This needs AVX2 or NEON.");
        return 1;
    }
    const int64_t tasks = count * TASKS_PER_THREAD;
    double least = INFINITY;
    for (const double end = fv_seconds() + 0.4; fv_seconds() < end;) {
        const double start = fv_seconds();
        fv_parallel_for(threads, tasks, widest->run, NULL);
        least = fmin(least, fv_seconds() - start);
    }
    fv_threads_free(threads);
    printf("%.1f\n", 2e-9 * (double)tasks * TURNS * SUMS * widest->lanes / least);
    return 0;
}
