#include "image/grey.h"
#include "orb/cpu/work.h"

#include <string.h>

enum { TASK_PIXELS = 1 << 16 };

/* One plane to fill: from `frame`, or else by the work's resizer. */
typedef struct filling {
    const fv_orb_work *work;
    const fv_frame *frame;
    const fv_orb_plane *to;
    uint8_t lowest; /* if not 0, the plane is made binary */
    int32_t task_rows;
} filling;

static void fill_rows(const void *opaque, int64_t task, int worker)
{
    const filling *f = opaque;
    const fv_orb_kernels *kernels = f->work->kernels;
    const int32_t top = task * f->task_rows, bottom = fv_min(top + f->task_rows, f->to->height);
    if (!f->frame) kernels->resize(&f->work->resizer, top, bottom, fv_orb_scratch(f->work, worker));
    for (int32_t y = top; y < bottom; y++) {
        uint8_t *row = fv_orb_at(f->to, 0, y);
        if (f->frame) FV_SIMD_PICK(f->work->orb->context->cpu_level, fv_grey_row)(f->frame, y, row);
        if (f->lowest) kernels->binarise_row(row, f->to->width, f->lowest);
    }
}

static void fill(const fv_orb_work *work, const fv_frame *frame, const fv_orb_plane *to,
                 uint8_t lowest)
{
    const filling f = {work, frame, to, lowest, fv_max(TASK_PIXELS / to->width, 16)};
    fv_parallel_for(work->threads, fv_ceil_div(to->height, f.task_rows), fill_rows, &f);
}

static void resize(fv_orb_work *work, const fv_orb_plane *from, const fv_orb_plane *to, bool spread,
                   uint8_t lowest)
{
    work->resizer.from = *from;
    work->resizer.to = *to;
    work->resizer.spread = spread;
    work->kernels->plan_resize(&work->resizer);
    fill(work, NULL, to, lowest);
}

void fv_orb_fill_margin(const fv_orb_level_work *level, const fv_orb_plane *to)
{
    const fv_orb_plane *image = &level->image;
    if (!level->margin) return;
    for (int32_t y = -level->margin; y < image->height + level->margin; y++) {
        const uint8_t *from = fv_orb_at(image, 0, fv_orb_mirror(y, image->height));
        uint8_t *row = fv_orb_at(to, 0, y);
        if (y < 0 || y >= image->height) memcpy(row, from, image->width);
        const int32_t last = image->width - 1;
        for (int32_t i = 1; i <= level->margin; i++) {
            const int32_t inward = fv_orb_mirror(i, image->width);
            row[-i] = from[inward];
            row[last + i] = from[last - inward];
        }
    }
}

void fv_orb_build_pyramid(fv_orb_work *work)
{
    const fv_orb_request *request = work->request;
    if (!work->count) return;
    fill(work, &request->frame, &work->grey, 0);
    if (request->masked) fill(work, &request->mask, &work->grey_mask, 1);
    for (int32_t l = 0; l < work->count; l++) {
        const fv_orb_level_work *own = &work->levels[l];
        const fv_orb_level_work *source =
            own->level->source < 0 ? NULL : &work->levels[own->level->source];
        if (!own->level->is_image) {
            resize(work, source ? &source->image : &work->grey, &own->image,
                   work->orb->options.spread, 0);
            if (request->masked)
                resize(work, source ? &source->mask : &work->grey_mask, &own->mask, false,
                       own->level->binary_mask ? 255 : 0);
        }
        fv_orb_fill_margin(own, &own->image);
    }
}
