/* Versions, errors and the few types that every area shares. */
#ifndef FOVEAL_CORE_H
#define FOVEAL_CORE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FV_API extern "C" __attribute__((visibility("default")))
#else
#define FV_API __attribute__((visibility("default")))
#endif

#define FV_VERSION "0.1.0"
#define FV_ABI_VERSION 1

typedef enum fv_status {
    FV_OK = 0,
    FV_ERR_ARGUMENT = 1,    /* the call itself is wrong */
    FV_ERR_MEMORY = 2,      /* host or GPU memory, or the context's budget, ran out */
    FV_ERR_IO = 3,          /* a file or stream could not be read or written */
    FV_ERR_FORMAT = 4,      /* a file is damaged, or is not what it should be */
    FV_ERR_UNSUPPORTED = 5, /* valid, but foveal cannot do it */
    FV_ERR_LIMIT = 6,       /* past one of the limits in docs/limits.md */
    FV_ERR_DEVICE = 7,      /* the GPU or its driver is missing or has failed */
    FV_ERR_OVERFLOW = 8,    /* a value did not fit float16: use float32 */
    FV_ERR_CANCELLED = 9
} fv_status;

typedef struct fv_error {
    fv_status status;
    char message[2044]; /* UTF-8: what failed, why, and what to do */
} fv_error;

typedef enum fv_memory {
    FV_MEMORY_HOST = 0,
    FV_MEMORY_PINNED = 1, /* page-locked host memory, which reaches the GPU without staging */
    FV_MEMORY_DEVICE = 2
} fv_memory;

typedef enum fv_precision {
    FV_PRECISION_AUTO = 0, /* float16 for poses on a GPU with tensor cores, otherwise float32 */
    FV_PRECISION_FLOAT32 = 1,
    FV_PRECISION_FLOAT16 = 2, /* float16 values with float32 sums; needs tensor cores */
    /* Convolutions and matrix products round their operands to bfloat16 wherever that is faster,
     * and keep float32 sums. Needs a CPU with AVX-512 BF16. Where there is AMX, this asks Linux for
     * it on behalf of the whole process, which then refuses alternate signal stacks smaller than
     * sysconf(_SC_MINSIGSTKSZ). */
    FV_PRECISION_BF16 = 3
} fv_precision;

/* The library's own FV_VERSION and FV_ABI_VERSION, which may differ from this header's. */
FV_API const char *fv_version(void);
FV_API int32_t fv_abi_version(void);

/* A few "name: value" lines on what this build can do: compiler, CPU kernels, GPU targets. */
FV_API const char *fv_build_info(void);

#endif
