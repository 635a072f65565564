/* Runs a convolution in bfloat16. In each pass a task rounds its piece, and sweeps its blocks with
 * a few panels at a time, while the next few are fetched. */
#include "ops/conv/amx/plan.h"

typedef struct conv_work {
    const fv_amx_plan *plan;
    fv_patches in;
    fv_conv_output out;
    const fv_step *step;
} conv_work;

typedef struct task {
    const conv_work *work;
    fv_amx_piece piece;
    fv_span panels;
    int64_t image_strips, strips;
    uint16_t *rounded;
    float *sums;
    int64_t *pixels; /* for each row of each strip */
} task;

/* Takes the lowest digit of a task's number. */
static fv_span next_part(int64_t *number, int64_t whole, int64_t size)
{
    const int64_t parts = fv_ceil_div(whole, size), first = *number % parts * size;
    *number /= parts;
    return (fv_span){first, fv_min(first + size, whole)};
}

static task task_at(const conv_work *work, int64_t number, char *scratch)
{
    const fv_amx_plan *plan = work->plan;
    const fv_span panels = next_part(&number, plan->panels, plan->task_panels);
    const int64_t group = next_part(&number, plan->geometry.groups, 1).first;
    const fv_span x = next_part(&number, plan->whole.columns, plan->piece.columns);
    const fv_span y = next_part(&number, plan->whole.rows, plan->piece.rows);
    const fv_span n = next_part(&number, plan->whole.images, plan->piece.images);
    const fv_amx_extent size = {n.end - n.first, y.end - y.first, x.end - x.first};
    const int64_t strips = fv_amx_strips(plan, &size);
    return (task){work,
                  {group, {n.first, y.first, x.first}, size},
                  panels,
                  strips,
                  strips * size.images,
                  (uint16_t *)scratch,
                  (float *)(scratch + plan->sums_offset),
                  (int64_t *)(scratch + plan->pixels_offset)};
}

/* Within the piece. */
static fv_amx_extent start_of_strip(const task *t, int64_t strip)
{
    const fv_amx_plan *plan = t->work->plan;
    const int64_t image = strip / t->image_strips, index = strip % t->image_strips;
    if (!plan->pools) {
        const int64_t row = index * FV_AMX_STRIP, step = fv_amx_row_step(plan);
        return (fv_amx_extent){image, row / step, row % step};
    }
    const int64_t across = fv_ceil_div(t->piece.size.columns, FV_AMX_STRIP);
    return (fv_amx_extent){image, index / 2 / across * 2 + index % 2,
                           index / 2 % across * FV_AMX_STRIP};
}

static void find_pixels(const task *t)
{
    const fv_amx_plan *plan = t->work->plan;
    const fv_amx_extent first = t->piece.first, size = t->piece.size;
    const int64_t step = plan->pools ? INT64_MAX : fv_amx_row_step(plan);
    const int halves = plan->pools;
    const int64_t width = plan->whole.columns >> halves;
    int64_t *pixel = t->pixels;
    for (int64_t strip = 0; strip < t->strips; strip++) {
        fv_amx_extent at = start_of_strip(t, strip);
        const int64_t top = (first.images + at.images) * plan->whole.rows + first.rows;
        for (int i = 0; i < FV_AMX_STRIP; i++) {
            *pixel++ =
                at.rows < size.rows && at.columns < size.columns
                    ? ((top + at.rows) >> halves) * width + ((first.columns + at.columns) >> halves)
                    : -1;
            if (++at.columns == step) at.columns = 0, at.rows++;
        }
    }
}

static void aim_at_strips(const task *t, int64_t strip, fv_amx_block *block)
{
    const fv_amx_plan *plan = t->work->plan;
    const int64_t count = fv_min(t->strips - strip, 2);
    for (int64_t i = 0; i < count; i++) {
        const fv_amx_extent at = start_of_strip(t, strip + i);
        block->strips[i] =
            t->rounded + plan->pitch * (at.images * fv_amx_image_step(plan) +
                                        at.rows * fv_amx_row_step(plan) + at.columns);
    }
    block->rows = (int)count * FV_AMX_STRIP;
    while (!plan->pools && block->rows && t->pixels[strip * FV_AMX_STRIP + block->rows - 1] < 0)
        block->rows--;
}

static const uint16_t *weights_of(const task *t, int64_t panel, int64_t chunk)
{
    const fv_amx_plan *plan = t->work->plan;
    return plan->filter + ((t->piece.group * plan->panels + panel) * plan->chunks + chunk) *
                              plan->taps * FV_AMX_SQUARE;
}

