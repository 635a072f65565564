/* Runs outputs.h over a batch, on either device. */
#include "pose/blazepose/batch.h"

extern const fv_cuda_module fv_module_blazepose_outputs;

fv_status fv_blaze_read_outputs(fv_workspace *workspace, fv_blaze_role role,
                                const fv_blaze_outputs *outputs, size_t count, fv_error *err)
{
    if (workspace->queue) {
        const bool detects = role == FV_BLAZE_DETECTOR;
        const fv_cuda_kernel kernel = {
            .module = &fv_module_blazepose_outputs,
            .name = detects ? "fv_blaze_find_hits" : "fv_blaze_read_bodies",
            .grid = {(uint32_t)count},
            .block = {detects ? FV_BLAZE_HIT_THREADS : FV_BLAZE_BODY_THREADS}};
        return fv_cuda_launch(workspace->queue, &kernel, outputs, sizeof *outputs, err);
    }
    for (int64_t image = 0; image < (int64_t)count; image++) {
        if (role == FV_BLAZE_DETECTOR) {
            fv_blaze_hits *tile = (fv_blaze_hits *)outputs->results + image;
            tile->count = fv_blaze_collect_hits(outputs, image, 0, FV_BLAZE_ANCHORS, tile->hits);
        } else {
            for (int row = 0; row < FV_BLAZE_LANDMARKS; row++)
                fv_blaze_read_landmark(outputs, image, row);
        }
    }
    return FV_OK;
}
