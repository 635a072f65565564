/* A video whose frames go on after a camera or a stream has dropped or stalled. */
#ifndef CLI_FRAMES_FEED_H
#define CLI_FRAMES_FEED_H

#include "frames/sources.h"
#include "media/video/reader.h"

#include <pthread.h>
#include <stdatomic.h>

/* What one connection has given. */
typedef struct cli_connection {
    int64_t frames;
    uint32_t first_checksum;
    double first_time, waited; /* for the frames after the first, in seconds */
} cli_connection;

/* Zero is a closed one. */
typedef struct cli_feed {
    const cli_source *source;
    pthread_mutex_t lock; /* held to change `video`, and by other threads to use it */
    fv_video *video;
    atomic_bool interrupted;
    fv_video_info info; /* of this connection */
    cli_connection now, before;
    bool is_lost, is_over;
    fv_error loss; /* how the last connection ended */
    double opened, time_shift, last_time, last_arrival;
} cli_feed;

fv_status cli_feed_open(cli_feed *feed, const cli_source *source, fv_error *err);

/* Waits until `feed->info` describes the next frame, or gives `*ended`. */
fv_status cli_feed_await(cli_feed *feed, bool *ended, fv_error *err);

/* `*got` is false if there was no frame after all: go back to cli_feed_await. */
fv_status cli_feed_read(cli_feed *feed, void *buffer, fv_image *frame, bool *got, fv_error *err);

/* For any thread. */
void cli_feed_interrupt(cli_feed *feed);
void cli_feed_close(cli_feed *feed);

#endif
