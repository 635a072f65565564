/* Whether the views fit their cameras, and which order of them would. */
#ifndef FV_RIG_ORDER_H
#define FV_RIG_ORDER_H

#include "rig/sync.h"

enum { FV_MAX_REORDERED = 8 };

typedef struct fv_order {
    uint32_t compared; /* a bit for each view that saw someone while another did */
    uint32_t fitting;  /* and for each that agrees with another on where */
    bool is_wrong;     /* then camera i made the view views[i] */
    int views[FV_MAX_REORDERED];
} fv_order;

/* Another order is looked for only where two views disagree, with offsets within `reach`. */
fv_status fv_check_order(const fv_history *histories, int count, const fv_clock *clocks,
                         double reach, fv_order *order, fv_error *err);

#endif
