#include "core/arith.h"
#include "core/file.h"
#include "image/frame.h"
#include "support/golden.h"
#include "support/orb_checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct golden {
    fv_context *context;
    bool by_reference;
    const char *name;
    fv_file file;
    fv_image image;
} golden;

/* The caller frees them. The files hold each octave as a float. */
static fv_feature *read_keypoints(const fv_file *file, const char *set, const char *suffix,
                                  size_t *count)
{
    const uint8_t *data = fv_golden_packed(file, set, suffix, count);
    fv_feature *keypoints = calloc(*count + 1, sizeof *keypoints);
    for (size_t i = 0; i < *count; i++) {
        float row[6];
        memcpy(row, data + i * sizeof row, sizeof row);
        keypoints[i] = (fv_feature){row[0], row[1], row[2], row[3], row[4], (int32_t)row[5]};
    }
    return keypoints;
}

static void check_set(const golden *g, const char *set, fv_orb_options options,
                      const fv_image *mask)
{
    fv_error err;
    fv_orb *orb =
        (g->by_reference ? fv_orb_test_reference : fv_orb_test_create)(g->context, &options);
    fv_features *got = fv_features_create();
    size_t count;
    if (strcmp(set, "given") != 0) {
        FV_ASSERT_OK(fv_orb_extract(orb, &g->image, mask, got, &err));
    } else {
        fv_feature *given = read_keypoints(&g->file, set, "in", &count);
        FV_ASSERT_OK(fv_orb_describe(orb, &g->image, given, count, got, &err));
        free(given);
    }
    fv_feature *keypoints = read_keypoints(&g->file, set, "kp", &count);
    const uint8_t *descriptors = fv_golden_packed(&g->file, set, "desc", &count);
    char what[64];
    snprintf(what, sizeof what, "%s, %s", g->name, set);
    assert_true(count > 0);
    fv_check_same_features(fv_list_features(got), (fv_feature_list){count, keypoints, descriptors},
                           what);
    free(keypoints);
    fv_features_free(got);
    fv_orb_free(orb);
}

static void check_usual_sets(const golden *g)
{
    fv_orb_options options = fv_orb_test_defaults();
    check_set(g, "default", options, NULL);
    options.features = 2000;
    check_set(g, "n2000", options, NULL);
    options = (fv_orb_options){.size = sizeof options,
                               .features = 300,
                               .scale_factor = 1.5f,
                               .levels = 5,
                               .edge_threshold = 5,
                               .first_level = 1,
                               .wta_k = 3,
                               .score = FV_ORB_SCORE_FAST,
                               .patch_size = 21,
                               .fast_threshold = 12};
    check_set(g, "odd", options, NULL);
}

static void check_extra_sets(golden *g)
{
    fv_orb_options options = fv_orb_test_defaults();
    fv_image mask = fv_orb_test_blank(g->image.width, g->image.height);
    for (int y = 0; y < mask.height; y++)
        for (int x = 0; x < mask.width; x++)
            ((uint8_t *)mask.planes[0])[y * mask.width + x] = (x / 50 + y / 40) % 3;
    check_set(g, "mask", options, &mask);
    fv_orb_test_image_free(&mask);
    check_set(g, "given", options, NULL);

    options.features = 300;
    options.wta_k = 4;
    check_set(g, "wta4", options, NULL);

    options = fv_orb_test_defaults();
    options.features = 1000;
    options.spread = 1;
    check_set(g, "slam3", options, NULL);

    fv_error err;
    fv_frame frame;
    FV_ASSERT_OK(fv_frame_from_image(&g->image, &frame, &err));
    g->image.row_strides[0] = frame.channels[0].row_stride;
    g->image.width = 609;
    g->image.height = 501;
    check_set(g, "crop", fv_orb_test_defaults(), NULL);
}

static void open_golden(golden *g, const char *name, const char *suffix)
{
    fv_error err;
    char path[64];
    snprintf(path, sizeof path, "orb/golden/%s%s.npz", name, suffix);
    FV_ASSERT_OK(fv_file_map(fv_test_shared(path).text, &g->file, &err));
    g->name = name;
}

void fv_check_orb_goldens(fv_context *context, fv_orb_picture_fn *read, bool by_reference)
{
    static const char *const names[] = {"bikes1", "bikes4", "boat3", "wall1",
                                        "wall3",  "text",   "cat",   "boat1"};
    golden g = {.context = context, .by_reference = by_reference};
    for (size_t i = by_reference ? 6 : 0; i < FV_COUNT_OF(names); i++) {
        char path[64];
        snprintf(path, sizeof path, "orb/images/%s.png", names[i]);
        g.image = *read(fv_test_shared(path).text);
        if (by_reference && i > 6) break;
        open_golden(&g, names[i], "");
        check_usual_sets(&g);
        fv_file_unmap(&g.file);
    }
    open_golden(&g, "boat1", "_extra");
    check_extra_sets(&g);
    fv_file_unmap(&g.file);
}
