#ifndef FV_OPS_RANDOM_RANDOM_H
#define FV_OPS_RANDOM_RANDOM_H

#include "ops/op.h"

/* A call uses no more of the counter than this for each element. */
enum { FV_RANDOM_SKIP = 256 };

extern const fv_op fv_op_random;

#endif
