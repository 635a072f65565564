/* Indexing and copying, against the references. */
#include "support/pick_checks.h"

#include "core/arith.h"

enum { CASES = 48, MOST_INDICES = 4096 };

/* Rows are often whole packs. */
static fv_case pick_case(fv_random *random, fv_op_kind op, int index, int32_t rank)
{
    const fv_dtype types[] = {FV_FLOAT32, FV_FLOAT32, FV_INT64, FV_UINT8, FV_FLOAT32, FV_INT16};
    fv_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) shape.dims[axis] = fv_random_int(random, 1, 4);
    shape.dims[rank - 1] *= fv_random_int(random, 1, 4);
    fv_case test = {.op = op, .seed = (uint64_t)index, .tolerance = 1e-30};
    test.inputs[0] = fv_random_operand(random, shape);
    test.inputs[0].dtype = types[fv_random_int(random, 0, 5)];
    test.inputs[0].spread = op == FV_OP_SCATTER && test.inputs[0].dtype == FV_FLOAT32 ? 1 : 100;
    test.output_gap = fv_random_gap(random);
    return test;
}

/* Gives the shape of the picks. */
static fv_shape add_indices(fv_random *random, fv_case *test, int32_t *values)
{
    const fv_shape *x = &test->inputs[0].shape;
    fv_index_attrs *attrs = &test->attrs.index;
    const bool tuples = attrs->kind == FV_INDEX_TUPLES;
    attrs->axis = fv_random_int(random, 0, x->rank - 1);
    attrs->batch_axes = tuples ? attrs->axis : fv_random_int(random, 0, attrs->axis);
    const int32_t depth = tuples ? fv_random_int(random, 1, x->rank - attrs->axis) : 1;
    fv_shape indices = *x, picks = *x;
    if (attrs->kind == FV_INDEX_ELEMENTS) {
        attrs->batch_axes = 0;
        indices.dims[0] = fv_random_int(random, 1, (int32_t)x->dims[0]);
        indices.dims[attrs->axis] = fv_random_int(random, 1, 6);
        picks = indices;
    } else {
        indices.rank = attrs->batch_axes;
        picks.rank = attrs->axis;
        for (int32_t more = fv_random_int(random, 0, 2); more; more--)
            picks.dims[picks.rank++] = indices.dims[indices.rank++] = fv_random_int(random, 1, 4);
        if (tuples) indices.dims[indices.rank++] = depth;
        for (int axis = attrs->axis + depth; axis < x->rank; axis++)
            picks.dims[picks.rank++] = x->dims[axis];
    }
    for (int64_t i = 0; i < fv_shape_elements(&indices); i++) {
        const int32_t limit = (int32_t)x->dims[attrs->axis + i % depth];
        values[i] = fv_random_int(random, -limit, limit - 1);
    }
    test->inputs[1] = fv_listed(FV_INT32, indices, values);
    test->inputs[1].gap = fv_random_gap(random);
    return picks;
}

void gather_and_scatter_index_in_every_way(void **state)
{
    const fv_binary_kind combinations[] = {FV_ADD, FV_MULTIPLY, FV_MAXIMUM, FV_SUBTRACT};
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 2 * CASES; i++) {
        int32_t indices[MOST_INDICES];
        fv_case test = pick_case(&random, i % 2 ? FV_OP_SCATTER : FV_OP_GATHER, i, 1 + i / 6 % 4);
        test.attrs.index = (fv_index_attrs){.kind = i % 3,
                                            .wraps = true,
                                            .drops_negative = i % 5 == 0,
                                            .combines = fv_random_int(&random, 0, 1),
                                            .combination = combinations[i / 2 % 4]};
        const fv_shape picks = add_indices(&random, &test, indices);
        if (test.op == FV_OP_SCATTER) {
            test.inputs[2] = test.inputs[0];
            test.inputs[2].shape = i % 7 ? picks : (fv_shape){0};
        }
        fv_check(state, &test);
    }
}

/* Sums of floats depend on their order, and the results must be exact. */
void scatter_takes_repeated_indices_in_order(void **state)
{
    fv_random random = fv_random_seeded(2);
    int64_t indices[2100];
    for (size_t i = 0; i < FV_COUNT_OF(indices); i++) indices[i] = fv_random_int(&random, 0, 9);
    for (int combines = 0; combines < 2; combines++)
        fv_check(state, &(fv_case){.op = FV_OP_SCATTER,
                                   .attrs.index.combines = combines,
                                   .inputs = {{.dtype = FV_FLOAT32, .shape = FV_SHAPE(11, 3)},
                                              fv_listed(FV_INT64, FV_SHAPE(2100), indices),
                                              {.dtype = FV_FLOAT32, .shape = FV_SHAPE(2100, 3)}},
                                   .tolerance = 1e-30});
}

