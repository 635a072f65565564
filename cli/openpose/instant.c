#include "openpose/instant.h"

#include "media/picture/picture.h"
#include "openpose/rig.h"

#include <stdlib.h>
#include <string.h>

fv_status op_instant_init(op_instant *instant, const op_settings *s, fv_error *err)
{
    *instant = (op_instant){.views = calloc((size_t)op_most_views(s), sizeof(op_work))};
    if (!instant->views) return fv_fail_memory(err);
    for (int view = 0; view < op_most_views(s); view++) {
        instant->views[view].frame.view = view;
        instant->views[view].findings.people = fv_people_create();
        if (!instant->views[view].findings.people) return fv_fail_memory(err);
    }
    return FV_OK;
}

void op_instant_free(op_instant *instant, const op_source *source)
{
    for (int view = 0; instant->views && view < op_most_views(source->settings); view++) {
        op_work *work = &instant->views[view];
        op_frame_free(source, &work->frame);
        op_findings_free(&work->findings);
        fv_picture_free(work->drawing);
        fv_picture_free(work->undrawn);
    }
    free(instant->views);
    fv_picture_free(instant->whole);
}

fv_status op_instant_read(op_instant *instant, op_source *source, bool *ended, fv_error *err)
{
    const op_settings *s = source->settings;
    op_frame *first = &instant->views[0].frame;
    FV_TRY(op_source_next(source, first, ended, err));
    if (*ended) return FV_OK;
    instant->rate = source->input.info.rate;
    instant->expected = op_source_expected(source);
    instant->count = s->caller.gives && s->is_3d ? op_request_views(&first->request) : s->views;
    for (int view = 1; view < instant->count && !*ended; view++) {
        op_frame *frame = &instant->views[view].frame;
        if (s->caller.gives)
            FV_TRY(op_caller_read(source->caller, &frame->request, &frame->read.image, ended, err));
        frame->still = first->still ? first->still + view : NULL;
        frame->read.number = first->read.number;
        frame->read.image.time = first->read.image.time;
        strcpy(frame->name, first->name);
    }
    return FV_OK;
}

static fv_status split(op_instant *instant, const op_source *source, fv_error *err)
{
    const fv_image *read = &instant->views[0].frame.read.image;
    if (read->width % instant->count)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s is %d pixels wide, so it is not %d views side by side. Check "
                       "--3d_views.",
                       source->about.name, read->width, instant->count);
    FV_TRY(fv_picture_assign(&instant->whole, read, err));
    fv_image part = instant->whole->image;
    part.row_strides[0] = 4 * (int64_t)part.width;
    part.width /= instant->count;
    for (int view = 0; view < instant->count; view++) {
        part.planes[0] = instant->whole->pixels + 4 * (size_t)part.width * (size_t)view;
        instant->views[view].frame.read.image = part;
    }
    return FV_OK;
}

fv_status op_instant_prepare(op_instant *instant, const op_source *source, fv_error *err)
{
    const op_settings *s = source->settings;
    fv_error *unread = &instant->unread;
    if (instant->count > 1 && !s->image_dir && !s->caller.gives)
        FV_TRY(split(instant, source, err));
    for (int view = 0; view < instant->count; view++) {
        unread->status = op_source_prepare(source, &instant->views[view].frame, unread);
        if (unread->status != FV_OK) return FV_OK;
    }
    if (!s->caller.gives) return op_rig_check_views(source, instant, err);
    unread->status = op_rig_check_views(source, instant, unread);
    return FV_OK;
}
