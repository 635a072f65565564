/* One call of `foveal calibrate`, and its stages in the order that they run. */
#ifndef CLI_CALIBRATION_JOB_H
#define CLI_CALIBRATION_JOB_H

#include "calibrate/find.h"
#include "calibrate/place.h"
#include "command.h"
#include "device/threads.h"

#include <stdatomic.h>

typedef enum cli_shot_state {
    CLI_SHOT_GOOD,  /* the fit may still turn it down: see its sighting */
    CLI_SHOT_SPARE, /* a good frame of a video that has enough others */
    CLI_SHOT_UNREADABLE,
    CLI_SHOT_OTHER_SIZE,
    CLI_SHOT_NO_BOARD,
    CLI_SHOT_CUT_OFF,
    CLI_SHOT_OTHER_BOARD,
    CLI_SHOT_BLURRED
} cli_shot_state;

/* A photo, or a frame that was examined. */
typedef struct cli_shot {
    const char *path;
    int64_t frame; /* -1 for a photo */
    double time;
    int32_t width, height;
    cli_shot_state state;
    fv_found_board found;
    fv_sighting sighting;
} cli_shot;

typedef enum cli_take_role { CLI_TAKE_LENS, CLI_TAKE_TOGETHER, CLI_TAKE_FLOOR } cli_take_role;

/* The photos of a folder, or a video. */
typedef struct cli_take {
    int32_t camera;
    cli_take_role role;
    const char *path;
    bool is_video;
    double start; /* of a video taken together, on the first one's clock; NaN if unknown */
    cli_shot *shots;
    size_t count, capacity;
} cli_take;

enum { CLI_FLOOR_MOMENT = 0, CLI_FIRST_MOMENT };

typedef struct cli_calibration {
    cli_call *call;
    const char *together, *floor, *out, *json, *draw;
    int32_t coefficients, thread_count;
    bool quiet;

    fv_calibration fit; /* its lists are the three below */
    fv_camera cameras[FV_MAX_CALIBRATED_CAMERAS];
    fv_lens_fit lenses[FV_MAX_CALIBRATED_CAMERAS];
    const char *names[FV_MAX_CALIBRATED_CAMERAS];
    const fv_camera *given[FV_MAX_CALIBRATED_CAMERAS]; /* as read, where a lens comes from a file */
    cli_take *takes;
    size_t take_count, take_capacity;

    /* For OpenPose's modes. */
    bool is_undistorted; /* the pictures are, so the given distortion is only written back */
    int32_t anchor;      /* without a floor, the camera that gets `anchor_pose` */
    fv_rigid anchor_pose;
    bool anchor_on_floor, anchor_is_kept; /* kept: its file is not written */

    fv_threads *threads;
    const atomic_bool *interrupted;
    bool has_places, is_solved, has_bad_file;
} cli_calibration;

/* plan.c: cameras and takes from the operands, --together and --floor. */
fv_status cli_calibration_plan(cli_calibration *job, fv_error *err);
fv_status cli_add_camera(cli_calibration *job, const char *name, const fv_camera *given,
                         fv_error *err);
fv_status cli_add_takes(cli_calibration *job, int32_t camera, cli_take_role role, const char *path,
                        fv_error *err);
fv_status cli_add_photos(cli_calibration *job, cli_take take, cli_words paths, size_t step,
                         fv_error *err);

/* The pictures and the videos of a folder, in natural order. */
fv_status cli_list_media(cli_call *call, const char *folder, cli_words *pictures, cli_words *videos,
                         fv_error *err);
bool cli_is_same_file(const char *a, const char *b);

/* openpose.c: the same from the flags of OpenPose's calibration program. */
bool cli_has_openpose_flags(const cli_call *call);
fv_status cli_calibration_plan_openpose(cli_calibration *job, fv_error *err);

fv_status cli_calibration_search(cli_calibration *job, fv_error *err);
fv_status cli_calibration_screen(cli_calibration *job, fv_error *err);
fv_status cli_calibration_solve(cli_calibration *job, fv_error *err);

/* moments.c: gives moments to frames of the videos that were taken together. */
fv_status cli_calibration_pair_frames(cli_calibration *job, fv_error *err);

fv_status cli_calibration_draw(cli_calibration *job, fv_error *err);

/* save.c */
fv_status cli_calibration_check_outputs(cli_calibration *job, fv_error *err);
fv_status cli_calibration_save(const cli_calibration *job, fv_error *err);

static inline bool cli_shot_is_used(const cli_shot *shot)
{
    return shot->state == CLI_SHOT_GOOD && shot->sighting.verdict == FV_SIGHTING_USED;
}

/* Runs what follows for each take of a camera, and for each shot of a take. */
#define CLI_EACH_TAKE(take, job, number)                                                        \
    for (cli_take * (take) = (job)->takes; (take) < (job)->takes + (job)->take_count; (take)++) \
        if ((take)->camera == (number))
#define CLI_EACH_SHOT(shot, take)                                                             \
    for (cli_shot * (shot) = (take)->shots; (shot) && (shot) < (take)->shots + (take)->count; \
         (shot)++)

#endif
