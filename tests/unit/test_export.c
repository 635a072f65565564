/* What only a program that embeds the library can meet. The formats are tested with their real
 * readers, in test_cli_orb.py and test_cli_match.py. */
#include "support/support.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void numbers_keep_their_point_and_the_caller_its_locale(void **state)
{
    (void)state;
    const fv_export_image image = {.keypoints = &(fv_feature){.x = 1.25f, .size = 3}, .count = 1};
    fv_error err;
    fv_test_use_decimal_commas();
    for (fv_export_format format = FV_EXPORT_YAML; format <= FV_EXPORT_COLMAP; format++) {
        char *text;
        FV_ASSERT_OK(fv_export_features(format, &image, &text, &err));
        assert_non_null(strstr(text, format == FV_EXPORT_COLMAP ? "1.75 0.5 1.5 0" : "1.25"));
        fv_export_free(text);
    }
    assert_true(strtof("0,25", NULL) == 0.25f);
    setlocale(LC_NUMERIC, "C");
}

static void what_no_reader_would_take_is_refused(void **state)
{
    (void)state;
    const fv_feature points[] = {{.x = 1}, {.angle = NAN}};
    const fv_export_image images[] = {{points, .count = 1, .name = "a.jpg"}, {points, .count = 1}};
    fv_error err;
    char *text;
    FV_ASSERT_FAILS(fv_export_features(0, images, &text, &err), FV_ERR_ARGUMENT, "format 0");
    FV_ASSERT_FAILS(
        fv_export_features(FV_EXPORT_JSON, &(fv_export_image){points, .count = 2}, &text, &err),
        FV_ERR_ARGUMENT, "Keypoint 1");
    FV_ASSERT_FAILS(
        fv_export_features(FV_EXPORT_JSON, &(fv_export_image){.reserved[7] = 1}, &text, &err),
        FV_ERR_ARGUMENT, "reserved");
    const fv_match strays[] = {{.query = -1}, {.train = 1}};
    for (int i = 0; i < 2; i++)
        FV_ASSERT_FAILS(fv_export_matches(FV_EXPORT_XML, images, &strays[i], 1, &text, &err),
                        FV_ERR_ARGUMENT, "the images have 1 and 1");
    FV_ASSERT_FAILS(fv_export_matches(FV_EXPORT_COLMAP, images, NULL, 0, &text, &err),
                    FV_ERR_ARGUMENT, "name of each image");
    assert_null(text);
}

FV_TEST_MAIN(cmocka_unit_test(numbers_keep_their_point_and_the_caller_its_locale),
             cmocka_unit_test(what_no_reader_would_take_is_refused))
