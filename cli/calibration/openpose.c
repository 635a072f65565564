/* The flags of OpenPose's calibration program, in its own syntax and with its defaults. */
#include "calibration/job.h"

#include "media/rig/cameras.h"
#include "openpose/gflags.h"
#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct settings {
    int32_t mode, corners[2], pair[2], camera_count;
    float square;
    const char *pictures, *serial, *folder;
    bool omits_distortion, combines;
} settings;

enum { FLAG_COUNT = 12 };

typedef struct flag_table {
    cli_gflag at[FLAG_COUNT + 1];
} flag_table;

static flag_table flags_of(settings *s)
{
    const int most = FV_MAX_CALIBRATED_CAMERAS;
    return (flag_table){{
        {"mode", CLI_GFLAG_WHOLE, &s->mode, "1",
         .help = "1: a lens; 2: the pose of cam1 from cam0; 3: all poses together", 1, 3},
        {"calibration_image_dir", CLI_GFLAG_FOLDER, &s->pictures, "images/intrinsics/",
         .help = "the photos; in modes 2 and 3, every camera's in turn"},
        {"camera_parameter_folder", CLI_GFLAG_FOLDER, &s->folder, "models/cameraParameters/flir/",
         .help = "where the cameras' files are read and written"},
        {"grid_square_size_mm", CLI_GFLAG_REAL, &s->square, "127", .help = "the side of a square",
         0.001, 1e4},
        {"grid_number_inner_corners", CLI_GFLAG_SIZE, s->corners, "9x6", .help = "the board",
         FV_MIN_BOARD_SIDE, FV_MAX_BOARD_SIDE},
        {"camera_serial_number", CLI_GFLAG_TEXT, &s->serial, "18079958",
         .help = "mode 1: the name of the file"},
        {"omit_distortion", CLI_GFLAG_BOOL, &s->omits_distortion, "false",
         .help = "modes 2 and 3: the photos are undistorted already"},
        {"cam0", CLI_GFLAG_WHOLE, &s->pair[0], "1", .help = "mode 2: the camera at the origin", 0,
         INT32_MAX},
        {"cam1", CLI_GFLAG_WHOLE, &s->pair[1], "0", .help = "mode 2: the camera to place", 0,
         INT32_MAX},
        {"combine_cam0_extrinsics", CLI_GFLAG_BOOL, &s->combines, "false",
         .help = "mode 2: go on from cam0's own pose"},
        {"number_cameras", CLI_GFLAG_WHOLE, &s->camera_count, "4", .help = "mode 3: how many", 2,
         most},
        {"logging_level", CLI_GFLAG_WHOLE, NULL, "3", .help = "has no effect", 0, 255},
    }};
}

bool cli_has_openpose_flags(const cli_call *call)
{
    const flag_table flags = flags_of(&(settings){0});
    for (int i = 1; i < call->argc; i++) {
        const char *name = call->argv[i] + strspn(call->argv[i], "-");
        const size_t length = strcspn(name, "=");
        for (const cli_gflag *flag = flags.at; flag->name && name > call->argv[i]; flag++)
            if (strlen(flag->name) == length && !strncmp(name, flag->name, length)) return true;
    }
    return false;
}

static _Noreturn void print_help(const cli_gflag *flag)
{
    puts("Usage: foveal calibrate --mode 1|2|3 [FLAGS]\n       calibration.bin [FLAGS]\n\n"
         "The flags of OpenPose's calibration.bin. They do not mix with foveal's own.\n");
    for (; flag->name; flag++)
        printf("  --%-27s%s (default %s)\n", flag->name, flag->help, flag->preset);
    exit(fflush(stdout) == 0 ? 0 : 1);
}

static bool is_origin(const fv_rigid *pose)
{
    const double *r = pose->rotation.at, *t = pose->translation.at;
    return r[0] + r[4] + r[8] > 3 - 1e-9 && fv_dot(t, t, 3) < 1e-12;
}

static fv_status check_counts(const settings *s, const fv_cameras *all, size_t photos,
                              fv_error *err)
{
    if (s->mode == 2 && s->pair[0] == s->pair[1])
        return fv_fail(err, FV_ERR_ARGUMENT, "--cam0 and --cam1 must be different cameras.");
    if (s->mode == 2 && (size_t)(s->pair[0] > s->pair[1] ? s->pair[0] : s->pair[1]) >= all->count)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s has %zu camera file%s, and --cam0 and --cam1 count them from 0. Run "
                       "--mode 1 for each camera first.",
                       s->folder, all->count, cli_plural(all->count));
    if (s->mode == 3 && (size_t)s->camera_count != all->count)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--number_cameras is %d, but %s has %zu camera file%s.", s->camera_count,
                       s->folder, all->count, cli_plural(all->count));
    if (photos == 0 || photos % all->count)
        return fv_fail(err, FV_ERR_FORMAT,
                       "%s has %zu pictures. It needs one from each of the %zu cameras in %s, in "
                       "turn, for each place of the board.",
                       s->pictures, photos, all->count, s->folder);
    return FV_OK;
}

static fv_status plan_poses(cli_calibration *job, const settings *s, fv_error *err)
{
    fv_cameras all;
    cli_words photos, videos;
    FV_TRY(fv_cameras_read(s->folder, &job->call->memory, &all, err));
    FV_TRY(cli_list_media(job->call, s->pictures, &photos, &videos, err));
    FV_TRY(check_counts(s, &all, photos.count, err));
    for (int32_t i = 0; i < (s->mode == 2 ? 2 : s->camera_count); i++) {
        const int32_t view = s->mode == 2 ? s->pair[i] : i;
        FV_TRY(cli_add_camera(job, all.names[view], &all.cameras[view], err));
        FV_TRY(cli_add_photos(job, (cli_take){i, CLI_TAKE_TOGETHER, .path = s->pictures},
                              (cli_words){photos.items + view, photos.count - view}, all.count,
                              err));
        if (s->mode == 3 && !is_origin(&job->cameras[job->anchor].pose) &&
            is_origin(&job->cameras[i].pose))
            job->anchor = i;
    }
    if (s->mode == 3 || s->combines) {
        job->anchor_pose = job->cameras[job->anchor].pose;
        job->anchor_on_floor = job->cameras[job->anchor].on_floor;
    }
    job->has_places = job->anchor_is_kept = true;
    job->is_undistorted = s->omits_distortion;
    return FV_OK;
}

fv_status cli_calibration_plan_openpose(cli_calibration *job, fv_error *err)
{
    settings s = {0};
    flag_table table = flags_of(&s);
    cli_gflags flags = {table.at, &job->call->memory, .note = cli_note};
    FV_TRY(cli_gflags_parse(&flags, job->call->argc - 1, job->call->argv + 1, err));
    if (flags.wants_help) print_help(table.at);
    if (!s.pictures || !s.folder || !s.serial)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--calibration_image_dir, --camera_parameter_folder and "
                       "--camera_serial_number must not be empty.");
    const bool is_wide = s.corners[0] > s.corners[1];
    job->fit.board = (fv_board){s.corners[!is_wide], s.corners[is_wide], s.square / 1000.0};
    job->out = s.folder;
    if (s.mode != 1) return plan_poses(job, &s, err);
    job->coefficients = FV_DISTORTION_COUNT;
    FV_TRY(cli_add_camera(job, s.serial, NULL, err));
    return cli_add_takes(job, 0, CLI_TAKE_LENS, s.pictures, err);
}
