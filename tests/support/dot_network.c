#include "support/dot_network.h"

#include "core/arith.h"
#include "device/threads.h"
#include "support/grouping_checks.h"
#include "support/image_checks.h"

#include <stdlib.h>
#include <string.h>

enum { NECK = 1, DOTS = 3, PARTS = 18, RIGHT_FIELD = 19 + 12, DOWN_FIELD = 19 + 15 };

static fv_id add_maps(fv_graph *graph, fv_id cells, const fv_dot_design *design)
{
    fv_id filter_id, bias_id;
    const int32_t channels = design->channels;
    float *filter =
        fv_graph_new_constant(graph, FV_FLOAT32, &FV_SHAPE(channels, 1, 1, 3), &filter_id);
    float *bias = fv_graph_new_constant(graph, FV_FLOAT32, &FV_SHAPE(channels), &bias_id);
    for (int colour = 0; colour < DOTS; colour++) {
        filter[(NECK + colour) * 3 + colour] = design->channels_first ? 1 : 1.0f / 256;
        bias[NECK + colour] = design->channels_first ? 0.5f : 0;
    }
    if (channels > DOWN_FIELD) bias[RIGHT_FIELD] = bias[DOWN_FIELD] = 1;
    const fv_attrs attrs = {
        .conv = {.window = {.strides = {1, 1}, .dilations = {1, 1}}, .groups = 1}};
    return FV_NODE(graph, FV_OP_CONV, &attrs, cells, filter_id, bias_id);
}

static fv_graph *make_graph(fv_dot_design design)
{
    if (!design.channels) design.channels = 57;
    const int32_t stride = design.stride ? design.stride : 8;
    const int64_t width = design.width ? design.width : -1;
    const int64_t height = design.height ? design.height : -1;
    const int64_t batch = design.width ? 1 : -1;
    fv_graph *graph = fv_graph_create("dots");
    graph->channels_first = design.channels_first;
    const fv_shape shape = design.channels_first ? FV_SHAPE(batch, 3, height, width)
                                                 : FV_SHAPE(batch, height, width, 3);
    fv_id value = fv_graph_input(graph, "image", strlen("image"), FV_FLOAT32, &shape);
    if (design.channels_first) value = fv_graph_to_channels_last(graph, value);
    const fv_attrs pool = {.pool = {.window = {.strides = {stride, stride}, .dilations = {1, 1}},
                                    .size = {stride, stride},
                                    .average = true}};
    value = add_maps(graph, FV_NODE(graph, FV_OP_POOL, &pool, value), &design);
    if (design.channels_first) value = fv_graph_to_channels_first(graph, value);
    fv_graph_output(graph, value, "maps", strlen("maps"));
    return graph;
}

fv_pose_setup fv_dot_setup(fv_context *context, fv_dot_design design)
{
    fv_pose_setup setup = {.context = context, .graphs = {make_graph(design)}};
    fv_pose_options_init(&setup.options, sizeof setup.options);
    setup.options.precision = FV_PRECISION_FLOAT32;
    return setup;
}

static void *open_model(const fv_pose_setup *setup)
{
    fv_error err;
    void *model;
    fv_skeleton skeleton;
    FV_ASSERT_OK(fv_openpose_method()->open(setup, &model, &skeleton, &err));
    assert_int_equal(skeleton, FV_SKELETON_COCO18);
    return model;
}

static void close_model(fv_pose_setup *setup, void *model)
{
    fv_openpose_method()->free(model);
    fv_graph_free(setup->graphs[0]);
}

static void detect(const fv_pose_setup *setup, const void *model, const fv_image *image,
                   void *video, fv_people *people)
{
    fv_error err;
    fv_workspace *workspace;
    fv_people_reset(people, FV_SKELETON_COCO18);
    FV_ASSERT_OK(fv_workspace_borrow(setup->context, NULL, &workspace, &err));
    fv_pose_call call = {0};
    FV_ASSERT_OK(fv_pose_call_begin(workspace, image, &call, &err));
    FV_ASSERT_OK(fv_openpose_method()->detect(model, &call, video, people, &err));
    fv_workspace_give_back(workspace);
}

/* Of two people, in hundredths of the picture's shorter side. The first is the brighter. */
static const float dots[2][DOTS][2] = {{{15, 14}, {41, 14}, {41, 43}},
                                       {{58, 55}, {84, 55}, {84, 83}}};

static uint8_t *draw_dots(int32_t width, int32_t height)
{
    const float unit = (float)fv_min(width, height) / 100;
    uint8_t *bgr = malloc((size_t)width * height * DOTS);
    for (int i = 0; i < width * height * DOTS; i++) {
        const int colour = i % DOTS, x = i / DOTS % width, y = i / DOTS / width;
        float value = 0;
        for (int person = 0; person < 2; person++) {
            const float dx = (float)x / unit - dots[person][colour][0];
            const float dy = (float)y / unit - dots[person][colour][1];
            value += (person ? 200.0f : 250.0f) * expf(-(dx * dx + dy * dy) / 120);
        }
        bgr[i] = (uint8_t)value;
    }
    return bgr;
}

static void check_dots(const fv_people *people, float unit)
{
    assert_int_equal(fv_people_count(people), 2);
    for (int person = 0; person < 2; person++) {
        const fv_keypoint *points = fv_people_keypoints(people, person);
        for (int part = 0; part < PARTS; part++) {
            const bool drawn = part >= NECK && part < NECK + DOTS;
            assert_float_equal(points[part].score, drawn ? (person ? 0.75f : 0.94f) : 0, 0.04f);
            if (!drawn) continue;
            /* OpenPose adds half a pixel, and its peaks lean towards whole pixels of the maps. */
            assert_float_equal((points[part].x - 0.5f) / unit, dots[person][part - NECK][0], 1.1f);
            assert_float_equal((points[part].y - 0.5f) / unit, dots[person][part - NECK][1], 1.1f);
        }
    }
}

