#include "device.h"

#include "device/bf16.h"
#include "terminal.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

const cli_choice cli_precisions[] = {{"auto", FV_PRECISION_AUTO},
                                     {"float32", FV_PRECISION_FLOAT32},
                                     {"float16", FV_PRECISION_FLOAT16},
                                     {"bf16", FV_PRECISION_BF16},
                                     {0}};

const cli_choice cli_cpu_levels[] = {{"best", FV_CPU_BEST},         {"avx512", FV_CPU_AVX512},
                                     {"avx2", FV_CPU_AVX2},         {"neon", FV_CPU_NEON},
                                     {"portable", FV_CPU_PORTABLE}, {0}};

bool cli_read_device(const char *text, void *target)
{
    cli_device *device = target;
    device->cuda_index = 0;
    device->kind = !strcasecmp(text, "auto")  ? FV_DEVICE_AUTO
                   : !strcasecmp(text, "cpu") ? FV_DEVICE_CPU
                                              : FV_DEVICE_CUDA;
    if (device->kind != FV_DEVICE_CUDA || !strcasecmp(text, "cuda")) return true;
    return !strncasecmp(text, "cuda:", 5) &&
           cli_read_number(text + 5, 0, INT32_MAX, &device->cuda_index);
}

/* Most machines have no GPU and need not hear so on every call. */
static bool has_nvidia_gpu(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

fv_status cli_device_open(const cli_device *device, fv_context **out, fv_error *err)
{
    fv_context_options options;
    fv_context_options_init(&options, sizeof options);
    options.device = device->kind;
    options.cuda_index = device->cuda_index;
    options.threads = device->threads;
    options.cpu_level = (fv_cpu_level)device->cpu_level;
    FV_TRY(fv_context_create(&options, out, err));

    const char *reason = fv_context_fallback_reason(*out);
    if (reason && !device->quiet && has_nvidia_gpu()) cli_note("Using the CPU. %s", reason);
    return FV_OK;
}
