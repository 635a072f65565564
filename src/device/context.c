#include "device/context.h"

#include "core/error.h"
#include "core/options.h"
#include "device/bf16.h"
#include "device/cpu.h"
#include "device/job.h"
#include "device/workspace.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_WITH_TENSOR_CORES = 75 }; /* Volta's lack the instructions that we use */

static const fv_context_options defaults = {.size = sizeof defaults};

void fv_context_options_init(fv_context_options *options, size_t size)
{
    fv_options_fill(options, size, &defaults, sizeof defaults);
}

static fv_status check_options(const fv_context_options *options, fv_error *err)
{
    if ((unsigned)options->device > FV_DEVICE_CUDA || (unsigned)options->cpu_level > FV_CPU_NEON)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Device %d with CPU level %d is not one that foveal has.", options->device,
                       options->cpu_level);
    if (options->threads < 0 || options->threads > FV_MAX_THREADS)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%d threads were asked for. Give 1 to %d, or 0 for one on each core.",
                       options->threads, FV_MAX_THREADS);
    if (!fv_cpu_has_level(options->cpu_level))
        return fv_fail(err, FV_ERR_UNSUPPORTED, "This processor has no %s. Its best level is %s.",
                       fv_cpu_level_name(options->cpu_level),
                       fv_cpu_level_name(fv_cpu_best_level()));
    return FV_OK;
}

static void describe(fv_context *context)
{
    const int threads = fv_threads_count(context->threads);
    if (context->cuda) {
        const fv_cuda_info *info = fv_cuda_describe(context->cuda);
        snprintf(context->description, sizeof context->description, "cuda:%d (%s)", info->index,
                 info->name);
    } else {
        snprintf(context->description, sizeof context->description, "cpu (%s, %d thread%s)",
                 fv_cpu_level_name(context->cpu_level), threads, threads == 1 ? "" : "s");
    }
}

static fv_status open_device(fv_context *context, const fv_context_options *options, fv_error *err)
{
    context->cpu_level = options->cpu_level ? options->cpu_level : fv_cpu_best_level();
    context->memory_limit = options->memory_limit;
    context->runners = fv_runners_create();
    if (!context->runners) return fv_fail_memory(err);
    const int cores = fv_cpu_cores() < FV_MAX_THREADS ? fv_cpu_cores() : FV_MAX_THREADS;
    FV_TRY(fv_threads_create(options->threads ? options->threads : cores, &context->threads, err));
    if (options->device == FV_DEVICE_CUDA)
        FV_TRY(fv_cuda_open(options->cuda_index, &context->cuda, err));
    else if (options->device == FV_DEVICE_AUTO)
        fv_cuda_open(options->cuda_index, &context->cuda, &context->fallback);
    describe(context);
    return FV_OK;
}

fv_status fv_context_create(const fv_context_options *options, fv_context **out, fv_error *err)
{
    if (!out)
        return fv_fail(err, FV_ERR_ARGUMENT, "fv_context_create needs a place for its result.");
    *out = NULL;
    fv_context_options full = defaults;
    FV_TRY(fv_options_read(&full, sizeof full, options, "fv_context_options", err));
    FV_TRY(check_options(&full, err));
    fv_context *context = calloc(1, sizeof *context);
    if (!context) return fv_fail_memory(err);
    atomic_init(&context->references, 1);
    pthread_mutex_init(&context->lock, NULL);
    const fv_status status = open_device(context, &full, err);
    if (status == FV_OK)
        *out = context;
    else
        fv_context_free(context);
    return status;
}

fv_context *fv_context_retain(fv_context *context)
{
    atomic_fetch_add(&context->references, 1);
    return context;
}

void fv_context_free(fv_context *context)
{
    if (!context || atomic_fetch_sub(&context->references, 1) > 1) return;
    fv_runners_free(context->runners);
    fv_workspaces_trim(context);
    if (context->cuda) fv_cuda_close(context->cuda);
    fv_threads_free(context->threads);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

fv_device fv_context_device(const fv_context *context)
{
    return context->cuda ? FV_DEVICE_CUDA : FV_DEVICE_CPU;
}

const char *fv_context_description(const fv_context *context)
{
    return context->description;
}

const char *fv_context_fallback_reason(const fv_context *context)
{
    return context->fallback.status == FV_OK ? NULL : context->fallback.message;
}

uint64_t fv_context_serial(fv_context *context)
{
    return atomic_fetch_add(&context->serial, 1) + 1;
}

fv_memory fv_context_memory(const fv_context *context)
{
    return context->cuda ? FV_MEMORY_DEVICE : FV_MEMORY_HOST;
}

static fv_status check_bf16(const fv_context *context, fv_error *err)
{
    if (context->cuda)
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "bf16 is for the CPU, and the device is %s. Use float16, or the device cpu.",
                       context->description);
    if (fv_cpu_claim_bf16(context->cpu_level)) return FV_OK;
#if defined(__x86_64__) && !defined(FV_HAS_BF16)
    return fv_fail(err, FV_ERR_UNSUPPORTED,
                   "foveal was built without bf16, which needs GCC 11 or Clang 12. Use float32, or "
                   "build it again with a later compiler.");
#else
    return fv_fail(err, FV_ERR_UNSUPPORTED,
                   "bf16 needs the level avx512 on a processor with AVX-512 BF16 (AMD's Zen 4, "
                   "Intel's Sapphire Rapids, or later), and the device is %s. Use float32.",
                   context->description);
#endif
}

fv_status fv_context_precision(const fv_context *context, fv_precision asked,
                               fv_precision preferred, fv_precision *chosen, fv_error *err)
{
    const bool has_float16 =
        context->cuda && fv_cuda_describe(context->cuda)->capability >= FIRST_WITH_TENSOR_CORES;
    if ((unsigned)asked > FV_PRECISION_BF16)
        return fv_fail(err, FV_ERR_ARGUMENT, "Precision %d is not an fv_precision.", asked);
    if (asked == FV_PRECISION_FLOAT16 && !has_float16)
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "float16 needs a GPU with tensor cores (Turing or later), and the device is "
                       "%s. Use float32.",
                       context->description);
    if (asked == FV_PRECISION_BF16) FV_TRY(check_bf16(context, err));
    if (asked == FV_PRECISION_AUTO) asked = has_float16 ? preferred : FV_PRECISION_FLOAT32;
    *chosen = asked;
    return FV_OK;
}
