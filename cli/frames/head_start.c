#include "frames/head_start.h"

#include "device/threads.h"

#include <stdlib.h>
#include <sys/stat.h>

struct cli_head_start {
    const char *path;
    pthread_t thread;
    bool is_taken;
    fv_video *video;
};

static void *open_video(void *argument)
{
    cli_head_start *start = argument;
    fv_video_open(start->path, &start->video, NULL);
    return NULL;
}

cli_head_start *cli_head_start_begin(const char *path)
{
    struct stat about;
    if (stat(path, &about) || !S_ISREG(about.st_mode)) return NULL;
    cli_head_start *start = malloc(sizeof *start);
    if (!start) return NULL;
    *start = (cli_head_start){.path = path};
    if (fv_thread_start(&start->thread, open_video, start)) return start;
    free(start);
    return NULL;
}

fv_video *cli_head_start_take(cli_head_start *start)
{
    if (!start || start->is_taken) return NULL;
    pthread_join(start->thread, NULL);
    start->is_taken = true;
    return start->video;
}

void cli_head_start_free(cli_head_start *start)
{
    fv_video_close(cli_head_start_take(start));
    free(start);
}
