/* Two straight edges that cross look the same after half a turn about the crossing, whatever the
 * perspective, the blur and the camera's response to light. So a corner is the point c that makes
 * I(c + d) - I(c - d) least over a window of offsets d, found by Gauss-Newton steps. Two more
 * unknowns take up light that falls off across the window. */
#include "calibrate/corner.h"

#include "geometry/algebra.h"

enum { PROBE_RADIUS = 7, FINE_RADIUS = 16, MAX_PATCH = 2 * FINE_RADIUS + 3, MAX_STEPS = 12 };
enum { LEAST_CONTRAST = 8 };

typedef struct window {
    const fv_grey_level *level;
    int radius;
    double to_squares[2][2]; /* from an offset in the level's pixels */
    double reach;            /* in squares */
    float patch[MAX_PATCH][MAX_PATCH];
    double asymmetry; /* 0 for a perfect corner, and about 1 for noise */
} window;

static double area_of(const fv_corner *c)
{
    return c->steps[0][0] * c->steps[1][1] - c->steps[0][1] * c->steps[1][0];
}

double fv_corner_spacing(const fv_corner *c)
{
    return fabs(area_of(c)) /
           sqrt(fmax(fv_dot(c->steps[0], c->steps[0], 2), fv_dot(c->steps[1], c->steps[1], 2)));
}

/* The largest radius whose patch lies inside the level. */
static double room_at(const fv_grey_level *level, const double at[2])
{
    const double x = fv_to_level(level, at[0]), y = fv_to_level(level, at[1]);
    return fmin(fmin(x, level->width - 1.001 - x), fmin(y, level->height - 1.001 - y)) - 2;
}

/* The coarsest level that keeps `length` at `pixels` or more, and the corner clear of its border.
 */
static const fv_grey_level *level_for(const fv_grey_levels *levels, const fv_corner *corner,
                                      double length, double pixels)
{
    const fv_grey_level *level = levels->at + levels->count - 1;
    while (level > levels->at && (length < pixels * level->scale || room_at(level, corner->at) < 5))
        level--;
    return level;
}

static void spline_weights(float t, float weights[4])
{
    const float s = 1 - t;
    weights[0] = s * s * s / 6, weights[1] = (3 * t * t * t - 6 * t * t + 4) / 6;
    weights[3] = t * t * t / 6, weights[2] = (3 * s * s * s - 6 * s * s + 4) / 6;
}

/* A cubic B-spline smooths alike at every fraction of a pixel, where bilinear weights do not. */
static void cut_patch(window *w, const double at[2], int radius)
{
    const double x = fv_to_level(w->level, at[0]), y = fv_to_level(w->level, at[1]);
    const int64_t width = w->level->width, left = (int64_t)x, top = (int64_t)y;
    const int side = 2 * radius + 3;
    float across[4], down[4], line[MAX_PATCH + 3] = {0};
    spline_weights((float)(x - (double)left), across);
    spline_weights((float)(y - (double)top), down);
    for (int row = 0; row < side; row++) {
        const uint8_t *p = w->level->pixels + (top - radius - 2 + row) * width + left - radius - 2;
        for (int i = 0; i < side + 3; i++)
            line[i] = down[0] * (float)p[i] + down[1] * (float)p[i + width] +
                      down[2] * (float)p[i + 2 * width] + down[3] * (float)p[i + 3 * width];
        for (int i = 0; i < side; i++)
            w->patch[row][i] = across[0] * line[i] + across[1] * line[i + 1] +
                               across[2] * line[i + 2] + across[3] * line[i + 3];
    }
}

static bool find_step(window *w, int radius, double step[2])
{
    const double light_prior = 3e6; /* in a window of a few pixels, uneven light is not believed */
    double normal[4][5] = {[2][2] = light_prior, [3][3] = light_prior};
    double total = 0, sum = 0, squares = 0, odd = 0;
    const int middle = radius + 1;
    for (int dy = 0; dy <= radius; dy++)
        for (int dx = dy ? -radius : 1; dx <= radius; dx++) {
            const double weight = 1 - (dx * dx + dy * dy) / ((radius + 0.5) * (radius + 0.5));
            if (weight <= 0 ||
                fabs(w->to_squares[0][0] * dx + w->to_squares[0][1] * dy) > w->reach ||
                fabs(w->to_squares[1][0] * dx + w->to_squares[1][1] * dy) > w->reach)
                continue;
            const int px = middle + dx, py = middle + dy, mx = middle - dx, my = middle - dy;
            float(*p)[MAX_PATCH] = w->patch;
            const double both = p[py][px] + p[my][mx], difference = p[my][mx] - p[py][px];
            const double row[5] = {
                (p[py][px + 1] - p[py][px - 1] - p[my][mx + 1] + p[my][mx - 1]) / 2,
                (p[py + 1][px] - p[py - 1][px] - p[my + 1][mx] + p[my - 1][mx]) / 2, both * dx,
                both * dy, difference};
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 5; j++) normal[i][j] += weight * row[i] * row[j];
            total += weight, sum += weight * both, squares += weight * both * both;
            odd += weight * difference * difference;
        }
    if (!fv_reduce_rows((double *)normal, 4, 5)) return false;
    w->asymmetry = odd / (squares - sum * sum / total + 1e-9);
    step[0] = normal[0][4], step[1] = normal[1][4];
    return true;
}