/* While a panel meets the blocks, each fetches a share of the one that will take its place. */
static void look_ahead(const task *t, int64_t panel, fv_span chunks, int64_t index,
                       fv_amx_block *block)
{
    const fv_amx_plan *plan = t->work->plan;
    int64_t next = panel + plan->sweep_panels, chunk = chunks.first;
    if (next >= t->panels.end) {
        next = t->panels.first + (panel - t->panels.first) % plan->sweep_panels;
        chunk = chunks.end;
    }
    const int64_t lines = fv_ceil_div(FV_AMX_SIDE, (t->strips + 1) / 2), done = index * lines;
    block->later_lines = chunk < plan->chunks ? fv_clamp(FV_AMX_SIDE - done, 0, lines) : 0;
    if (block->later_lines)
        block->later = weights_of(t, next, chunk) + done * block->chunks * plan->taps * FV_AMX_SIDE;
}

static void fetch_results(const fv_conv_output *out, const int64_t *pixels, int rows)
{
    for (int i = 0; i < rows; i++) {
        if (pixels[i] < 0) continue;
        const uintptr_t row = (uintptr_t)(out->images + pixels[i] * out->pitch);
        fv_fetch_soon(row);
        fv_fetch_soon(row + FV_AMX_STRIP * sizeof(float));
    }
}

static void sweep(const task *t, fv_span panels, fv_span chunks)
{
    const fv_amx_plan *plan = t->work->plan;
    const bool is_last = chunks.end == plan->chunks;
    fv_amx_block block = {.pitch = plan->pitch,
                          .chunks = chunks.end - chunks.first,
                          .taps = plan->taps,
                          .tap_offsets = plan->tap_offsets,
                          .sums = t->sums,
                          .resumes = chunks.first > 0};
    for (int64_t index = 0; 2 * index < t->strips; index++) {
        const int64_t *pixels = t->pixels + index * FV_AMX_SIDE;
        aim_at_strips(t, 2 * index, &block);
        for (int64_t p = panels.first; p < panels.end; p++) {
            const fv_conv_output out = fv_conv_output_from(
                &t->work->out, 0, t->piece.group * plan->outputs + p * FV_AMX_SIDE);
            block.columns = (int)fv_min(plan->outputs - p * FV_AMX_SIDE, FV_AMX_SIDE);
            block.panel = weights_of(t, p, chunks.first);
            if (plan->pass_chunks < plan->chunks)
                block.sums =
                    t->sums + (index * plan->task_panels + p - t->panels.first) * FV_AMX_SQUARE;
            look_ahead(t, p, chunks, index, &block);
            if (is_last) fetch_results(&out, pixels, block.rows);
            plan->kernels->multiply(&block);
            if (is_last) plan->kernels->finish(&block, pixels, &out);
        }
    }
}

static void convolve_piece(const conv_work *work, int64_t number, float *scratch)
{
    const task t = task_at(work, number, (char *)scratch);
    const fv_amx_plan *plan = t.work->plan;
    find_pixels(&t);
    plan->kernels->begin();
    for (int64_t first = 0; first < plan->chunks; first += plan->pass_chunks) {
        const fv_span chunks = {first, fv_min(first + plan->pass_chunks, plan->chunks)};
        fv_amx_round_piece(plan, &work->in, &t.piece, chunks, t.rounded);
        for (int64_t p = t.panels.first; p < t.panels.end; p += plan->sweep_panels)
            sweep(&t, (fv_span){p, fv_min(p + plan->sweep_panels, t.panels.end)}, chunks);
    }
    plan->kernels->end();
}

static void run_task(const void *argument, int64_t number, int worker)
{
    const conv_work *work = argument;
    convolve_piece(work, number, fv_thread_scratch(work->step, worker));
}

void fv_conv_stage_amx(const void *state, const fv_patches *in, const fv_conv_output *out,
                       float *scratch, int worker)
{
    (void)worker;
    fv_amx_plan band = *(const fv_amx_plan *)state;
    band.geometry.y = in->y;
    band.whole = band.shifts ? (fv_amx_extent){1, in->y.out, in->x.out}
                             : (fv_amx_extent){1, 1, (int64_t)in->y.out * in->x.out};
    const conv_work work = {&band, *in, *out, NULL};
    for (int64_t number = 0; number < fv_amx_tasks(&band); number++)
        convolve_piece(&work, number, scratch);
}

fv_status fv_conv_run_amx(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const fv_amx_plan *plan = step->state;
    const conv_work work = {plan, fv_conv_patches_of(call, &plan->geometry),
                            fv_conv_output_of(call), step};
    fv_parallel_for(step->threads, fv_amx_tasks(work.plan), run_task, &work);
    return FV_OK;
}
