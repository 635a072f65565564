#include "frames/feed.h"

#include "core/clock.h"
#include "media/setting.h"
#include "terminal.h"

#include <math.h>
#include <unistd.h>
#include <zlib.h>

#define FIRST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 8.0
enum { NAP_MICROSECONDS = 20000, SHORTEST_PATIENCE = 5, USUAL_PATIENCE = 60 };

static fv_status connect_anew(cli_feed *feed, fv_error *err)
{
    const cli_source *source = feed->source;
    pthread_mutex_lock(&feed->lock);
    fv_video_close(feed->video);
    const fv_status status = fv_video_open_sized(source->input, source->camera_size[0],
                                                 source->camera_size[1], &feed->video, err);
    if (feed->video && feed->interrupted) fv_video_interrupt(feed->video);
    pthread_mutex_unlock(&feed->lock);
    return status;
}

fv_status cli_feed_open(cli_feed *feed, const cli_source *source, fv_error *err)
{
    *feed = (cli_feed){.source = source, .lock = PTHREAD_MUTEX_INITIALIZER, .opened = fv_seconds()};
    feed->video = cli_head_start_take(source->head_start);
    return feed->video ? FV_OK : connect_anew(feed, err);
}

static fv_status end_as_it_was_lost(cli_feed *feed, fv_error *err)
{
    feed->is_over = true;
    if (feed->loss.status != FV_OK) *err = feed->loss;
    return feed->loss.status;
}

/* A stream that was cut often looks as if it had ended, so an end is tried again too. But it may
 * be a recording's, which should not take much longer for that. */
static int seconds_to_try(const cli_feed *feed)
{
    const int chosen = fv_reconnect_s();
    if (chosen >= 0) return chosen;
    if (feed->loss.status != FV_OK) return USUAL_PATIENCE;
    return (int)fmin(fmax(fv_seconds() - feed->opened, SHORTEST_PATIENCE), USUAL_PATIENCE);
}

static fv_status end_as_a_recording(cli_feed *feed)
{
    cli_progress_interrupt();
    cli_note("%s starts over, so it is a recording, and has ended.", feed->source->name);
    feed->is_over = true;
    return FV_OK;
}

static fv_status reconnect(cli_feed *feed, fv_error *err)
{
    const int patience = seconds_to_try(feed);
    if (!patience) return end_as_it_was_lost(feed, err);
    const char *name = feed->source->name;
    cli_progress_interrupt();
    if (feed->loss.status == FV_OK)
        cli_note("%s has stopped. Trying to reconnect for %d s.", name, patience);
    else
        cli_note("%s Trying to reconnect for %d s.", feed->loss.message, patience);
    const double deadline = fv_seconds() + patience;
    for (int attempt = 0; fv_seconds() < deadline; attempt += attempt < 30) {
        const double pause = fmin(ldexp(FIRST_PAUSE_SECONDS, attempt), LONGEST_PAUSE_SECONDS);
        const double due = fmin(fv_seconds() + pause, deadline);
        while (!feed->interrupted && fv_seconds() < due) usleep(NAP_MICROSECONDS);
        if (!feed->interrupted && connect_anew(feed, NULL) == FV_OK &&
            fv_video_describe(feed->video, &feed->info, NULL) == FV_OK) {
            /* A broadcast that is over, such as HLS, comes back with a length. */
            if (!feed->info.live && feed->loss.status == FV_OK) return end_as_a_recording(feed);
            feed->info.live = true;
            feed->is_lost = false;
            return FV_OK;
        }
        if (feed->interrupted) return fv_fail(err, FV_ERR_CANCELLED, "Reading was cancelled.");
    }
    cli_progress_interrupt();
    cli_note("%s has not come back. FOVEAL_RECONNECT sets the seconds to wait.", name);
    return end_as_it_was_lost(feed, err);
}

fv_status cli_feed_await(cli_feed *feed, bool *ended, fv_error *err)
{
    if (!feed->info.frame_bytes && !feed->is_lost)
        FV_TRY(fv_video_describe(feed->video, &feed->info, err));
    if (feed->is_lost && !feed->is_over) FV_TRY(reconnect(feed, err));
    *ended = feed->is_over;
    return FV_OK;
}

/* A server may hold a file of unknown length, which would go round for ever. */
static bool starts_over(const cli_feed *feed)
{
    return feed->loss.status == FV_OK && feed->before.frames &&
           feed->before.first_checksum == feed->now.first_checksum;
}

static fv_status lose(cli_feed *feed, const fv_error *loss, fv_error *err)
{
    const bool repeats = starts_over(feed) && feed->before.frames == feed->now.frames;
    const bool is_picture = loss->status == FV_OK && !feed->before.frames && feed->now.frames == 1;
    feed->loss = *loss;
    if (!feed->info.live || loss->status == FV_ERR_CANCELLED || repeats || is_picture)
        return end_as_it_was_lost(feed, err);
    feed->is_lost = true;
    if (feed->now.frames) feed->before = feed->now;
    feed->now = (cli_connection){0};
    return FV_OK;
}

/* A camera on a picture that never changes starts over too. Whoever asks for reconnection may have
 * one, so then the frames must also have come faster than a camera's. */
static bool is_a_recording(const cli_feed *feed)
{
    const double covered = feed->last_time - feed->before.first_time;
    return starts_over(feed) && (fv_reconnect_s() < 0 || feed->before.waited <= covered / 4);
}

static void take_up(cli_feed *feed, double time, double arrival)
{
    if (feed->before.frames) {
        cli_progress_interrupt();
        const double gap = arrival - feed->last_arrival;
        cli_note("%s is back after %.1f s.", feed->source->name, gap);
        feed->time_shift = feed->last_time + gap - time;
    }
    feed->now.first_time = time + feed->time_shift;
}

fv_status cli_feed_read(cli_feed *feed, void *buffer, fv_image *frame, bool *got, fv_error *err)
{
    const double asked = fv_seconds();
    bool ended = false;
    fv_error loss = {0};
    loss.status = fv_video_read(feed->video, buffer, frame, &ended, &loss);
    *got = loss.status == FV_OK && !ended;
    if (!*got) return lose(feed, &loss, err);
    if (!feed->info.live) return FV_OK;

    const double arrival = fv_seconds();
    if (feed->now.frames++) {
        feed->now.waited += arrival - asked;
    } else {
        feed->now.first_checksum = (uint32_t)crc32_z(0, buffer, feed->info.frame_bytes);
        *got = !is_a_recording(feed);
        if (!*got) return end_as_a_recording(feed);
        take_up(feed, frame->time, arrival);
    }
    feed->last_time = frame->time += feed->time_shift;
    feed->last_arrival = arrival;
    return FV_OK;
}

void cli_feed_interrupt(cli_feed *feed)
{
    feed->interrupted = true;
    pthread_mutex_lock(&feed->lock);
    if (feed->video) fv_video_interrupt(feed->video);
    pthread_mutex_unlock(&feed->lock);
}

void cli_feed_close(cli_feed *feed)
{
    fv_video_close(feed->video);
}
