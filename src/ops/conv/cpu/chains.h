/* The two ways to run a chain. Each gives its overwork: the work of the busiest thread over an even
 * share of the separate layers', or infinity for a chain that does not suit it. */
#ifndef FV_OPS_CONV_CPU_CHAINS_H
#define FV_OPS_CONV_CPU_CHAINS_H

#include "ops/conv/chain.h"

double fv_bands_overwork(const fv_planner *planner, const fv_call *call);
double fv_slices_overwork(const fv_planner *planner, const fv_call *chain);
fv_plan_fn fv_conv_plan_bands, fv_conv_plan_slices;

#endif
