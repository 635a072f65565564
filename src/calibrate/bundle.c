/* Levenberg-Marquardt. The boards' poses are eliminated one at a time (the Schur complement), so a
 * step takes time in proportion to the number of pictures. */
#include "calibrate/bundle.h"

#include "core/error.h"
#include "core/region.h"

#include <string.h>

enum { POSE = FV_POSE_UNKNOWNS };

/* Squared pixels for each unit of k4, k5 and k6 squared. A mild lens leaves them free to cancel
 * k1, k2 and k3, and they would then drift to where the model has poles. */
#define DIVISOR_PRIOR 0.02

typedef struct moment {
    size_t first, end;
    double inverse[POSE][POSE], pull[POSE];
} moment;

typedef struct estimate {
    fv_camera *cameras;
    fv_rigid *places; /* of each moment */
} estimate;

typedef struct adjustment {
    const fv_bundle *bundle;
    moment *moments;
    size_t moment_count;
    fv_terms *terms; /* of each sighting */
    estimate now, trial;
    int starts[FV_MAX_CALIBRATED_CAMERAS + 1]; /* of each camera's unknowns */
    int rows, columns;
    double *system; /* the cameras' equations, their right side, and two more for each camera */
} adjustment;

fv_unknowns fv_lens_unknowns(int coefficients)
{
    fv_unknowns unknowns = {0};
    for (int i = 0; i < FV_UNKNOWN_DISTORTION + coefficients; i++)
        if (coefficients > 2 || i < FV_UNKNOWN_CENTRE || i >= FV_UNKNOWN_DISTORTION)
            unknowns.which[unknowns.count++] = (uint8_t)i;
    return unknowns;
}

void fv_add_pose_unknowns(fv_unknowns *unknowns)
{
    for (int i = FV_UNKNOWN_POSE; i < FV_CAMERA_UNKNOWNS; i++)
        unknowns->which[unknowns->count++] = (uint8_t)i;
}

static int camera_of(const adjustment *a, size_t sighting)
{
    return a->bundle->sightings.at[sighting]->camera - a->bundle->first_camera;
}

static bool is_shared(const moment *m)
{
    return m->end - m->first > 1;
}

/* Of a camera's unknown: its value if the prior holds it, and otherwise NULL. */
static const double *divisor_of(const fv_camera *camera, int unknown)
{
    const bool is_divisor = unknown >= FV_UNKNOWN_DISTORTION + FV_K4 && unknown < FV_UNKNOWN_POSE;
    return is_divisor ? &camera->distortion[unknown - FV_UNKNOWN_DISTORTION] : NULL;
}

/* Also gives each sighting the pose and the error that it has in this estimate. */
static double cost_of(const adjustment *a, const estimate *e)
{
    const fv_bundle *b = a->bundle;
    double cost = 0;
    for (size_t m = 0; m < a->moment_count; m++)
        for (size_t i = a->moments[m].first; i < a->moments[m].end; i++) {
            const fv_camera *camera = &e->cameras[camera_of(a, i)];
            fv_sighting *s = b->sightings.at[i];
            s->pose = e->places[m];
            if (is_shared(&a->moments[m])) s->pose = fv_rigid_product(camera->pose, s->pose);
            double sum = 0, at[2];
            for (int k = 0; k < fv_board_count(b->board); k++)
                sum += fv_sighting_project(b->board, camera, &s->pose, k, at)
                           ? pow(at[0] - s->corners[k].x, 2) + pow(at[1] - s->corners[k].y, 2)
                           : INFINITY;
            if (isnan(sum) || camera->fx <= 0 || camera->fy <= 0) sum = INFINITY;
            s->error = sqrt(sum / fv_board_count(b->board));
            cost += sum;
        }
    for (int c = 0; c < b->camera_count; c++)
        for (int i = 0; i < b->unknowns[c].count; i++) {
            const double *divisor = divisor_of(&e->cameras[c], b->unknowns[c].which[i]);
            if (divisor) cost += DIVISOR_PRIOR * *divisor * *divisor;
        }
    return cost;
}

