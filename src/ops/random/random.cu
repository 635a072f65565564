/* Launch: a thread for each group. */
#include "ops/cuda/packs.cuh"
#include "ops/random/philox.h"

FV_OP_KERNEL(fv_random_groups, fv_random_args)
{
    fv_release_next();
    fv_wait_for_previous();
    if (fv_thread_number() < args.groups) fv_random_write_group(&args, fv_thread_number());
}