void extend_has_every_border(void **state)
{
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < CASES; i++) {
        const int32_t rank = 1 + i / 4 % 4;
        fv_case test = pick_case(&random, FV_OP_EXTEND, i, rank);
        int32_t amounts[4][2] = {{0}};
        for (int axis = 0; axis < rank - (i % 3 == 0); axis++)
            for (int side = 0; side < 2; side++)
                amounts[axis][side] = fv_random_int(&random, -(test.inputs[0].shape.dims[axis] > 2),
                                                    rank < 3 ? 20 : 3);
        test.attrs.extend = FV_BORDER_EDGE + i % 4;
        test.inputs[1] = fv_listed(FV_INT32, FV_SHAPE(rank, 2), amounts);
        fv_check(state, &test);
    }
}

void expand_reverse_and_blocks_are_copies(void **state)
{
    const fv_op_kind ops[] = {FV_OP_EXPAND,         FV_OP_REVERSE,        FV_OP_PERMUTE,
                              FV_OP_SPACE_TO_DEPTH, FV_OP_SPACE_TO_BATCH, FV_OP_BATCH_TO_SPACE};
    const int32_t lists[][4] = {{2, 3, 1, 20}, {-1, 1}, {1, -1, 0, 2}, {0}, {2, 3}, {3, 2}};
    const int64_t lengths[] = {4, 2, 4, 0, 2, 2};
    fv_random random = fv_random_seeded(4);
    for (int i = 0; i < CASES / 2; i++) {
        fv_case test = pick_case(&random, ops[i % 6], i, 4);
        int64_t *dims = test.inputs[0].shape.dims;
        if (test.op == FV_OP_EXPAND) dims[0] = dims[1] = 1, dims[3] = i % 4 ? 1 : 20;
        if (test.op == FV_OP_BATCH_TO_SPACE) dims[0] *= 6;
        if (i % 6 == 3 || i % 6 == 4) dims[1] *= 2, dims[2] *= 6;
        test.attrs.depth_to_space = (fv_depth_to_space_attrs){2, i % 4 == 1};
        if (lengths[i % 6])
            test.inputs[1] = fv_listed(FV_INT32, FV_SHAPE(lengths[i % 6]), lists[i % 6]);
        fv_check(state, &test);
    }
}

/* Small integers tie often. The longest lanes take several merges on a GPU. */
void top_k_takes_any_axis_and_length(void **state)
{
    const fv_dtype types[] = {FV_FLOAT32, FV_INT8, FV_FLOAT32, FV_UINT32, FV_INT32};
    const int64_t lengths[] = {1023, 1024, 1025, 5000};
    fv_random random = fv_random_seeded(5);
    for (int i = 0; i < CASES / 2; i++) {
        const int32_t rank = 1 + i % 4, axis = fv_random_int(&random, 0, rank - 1);
        fv_case test = pick_case(&random, FV_OP_TOP_K, i, rank);
        int64_t *length = &test.inputs[0].shape.dims[axis];
        *length = i % 4 == 0    ? lengths[i / 4 % 4]
                  : i % 12 == 1 ? 1100
                                : fv_random_int(&random, 1, 40);
        const int32_t k = i == 8 ? 1025 : fv_random_int(&random, 1, (int32_t)fv_min(*length, 30));
        test.inputs[0].dtype = types[i % 5];
        test.inputs[1] = fv_listed(FV_INT32, FV_SHAPE(1), &k);
        test.attrs.top_k = (fv_top_k_attrs){axis - i % 2 * rank, i % 3 == 0, i % 2 ? FV_INT32 : 0};
        fv_check(state, &test);
    }
}

/* Scores tie, one is NaN, and corners come in either order. */
void suppression_keeps_the_same_boxes(void **state)
{
    enum { MOST_BOXES = 150 };
    fv_random random = fv_random_seeded(6);
    for (int i = 0; i < 12; i++) {
        const int32_t images = 1 + (i == 5), classes = 1 + (i % 4 == 1);
        const int32_t n = i == 2 ? MOST_BOXES : fv_random_int(&random, 1, 70),
                      most = i % 3 ? 90 : 4;
        float boxes[2 * MOST_BOXES * 4], scores[4 * MOST_BOXES];
        for (size_t j = 0; j < FV_COUNT_OF(boxes); j++) boxes[j] = fv_random_float(&random, 0, 9);
        for (size_t j = 0; j < FV_COUNT_OF(scores); j++)
            scores[j] = j == 3 ? NAN : (float)fv_random_int(&random, -9, 40) / 40;
        const float overlap = i == 2 ? 0.7f : 0.3f, least = 0.2f;
        fv_case test = {.op = FV_OP_SUPPRESS,
                        .attrs.suppress = {i % 3 == 1, i % 5 == 0, i % 6 == 3},
                        .inputs = {fv_listed(FV_FLOAT32, FV_SHAPE(images, n, 4), boxes),
                                   fv_listed(FV_FLOAT32, FV_SHAPE(images, classes, n), scores),
                                   fv_listed(FV_INT32, FV_SHAPE(1), &most),
                                   fv_listed(FV_FLOAT32, FV_SHAPE(1), &overlap)},
                        .seed = (uint64_t)i};
        if (i % 2) test.inputs[4] = fv_listed(FV_FLOAT32, FV_SHAPE(1), &least);
        test.inputs[0].gap = test.inputs[1].gap = test.output_gap = fv_random_gap(&random);
        fv_check(state, &test);
    }
}
