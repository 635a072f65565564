#include "frames/film.h"

#include "core/clock.h"
#include "core/error.h"
#include "interrupt.h"

#include <math.h>
#include <unistd.h>

#define LONGEST_PAUSE_SECONDS 0.5

static void wait_until_due(cli_film *film, double time)
{
    const double now = fv_seconds();
    const double due = film->last_shown + fmin(time - film->last_time, LONGEST_PAUSE_SECONDS);
    if (due > now) usleep((useconds_t)((due - now) * 1e6));
    film->last_shown = fmax(due, now);
    film->last_time = time;
}

static fv_status show(cli_film *film, const fv_picture *picture, double time, fv_error *err)
{
    if (!film->window) {
        FV_TRY(fv_video_writer_open_window(film->title, &film->window, err));
        fv_video_writer_set_extras(film->window, film->extras);
    }
    if (film->in_real_time) wait_until_due(film, time);
    const fv_status status = fv_video_writer_add(film->window, picture, time, err);
    if (status != FV_ERR_CANCELLED) return status;
    film->title = NULL;
    cli_request_stop();
    return FV_OK;
}

static fv_status open_file(cli_film *film, fv_error *err)
{
    if (!film->path || film->file) return FV_OK;
    FV_TRY(fv_video_writer_open(film->path, film->rate, &film->file, err));
    fv_video_writer_set_extras(film->file, film->extras);
    return FV_OK;
}

fv_status cli_film_add(cli_film *film, const fv_picture *picture, double time, fv_error *err)
{
    FV_TRY(open_file(film, err));
    if (film->file) FV_TRY(fv_video_writer_add(film->file, picture, time, err));
    return film->title ? show(film, picture, time, err) : FV_OK;
}

fv_status cli_film_finish(cli_film *film, bool linger, fv_error *err)
{
    if (film->file) FV_TRY(fv_video_writer_finish(film->file, err));
    if (!film->window || !linger) return FV_OK;
    const fv_status status = fv_video_writer_finish(film->window, err);
    return status == FV_ERR_CANCELLED ? FV_OK : status;
}

void cli_film_salvage(cli_film *film)
{
    if (film->file && access(film->path, F_OK) != 0) fv_video_writer_finish(film->file, NULL);
}

void cli_film_free(cli_film *film)
{
    fv_video_writer_free(film->file);
    fv_video_writer_free(film->window);
}