static void linearize(adjustment *a)
{
    const fv_bundle *b = a->bundle;
    for (size_t m = 0; m < a->moment_count; m++)
        for (size_t i = a->moments[m].first; i < a->moments[m].end; i++)
            fv_terms_make(b->board, &a->now.cameras[camera_of(a, i)], &b->unknowns[camera_of(a, i)],
                          &a->now.places[m], is_shared(&a->moments[m]), b->sightings.at[i]->corners,
                          &a->terms[i]);
}

static bool invert_board(const adjustment *a, moment *m, double damping)
{
    double both[POSE][2 * POSE] = {0};
    for (int i = 0; i < POSE; i++) {
        m->pull[i] = 0;
        for (const fv_terms *t = a->terms + m->first; t < a->terms + m->end; t++) {
            for (int j = 0; j < POSE; j++) both[i][j] += t->normal[i][j];
            m->pull[i] += t->pull[i];
        }
        both[i][i] *= 1 + damping;
        both[i][POSE + i] = 1;
    }
    if (!fv_reduce_rows((double *)both, POSE, 2 * POSE)) return false;
    for (int i = 0; i < POSE; i++) memcpy(m->inverse[i], both[i] + POSE, sizeof m->inverse[i]);
    return true;
}

static void add_sighting(adjustment *a, const moment *m, size_t sighting, double damping)
{
    const int camera = camera_of(a, sighting), start = a->starts[camera];
    const int count = a->bundle->unknowns[camera].count;
    for (int i = 0; i < count; i++) {
        const double *own = a->terms[sighting].normal[POSE + i];
        double *row = a->system + (start + i) * a->columns, through[POSE];
        for (int k = 0; k < POSE; k++) through[k] = fv_dot(m->inverse[k], own, POSE);
        for (int j = 0; j < count; j++) row[start + j] += own[POSE + j];
        row[start + i] += damping * own[POSE + i];
        row[a->rows] += a->terms[sighting].pull[POSE + i] - fv_dot(through, m->pull, POSE);
        for (size_t other = m->first; other < m->end; other++) {
            const int *starts = a->starts + camera_of(a, other);
            for (int j = 0; j < starts[1] - starts[0]; j++)
                row[starts[0] + j] -= fv_dot(through, a->terms[other].normal[POSE + j], POSE);
        }
    }
}

static bool solve_cameras(adjustment *a, double damping)
{
    const fv_bundle *b = a->bundle;
    memset(a->system, 0, sizeof *a->system * a->rows * a->columns);
    for (moment *m = a->moments; m < a->moments + a->moment_count; m++) {
        if (!invert_board(a, m, damping)) return false;
        for (size_t i = m->first; i < m->end; i++) add_sighting(a, m, i, damping);
    }
    for (int c = 0; c < b->camera_count; c++)
        for (int i = 0; i < b->unknowns[c].count; i++) {
            const int unknown = b->unknowns[c].which[i], at = a->starts[c] + i;
            double *row = a->system + at * a->columns;
            const double *divisor = divisor_of(&a->now.cameras[c], unknown);
            if (divisor) row[at] += DIVISOR_PRIOR, row[a->rows] -= DIVISOR_PRIOR * *divisor;
            if (unknown < FV_UNKNOWN_CENTRE) row[a->rows + 1 + 2 * c + unknown] = 1;
        }
    return fv_reduce_rows(a->system, a->rows, a->columns);
}

static bool try_step(adjustment *a, double damping)
{
    const fv_bundle *b = a->bundle;
    double steps[FV_MAX_CALIBRATED_CAMERAS * FV_CAMERA_UNKNOWNS];
    if (!solve_cameras(a, damping)) return false;
    for (int i = 0; i < a->rows; i++) steps[i] = a->system[i * a->columns + a->rows];
    for (int c = 0; c < b->camera_count; c++) {
        a->trial.cameras[c] = a->now.cameras[c];
        fv_step_camera(&a->trial.cameras[c], &b->unknowns[c], steps + a->starts[c]);
    }
    for (size_t number = 0; number < a->moment_count; number++) {
        moment *m = &a->moments[number];
        double step[POSE];
        for (size_t i = m->first; i < m->end; i++)
            for (int k = 0; k < POSE; k++)
                m->pull[k] -=
                    fv_dot(a->terms[i].normal[k] + POSE, steps + a->starts[camera_of(a, i)],
                           b->unknowns[camera_of(a, i)].count);
        for (int k = 0; k < POSE; k++) step[k] = fv_dot(m->inverse[k], m->pull, POSE);
        a->trial.places[number] = a->now.places[number];
        fv_step_place(&a->trial.places[number], step);
    }
    return true;
}

