/* From a video's frames to its people: the search, their ids, and smoothing. */
#ifndef CLI_PEOPLE_FOLLOW_H
#define CLI_PEOPLE_FOLLOW_H

#include "core/error.h"

#include <foveal/track.h>

#include <stdbool.h>

/* What the flags ask for. */
typedef struct cli_following {
    bool track, smooth;
    int32_t skip;
    const char *person;
    fv_follower_options follower;
    fv_smoother_options smoother;
    int32_t delay; /* the frames that smoothing looks ahead in a file */
} cli_following;

#define CLI_PERSON_HELP "keep one subject: 'largest', an id, or whoever is at the pixel X,Y"

cli_following cli_following_defaults(void);

/* Checks the flags, and works out what follows from them. Errors: FV_ERR_ARGUMENT. */
fv_status cli_following_check(cli_following *asked, fv_error *err);

typedef struct cli_follower cli_follower;

/* The arguments must outlive it. Free it after a failure too. */
fv_status cli_follower_create(const cli_following *asked, fv_context *context, const fv_pose *pose,
                              bool is_live, cli_follower **out, fv_error *err);
void cli_follower_free(cli_follower *follower);

/* The next frame has nothing to do with the last. */
void cli_follower_cut(cli_follower *follower);

/* For each frame in order. `frame` is NULL for one that could not be read. `given` may be
 * NULL. */
fv_status cli_follower_find(cli_follower *follower, const fv_image *frame,
                            const fv_pose_given *given, fv_people *people, fv_error *err);

/* The same in steps, of which the first counts the frames for --skip. `pose` is the follower's; or,
 * if that has no memory, the same model on any device, and then any number of frames may be
 * searched at once. All are linked in order. */
bool cli_follower_searches_next(cli_follower *follower);
fv_status cli_follower_search(cli_follower *follower, const fv_pose *pose, const fv_image *frame,
                              const fv_pose_given *given, fv_people *people, fv_error *err);
fv_status cli_follower_link(cli_follower *follower, const fv_image *frame, bool was_searched,
                            fv_people *people, fv_error *err);

/* Then for each again, in order, on any thread: unless it is live, once `delay` more frames have
 * been found or the video has ended. */
fv_status cli_follower_settle(cli_follower *follower, fv_people *people, fv_error *err);

/* Gives the ids and picks the subject of a picture that stands alone. */
fv_status cli_follow_still(const cli_following *asked, fv_context *context, const fv_image *image,
                           fv_people *people, fv_error *err);

#endif
