#include "orb/cpu/work.h"

#include "core/error.h"

enum { HARRIS_REACH = 4, FILTER_REACH = 3 };

/* With the usual options, nothing that is read for a keypoint lies outside its level. */
static int32_t margin_for(const fv_orb_tables *tables, int32_t edge)
{
    const int32_t furthest = fv_max(fv_max(tables->reach, tables->radius), HARRIS_REACH);
    return edge >= furthest + FILTER_REACH ? 0 : fv_max(furthest - edge, FILTER_REACH);
}

static fv_orb_plane take_plane(uintptr_t *next, int32_t width, int32_t height, int32_t margin)
{
    /* An odd number of cache lines keeps a column from crowding one set of the cache. */
    const size_t left = fv_orb_padded(margin);
    const size_t stride = (left + fv_orb_padded(width + margin)) | FV_ORB_WIDEST;
    const uintptr_t start =
        (uintptr_t)fv_orb_take(next, stride * (height + 2 * margin) + 2 * FV_ORB_SLACK);
    return (fv_orb_plane){(uint8_t *)(start + FV_ORB_SLACK + margin * stride + left),
                          (ptrdiff_t)stride, width, height};
}

static void lay_out_search(fv_orb_work *work, fv_orb_level_work *own, uintptr_t *next)
{
    const fv_orb_level *level = own->level;
    const bool spread = work->orb->options.spread;
    own->band_rows = spread ? level->grid.cell_height : FV_ORB_BAND_ROWS;
    own->bands = fv_ceil_div(level->height - 2 * level->edge, own->band_rows);
    /* No two corners touch, except across the edge of a cell. */
    own->band_capacity =
        (size_t)(level->width / 2 + level->grid.columns) * (own->band_rows / 2 + 1);
    own->hits = fv_orb_take(next, own->bands * own->band_capacity * sizeof *own->hits);
    own->hit_counts = fv_orb_take(next, own->bands * sizeof *own->hit_counts);
    work->scratch_bytes =
        fv_max(work->scratch_bytes, fv_orb_search_scratch_bytes(level->width, own->band_rows + 2));
}

static void lay_out_level(fv_orb_work *work, int32_t index, bool searches, uintptr_t *next)
{
    const fv_orb_request *request = work->request;
    const fv_orb_level *level = &request->pyramid.levels[index];
    const int32_t width = level->width, height = level->height;
    fv_orb_level_work *own = &work->levels[index];
    *own = (fv_orb_level_work){.level = level};
    if (!searches || level->searched)
        own->margin = margin_for(&work->orb->tables, searches ? level->edge : 0);
    own->image = take_plane(next, width, height, own->margin);
    if (request->masked) own->mask = take_plane(next, width, height, 0);
    if (level->is_image) {
        work->grey = own->image;
        work->grey_mask = own->mask;
    }
    if (searches && !level->searched) return;
    if (searches) lay_out_search(work, own, next);
    if (!request->describes) return;
    own->smoothed = take_plane(next, width, height, own->margin);
    own->strips = fv_ceil_div(width, FV_ORB_STRIP);
    own->strip_bands = fv_ceil_div(height, FV_ORB_STRIP_ROWS);
    own->needed = fv_orb_take(next, sizeof *own->needed * own->strips * own->strip_bands);
}

static size_t lay_out(fv_orb_work *work, bool searches, uintptr_t start)
{
    const fv_frame *frame = &work->request->frame;
    const size_t widest = fv_orb_padded(work->request->pyramid.levels[0].width);
    const size_t workers = fv_threads_count(work->threads);
    uintptr_t next = start;
    work->scratch_bytes = 2 * widest * sizeof(uint16_t);
    for (int32_t l = 0; l < work->count; l++) lay_out_level(work, l, searches, &next);
    if (work->orb->options.first_level >= work->count) {
        work->grey = take_plane(&next, frame->width, frame->height, 0);
        if (work->request->masked)
            work->grey_mask = take_plane(&next, frame->width, frame->height, 0);
    }
    work->resizer = (fv_orb_resizer){0};
    work->resizer.taps = fv_orb_take(&next, widest * sizeof *work->resizer.taps);
    work->resizer.windows = fv_orb_take(&next, widest / 8 * sizeof *work->resizer.windows);
    work->resizer.picks = fv_orb_take(&next, widest * sizeof *work->resizer.picks);
    work->resizer.weights = fv_orb_take(&next, widest * sizeof *work->resizer.weights);
    work->scratch = fv_orb_take(&next, workers * work->scratch_bytes);
    work->tallies = fv_orb_take(&next, workers * work->count * sizeof *work->tallies);
    return next - start;
}

fv_status fv_orb_start_work(fv_orb_work *work, const fv_orb *orb, const fv_orb_request *request,
                            fv_workspace *workspace, bool searches, fv_error *err)
{
    fv_frame frames[2] = {request->frame, request->mask};
    FV_TRY(fv_frames_to_device(workspace, frames, 1 + request->masked, err));
    work->orb = orb;
    work->request = request;
    work->kernels = FV_SIMD_PICK(orb->context->cpu_level, fv_orb_kernels);
    work->workspace = workspace;
    work->threads = orb->context->threads;
    work->count = request->pyramid.count;
    if (!work->count) return FV_OK;
    void *memory;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST, lay_out(work, searches, 0), &memory,
                                err));
    lay_out(work, searches, (uintptr_t)memory);
    return FV_OK;
}
