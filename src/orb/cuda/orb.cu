/* ORB's kernels, as one module. plan.h says how they fit together. */
#include "orb/cuda/corners.cuh"
#include "orb/cuda/describe.cuh"
#include "orb/cuda/gather.cuh"
#include "orb/cuda/pyramid.cuh"
#include "orb/cuda/select.cuh"
