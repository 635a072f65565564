/* What libFuzzer calls, for camera files. */
#include "media/rig/cameras.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fv_camera camera;
    double ray[2];
    if (fv_camera_parse((const char *)data, size, &camera, NULL) == FV_OK)
        fv_camera_undistort(&camera, (const double[]){100, 100}, ray);
    return 0;
}
