#include "people/follow.h"

#include "flags.h"
#include "pose/memory.h"
#include "track/options.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#define SECONDS_OF_A_CUT 1e4

struct cli_follower {
    const cli_following *asked;
    fv_context *context;
    const fv_pose *pose;
    fv_pose_tracker *tracker; /* these two are made at the first frame, and after a cut */
    fv_follower *follower;
    int64_t frames;
    double cut_seconds;
    fv_smoother *smoother;
    pthread_mutex_t smoothing;
};

cli_following cli_following_defaults(void)
{
    cli_following asked = {0};
    fv_follower_options_init(&asked.follower, sizeof asked.follower);
    fv_smoother_options_init(&asked.smoother, sizeof asked.smoother);
    return asked;
}

static fv_status read_person(const char *text, fv_follower_options *options, fv_error *err)
{
    double point[2];
    if (!strcasecmp(text, "largest")) {
        options->subject = FV_SUBJECT_LARGEST;
    } else if (cli_read_number(text, 0, INT32_MAX, &options->subject_id)) {
        options->subject = FV_SUBJECT_BY_ID;
    } else if (cli_read_reals(text, point, 2)) {
        options->subject = FV_SUBJECT_AT_POINT;
        options->subject_x = (float)point[0];
        options->subject_y = (float)point[1];
    } else {
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--person cannot be '%s'. Give largest, an id such as 0, or a pixel such as "
                       "640,360.",
                       text);
    }
    return FV_OK;
}

fv_status cli_following_check(cli_following *asked, fv_error *err)
{
    const cli_following usual = cli_following_defaults();
    if (asked->person) FV_TRY(read_person(asked->person, &asked->follower, err));
    asked->smooth |= asked->smoother.window != usual.smoother.window;
    asked->track |= asked->smooth || asked->skip > 0 || asked->person ||
                    asked->follower.patience != usual.follower.patience;
    FV_TRY(fv_follower_check_options(&asked->follower, err));
    if (!asked->smooth) return FV_OK;
    fv_smoother *trial;
    FV_TRY(fv_smoother_create(&asked->smoother, &trial, err));
    asked->delay = fv_smoother_delay(trial);
    fv_smoother_free(trial);
    return FV_OK;
}

fv_status cli_follower_create(const cli_following *asked, fv_context *context, const fv_pose *pose,
                              bool is_live, cli_follower **out, fv_error *err)
{
    cli_follower *f = *out = malloc(sizeof *f);
    if (!f) return fv_fail_memory(err);
    *f = (cli_follower){asked, context, pose, .smoothing = PTHREAD_MUTEX_INITIALIZER};
    fv_smoother_options options = asked->smoother;
    options.live = is_live;
    return asked->smooth ? fv_smoother_create(&options, &f->smoother, err) : FV_OK;
}

void cli_follower_cut(cli_follower *f)
{
    fv_pose_tracker_free(f->tracker);
    fv_follower_free(f->follower);
    f->tracker = NULL;
    f->follower = NULL;
    f->frames = 0;
    f->cut_seconds += SECONDS_OF_A_CUT;
}

void cli_follower_free(cli_follower *f)
{
    if (!f) return;
    cli_follower_cut(f);
    fv_smoother_free(f->smoother);
    free(f);
}

bool cli_follower_searches_next(cli_follower *f)
{
    return f->frames++ % ((int64_t)f->asked->skip + 1) == 0;
}

fv_status cli_follower_search(cli_follower *f, const fv_pose *pose, const fv_image *frame,
                              const fv_pose_given *given, fv_people *people, fv_error *err)
{
    fv_pose_tracker *passing = NULL, **tracker = fv_pose_has_memory(pose) ? &f->tracker : &passing;
    if (!*tracker) FV_TRY(fv_pose_tracker_create(pose, tracker, err));
    const fv_status status = fv_pose_tracker_next_given(*tracker, frame, given, people, err);
    fv_pose_tracker_free(passing);
    return status;
}

static fv_status give_ids(cli_follower *f, const fv_image *frame, bool was_searched,
                          fv_people *people, fv_error *err)
{
    if (!f->follower)
        FV_TRY(fv_follower_create(f->context, &f->asked->follower, &f->follower, err));
    return was_searched ? fv_follower_next(f->follower, frame, people, err)
                        : fv_follower_carry(f->follower, frame, people, err);
}

fv_status cli_follower_link(cli_follower *f, const fv_image *frame, bool was_searched,
                            fv_people *people, fv_error *err)
{
    if (!was_searched) fv_people_reset(people, fv_pose_skeleton(f->pose));
    if (frame && f->asked->track) FV_TRY(give_ids(f, frame, was_searched, people, err));
    if (!f->smoother) return FV_OK;
    pthread_mutex_lock(&f->smoothing);
    const fv_status status =
        fv_smoother_add(f->smoother, people, f->cut_seconds + (frame ? frame->time : 0), err);
    pthread_mutex_unlock(&f->smoothing);
    return status;
}

fv_status cli_follower_find(cli_follower *f, const fv_image *frame, const fv_pose_given *given,
                            fv_people *people, fv_error *err)
{
    const bool searches = frame && cli_follower_searches_next(f);
    if (searches) FV_TRY(cli_follower_search(f, f->pose, frame, given, people, err));
    return cli_follower_link(f, frame, searches, people, err);
}

fv_status cli_follower_settle(cli_follower *f, fv_people *people, fv_error *err)
{
    if (!f || !f->smoother) return FV_OK;
    pthread_mutex_lock(&f->smoothing);
    const fv_status status = fv_smoother_apply(f->smoother, people, err);
    pthread_mutex_unlock(&f->smoothing);
    return status;
}

fv_status cli_follow_still(const cli_following *asked, fv_context *context, const fv_image *image,
                           fv_people *people, fv_error *err)
{
    if (!asked->track) return FV_OK;
    fv_follower *follower;
    FV_TRY(fv_follower_create(context, &asked->follower, &follower, err));
    const fv_image size_alone = {.width = image->width, .height = image->height};
    const fv_status status = fv_follower_next(follower, &size_alone, people, err);
    fv_follower_free(follower);
    return status;
}
