/* Settings from the environment; docs/media.md and docs/models.md list them. */
#ifndef FV_MEDIA_SETTING_H
#define FV_MEDIA_SETTING_H

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

/* NULL if the variable is unset or empty. */
static inline const char *fv_environment(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static inline bool fv_has_screen(void)
{
    return fv_environment("DISPLAY") || fv_environment("WAYLAND_DISPLAY") ||
           fv_environment("SDL_VIDEODRIVER");
}

/* How many seconds a server or a camera may stay silent. */
static inline int fv_timeout_s(void)
{
    const char *text = fv_environment("FOVEAL_TIMEOUT");
    const long seconds = text ? strtol(text, NULL, 10) : 0;
    return seconds > 0 && seconds <= 86400 ? (int)seconds : 30;
}

/* For how many seconds a camera or a stream that was lost is tried again; -1 if not set. */
static inline int fv_reconnect_s(void)
{
    const char *text = fv_environment("FOVEAL_RECONNECT");
    char *end = NULL;
    const long seconds = text ? strtol(text, &end, 10) : -1;
    return seconds < 0 || end == text ? -1 : seconds < INT_MAX ? (int)seconds : INT_MAX;
}

#endif
