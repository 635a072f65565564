#include "pipeline/pace.h"

#include <math.h>

static const double tolerated_seconds = 0.15;
static const double trusted_seconds = 20; /* after we have been level with the source */

bool fv_pace_skips(fv_pace *pace, double time, double asked, double arrival)
{
    const double step = time - pace->last_time, read = arrival - asked;
    if (!pace->started || !(step > 0)) {
        *pace = (fv_pace){.started = true, .last_time = time, .last_arrival = arrival};
        return false;
    }
    /* Reading takes time too, but a long read was a wait for the source, and none of our doing.
     * Straight after a skip the two can be told apart: a wait then takes a whole step. */
    const bool is_level = pace->skipped && read > step * 0.75;
    if (pace->skipped && !is_level) pace->read_seconds = read;
    const double spent =
        asked - pace->last_arrival + fmin(read, fmax(step / 4, pace->read_seconds));
    pace->behind = is_level ? 0 : fmax(pace->behind + spent - step, 0);
    pace->trusted = is_level ? trusted_seconds : pace->trusted - step;
    if (is_level) pace->earned = 0;

    const bool is_behind = pace->behind > tolerated_seconds;
    const bool catches_up = !is_behind && pace->earned > step / 2;
    if (is_behind && pace->trusted <= 0) pace->earned += step;
    if (catches_up) {
        pace->earned -= step;
        pace->behind += step - spent; /* it pays for the backlog, not for our own delay */
    }
    pace->last_time = time;
    pace->last_arrival = arrival;
    return pace->skipped = is_behind || catches_up;
}
