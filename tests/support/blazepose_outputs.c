#include "pose/blazepose/batch.h"
#include "support/toy_blazepose.h"

enum { IMAGES = 3, HEAT_CELLS = FV_BLAZE_HEAT_SIDE * FV_BLAZE_HEAT_SIDE };

/* In pinned memory, which both the test and the kernels can reach. */
static float *random_floats(fv_context *context, fv_random *random, size_t count, float low,
                            float high)
{
    fv_error err;
    void *memory;
    FV_ASSERT_OK(fv_context_alloc(context, FV_MEMORY_PINNED, count * sizeof(float), &memory, &err));
    float *values = memory;
    for (size_t i = 0; i < count; i++) values[i] = fv_random_float(random, low, high);
    return values;
}

static void read_outputs(fv_workspace *workspace, fv_blaze_role role, fv_blaze_outputs *outputs)
{
    fv_error err;
    FV_ASSERT_OK(fv_workspace_reserve(workspace, FV_SLOT_JOB_PINNED, IMAGES * sizeof(fv_blaze_hits),
                                      &outputs->results, &err));
    FV_ASSERT_OK(fv_blaze_read_outputs(workspace, role, outputs, IMAGES, &err));
    FV_ASSERT_OK(fv_workspace_wait(workspace, &err));
}

static void release(fv_context *context, const fv_blaze_outputs *outputs)
{
    for (int i = 0; i < FV_BLAZE_MAX_FETCHES; i++)
        fv_context_release(context, FV_MEMORY_PINNED, (void *)outputs->fetches[i]);
}

static void check_tile(const fv_blaze_hits *tile, const float *logit, const float *box)
{
    static const int sides[] = {28, 14, 7}, each[] = {2, 2, 6};
    const fv_blaze_hit *hit = tile->hits;
    for (int level = 0; level < 3; level++) {
        const int side = sides[level];
        for (int i = 0; i < side * side * each[level]; i++, logit++, box += FV_BLAZE_BOX_VALUES) {
            if (!(*logit > 0)) continue;
            const int column = i / each[level] % side, row = i / each[level] / side;
            const double x = (column + 0.5) * 224 / side, y = (row + 0.5) * 224 / side;
            assert_float_equal(hit->score, 1 / (1 + expf(-*logit)), 1e-6);
            assert_float_equal(hit->face.x, x + box[0], 1e-4);
            assert_float_equal(hit->face_size.y, box[3], 0);
            assert_float_equal(hit->hips.y, y + box[5], 1e-4);
            assert_float_equal(hit->top.x, x + box[6], 1e-4);
            hit++;
        }
    }
    assert_int_equal(tile->count, hit - tile->hits);
}

static void check_hits(fv_workspace *workspace, fv_random *random)
{
    const size_t anchors = (size_t)IMAGES * FV_BLAZE_ANCHORS;
    float *boxes =
        random_floats(workspace->context, random, anchors * FV_BLAZE_BOX_VALUES, -99, 99);
    float *logits = random_floats(workspace->context, random, anchors, -9, 1);
    for (int anchor = 0; anchor < FV_BLAZE_ANCHORS; anchor++) { /* a tile of none, and one of all */
        logits[anchor] = anchor % 2 ? NAN : -INFINITY;
        logits[FV_BLAZE_ANCHORS + anchor] = 200;
    }
    fv_blaze_outputs outputs = {.fetches = {[FV_BLAZE_BOXES] = boxes, [FV_BLAZE_LOGITS] = logits}};
    read_outputs(workspace, FV_BLAZE_DETECTOR, &outputs);
    for (size_t i = 0; i < IMAGES; i++)
        check_tile((fv_blaze_hits *)outputs.results + i, logits + i * FV_BLAZE_ANCHORS,
                   boxes + i * FV_BLAZE_ANCHORS * FV_BLAZE_BOX_VALUES);
    release(workspace->context, &outputs);
}

/* Gives whether the point should have moved. */
static bool check_landmark(const fv_blaze_landmark *mark, const float *values, const float *heat)
{
    const double column = trunc(values[0] / 4.0), row = trunc(values[1] / 4.0);
    const bool inside = column >= 0 && column < 64 && row >= 0 && row < 64;
    double peak = 0, total = 0, sum_x = 0, sum_y = 0;
    for (int cell = 0; inside && cell < HEAT_CELLS; cell++) {
        const int x = cell % 64, y = cell / 64;
        if (fabs(x - column) > 3 || fabs(y - row) > 3) continue;
        const double weight = 1 / (1 + exp(-(double)heat[cell * FV_BLAZE_ROWS]));
        peak = fmax(peak, weight);
        total += weight;
        sum_x += weight * x * 4;
        sum_y += weight * y * 4;
    }
    const fv_point want = peak >= 0.5 ? (fv_point){(float)(sum_x / total), (float)(sum_y / total)}
                                      : (fv_point){values[0], values[1]};
    assert_float_equal(mark->peak, peak, 1e-6);
    assert_float_equal(mark->at.x, want.x, 1e-3);
    assert_float_equal(mark->at.y, want.y, 1e-3);
    assert_float_equal(mark->visibility, 1 / (1 + expf(-values[3])), 1e-6);
    return peak >= 0.5;
}

static void check_bodies(fv_workspace *workspace, fv_random *random)
{
    fv_context *context = workspace->context;
    const size_t rows = (size_t)IMAGES * FV_BLAZE_ROWS;
    float *points = random_floats(context, random, rows * FV_BLAZE_ROW_VALUES, -20, 276);
    const float *presence = random_floats(context, random, IMAGES, 0, 1);
    const float *heat = random_floats(context, random, rows * HEAT_CELLS, -12, 0.3f);
    points[0] = 1e30f;
    fv_blaze_outputs outputs = {.fetches = {points, presence, heat}};
    read_outputs(workspace, FV_BLAZE_LANDMARKER, &outputs);
    int moved = 0;
    for (size_t i = 0; i < IMAGES; i++) {
        const fv_blaze_body *body = (fv_blaze_body *)outputs.results + i;
        assert_true(body->presence == presence[i]);
        for (size_t row = 0; row < FV_BLAZE_LANDMARKS; row++)
            moved += check_landmark(&body->landmarks[row],
                                    points + (i * FV_BLAZE_ROWS + row) * FV_BLAZE_ROW_VALUES,
                                    heat + i * HEAT_CELLS * FV_BLAZE_ROWS + row);
    }
    assert_in_range(moved, 10, IMAGES * FV_BLAZE_LANDMARKS - 10);
    release(context, &outputs);
}

void fv_check_blazepose_outputs(fv_context *context)
{
    fv_error err;
    fv_workspace *workspace;
    fv_random random = fv_random_seeded(33);
    FV_ASSERT_OK(fv_workspace_borrow(context, NULL, &workspace, &err));
    check_hits(workspace, &random);
    check_bodies(workspace, &random);
    fv_workspace_give_back(workspace);
    fv_context_free(context);
}