/* False if it strays further than `leash`, in squares. `enough` is in the level's pixels. */
static bool centre(window *w, fv_corner *c, double leash, double enough)
{
    const double scale = w->level->scale, factor = scale / area_of(c);
    w->to_squares[0][0] = c->steps[1][1] * factor, w->to_squares[0][1] = -c->steps[1][0] * factor;
    w->to_squares[1][0] = -c->steps[0][1] * factor, w->to_squares[1][1] = c->steps[0][0] * factor;
    double moved[2] = {0, 0}, step[2];
    for (int i = 0; i < MAX_STEPS; i++) {
        const double room = room_at(w->level, c->at);
        if (!(room >= 2)) return false;
        const int radius = (int)fmin(w->radius, room);
        cut_patch(w, c->at, radius);
        if (!find_step(w, radius, step)) return false;
        for (int k = 0; k < 2; k++) moved[k] += step[k], c->at[k] += step[k] * scale;
        for (int k = 0; k < 2; k++)
            if (!(fabs(fv_dot(w->to_squares[k], moved, 2)) < leash)) return false;
        if (fv_dot(step, step, 2) < enough * enough) break;
    }
    return true;
}

static double grey_towards(const fv_grey_level *level, const fv_corner *c, double u, double v)
{
    return fv_grey_at(level, c->at[0] + u * c->steps[0][0] + v * c->steps[1][0],
                      c->at[1] + u * c->steps[0][1] + v * c->steps[1][1]);
}

/* Each square is read beside both of its edges, so that these must run where they are expected. */
static int polarity_of(const fv_grey_level *level, const fv_corner *c)
{
    double low[2] = {INFINITY, INFINITY}, high[2] = {0, 0}, contrast = 0;
    for (int i = 0; i < 8; i++) {
        const double u = (i & 1 ? -1 : 1) * (i & 4 ? 0.22 : 0.42);
        const double v = (i & 2 ? -1 : 1) * (i & 4 ? 0.42 : 0.22);
        const double grey = grey_towards(level, c, u, v);
        const bool is_between = u * v > 0;
        low[is_between] = fmin(low[is_between], grey);
        high[is_between] = fmax(high[is_between], grey);
        contrast += (is_between ? grey : -grey) / 4;
    }
    const bool is_bright = contrast > 0;
    if (fabs(contrast) < LEAST_CONTRAST || low[is_bright] - high[!is_bright] < 0.3 * fabs(contrast))
        return 0;
    return is_bright ? 1 : -1;
}

int fv_corner_probe(const fv_grey_levels *levels, fv_corner *corner)
{
    const double spacing = fv_corner_spacing(corner);
    if (!(spacing >= 3)) return 0;
    window w = {.level = level_for(levels, corner, spacing, 7),
                .radius = PROBE_RADIUS,
                .reach = fmax(0.45, 2.2 / spacing)};
    if (!centre(&w, corner, 0.35, 0.03) || w.asymmetry > 0.2) return 0;
    return polarity_of(w.level, corner);
}

int fv_corner_probe_closely(const fv_grey_levels *levels, fv_corner *corner)
{
    const double share = 0.3;
    fv_corner close = *corner;
    for (int i = 0; i < 4; i++) close.steps[i / 2][i % 2] *= share;
    if (fv_corner_spacing(&close) < 6) return 0;
    const int polarity = fv_corner_probe(levels, &close);
    corner->at[0] = close.at[0], corner->at[1] = close.at[1];
    return polarity;
}

/* A Gaussian edge rises from a quarter to three quarters of its height in 1.35 sigma. */
double fv_corner_blur(const fv_grey_levels *levels, const fv_corner *corner, int axis)
{
    const double *along = corner->steps[axis], length = sqrt(fv_dot(along, along, 2));
    const double height = fabs(area_of(corner)) / length;
    const int samples = (int)fmin(fmax(2 * height, 16), 400);
    double first = 0, last = 0;
    int rising = 0;
    for (int i = -2; i < samples; i++) {
        const double across = i < 0 ? i + 1.5 : (i + 0.5) / samples - 0.5;
        const double grey =
            grey_towards(levels->at, corner, axis ? across : 0.5, axis ? 0.5 : across);
        if (i == -2) first = grey;
        if (i == -1) last = grey;
        rising += i >= 0 && fabs(2 * grey - first - last) < fabs(last - first) / 2;
    }
    return rising * height / samples / 1.35;
}

void fv_corner_refine(const fv_grey_levels *levels, fv_corner *corner, double blur)
{
    window w = {.level = level_for(levels, corner, blur, 1.5),
                .radius = FINE_RADIUS,
                .reach = fmax(0.5, 2.2 / fv_corner_spacing(corner))};
    fv_corner refined = *corner;
    if (centre(&w, &refined, 0.15, 0.003)) *corner = refined;
}
