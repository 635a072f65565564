/* What a CUDA kernel can report, by storing it where fv_step.overflow points. */
#ifndef FV_OPS_FAULTS_H
#define FV_OPS_FAULTS_H

enum {
    FV_FAULT_OVERFLOW = 1, /* it wrote a float16 that is not finite */
    FV_FAULT_INDEX = 2     /* it was given an index out of range */
};

#endif
