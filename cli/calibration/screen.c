/* Decides which pictures the fit may use. */
#include "calibration/job.h"

#include "calibrate/median.h"
#include "core/arith.h"

enum { MAX_VIDEO_VIEWS = 60 };

typedef int32_t size_counts[FV_MAX_BOARD_SIDE + 1][FV_MAX_BOARD_SIDE + 1];

static bool is_whole(const fv_found_board *found)
{
    return found->rows >= FV_MIN_BOARD_SIDE && found->count == found->columns * found->rows;
}

/* Cut-off boards look like smaller ones, so the largest size that is seen often enough wins. */
static fv_board usual_board(size_counts counts)
{
    int64_t most = 1;
    fv_board usual = {0};
    for (int columns = 0; columns <= FV_MAX_BOARD_SIDE; columns++)
        for (int rows = 0; rows <= columns; rows++) most = fv_max(most, counts[columns][rows]);
    for (int columns = 0; columns <= FV_MAX_BOARD_SIDE; columns++)
        for (int rows = 0; rows <= columns; rows++)
            if (4 * (int64_t)counts[columns][rows] >= most &&
                columns * rows > fv_board_count(&usual))
                usual.columns = columns, usual.rows = rows;
    return usual;
}

static fv_status settle_board(cli_calibration *job, fv_error *err)
{
    size_counts counts = {0};
    for (const cli_take *take = job->takes; take < job->takes + job->take_count; take++)
        CLI_EACH_SHOT (shot, take)
            counts[shot->found.columns][shot->found.rows] += is_whole(&shot->found);
    fv_board *board = &job->fit.board;
    const fv_board usual = usual_board(counts);
    if (!board->columns) board->columns = usual.columns, board->rows = usual.rows;
    const int32_t as_asked = counts[board->columns][board->rows];
    if (!usual.columns)
        return fv_fail(
            err, FV_ERR_FORMAT,
            "No picture shows a whole chessboard. It needs at least 4 by 4 squares, each "
            "sharp and 8 pixels wide or more.");
    const bool is_outvoted = fv_board_count(&usual) > fv_board_count(board) &&
                             counts[usual.columns][usual.rows] > as_asked;
    if (as_asked > 0 && !is_outvoted) return FV_OK;
    const fv_board asked = *board;
    *board = usual; /* so that the drawings show it as found */
    return fv_fail(err, FV_ERR_FORMAT,
                   "The pictures show a board of %dx%d inner corners, not %dx%d. Count the "
                   "points where four squares meet, not the squares.",
                   usual.columns, usual.rows, asked.columns, asked.rows);
}

static cli_shot_state judge_board(const fv_board *board, const fv_found_board *found)
{
    if (found->count < FV_MIN_BOARD_SIDE * FV_MIN_BOARD_SIDE ||
        3 * found->count < fv_board_count(board))
        return CLI_SHOT_NO_BOARD;
    if (found->count < fv_board_count(board) || !board->columns) return CLI_SHOT_CUT_OFF;
    if (!is_whole(found) || found->columns != board->columns || found->rows != board->rows)
        return CLI_SHOT_OTHER_BOARD;
    /* Beyond this the edges of a square run into one another. */
    return found->blur > fmax(found->spacing / 8, 2) ? CLI_SHOT_BLURRED : CLI_SHOT_GOOD;
}

/* The size of most of the lens's pictures, if they have one (Boyer and Moore's vote). */
static void settle_size(cli_calibration *job, int32_t number)
{
    fv_camera *camera = &job->cameras[number];
    bool has_lens_views = false;
    int64_t lead = 0;
    if (camera->width) return;
    for (int role = CLI_TAKE_LENS; role <= CLI_TAKE_FLOOR && !has_lens_views; role++)
        CLI_EACH_TAKE (take, job, number)
            CLI_EACH_SHOT (shot, take) {
                if ((int)take->role != role || shot->state == CLI_SHOT_UNREADABLE) continue;
                if (lead == 0) camera->width = shot->width, camera->height = shot->height;
                lead += shot->width == camera->width && shot->height == camera->height ? 1 : -1;
                has_lens_views = true;
            }
}

