/* Operators that read an image between its pixels, at places that are data: RoIAlign, crops and
 * grids. */
#ifndef FV_OPS_SAMPLE_SAMPLE_H
#define FV_OPS_SAMPLE_SAMPLE_H

#include "ops/op.h"
#include "ops/sample/probe.h"

/* For a call that its shape rule has accepted. */
fv_sampler fv_sampler_of(const fv_call *call);

extern const fv_op fv_op_roi_align, fv_op_crop, fv_op_grid_sample;
fv_plan_fn fv_sample_plan_cpu, fv_sample_plan_cuda;

#endif
