#include "pipeline/pace.h"

#include <math.h>

static const double tolerated_seconds = 0.15;

bool fv_pace_skips(fv_pace *pace, double time, double asked, double arrival)
{
    const double step = time - pace->last_time;
    /* Reading takes time too, but a long read was a wait for the source, and none of our doing. */
    const double spent = asked - pace->last_arrival + fmin(arrival - asked, step / 4);
    const double behind = pace->started && step > 0 ? fmax(pace->behind + spent - step, 0) : 0;
    const bool is_behind = behind > tolerated_seconds, was_there = arrival - asked < step / 4;
    const bool catches_up = !is_behind && was_there && pace->catching_up > step / 2;
    const double earned = is_behind    ? pace->catching_up + step
                          : catches_up ? pace->catching_up - step
                                       : 0;
    /* An earned skip pays for the backlog, not for our own delay. */
    *pace = (fv_pace){true, time, arrival, catches_up ? behind + step : behind, earned};
    return is_behind || catches_up;
}
