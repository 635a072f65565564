#include "pipeline/pace.h"

#include <math.h>

static const double tolerated_seconds = 0.15;

bool fv_pace_skips(fv_pace *pace, double time, double asked, double arrival)
{
    const double step = time - pace->last_time;
    /* Reading takes time too, but a long read was a wait for the source, and none of our doing. */
    const double spent = asked - pace->last_arrival + fmin(arrival - asked, step / 4);
    const double behind = pace->started && step > 0 ? fmax(pace->behind + spent - step, 0) : 0;
    *pace = (fv_pace){true, time, arrival, behind};
    return behind > tolerated_seconds;
}
