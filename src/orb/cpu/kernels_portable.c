#include "orb/cpu/bytes_portable.h"

#include "orb/cpu/kernels_simd.h"
