/* Runs ffmpeg or ffplay as a child, in a process group of its own.
 *
 * Its standard input and output are one socket, which unlike a pipe raises no SIGPIPE and can be
 * shut from another thread. A user's file reaches it as an open descriptor, never as a name, so no
 * name can be taken for an option, a protocol or a numbered pattern. Its log is read while we wait
 * for it, so that it never blocks on that. */
#ifndef FV_MEDIA_FFMPEG_H
#define FV_MEDIA_FFMPEG_H

#include <foveal/core.h>

#include <stdbool.h>
#include <sys/types.h>

/* What the child calls the descriptor that fv_ffmpeg_start was given, and `second_file`. */
#define FV_FFMPEG_FILE "file:/dev/fd/3"
#define FV_FFMPEG_SECOND_FILE "file:/dev/fd/4"

#define FV_FFMPEG_KILLED \
    "ffmpeg was killed or has crashed. Check that there is enough memory, and run this again."

/* Zero it, and set the first five fields if they are wanted. */
typedef struct fv_ffmpeg {
    void (*on_line)(void *user, const char *level, const char *text);
    void *user;
    const char *source; /* what it opens; lines of its log start with that, and we drop it */
    int patience_s;     /* how long a read or write may wait; 0 is for ever */
    int second_file;    /* another descriptor for it, above 3; or 0 */

    pid_t pid; /* 0 once it has been waited for */
    bool started, timed_out, succeeded;
    bool was_killed; /* by a signal that was not ours */
    int data, log;
    char first_error[256]; /* empty if it has logged none */
    char line[512];
    size_t line_length;
} fv_ffmpeg;

/* `words` is the command, split at spaces; each word "$" stands for the next of `values`, whole.
 * `file` is a descriptor for the child, or -1. */
fv_status fv_ffmpeg_start(fv_ffmpeg *child, const char *words, const char *const *values, int file,
                          fv_error *err);

/* These move all `size` bytes, or give false: the child has ended, or was too slow. */
bool fv_ffmpeg_read(fv_ffmpeg *child, void *bytes, size_t size);
bool fv_ffmpeg_write(fv_ffmpeg *child, const void *bytes, size_t size);

/* Waits until there is something to read; false as for a read. */
bool fv_ffmpeg_await(fv_ffmpeg *child);

/* Takes in what the child has logged so far. */
void fv_ffmpeg_read_log(fv_ffmpeg *child);

/* Ends the child's input and waits for it to exit. True if it exited with 0. */
bool fv_ffmpeg_finish(fv_ffmpeg *child);

/* The same, for a child that writes `path`; any error in its log is a failure. */
fv_status fv_ffmpeg_finish_writing(fv_ffmpeg *child, const char *path, fv_error *err);

/* Ends the child's input, and waits until it exits or a signal handler runs. */
void fv_ffmpeg_linger(fv_ffmpeg *child);

/* Its first error, or else a few words to that effect. */
const char *fv_ffmpeg_reason(const fv_ffmpeg *child);

/* Kills the child if it still runs, and releases everything. */
void fv_ffmpeg_stop(fv_ffmpeg *child);

#endif
