/* foveal calibrate: lenses and places of cameras, from pictures of a chessboard. */
#include "calibration/report.h"
#include "core/file.h"
#include "device.h"
#include "interrupt.h"
#include "media/rig/boards.h"
#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cli_choice coefficient_counts[] = {{"auto", 0}, {"4", 4}, {"5", 5}, {"8", 8}, {0}};

static bool read_board(const char *text, void *target)
{
    char *end;
    int32_t second;
    const long first = strtol(text, &end, 10);
    if (first < FV_MIN_BOARD_SIDE || first > FV_MAX_BOARD_SIDE || (*end != 'x' && *end != 'X') ||
        !cli_read_number(end + 1, FV_MIN_BOARD_SIDE, FV_MAX_BOARD_SIDE, &second))
        return false;
    fv_board *board = target;
    board->columns = first > second ? (int32_t)first : second;
    board->rows = first > second ? second : (int32_t)first;
    return true;
}

static fv_status print_board(const cli_calibration *job, const char *path, fv_error *err)
{
    fv_board board = job->fit.board;
    if (job->call->operands.count || job->together || job->floor ||
        !fv_path_ends_with(path, ".pdf"))
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "--print-board takes a name that ends in .pdf, and only --board and --square.");
    if (!board.columns) board.columns = 9, board.rows = 6;
    if (board.square == 0) board.square = 0.025;
    return fv_board_print(&board, path, err);
}

/* Names and drawings are needed most when the fit has failed. */
static fv_status explain_failure(cli_calibration *job, fv_status status)
{
    if (status != FV_ERR_FORMAT) return status;
    cli_calibration_note_skipped(job);
    fv_error err = {0};
    if (job->draw && cli_calibration_draw(job, &err) != FV_OK && err.message[0])
        cli_note("%s", err.message);
    return status;
}

static fv_status calibrate(cli_calibration *job, fv_error *err)
{
    FV_TRY(cli_calibration_check_outputs(job, err));
    job->interrupted = cli_catch_interrupts();
    FV_TRY(cli_calibration_search(job, err));
    fv_status status = cli_calibration_screen(job, err);
    if (status == FV_OK) status = cli_calibration_solve(job, err);
    if (status != FV_OK) return explain_failure(job, status);
    job->is_solved = true;
    if (job->draw) FV_TRY(cli_calibration_draw(job, err));
    if (*job->interrupted) return FV_ERR_CANCELLED;
    FV_TRY(cli_calibration_save(job, err));
    const bool has_other_results = job->out || job->json;
    if (job->json && !strcmp(job->json, "-")) {
        if (!job->quiet) cli_calibration_note_skipped(job);
    } else if (!job->quiet || !has_other_results) {
        cli_calibration_print(job);
        fflush(stdout);
    }
    if (!job->quiet) cli_calibration_note_weaknesses(job);
    if (!job->has_bad_file) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT, "The result leaves out what could not be read.");
}

static fv_status plan(cli_calibration *job, const char **board_path, fv_error *err)
{
    if (cli_has_openpose_flags(job->call)) return cli_calibration_plan_openpose(job, err);
    float square = NAN;
    const cli_flag flags[] = {
        {"board", "COLUMNSxROWS",
         "the board's inner corners, 3 to 64 each way: 9x6 for 10 by 7 squares (default: as seen)",
         .read = read_board, .target = &job->fit.board},
        {"square", "MM", "the side of a square, in millimetres", .real = &square},
        {"together", "FOLDER", "each camera's photos or video of the board while all were watching",
         .text = &job->together},
        {"floor", "FOLDER", "each camera's photo or video of the board lying on the floor",
         .text = &job->floor},
        {"out", "FOLDER", "write NAME.xml for each camera, in OpenPose's form", .text = &job->out},
        {"json", "FILE|-", "write cameras, corners and errors as one JSON object",
         .text = &job->json},
        {"draw", "FOLDER", "draw what was found in each picture", .text = &job->draw},
        {"distortion", "auto|4|5|8",
         "OpenCV's coefficients (default auto: 5, or 8 for a wide lens)",
         .number = &job->coefficients, .choices = coefficient_counts},
        {"print-board", "FILE.pdf", "write a board to print (default 9x6 and 25 mm), and stop",
         .text = board_path},
        {"threads", "N", "CPU threads (default 0: one for each core)", .number = &job->thread_count,
         .max = FV_MAX_THREADS},
        CLI_QUIET_FLAG(&job->quiet),
        {0}};
    cli_parse(job->call, flags);
    if (square < 1 || square > 1e4)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--square takes millimetres, from 1 to 10000: 25 for a square of 2.5 cm.");
    job->fit.board.square = isnan(square) ? 0 : square / 1000.0;
    return *board_path ? FV_OK : cli_calibration_plan(job, err);
}

static fv_status run_calibrate(cli_call *call, fv_error *err)
{
    cli_calibration job = {call, .anchor_pose = FV_RIGID_IDENTITY};
    job.fit = (fv_calibration){.cameras = job.cameras, .lenses = job.lenses, .names = job.names};
    const char *board_path = NULL;
    fv_context *context = NULL;
    fv_status status = plan(&job, &board_path, err);
    if (status == FV_OK && board_path) return print_board(&job, board_path, err);
    if (status == FV_OK)
        status = cli_device_open(&(cli_device){FV_DEVICE_CPU, .threads = job.thread_count},
                                 &context, err);
    if (status == FV_OK) job.threads = context->threads, status = calibrate(&job, err);
    fv_context_free(context);
    for (size_t i = 0; i < job.take_count; i++) {
        CLI_EACH_SHOT (shot, &job.takes[i]) free(shot->found.corners);
        free(job.takes[i].shots);
    }
    free(job.takes);
    return status;
}

const cli_command cli_calibrate_command = {
    .name = "calibrate",
    .summary = "find cameras' lenses and places from pictures of a chessboard",
    .usage = "foveal calibrate CAMERA... [--together FOLDER] [--floor FOLDER] [--square MM] "
             "[--out FOLDER]\n"
             "foveal calibrate --print-board FILE.pdf\n"
             "foveal calibrate --mode 1|2|3 [the flags of OpenPose's calibration.bin]",
    .details =
        "A CAMERA is a folder of photos or a video of the board, or a NAME.xml whose lens is "
        "known.\n"
        "The folders of --together and --floor hold each camera's pictures under the same name.\n"
        "Photos taken together are paired in order; videos are matched by the board's movement.\n\n"
        "  foveal calibrate phone/ --out rig\n"
        "  foveal calibrate left.mp4 right.mp4 --together both --floor floor --square 25 --out rig",
    .run = run_calibrate};
