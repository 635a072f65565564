/* The library's kernels for AVX-512 BF16, on plain C. */
#include "instructions.h"

#include "ops/conv/dots/dots_simd.h"
