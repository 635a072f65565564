/* Gathers and scatters of any type, by whole rows where they can be. */
#include "device/simd.h"
#include "ops/cpu/plan.h"
#include "ops/cpu/walk.h"
#include "ops/index/bytes.h"
#include "ops/index/index.h"
#include "ops/move/move.h"

typedef struct index_plan {
    fv_walk walk;
    fv_lookup lookup;
    fv_kernel copy; /* of a scatter */
} index_plan;

typedef struct index_work {
    const fv_call *call;
    const fv_lookup *lookup;
} index_work;

/* Hands on `count` adjacent elements. */
static inline void transfer(const fv_call *call, int64_t size, int64_t pick, int64_t place,
                            int64_t count)
{
    const fv_view *out = call->output, *updates = &call->inputs[2];
    if (call->op == FV_OP_GATHER) {
        fv_copy_few((char *)out->data + pick * size, (char *)call->inputs[0].data + place * size,
                    count * size);
    } else if (!call->attrs->index.combines) {
        fv_copy_few((char *)out->data + place * size, (char *)updates->data + pick * size,
                    count * size);
    } else if (out->dtype == FV_FLOAT32 && call->attrs->index.combination == FV_ADD) {
        for (int64_t i = 0; i < count; i++)
            ((float *)out->data)[place + i] += ((const float *)updates->data)[pick + i];
    } else {
        for (int64_t i = 0; i < count; i++)
            fv_combine_into(call->attrs->index.combination, out->data, out->dtype, place + i,
                            updates->data, updates->dtype, pick + i);
    }
}

typedef uint32_t __attribute__((may_alias, aligned(1))) four_bytes;

/* Reads at random, so it fetches what follows the row, which is likely to be the next one. */
static void gather_from_row(four_bytes *picks, const four_bytes *row, const int64_t *indices,
                            int64_t count, int64_t length)
{
    enum { LINE_WORDS = 16 };
    for (int64_t first = 0; first < count; first += LINE_WORDS) {
        fv_fetch_soon((uintptr_t)row + (uintptr_t)(length + first) * sizeof *row);
        for (int64_t i = first; i < fv_min(first + LINE_WORDS, count); i++)
            picks[i] = row[indices[i] + (indices[i] < 0 ? length : 0)];
    }
}

/* The commonest copy of single elements: of 4 bytes, each by one index that has been checked. */
static inline void copy_words(const index_work *work, const int64_t at[FV_WALK_ARRAYS],
                              fv_walk_axis columns, bool gathers)
{
    const fv_view *in = work->call->inputs, *out = work->call->output;
    four_bytes *picks = (four_bytes *)(gathers ? out : &in[2])->data + at[FV_PICKS];
    four_bytes *table = (four_bytes *)(gathers ? &in[0] : out)->data + at[FV_TABLE];
    const void *indices = in[1].data;
    const bool wide = in[1].dtype == FV_INT64;
    const int64_t limit = work->lookup->limits[0], step = work->lookup->steps[0];
    if (gathers && wide && step == 1 && columns.strides[FV_INDICES] == 1 &&
        columns.strides[FV_PICKS] == 1 && !columns.strides[FV_TABLE]) {
        gather_from_row(picks, table, (const int64_t *)indices + at[FV_INDICES], columns.size,
                        limit);
        return;
    }
    for (int64_t i = 0; i < columns.size; i++) {
        const int64_t place = at[FV_INDICES] + i * columns.strides[FV_INDICES];
        const int64_t index =
            wide ? ((const int64_t *)indices)[place] : ((const int32_t *)indices)[place];
        four_bytes *pick = picks + i * columns.strides[FV_PICKS];
        four_bytes *entry =
            table + i * columns.strides[FV_TABLE] + (index < 0 ? index + limit : index) * step;
        *(gathers ? pick : entry) = *(gathers ? entry : pick);
    }
}

static bool copies_words(const index_work *work)
{
    const fv_lookup *lookup = work->lookup;
    return fv_dtype_size(work->call->output->dtype) == 4 && !work->call->attrs->index.combines &&
           !lookup->drops_negative && lookup->depth == 1 &&
           (lookup->type == FV_INT64 || lookup->type == FV_INT32);
}

static void visit(const void *argument, const fv_sheet *sheet)
{
    const index_work *work = argument;
    const int64_t size = (int64_t)fv_dtype_size(work->call->output->dtype);
    const int64_t *across = sheet->columns.strides;
    const bool whole = !across[FV_INDICES] && across[FV_PICKS] == 1 && across[FV_TABLE] == 1;
    const int64_t run = whole ? sheet->columns.size : 1;
    const bool by_words = !whole && copies_words(work);
    for (int64_t row = 0; row < sheet->rows.size; row++) {
        int64_t at[FV_WALK_ARRAYS];
        for (int a = 0; a < FV_WALK_ARRAYS; a++)
            at[a] = sheet->offsets[a] + row * sheet->rows.strides[a];
        if (by_words) copy_words(work, at, sheet->columns, work->call->op == FV_OP_GATHER);
        for (int64_t column = 0; !by_words && column < sheet->columns.size; column += run) {
            const int64_t offset = fv_look_up(work->lookup, work->call->inputs[1].data,
                                              at[FV_INDICES] + column * across[FV_INDICES]);
            if (offset >= 0)
                transfer(work->call, size, at[FV_PICKS] + column * across[FV_PICKS],
                         at[FV_TABLE] + column * across[FV_TABLE] + offset, run);
        }
    }
}

/* A scatter's updates go on one thread, in their order. */
static fv_status run_walk(const fv_call *call, const fv_step *step, fv_error *err)
{
    const index_plan *plan = step->state;
    const bool gathers = call->op == FV_OP_GATHER;
    if (!gathers) {
        const fv_call copy = fv_scatter_copy(call);
        FV_TRY(plan->copy.run(
            &copy, &(fv_step){.state = plan->copy.state, .threads = step->threads}, err));
    }
    if (plan->walk.rank)
        fv_walk_run(&plan->walk, gathers ? step->threads : NULL, 1, visit,
                    &(index_work){call, &plan->lookup});
    return FV_OK;
}

fv_status fv_index_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    const fv_indexing g = fv_indexing_of(call);
    index_plan plan = {.lookup = g.lookup};
    if (fv_shape_elements(&g.shape)) fv_walk_add(&plan.walk, (fv_walk_axis){.size = 1});
    for (int i = 0; plan.walk.rank && i < g.shape.rank; i++)
        if (g.shape.dims[i] > 1)
            fv_walk_add(&plan.walk,
                        (fv_walk_axis){g.shape.dims[i],
                                       {g.strides[0][i], g.strides[1][i], g.strides[2][i]}});
    if (call->op == FV_OP_SCATTER) {
        const fv_call copy = fv_scatter_copy(call);
        if (call->inputs[2].dtype != call->output->dtype) return FV_OK;
        FV_TRY(fv_move_plan_cpu(planner, &copy, &plan.copy, err));
    }
    const fv_kernel chosen = {fv_op_of(call->op)->name, run_walk, &plan, 0};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
