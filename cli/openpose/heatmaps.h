/* The file of --write_heatmaps. */
#ifndef CLI_OPENPOSE_HEATMAPS_H
#define CLI_OPENPOSE_HEATMAPS_H

#include "openpose/findings.h"

#include <stdio.h>

fv_status op_heatmaps_write(const op_settings *settings, const char *name, int view,
                            const op_findings *findings, fv_error *err);

/* The channels, height and width of the chosen maps, and their values. */
void op_heatmaps_measure(const op_settings *settings, const op_findings *findings, int32_t dims[3]);
void op_heatmaps_put(const op_settings *settings, const op_findings *findings, FILE *to);

/* Any values of parts' maps, in the range of --heatmaps_scale. */
void op_heatmaps_put_heat(const op_settings *settings, const float *values, size_t count, FILE *to);

#endif
