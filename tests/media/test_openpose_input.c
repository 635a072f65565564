/* From a JPEG file to the network's input, against OpenPose's own resize. */
#include "pose/openpose/geometry.h"

#include "device/workspace.h"
#include "image/frame.h"
#include "support/golden.h"
#include "support/support.h"

#include <foveal/media.h>

#include <math.h>
#include <stdlib.h>

static fv_picture *read_shared(const char *relative)
{
    fv_error err;
    fv_picture *picture;
    FV_ASSERT_OK(fv_picture_read(fv_test_shared(relative).text, &picture, &err));
    return picture;
}

/* `want` is BGR, for the bottom right `width` x `height` of the input. */
static void check_input(const char *photo, int32_t net_width, int32_t net_height, const float *want,
                        int width, int height)
{
    fv_error err;
    fv_frame frame;
    fv_workspace *workspace;
    fv_picture *picture = read_shared(photo);
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 2);
    FV_ASSERT_OK(fv_workspace_borrow(context, NULL, &workspace, &err));
    FV_ASSERT_OK(fv_frame_from_image(fv_picture_image(picture), &frame, &err));
    const fv_net_fit fit = fv_net_fit_image(frame.width, frame.height, net_width, net_height, 1);
    float *got = calloc(3 * fit.width * fit.height, sizeof *got);
    FV_ASSERT_OK(fv_net_fit_warp(workspace, &frame, &fit, false, got, &err));

    double total = 0, largest = 0;
    for (int y = fit.height - height; y < fit.height; y++) {
        for (int i = 3 * (fit.width - width); i < 3 * fit.width; i++, want++) {
            const double difference = fabs((got[y * 3 * fit.width + i] + 0.5) * 256 - *want);
            total += difference;
            largest = fmax(largest, difference);
        }
    }
    const double mean = total / (3 * width * height);
    if (!(mean < 0.3 && largest <= 8))
        FV_TEST_FAIL("off by %g grey levels on average, and %g at most", mean, largest);
    free(got);
    fv_workspace_give_back(workspace);
    fv_context_free(context);
    fv_picture_free(picture);
}

static void shrinking_matches_openpose(void **state)
{
    (void)state;
    fv_shape shape;
    float *want = fv_golden_array(fv_test_shared("pose/golden/net/small_input.npy").text, &shape);
    assert_int_equal(fv_shape_elements(&shape), 208 * 160 * 3);
    check_input("pose/images/COCO_val2014_000000000192.jpg", 208, 160, want, 208, 160);
    free(want);
}

static void enlarging_and_padding_match_openpose(void **state)
{
    (void)state;
    enum { SIDE = 96, VALUES = 3 * SIDE * SIDE };
    fv_error err;
    uint8_t bgr[VALUES];
    float want[VALUES];
    fv_picture *corner = read_shared("pose/golden/net/photo_536_input_corner.png");
    const fv_image *image = fv_picture_image(corner);
    assert_true(image->width == SIDE && image->height == SIDE);
    FV_ASSERT_OK(fv_image_convert(image, FV_PIXEL_BGR, bgr, 3 * SIDE, &err));
    fv_picture_free(corner);
    for (int i = 0; i < VALUES; i++) want[i] = bgr[i];
    check_input("pose/images/COCO_val2014_000000000536.jpg", -1, 368, want, SIDE, SIDE);
}

FV_TEST_MAIN(cmocka_unit_test(shrinking_matches_openpose),
             cmocka_unit_test(enlarging_and_padding_match_openpose))
