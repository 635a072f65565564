/* Convolution by Winograd's method. A 3x3 filter takes a quarter of the multiplications and four
 * times the memory; a 7x7 one a third, and 1.3 times. Inputs are transformed tile by tile,
 * multiplied in one matrix product for each point, and transformed back.
 *
 * A task takes one block of tiles through all three stages, so that what lies between them stays
 * near its core. Every block reads the whole filter, so blocks must not be small: where there are
 * too few for the threads, several tasks transform the same block and divide the filter.
 *
 * Wide groups are convolved one by one. Narrow ones, as in a ResNeXt, are joined into bands of
 * whole vectors, with zeros for the weights between them. A slice of outputs then needs the same
 * slice of inputs alone. */
#ifndef FV_OPS_CONV_CPU_WINOGRAD_H
#define FV_OPS_CONV_CPU_WINOGRAD_H

#include "ops/conv/cpu/grid.h"
#include "ops/conv/cpu/variants.h"

enum { FV_LINE_FLOATS = 16 };

typedef struct fv_winograd_plan {
    const fv_conv_kernels *kernels;
    const fv_dot_kernels *dots; /* if they multiply instead */
    const fv_winograd_kernels *form;
    fv_conv_geometry geometry;
    bool has_bands, has_stages;
    int64_t groups;   /* that are convolved one by one */
    fv_panels panels; /* of one of those */
    fv_filter filter; /* groups, slices, points, panels of the slice, depth, panel's channels */
    int64_t depth;    /* the input channels of a group, or of a band */
    int64_t slices, slice_panels; /* a slice is multiplied before it is transformed back */
    int64_t tiles, unit;
    fv_grid grid;                      /* units of tiles, by the slices of all groups */
    fv_tile_matrices inputs, products; /* of one block, without data */
    int64_t input_floats, scratch_floats;
} fv_winograd_plan;

/* Within a group, and with the padding. */
static inline fv_span fv_winograd_slice(const fv_winograd_plan *plan, int64_t slice)
{
    const int64_t width = plan->slice_panels * plan->panels.width;
    return (fv_span){slice * width, fv_min((slice + 1) * width, plan->panels.padded_channels)};
}

/* Of the packed filter, before a channel that starts a slice. */
static inline int64_t fv_winograd_floats(const fv_winograd_plan *plan, int64_t group,
                                         int64_t channel)
{
    return (group * plan->panels.padded_channels + channel) * plan->form->points *
           fv_panel_rows(plan->dots, plan->depth);
}

fv_kernel_fn fv_conv_run_winograd, fv_conv_run_winograd_stages;
void fv_winograd_pack(void *packed, const void *argument, fv_threads *threads);

#endif
