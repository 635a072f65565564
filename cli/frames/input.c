#include "frames/input.h"

#include "core/clock.h"

void cli_input_open(cli_input *input, const cli_source *source, int32_t bits, fv_context *context)
{
    *input = (cli_input){.source = source, .context = context, .depth.bits = bits};
    if (source->kind != FV_MEDIA_PICTURE) cli_feed_open(&input->feed, source, &input->refusal);
}

static fv_status make_room(const cli_input *input, cli_frame *frame, fv_error *err)
{
    const size_t bytes = input->feed.info.frame_bytes;
    if (frame->pixels && frame->pixel_bytes >= bytes) return FV_OK;
    if (frame->pixels) fv_context_release(input->context, FV_MEMORY_PINNED, frame->pixels);
    frame->pixels = NULL;
    frame->pixel_bytes = bytes;
    return fv_context_alloc(input->context, FV_MEMORY_PINNED, bytes, &frame->pixels, err);
}

static fv_status read_video(cli_input *input, cli_frame *frame, bool *ended, fv_error *err)
{
    if (input->refusal.status != FV_OK) {
        *err = input->refusal;
        return err->status;
    }
    for (bool is_kept = false; !is_kept;) {
        FV_TRY(cli_feed_await(&input->feed, ended, err));
        if (*ended) return FV_OK;
        if (!input->info.frame_bytes) input->info = input->feed.info;
        FV_TRY(make_room(input, frame, err));
        const double asked = fv_seconds();
        FV_TRY(cli_feed_read(&input->feed, frame->pixels, &frame->image, &is_kept, err));
        if (!is_kept) {
            input->pace = (fv_pace){0};
            continue;
        }
        frame->number = input->next_number++;
        is_kept = input->info.live
                      ? !fv_pace_skips(&input->pace, frame->image.time, asked, fv_seconds())
                      : frame->number >= input->first_number;
    }
    if (fv_context_device(input->context) == FV_DEVICE_CUDA) frame->image.memory = FV_MEMORY_PINNED;
    return FV_OK;
}

fv_status cli_input_read(cli_input *input, cli_frame *frame, fv_reading *reading, fv_error *err)
{
    if (input->source->kind == FV_MEDIA_PICTURE) {
        FV_TRY(fv_picture_read_deep(input->source->input, &input->depth, &frame->picture, err));
        frame->image = *fv_picture_image(frame->picture);
        *reading = FV_READ_LAST_FRAME;
        return FV_OK;
    }
    bool ended = false;
    FV_TRY(read_video(input, frame, &ended, err));
    *reading = ended ? FV_READ_NOTHING : FV_READ_FRAME;
    return FV_OK;
}

void cli_input_interrupt(cli_input *input)
{
    cli_feed_interrupt(&input->feed);
}

void cli_input_close(cli_input *input)
{
    cli_feed_close(&input->feed);
}

void cli_frame_free(const cli_input *input, cli_frame *frame)
{
    fv_picture_free(frame->picture);
    if (frame->pixels) fv_context_release(input->context, FV_MEMORY_PINNED, frame->pixels);
}
