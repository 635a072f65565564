/* Which people of the views are the same person. */
#ifndef FV_RIG_GROUP_H
#define FV_RIG_GROUP_H

#include "rig/ids.h"

typedef struct fv_view_outlines {
    fv_outline *outlines; /* room for FV_RIG_MAX_PEOPLE */
    int count;
} fv_view_outlines;

typedef struct fv_group {
    int32_t members[FV_RIG_MAX_CAMERAS]; /* a place among each view's outlines, or -1 */
    fv_spot spots[FV_OUTLINE_PARTS];     /* roughly */
} fv_group;

/* Zero at first; it keeps its memory from one instant to the next. */
typedef struct fv_grouping {
    fv_group groups[FV_RIG_MAX_PEOPLE]; /* the best supported first */
    int count;
    struct fv_proposal *proposals;
    size_t capacity;
} fv_grouping;

/* `ids` tells where people were a moment before `now`. */
fv_status fv_group_people(fv_grouping *grouping, const fv_view_outlines *views, int view_count,
                          const fv_ids *ids, double now, fv_error *err);
void fv_grouping_free(fv_grouping *grouping);

#endif
