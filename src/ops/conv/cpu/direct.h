/* Any convolution as a matrix product: pixels by (taps and input channels) by output channels. */
#ifndef FV_OPS_CONV_CPU_DIRECT_H
#define FV_OPS_CONV_CPU_DIRECT_H

#include "ops/conv/cpu/grid.h"
#include "ops/conv/cpu/variants.h"

enum { FV_CACHED_FILTER_FLOATS = 128 * 1024 };

typedef enum fv_direct_reading {
    FV_READ_IN_PLACE,   /* a 1x1 filter that visits every pixel */
    FV_READ_SCALED,     /* likewise, but multiplied by a factor for each channel, into a matrix */
    FV_READ_GATHERED,   /* patches are copied into a matrix */
    FV_READ_INDIRECTLY, /* in place, through a table of pointers */
    FV_READ_BY_RUNS     /* in place, tap by tap, where a tap falls on the image */
} fv_direct_reading;

typedef struct fv_direct_plan {
    const fv_conv_kernels *kernels;
    const fv_dot_kernels *dots; /* if they multiply instead */
    fv_conv_geometry geometry;
    int64_t merged;   /* how many of the filter's groups make one of that geometry */
    fv_panels panels; /* of one group */
    fv_filter filter; /* groups, panels, depth, channels of the panel */
    fv_direct_reading reading;
    int64_t pixels, inputs, depth; /* inputs: the channels of one group */
    /* The depth is added up in passes: of so many filter rows or, with 0, of one tap's channels. */
    int64_t passes, pass_rows, pass_channels;
    int64_t piece_depth; /* of a pass, which a panel takes at a time */
    int64_t run_taps;    /* that one pointer of the table covers */
    int64_t block_pixels;
    bool is_large; /* its result outgrows the cache, unless it is a stage of a chain */
    fv_grid grid;  /* tiles of pixels, by the panels of all groups */
} fv_direct_plan;

static inline bool fv_direct_reads_a_copy(const fv_direct_plan *plan)
{
    return plan->reading == FV_READ_GATHERED || plan->reading == FV_READ_SCALED;
}

/* The first may narrow the panels, and the second needs the blocks. */
void fv_direct_divide(fv_direct_plan *plan, int threads);
void fv_direct_cut_into_tasks(fv_direct_plan *plan, int threads);

void fv_direct_pack(void *packed, const void *argument, fv_threads *threads);

fv_kernel_fn fv_conv_run_direct, fv_conv_run_scaled;

#endif
