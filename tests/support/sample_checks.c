/* RoIAlign, crops, grids and the rarer resizes, against the references. */
#include "core/arith.h"
#include "support/pick_checks.h"

enum { CASES = 60, BOXES = 5, PLACES = 2 * 27 * 3 };

static fv_case sample_case(fv_random *random, fv_op_kind op, int index, int32_t rank)
{
    const int64_t channels[] = {1, 3, 8, 21, 72};
    fv_shape shape = {rank, {2}};
    for (int axis = 1; axis < rank; axis++) shape.dims[axis] = fv_random_int(random, 1, 7);
    shape.dims[rank - 1] = channels[index % 5];
    fv_case test = {
        .op = op, .seed = (uint64_t)index, .inputs = {fv_random_operand(random, shape)}};
    test.output_gap = fv_random_gap(random);
    return test;
}

void sampling_has_every_mode_and_survives_absurd_places(void **state)
{
    const fv_op_kind ops[] = {FV_OP_ROI_ALIGN, FV_OP_CROP, FV_OP_GRID_SAMPLE};
    const fv_interpolation modes[] = {FV_LINEAR, FV_NEAREST_HALF_UP, FV_CUBIC};
    const float absurd[] = {NAN, INFINITY, -INFINITY, 3e38f, -1e9f, 1e6f};
    const int32_t owners[BOXES] = {1, 0, 0, 1, 1};
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < CASES; i++) {
        const fv_op_kind op = ops[i % 3];
        const int32_t rank = op == FV_OP_GRID_SAMPLE ? 3 + i / 3 % 3 : 4;
        fv_case test = sample_case(&random, op, i, rank);
        float places[PLACES];
        for (int j = 0; j < PLACES; j++)
            places[j] = op == FV_OP_ROI_ALIGN ? fv_random_float(&random, -4, 16)
                        : op == FV_OP_CROP    ? fv_random_float(&random, -0.1f, 1.1f)
                                              : fv_random_float(&random, -2, 2);
        places[i % 4] = absurd[i / 3 % 6];
        test.attrs.sample =
            (fv_sample_attrs){.scale = 0.5f,
                              .samples = i % 2 ? 0 : fv_random_int(&random, 1, 3),
                              .maximum = !fv_random_int(&random, 0, 3),
                              .aligned = fv_random_int(&random, 0, 1),
                              .interpolation = modes[fv_random_int(&random, 0, i % 3)],
                              .border = fv_random_int(&random, FV_BORDER_ZEROS, FV_BORDER_REFLECT),
                              .outside = 0.25f};
        const int32_t size[] = {fv_random_int(&random, 1, 4), fv_random_int(&random, 1, 4)};
        fv_shape grid = {rank, {2, 3, 3, 3}};
        grid.dims[rank - 1] = rank - 2;
        test.inputs[1] =
            fv_listed(FV_FLOAT32, op == FV_OP_GRID_SAMPLE ? grid : FV_SHAPE(BOXES, 4), places);
        test.inputs[1].gap = fv_random_gap(&random);
        if (op != FV_OP_GRID_SAMPLE) {
            test.inputs[2] = fv_listed(FV_INT32, FV_SHAPE(BOXES), owners);
            test.inputs[3] = fv_listed(FV_INT32, FV_SHAPE(2), size);
        }
        fv_check(state, &test);
    }
}

void resize_has_every_mode_along_any_axes(void **state)
{
    const fv_interpolation modes[] = {FV_LINEAR, FV_CUBIC, FV_NEAREST_HALF_DOWN, FV_CUBIC, FV_AREA};
    const float region[] = {0.13f, -0.21f, 0.43f, 0.33f, 0.83f, 1.13f, 0.93f, 0.71f};
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < CASES; i++) {
        const int32_t rank = 2 + i % 3;
        fv_case test = sample_case(&random, FV_OP_RESIZE, i / 5, rank);
        int32_t sizes[4];
        for (int axis = 0; axis < rank; axis++)
            sizes[axis] = fv_random_int(&random, 0, 2) ? fv_random_int(&random, 1, 9)
                                                       : (int32_t)test.inputs[0].shape.dims[axis];
        test.attrs.resize = (fv_resize_attrs){.sampling = i % 5 == 4 ? FV_SAMPLE_ASYMMETRIC : i % 7,
                                              .interpolation = modes[i % 5],
                                              .cubic_a = -0.6f,
                                              .outside = 0.5f,
                                              .every_axis = true,
                                              .antialias = fv_random_int(&random, 0, 1),
                                              .excludes_outside = fv_random_int(&random, 0, 1)};
        test.inputs[1] = fv_listed(FV_INT32, FV_SHAPE(rank), sizes);
        test.inputs[3] = fv_listed(FV_FLOAT32, FV_SHAPE(2 * (int64_t)rank), region);
        fv_check(state, &test);
    }
    const int32_t sides[] = {7, 3};
    fv_check(state, &(fv_case){.op = FV_OP_RESIZE,
                               .attrs.resize.interpolation = FV_NEAREST_FLOOR,
                               .inputs = {{FV_INT32, FV_SHAPE(1, 5, 9, 4), .spread = 1e7f},
                                          fv_listed(FV_INT32, FV_SHAPE(2), sides)},
                               .tolerance = 1e-30});
}
