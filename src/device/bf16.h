/* What the processor has for multiplying bfloat16. */
#ifndef FV_DEVICE_BF16_H
#define FV_DEVICE_BF16_H

#include <foveal/context.h>

/* Shorter sums stay in float32. They would gain little, and they are a network's first layers,
 * whose rounding moves its results most. */
enum { FV_BF16_LEAST_DEPTH = 40 };

typedef enum fv_bf16_unit {
    FV_BF16_NONE,
    FV_BF16_SLOW_DOTS, /* Intel's AVX-512 BF16 multiplies no faster than its float32 */
    FV_BF16_DOTS,
    FV_BF16_TILES /* AMX */
} fv_bf16_unit;

/* The best that this level and this build can use. It asks the system for AMX, which makes the
 * whole process's signal frames larger for good: call it only for a user who has asked for bf16. */
fv_bf16_unit fv_cpu_claim_bf16(fv_cpu_level level);

#endif
