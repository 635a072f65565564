/* A calibration as JSON. docs/calibrate.md lists the keys. */
#include "calibration/report.h"

#include "json.h"

static json_t *numbers(const double *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++) cli_json_append(&list, cli_json_number(values[i], 9));
    return list;
}

static json_t *describe_shot(const cli_calibration *job, const cli_take *take, const cli_shot *shot)
{
    static const char *const roles[] = {"lens", "together", "floor"};
    const cli_reason why = cli_why_skipped(job, take, shot);
    const fv_point *points = why.code ? shot->found.corners : shot->sighting.corners;
    json_t *corners = json_array();
    for (int i = 0; i < shot->found.count; i++)
        cli_json_append(&corners, json_pack("[oo]", cli_json_number(points[i].x, 4),
                                            cli_json_number(points[i].y, 4)));
    return json_pack("{so sI ss so ss? so}", "source", cli_json_text(shot->path), "frame",
                     (json_int_t)(shot->frame < 0 ? 0 : shot->frame), "role", roles[take->role],
                     "error", cli_json_number(why.code ? NAN : shot->sighting.error, 4), "skipped",
                     why.code, "corners", corners);
}

static json_t *describe_camera(const cli_calibration *job, int32_t number)
{
    const fv_camera *c = &job->cameras[number];
    const cli_camera_summary summary = cli_summarize_camera(job, number);
    json_t *pictures = json_array();
    double start = NAN;
    CLI_EACH_TAKE (take, job, number) {
        if (take->is_video && take->role == CLI_TAKE_TOGETHER) start = take->start;
        CLI_EACH_SHOT (shot, take)
            if (shot->state != CLI_SHOT_SPARE)
                cli_json_append(&pictures, describe_shot(job, take, shot));
    }
    return json_pack(
        "{so si si so so so so so so so so so}", "name", cli_json_text(job->names[number]), "width",
        c->width, "height", c->height, "focal", numbers((const double[]){c->fx, c->fy}, 2),
        "centre", numbers((const double[]){c->cx, c->cy}, 2), "distortion",
        numbers(c->distortion, FV_DISTORTION_COUNT), "rotation", numbers(c->pose.rotation.at, 9),
        "translation", numbers(c->pose.translation.at, 3), "start", cli_json_number(start, 4),
        "error", cli_json_number(summary.error, 4), "coverage",
        cli_json_number(summary.coverage, 3), "pictures", pictures);
}

char *cli_calibration_json(const cli_calibration *job)
{
    const fv_calibration *fit = &job->fit;
    json_t *cameras = json_array();
    for (int32_t i = 0; i < fit->camera_count; i++)
        cli_json_append(&cameras, describe_camera(job, i));
    return cli_json_line(json_pack("{s[ii] so sb so}", "board", fit->board.columns, fit->board.rows,
                                   "error", cli_json_number(fv_sightings_error(fit->sightings), 4),
                                   "on_floor", job->cameras[0].on_floor, "cameras", cameras));
}