void fv_check_dots_are_found(fv_context *context)
{
    static const fv_dot_design designs[] = {
        {0}, {.channels_first = true}, {.channels_first = true, .width = 288, .height = 176}};
    static const int32_t sizes[][2] = {{500, 300}, {100, 110}, {256, 176}};
    fv_people *people = fv_people_create();
    for (size_t i = 0; i < FV_COUNT_OF(designs); i++) {
        fv_pose_setup setup = fv_dot_setup(context, designs[i]);
        setup.options.net_height = 176;
        void *model = open_model(&setup);
        for (size_t j = 0; j < FV_COUNT_OF(sizes); j++) {
            const int32_t width = sizes[j][0], height = sizes[j][1];
            uint8_t *bgr = draw_dots(width, height);
            detect(&setup, model, &(fv_image){width, height, FV_PIXEL_BGR, .planes = {bgr}}, NULL,
                   people);
            check_dots(people, (float)fv_min(width, height) / 100);
            assert_null(fv_people_maps(people, NULL));
            free(bgr);
        }
        close_model(&setup, model);
    }
    fv_people_free(people);
}

enum { CAMERAS = 7, FRAMES = 4 };

typedef struct camera {
    pthread_t thread;
    const fv_pose_setup *setup;
    const void *model;
    fv_image image;
    fv_people *found[FRAMES];
} camera;

static void *watch(void *argument)
{
    camera *c = argument;
    for (int i = 0; i < FRAMES; i++)
        detect(c->setup, c->model, &c->image, NULL, c->found[i] = fv_people_create());
    return NULL;
}

/* The cameras' pictures all differ, and come to inputs of two widths at each of two scales. */
void fv_check_batches_keep_frames_apart(fv_context *context)
{
    fv_pose_setup setup = fv_dot_setup(context, (fv_dot_design){.channels_first = true});
    setup.options.net_height = 128;
    setup.options.scales = 2;
    void *alone = open_model(&setup);
    setup.options.batch = 3;
    void *batched = open_model(&setup);
    camera cameras[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        const int32_t height = 60 + 8 * i, width = i % 3 ? height : height * 3 / 2;
        const fv_image image = {width, height, FV_PIXEL_BGR, .planes = {draw_dots(width, height)}};
        cameras[i] = (camera){.setup = &setup, .model = batched, .image = image};
    }
    for (camera *c = cameras; c < cameras + CAMERAS; c++)
        assert_true(fv_thread_start(&c->thread, watch, c));
    for (camera *c = cameras; c < cameras + CAMERAS; c++) pthread_join(c->thread, NULL);
    fv_people *want = fv_people_create();
    for (camera *c = cameras; c < cameras + CAMERAS; c++) {
        detect(&setup, alone, &c->image, NULL, want);
        assert_int_equal(fv_people_count(want), 2);
        for (int i = 0; i < FRAMES; i++) {
            fv_check_same_people(c->found[i], want);
            fv_people_free(c->found[i]);
        }
        free((void *)c->image.planes[0]);
    }
    fv_people_free(want);
    fv_openpose_method()->free(alone);
    close_model(&setup, batched);
}

static void check_thin_images(const fv_pose_setup *setup, const void *model, fv_people *people)
{
    static const struct {
        int32_t width, height;
        bool video;
        int32_t net_width;
    } cases[] = {
        {1, 1, false, 32}, {3000, 1, false, 64}, {3000, 1, true, 4096}, {1, 3000, false, 16}};
    uint8_t white[3000];
    memset(white, 255, sizeof white);
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++) {
        const fv_image image = {cases[i].width, cases[i].height, FV_PIXEL_GREY, .planes = {white}};
        detect(setup, model, &image, cases[i].video ? white : NULL, people);
        int32_t dims[3];
        const float *maps = fv_people_maps(people, dims);
        assert_memory_equal(dims, ((const int32_t[]){57, 32, cases[i].net_width}), sizeof dims);
        const float *neck = maps + NECK * dims[1] * dims[2];
        assert_true(neck[0] > 0.01f);
        assert_true(neck[dims[1] * dims[2] - 1] <= 0);
    }
}

void fv_check_any_image_works(fv_context *context)
{
    fv_pose_setup setup = fv_dot_setup(context, (fv_dot_design){.channels_first = true});
    setup.options.net_height = 32;
    setup.options.keep_maps = setup.options.maximize_positives = 1;
    void *model = open_model(&setup);
    fv_people *got = fv_people_create(), *want = fv_people_create();
    fv_random random = fv_random_seeded(6);
    size_t found = 0;
    for (int round = 0; round < 6 * FV_PIXEL_GREY16; round++) {
        fv_test_image test = fv_test_image_create(&random, round % FV_PIXEL_GREY16 + 1);
        const fv_image packed = {test.image.width, test.image.height, FV_PIXEL_RGB,
                                 .planes = {test.rgb}};
        detect(&setup, model, &test.image, NULL, got);
        detect(&setup, model, &packed, NULL, want);
        fv_check_same_people(got, want);
        found += fv_people_count(got);
        fv_test_image_free(&test);
    }
    assert_true(found > 0);
    check_thin_images(&setup, model, got);
    fv_people_free(got);
    fv_people_free(want);
    close_model(&setup, model);
}