/* A lens's own softness is no fault, so blur is held against the camera's other pictures. */
static fv_status screen_camera(cli_calibration *job, int32_t number, fv_error *err)
{
    const fv_camera *camera = &job->cameras[number];
    size_t count = 0;
    settle_size(job, number);
    CLI_EACH_TAKE (take, job, number) count += take->count;
    double *blurs = fv_region_alloc(&job->call->memory, count + 1, sizeof *blurs);
    if (!blurs) return fv_fail_memory(err);
    count = 0;
    CLI_EACH_TAKE (take, job, number)
        CLI_EACH_SHOT (shot, take) {
            if (shot->state == CLI_SHOT_UNREADABLE) continue;
            const bool fits = shot->width == camera->width && shot->height == camera->height;
            shot->state = fits ? judge_board(&job->fit.board, &shot->found) : CLI_SHOT_OTHER_SIZE;
            if (shot->state == CLI_SHOT_GOOD) blurs[count++] = shot->found.blur;
        }
    const double limit = fmax(3 * fv_median(blurs, count), 2.5);
    CLI_EACH_TAKE (take, job, number)
        CLI_EACH_SHOT (shot, take)
            if (shot->state == CLI_SHOT_GOOD && shot->found.blur > limit)
                shot->state = CLI_SHOT_BLURRED;
    return FV_OK;
}

/* How far two boards are apart in the picture, from whichever end their corners are listed. */
static double apart(const fv_found_board *a, const fv_found_board *b)
{
    const fv_point a0 = a->corners[0], a1 = a->corners[a->count - 1];
    const fv_point b0 = b->corners[0], b1 = b->corners[b->count - 1];
    return fminf(hypotf(a0.x - b0.x, a0.y - b0.y) + hypotf(a1.x - b1.x, a1.y - b1.y),
                 hypotf(a0.x - b1.x, a0.y - b1.y) + hypotf(a1.x - b0.x, a1.y - b0.y));
}

/* Keeps a frame each time the board has gone `stride` further, and gives the whole way's length. */
static double thin_by_way(cli_take *take, double stride)
{
    const cli_shot *last = NULL;
    double way = 0, next = 0;
    CLI_EACH_SHOT (shot, take) {
        if (shot->state != CLI_SHOT_GOOD) continue;
        if (last) way += 1 + fmin(apart(&last->found, &shot->found), shot->width / 4.0);
        if (way < next)
            shot->state = CLI_SHOT_SPARE;
        else
            next += stride;
        last = shot;
    }
    return way;
}

/* The board on the floor is the one that stays longest in one place. */
static fv_status keep_resting(cli_take *take, fv_error *err)
{
    cli_shot *best = NULL;
    const cli_shot *arrived = NULL;
    size_t stay = 0, longest = 0, count = 0;
    CLI_EACH_SHOT (shot, take) {
        if (shot->state != CLI_SHOT_GOOD) continue;
        if (!arrived || apart(&arrived->found, &shot->found) > 4) arrived = shot, stay = 0;
        if (++stay > longest) longest = stay, best = shot;
        shot->state = CLI_SHOT_SPARE, count++;
    }
    if (best) best->state = CLI_SHOT_GOOD;
    if (count < 2 || longest > 1) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   "The board does not stay in one place in %s. For --floor, let it lie, and keep "
                   "the camera still.",
                   take->path);
}

static fv_status make_sightings(cli_calibration *job, cli_take *take, fv_error *err)
{
    CLI_EACH_SHOT (shot, take) {
        if (shot->state != CLI_SHOT_GOOD && shot->state != CLI_SHOT_SPARE) continue;
        shot->sighting = (fv_sighting){
            take->camera, FV_NO_MOMENT,
            .corners = fv_region_copy(&job->call->memory, shot->found.corners,
                                      shot->found.count * sizeof *shot->found.corners)};
        if (!shot->sighting.corners) return fv_fail_memory(err);
        if (take->role == CLI_TAKE_FLOOR) shot->sighting.moment = CLI_FLOOR_MOMENT;
        if (take->role == CLI_TAKE_TOGETHER && !take->is_video)
            shot->sighting.moment = CLI_FIRST_MOMENT + (int32_t)(shot - take->shots);
    }
    return FV_OK;
}

fv_status cli_calibration_screen(cli_calibration *job, fv_error *err)
{
    const fv_status board_status = settle_board(job, err);
    for (int32_t i = 0; i < job->fit.camera_count; i++) FV_TRY(screen_camera(job, i, err));
    FV_TRY(board_status);
    for (cli_take *take = job->takes; take < job->takes + job->take_count; take++) {
        if (take->role == CLI_TAKE_FLOOR)
            FV_TRY(keep_resting(take, err));
        else if (take->is_video)
            thin_by_way(take, thin_by_way(take, 0) / MAX_VIDEO_VIEWS);
        FV_TRY(make_sightings(job, take, err));
    }
    return FV_OK;
}
