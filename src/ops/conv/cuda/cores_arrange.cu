/* Packs a filter that is computed during the run, as cores_filter.c packs a constant one.
 * Launch: a thread for each packed number. */
#include "ops/conv/cuda/cores_args.h"
#include "ops/cuda/packs.cuh"

FV_OP_KERNEL(fv_arrange_filter, fv_arrange_args)
{
    fv_release_next();
    uint32_t y = fv_thread_number();
    const int output = fv_split(y, args.padded_outputs), group = fv_split(y, args.groups);
    const int input = fv_split(y, args.padded_inputs), x = fv_split(y, args.taps_across);
    const int64_t at = (group * args.outputs + output) * args.output_step + y * args.down_step +
                       x * args.across_step + input * args.input_step;
    fv_wait_for_previous();
    if (fv_thread_number() >= args.count) return;
    const bool exists = output < args.outputs && input < args.inputs;
    args.packed[fv_thread_number()] = exists ? fv_load<1>(args.filter, at).v[0] : 0.0f;
}
