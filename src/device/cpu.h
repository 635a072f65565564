/* What the processor can do. */
#ifndef FV_DEVICE_CPU_H
#define FV_DEVICE_CPU_H

#include <foveal/context.h>

/* Never FV_CPU_BEST. Every lower level works too. */
fv_cpu_level fv_cpu_best_level(void);
const char *fv_cpu_level_name(fv_cpu_level level);

/* The cores that this process may run on. */
int fv_cpu_cores(void);

#endif
