/* The library's kernels for AMX, on plain C. */
#include "instructions.h"

#include "ops/conv/amx/kernels_simd.h"
