#include "device.h"

#include "terminal.h"

#include <dlfcn.h>
#include <stdio.h>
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

static bool read_gpus(const char *text, cli_device *device)
{
    device->takes_all = !strcasecmp(text, "all");
    for (int32_t *index = &device->cuda_index; !device->takes_all;
         index = &device->more[device->more_count++]) {
        char word[16];
        const size_t length = strcspn(text, ",");
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (length >= sizeof word || !cli_read_number(word, 0, INT32_MAX, index)) return false;
        if (!text[length]) break;
        if (device->more_count + 1 == CLI_MAX_DEVICES) return false;
        text += length + 1;
        if (!strncasecmp(text, "cuda:", 5)) text += 5;
    }
    return true;
}

bool cli_read_device(const char *text, void *target)
{
    cli_device *device = target;
    device->cuda_index = device->more_count = 0;
    device->takes_all = false;
    device->kind = !strcasecmp(text, "auto")  ? FV_DEVICE_AUTO
                   : !strcasecmp(text, "cpu") ? FV_DEVICE_CPU
                                              : FV_DEVICE_CUDA;
    if (device->kind != FV_DEVICE_CUDA || !strcasecmp(text, "cuda")) return true;
    return !strncasecmp(text, "cuda:", 5) && read_gpus(text + 5, device);
}

/* Most machines have no GPU and need not hear so on every call. */
static bool has_nvidia_gpu(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

static fv_status open_one(const cli_device *device, int32_t index, fv_context **out, fv_error *err)
{
    if (!device->takes_several && (device->takes_all || device->more_count))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "This call works on one GPU. Name it, as in --device cuda:0.");
    fv_context_options options;
    fv_context_options_init(&options, sizeof options);
    options.device = device->kind;
    options.cuda_index = index;
    options.threads = device->threads;
    options.cpu_level = (fv_cpu_level)device->cpu_level;
    FV_TRY(fv_context_create(&options, out, err));

    const char *reason = fv_context_fallback_reason(*out);
    if (reason && !device->quiet && has_nvidia_gpu()) cli_note("Using the CPU. %s", reason);
    return FV_OK;
}

fv_status cli_device_open(const cli_device *device, fv_context **out, fv_error *err)
{
    return open_one(device, device->cuda_index, out, err);
}

fv_status cli_devices_open(const cli_device *device, cli_devices *devices, fv_error *err)
{
    FV_TRY(cli_device_open(device, &devices->contexts[0], err));
    devices->count = 1;
    const fv_cuda *first = devices->contexts[0]->cuda;
    if (!first) return FV_OK;
    const int32_t count =
        device->takes_all ? fv_cuda_describe(first)->gpu_count : 1 + device->more_count;
    for (int i = 1; i < count && i < CLI_MAX_DEVICES; devices->count = ++i) {
        const int32_t index = device->takes_all ? i : device->more[i - 1];
        const fv_status status = open_one(device, index, &devices->contexts[i], err);
        if (status == FV_OK) continue;
        fv_error_prefix(err, "cuda:%d", index);
        return status;
    }
    return FV_OK;
}

void cli_devices_close(cli_devices *devices)
{
    while (devices->count) fv_context_free(devices->contexts[--devices->count]);
}
