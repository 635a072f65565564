#include "media/ffmpeg.h"

#include "core/clock.h"
#include "core/error.h"
#include "core/output.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 80, SOCKET_BYTES = 4 << 20 };

/* Returns an errno value. */
static int spawn(fv_ffmpeg *child, char *const *arguments, int data, int log, int file)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, data, 0);
    posix_spawn_file_actions_adddup2(&actions, data, 1);
    posix_spawn_file_actions_adddup2(&actions, log, 2);
    if (file >= 0) posix_spawn_file_actions_adddup2(&actions, file, 3);
    if (child->second_file) posix_spawn_file_actions_adddup2(&actions, child->second_file, 4);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    /* With SIGXFSZ blocked, a limit on file size is an error that the child can report. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGXFSZ);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const int cause =
        posix_spawnp(&child->pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static int connect_and_spawn(fv_ffmpeg *child, char *const *arguments, int file)
{
    int data[2], log[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, data)) return errno;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, log)) {
        const int cause = errno;
        close(data[0]);
        close(data[1]);
        return cause;
    }
    for (int end = 0; end < 2; end++)
        setsockopt(data[end], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
    const int cause = spawn(child, arguments, data[1], log[1], file);
    close(data[1]);
    close(log[1]);
    child->started = true;
    child->data = data[0];
    child->log = log[0];
    if (cause) child->pid = 0;
    return cause;
}

fv_status fv_ffmpeg_start(fv_ffmpeg *child, const char *words, const char *const *values, int file,
                          fv_error *err)
{
    char text[1024], *arguments[MAX_WORDS] = {text}, *rest;
    snprintf(text, sizeof text, "%s", words);
    size_t count = 0;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        assert(count + 1 < MAX_WORDS);
        arguments[count++] = strcmp(word, "$") ? word : (char *)*values++;
    }
    const int cause = connect_and_spawn(child, arguments, file);
    if (!cause) return FV_OK;
    fv_ffmpeg_stop(child);
    if (cause == ENOENT)
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "This needs the %s program, which is not on the PATH. On Debian or Ubuntu: "
                       "sudo apt install ffmpeg",
                       text);
    errno = cause;
    return fv_fail(err, FV_ERR_IO, "%s cannot be started: %m.", text);
}

/* With -loglevel level+..., a line is "[h264 @ 0x1234] [error] text": any sources, then a level. */
static void take_line(fv_ffmpeg *child, char *text)
{
    const char *level = "";
    for (char *end; !*level && *text == '[' && (end = strstr(text, "] ")); text = end + 2) {
        *end = 0;
        if (!strchr(text, '@')) level = text + 1;
    }
    const char *source = child->source ? child->source : FV_FFMPEG_FILE;
    const size_t skipped = strlen(source);
    if (!strncmp(text, source, skipped) && !strncmp(text + skipped, ": ", 2)) text += skipped + 2;
    for (char *end = strchr(text, 0); end > text && strchr(".! ", end[-1]);) *--end = 0;
    if (child->on_line) child->on_line(child->user, level, text);
    if (!*child->first_error && (!strcmp(level, "error") || !strcmp(level, "fatal")))
        snprintf(child->first_error, sizeof child->first_error, "%.255s", text);
}

/* Colour codes, which the user's environment may force on, are left out. */
static void take_byte(fv_ffmpeg *child, char byte)
{
    char *escape = byte == 'm' ? memchr(child->line, '\033', child->line_length) : NULL;
    if (escape) {
        child->line_length = (size_t)(escape - child->line);
    } else if (byte == '\n' || byte == '\r') {
        child->line[child->line_length] = 0;
        child->line_length = 0;
        take_line(child, child->line);
    } else if (child->line_length + 1 < sizeof child->line) {
        child->line[child->line_length++] = byte;
    }
}

void fv_ffmpeg_read_log(fv_ffmpeg *child)
{
    while (child->log >= 0) {
        char bytes[4096];
        const ssize_t size = recv(child->log, bytes, sizeof bytes, MSG_DONTWAIT);
        if (size < 0 && errno == EAGAIN) return;
        for (ssize_t i = 0; i < size; i++) take_byte(child, bytes[i]);
        if (size > 0) continue;
        close(child->log);
        child->log = -1;
    }
}

static bool wait_for_data(fv_ffmpeg *child, short event)
{
    const double start = fv_seconds();
    while (!child->patience_s || fv_seconds() - start < child->patience_s) {
        struct pollfd watched[] = {{child->data, event, 0}, {child->log, POLLIN, 0}};
        poll(watched, 2, child->patience_s ? 1000 : -1);
        if (watched[1].revents) fv_ffmpeg_read_log(child);
        if (watched[0].revents) return true;
    }
    child->timed_out = true;
    return false;
}

bool fv_ffmpeg_await(fv_ffmpeg *child)
{
    char byte;
    return wait_for_data(child, POLLIN) && recv(child->data, &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
}

bool fv_ffmpeg_read(fv_ffmpeg *child, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t moved = recv(child->data, (char *)bytes + done, size - done, MSG_DONTWAIT);
        if (moved > 0)
            done += (size_t)moved;
        else if (!moved || errno != EAGAIN || !wait_for_data(child, POLLIN))
            return false;
    }
    return true;
}

bool fv_ffmpeg_write(fv_ffmpeg *child, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t moved =
            send(child->data, (const char *)bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved >= 0)
            done += (size_t)moved;
        else if (errno != EAGAIN || !wait_for_data(child, POLLOUT))
            return false;
    }
    return true;
}

/* In a program that ignores SIGCHLD there is no status to be had, and the log has to do. */
static void reap(fv_ffmpeg *child)
{
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR) continue;
    child->pid = 0;
    child->succeeded = status == 0;
    /* ffmpeg catches a polite signal, and then exits with 255. */
    child->was_killed = WIFSIGNALED(status) || WEXITSTATUS(status) == 255;
}

void fv_ffmpeg_linger(fv_ffmpeg *child)
{
    shutdown(child->data, SHUT_RDWR);
    while (child->log >= 0 && poll(&(struct pollfd){child->log, POLLIN, 0}, 1, -1) > 0)
        fv_ffmpeg_read_log(child);
}

bool fv_ffmpeg_finish(fv_ffmpeg *child)
{
    if (!child->pid) return child->succeeded;
    while (child->log >= 0) fv_ffmpeg_linger(child);
    reap(child);
    return child->succeeded;
}

fv_status fv_ffmpeg_finish_writing(fv_ffmpeg *child, const char *path, fv_error *err)
{
    if (fv_ffmpeg_finish(child) && !*child->first_error) return FV_OK;
    if (strstr(child->first_error, "No space left")) return fv_fail_write(path, ENOSPC, err);
    if (strstr(child->first_error, "File too large")) return fv_fail_write(path, EFBIG, err);
    if (child->was_killed && !*child->first_error)
        return fv_fail(err, FV_ERR_IO, "%s cannot be written: " FV_FFMPEG_KILLED, path);
    return fv_fail(err, FV_ERR_IO,
                   "%s cannot be written (ffmpeg: %s). Try another place or another extension.",
                   path, fv_ffmpeg_reason(child));
}

const char *fv_ffmpeg_reason(const fv_ffmpeg *child)
{
    if (*child->first_error) return child->first_error;
    return child->was_killed ? "it was killed" : "it stopped without saying why";
}

void fv_ffmpeg_stop(fv_ffmpeg *child)
{
    if (!child->started) return;
    if (child->pid) {
        kill(-child->pid, SIGKILL);
        reap(child);
    }
    close(child->data);
    if (child->log >= 0) close(child->log);
    child->started = false;
}