static void descend(adjustment *a)
{
    double cost = cost_of(a, &a->now), damping = 1e-4;
    linearize(a);
    for (int i = 0; i < a->bundle->max_steps && damping < 1e8; i++) {
        const double tried = try_step(a, damping) ? cost_of(a, &a->trial) : INFINITY;
        const bool has_settled = fabs(cost - tried) < 1e-7 * tried && damping < 1e-3;
        if (tried < cost) {
            const estimate before = a->now;
            a->now = a->trial, a->trial = before;
            cost = tried, damping = fmax(damping / 10, 1e-13);
            if (!has_settled) linearize(a);
        } else {
            damping *= 10;
        }
        if (has_settled) break;
    }
}

/* From the inverse of the normal equations, and noise as large as the error that is left. */
static void find_doubts(adjustment *a, double cost)
{
    const fv_bundle *b = a->bundle;
    const double measures = 2.0 * fv_board_count(b->board) * (double)b->sightings.count;
    const double noise = fmax(cost / (measures - POSE * (double)a->moment_count - a->rows), 1e-3);
    const bool solved = solve_cameras(a, 1e-14);
    for (int c = 0; c < b->camera_count; c++) {
        b->focal_doubts[c] = 0;
        for (int i = 0; i < b->unknowns[c].count && b->unknowns[c].which[i] < FV_UNKNOWN_CENTRE;
             i++) {
            const double variance =
                a->system[(a->starts[c] + i) * a->columns + a->rows + 1 + 2 * c + i];
            const double doubt = sqrt(noise * variance) / a->now.cameras[c].fx;
            b->focal_doubts[c] = solved && doubt > 0 ? fmax(b->focal_doubts[c], doubt) : INFINITY;
        }
    }
}

static bool prepare(adjustment *a, fv_region *memory)
{
    const fv_bundle *b = a->bundle;
    const size_t count = b->sightings.count, camera_bytes = b->camera_count * sizeof *b->cameras;
    for (int c = 0; c < b->camera_count; c++)
        a->starts[c + 1] = a->starts[c] + b->unknowns[c].count;
    a->rows = a->starts[b->camera_count], a->columns = a->rows + 1 + 2 * b->camera_count;
    a->system = fv_region_alloc(memory, a->rows + 1, a->columns * sizeof *a->system);
    a->moments = fv_region_alloc(memory, count, sizeof *a->moments);
    a->terms = fv_region_alloc(memory, count, sizeof *a->terms);
    for (estimate *e = &a->now; e; e = e == &a->now ? &a->trial : NULL) {
        e->cameras = fv_region_copy(memory, b->cameras, camera_bytes);
        e->places = fv_region_alloc(memory, count, sizeof *e->places);
        if (!e->cameras || !e->places) return false;
    }
    if (!a->system || !a->moments || !a->terms) return false;
    for (size_t first = 0; first < count; a->moment_count++) {
        moment *m = &a->moments[a->moment_count];
        m->first = first, m->end = fv_moment_end(b->sightings, first);
        const fv_rigid view =
            is_shared(m) ? b->cameras[camera_of(a, first)].pose : FV_RIGID_IDENTITY;
        a->now.places[a->moment_count] =
            fv_rigid_product(fv_rigid_inverse(view), b->sightings.at[first]->pose);
        first = m->end;
    }
    return true;
}

fv_status fv_adjust(const fv_bundle *bundle, fv_error *err)
{
    fv_region memory = {0};
    adjustment a = {.bundle = bundle};
    const bool has_memory = prepare(&a, &memory);
    if (has_memory) {
        descend(&a);
        const double cost = cost_of(&a, &a.now);
        if (bundle->focal_doubts) find_doubts(&a, cost);
        memcpy(bundle->cameras, a.now.cameras, bundle->camera_count * sizeof *bundle->cameras);
    }
    fv_region_free(&memory);
    return has_memory ? FV_OK : fv_fail_memory(err);
}
