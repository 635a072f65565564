/* The flags that say where and how a command computes. */
#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include "device/context.h"
#include "flags.h"
#include "pipeline/pipeline.h"

enum { CLI_MAX_DEVICES = FV_PIPELINE_MAX_DEVICES };

/* Zero is the default of every field. */
typedef struct cli_device {
    fv_device kind;
    int32_t cuda_index, threads, precision, cpu_level;
    bool quiet;
    bool takes_several;                            /* the command can spread its frames */
    bool takes_all;                                /* over every GPU */
    int32_t more_count, more[CLI_MAX_DEVICES - 1]; /* or over these, after `cuda_index` */
} cli_device;

/* Zero is none. The same GPU may be there twice. */
typedef struct cli_devices {
    int count;
    fv_context *contexts[CLI_MAX_DEVICES];
} cli_devices;

extern const cli_choice cli_precisions[], cli_cpu_levels[];
bool cli_read_device(const char *text, void *device);

/* clang-format off */
#define CLI_DEVICE_FLAGS(device)                                                                   \
    {"device", "auto|cpu|cuda[:N]", "where to compute (default auto: the GPU if it works); pose, " \
     "segment and orb also spread their frames over cuda:all, or a list such as cuda:0,2",         \
     .read = cli_read_device, .target = (device)},                                                 \
    {"precision", "auto|float32|float16|bf16",                                                     \
     "auto: float16 for poses and objects on tensor cores, else float32; bf16 is for recent CPUs", \
     .number = &(device)->precision, .choices = cli_precisions},                                   \
    {"threads", "N", "CPU threads (default 0: one for each core)",                                 \
     .number = &(device)->threads, .max = FV_MAX_THREADS},                                         \
    {"cpu", "LEVEL", "instructions to use: best (default), avx512, avx2, neon or portable",        \
     .number = &(device)->cpu_level, .choices = cli_cpu_levels},                                   \
    CLI_QUIET_FLAG(&(device)->quiet)
/* clang-format on */

/* Also says why `auto` took the CPU, on a machine that has an NVIDIA GPU. */
fv_status cli_device_open(const cli_device *device, fv_context **out, fv_error *err);

/* The same for all that were named. Close them after a failure too. */
fv_status cli_devices_open(const cli_device *device, cli_devices *devices, fv_error *err);
void cli_devices_close(cli_devices *devices);

#endif
