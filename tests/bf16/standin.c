/* The library's kernels on plain C. Without unrolling, they compile in a moment. */
#include "instructions.h"

#undef FV_INLINE
#undef FV_UNROLL
#define FV_INLINE static inline
#define FV_UNROLL

#include "ops/conv/dots/dots_simd.h"
