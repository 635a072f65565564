/* The kernels of one CPU level, whose vector header comes first. Convolution has its own list. */
#include "ops/elementwise/elementwise_simd.h"
#include "ops/gradient/gradient_simd.h"
#include "ops/move/move_simd.h"
#include "ops/normalize/by_line_simd.h"
#include "ops/normalize/normalize_simd.h"
#include "ops/pool/pool_simd.h"
#include "ops/reduce/reduce_simd.h"
#include "ops/resize/resize_simd.h"
