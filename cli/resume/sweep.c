#include "resume/sweep.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 100000 };

static bool is_unlocked(int folder, const char *name)
{
    const int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    const bool is_free = flock(file, LOCK_SH | LOCK_NB) == 0;
    close(file);
    return is_free;
}

/* Another run may share the folder. It locks its files, but not in their first and last moments. */
static bool is_abandoned(int folder, const char *name)
{
    if (!fv_is_temporary_name(name) || !is_unlocked(folder, name)) return false;
    usleep(PAUSE_MICROSECONDS);
    return is_unlocked(folder, name);
}

static void sweep_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_abandoned(dirfd(folder), entry->d_name)) unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

void cli_sweep(const cli_resume *resume, const size_t *sources, size_t count)
{
    for (int k = 0; k < CLI_RESULT_FOLDERS; k++) {
        char path[PATH_MAX], last[PATH_MAX] = "";
        for (size_t i = 0; resume->folders[k] && i < count; i++) {
            const char *label = resume->sources->items[sources[i]].label;
            const char *slash = strrchr(label, '/');
            snprintf(path, sizeof path, "%s/%.*s", resume->folders[k],
                     slash ? (int)(slash - label) : 0, label);
            if (strcmp(path, last) != 0) sweep_folder(path);
            memcpy(last, path, strlen(path) + 1);
        }
    }
}
