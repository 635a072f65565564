#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define STANDARD_OUTPUT "Standard output"

static fv_status fail(const char *name, int cause, fv_error *err)
{
    if (cause != EPIPE) return fv_fail_write(name, cause, err);
    return fv_fail(err, FV_ERR_IO, "%s cannot be written: the program that read it has stopped.",
                   name);
}

fv_status cli_fail_stdout(int cause, fv_error *err)
{
    return fail(STANDARD_OUTPUT, cause, err);
}

fv_status cli_output_open(cli_output *output, const char *path, cli_output_kind kind, fv_error *err)
{
    *output = (cli_output){0};
    if (!strcmp(path, "-")) {
        strcpy(output->file.path, STANDARD_OUTPUT);
        output->is_terminal = isatty(STDOUT_FILENO);
        output->file.stream = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
        return output->file.stream ? FV_OK : cli_fail_stdout(errno, err);
    }
    struct stat earlier;
    const bool is_new = lstat(path, &earlier) != 0;
    if (kind == CLI_OUTPUT_GROWING && (is_new || (S_ISREG(earlier.st_mode) && !earlier.st_size)))
        output->file.stream = fopen(path, "we");
    if (!output->file.stream) return fv_output_open(&output->file, path, err);
    snprintf(output->file.path, sizeof output->file.path, "%s", path);
    output->is_new_and_empty = is_new;
    return FV_OK;
}

fv_status cli_output_continue(cli_output *output, const char *path, cli_extent kept, fv_error *err)
{
    *output = (cli_output){
        .is_new_and_empty = access(path, F_OK) != 0, .is_continued = true, .written = kept};
    snprintf(output->file.path, sizeof output->file.path, "%s", path);
    output->file.stream = fopen(path, "ae");
    if (output->file.stream && ftruncate(fileno(output->file.stream), (off_t)kept.bytes) == 0)
        return FV_OK;
    return fv_fail_write(path, errno, err);
}

/* Only a regular file can be cut back. */
static void take_back(int descriptor, size_t bytes)
{
    const off_t start = lseek(descriptor, 0, SEEK_CUR) - (off_t)bytes;
    if (bytes && start >= 0 && ftruncate(descriptor, start) == 0)
        lseek(descriptor, start, SEEK_SET);
}

fv_status cli_output_write(cli_output *output, const void *data, size_t bytes, fv_error *err)
{
    const int descriptor = fileno(output->file.stream);
    for (size_t done = 0; done < bytes;) {
        const ssize_t step = write(descriptor, (const char *)data + done, bytes - done);
        const int cause = errno;
        if (step >= 0) {
            done += (size_t)step;
        } else if (cause == EAGAIN) { /* whoever shares our pipe has made it non-blocking */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (cause != EINTR) {
            take_back(descriptor, done);
            return fail(output->file.path, cause, err);
        }
    }
    output->is_new_and_empty = false;
    output->written.bytes += bytes;
    if (output->is_continued)
        output->written.checksum = (uint32_t)crc32_z(output->written.checksum, data, bytes);
    return FV_OK;
}

fv_status cli_output_finish(cli_output *output, fv_error *err)
{
    return output->file.stream ? fv_output_commit(&output->file, err) : FV_OK;
}

void cli_output_drop(cli_output *output)
{
    if (output->file.stream && output->is_new_and_empty) unlink(output->file.path);
    fv_output_discard(&output->file);
}

fv_status cli_output_save(const char *path, const char *text, fv_error *err)
{
    cli_output output;
    fv_status status = cli_output_open(&output, path, CLI_OUTPUT_WHOLE, err);
    if (status == FV_OK) status = cli_output_write(&output, text, strlen(text), err);
    if (status == FV_OK) status = cli_output_finish(&output, err);
    cli_output_drop(&output);
    return status;
}
