/* An onlooker stands a little above the rig, where all its cameras are in sight. People are
 * projected into that view and drawn as in any other, with their shadows straight below them. */
#include "media/picture/stage.h"

#include "core/error.h"
#include "media/picture/canvas.h"
#include "media/utf8.h"
#include "rig/point.h"
#include "rig/upright.h"
#include "track/figure.h"

#include <stdlib.h>
#include <string.h>

#define ELEVATION 0.36 /* radians */
#define SLANT 0.6      /* radians */
#define DISTANCE 3.2   /* radii of the rig */
#define MARGIN 0.08    /* of the picture */
enum { WIDTH = 1280, HEIGHT = 720 };

struct fv_stage {
    fv_upright upright;
    fv_camera onlooker; /* in the upright world, as all that follows */
    fv_vec3 focus;
    double radius;
    fv_picture *backdrop, *picture;
    fv_people *people;
};

static fv_vec3 point_before(const fv_stage *s, const fv_camera *camera, double x, double y,
                            double z)
{
    const fv_rigid to_world = fv_rigid_inverse(camera->pose);
    return fv_mat3_apply(&s->upright.turn, fv_rigid_apply(&to_world, (double[]){x, y, z}).at);
}

/* Where the cameras look; three metres ahead if they look the same way. */
static void find_focus(fv_stage *s, const fv_camera *cameras, size_t count)
{
    fv_sight axes[FV_RIG_MAX_CAMERAS];
    fv_vec3 ahead = {{0}};
    for (size_t i = 0; i < count; i++) {
        const fv_camera *c = &cameras[i];
        axes[i] = fv_sight_of(c, (fv_keypoint){(float)c->cx, (float)c->cy, 1}, 0);
        const fv_vec3 point = point_before(s, c, 0, 0, 3);
        for (int axis = 0; axis < 3; axis++) ahead.at[axis] += point.at[axis] / (double)count;
    }
    const fv_spot met = fv_triangulate(axes, (int)count, 2, NULL).spot;
    s->focus = met.score
                   ? fv_mat3_apply(&s->upright.turn, (double[]){met.at[0], met.at[1], met.at[2]})
                   : ahead;
    s->radius = 1.5;
    for (size_t i = 0; i < count; i++) {
        const fv_vec3 at = point_before(s, &cameras[i], 0, 0, 0);
        s->radius = fmax(s->radius, hypot(at.at[0] - s->focus.at[0], at.at[2] - s->focus.at[2]));
    }
    if (s->upright.on_floor) s->focus.at[1] = 1;
}

static void stand_at(fv_stage *s, double azimuth)
{
    const double down = sin(ELEVATION), level = cos(ELEVATION), x = sin(azimuth), z = cos(azimuth);
    const fv_mat3 rotation = {
        {z, 0, -x, down * x, -level, down * z, -level * x, -down, -level * z}};
    fv_vec3 translation = fv_mat3_apply(&rotation, s->focus.at);
    for (int axis = 0; axis < 3; axis++) translation.at[axis] *= -1;
    translation.at[2] += DISTANCE * s->radius;
    s->onlooker = (fv_camera){.fx = 1, .fy = 1, .pose = {rotation, translation}};
}

/* The left, top, right and bottom of the cameras and of a person at the focus. */
static void bounds_of(const fv_stage *s, const fv_camera *cameras, size_t count, double box[4])
{
    memset(box, 0, 4 * sizeof *box);
    for (size_t i = 0; i < 2 * count + 2; i++) {
        fv_vec3 point = i < 2 * count ? point_before(s, &cameras[i / 2], 0, 0, 0) : s->focus;
        if (i >= 2 * count)
            point.at[1] += i % 2 ? 1.4 : -1.4;
        else if (i % 2 && s->upright.on_floor)
            point.at[1] = 0;
        double pixel[2];
        if (!fv_camera_project(&s->onlooker, point.at, pixel)) continue;
        for (int axis = 0; axis < 2; axis++) {
            box[axis] = fmin(box[axis], pixel[axis]);
            box[axis + 2] = fmax(box[axis + 2], pixel[axis]);
        }
    }
}

/* People mostly face along an axis, so the onlooker stands between two. Of those places on the
 * first camera's side, it takes the one from which all looks largest. */
static void place_onlooker(fv_stage *s, const fv_camera *cameras, size_t count)
{
    const fv_vec3 first = point_before(s, cameras, 0, 0, 0);
    const double behind = atan2(first.at[0] - s->focus.at[0], first.at[2] - s->focus.at[2]);
    fv_camera best = {0};
    for (int place = 0; place < 8; place++) {
        const double azimuth = (place >> 1) * M_PI_2 + (place % 2 ? SLANT : -SLANT);
        const double aside = fabs(remainder(azimuth - behind, 2 * M_PI));
        if (aside < 0.3 || aside > 2) continue; /* too near, the camera would hide the people */
        stand_at(s, azimuth);
        double box[4];
        bounds_of(s, cameras, count, box);
        const double focal =
            (1 - 2 * MARGIN) * fmin(WIDTH / (box[2] - box[0]), HEIGHT / (box[3] - box[1]));
        if (focal <= best.fx) continue;
        best = s->onlooker;
        best.fx = best.fy = focal;
        best.cx = (WIDTH - focal * (box[0] + box[2])) / 2;
        best.cy = (HEIGHT - focal * (box[1] + box[3])) / 2;
    }
    s->onlooker = best;
}

static bool project(const fv_stage *s, fv_vec3 point, double pixel[2])
{
    return fv_camera_project(&s->onlooker, point.at, pixel) &&
           fv_canvas_holds((float)pixel[0], (float)pixel[1]);
}

static void trace(const fv_stage *s, cairo_t *cairo, fv_vec3 from, fv_vec3 to)
{
    double a[2], b[2];
    if (!project(s, from, a) || !project(s, to, b)) return;
    cairo_move_to(cairo, a[0], a[1]);
    cairo_line_to(cairo, b[0], b[1]);
}

static void stroke(cairo_t *cairo, double grey, double opacity, double width)
{
    cairo_set_source_rgba(cairo, grey, grey, grey, opacity);
    cairo_set_line_width(cairo, width);
    cairo_stroke(cairo);
}

/* Centred above the point. cairo takes nothing but UTF-8. */
static void label(const fv_stage *s, cairo_t *cairo, fv_vec3 point, const char *text, double rise)
{
    for (const char *at = text; *at; at += fv_character_length(at))
        if (!fv_character_length(at)) return;
    double pixel[2];
    if (!project(s, point, pixel)) return;
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, text, &extents);
    cairo_move_to(cairo, pixel[0] - extents.x_advance / 2, pixel[1] - rise);
    cairo_show_text(cairo, text);
    cairo_new_path(cairo);
}

/* Squares of a metre, or of ten in a stadium. */
static void draw_floor(const fv_stage *s, cairo_t *cairo)
{
    const double step = pow(10, floor(log10(s->radius / 1.5)));
    const int lines = (int)ceil(s->radius / step);
    const double x = step * round(s->focus.at[0] / step), z = step * round(s->focus.at[2] / step);
    const double half = lines * step;
    for (int i = -lines; i <= lines; i++) {
        const double at = i * step;
        trace(s, cairo, (fv_vec3){{x + at, 0, z - half}}, (fv_vec3){{x + at, 0, z + half}});
        trace(s, cairo, (fv_vec3){{x - half, 0, z + at}}, (fv_vec3){{x + half, 0, z + at}});
    }
    stroke(cairo, 1, 0.16, 1);
}

/* The calibration's own. */
static void draw_axes(const fv_stage *s, cairo_t *cairo)
{
    cairo_set_line_width(cairo, 2);
    for (int axis = 0; axis < 3; axis++) {
        double end[3] = {0}, rgb[3] = {0.35, 0.35, 0.35};
        end[axis] = 0.4;
        rgb[axis] = 0.9;
        const fv_vec3 tip = fv_mat3_apply(&s->upright.turn, end);
        cairo_set_source_rgb(cairo, rgb[0], rgb[1], rgb[2]);
        trace(s, cairo, (fv_vec3){{0}}, tip);
        cairo_stroke(cairo);
        label(s, cairo, tip, (char[]){"xyz"[axis], 0}, 5);
    }
}

static void draw_camera(const fv_stage *s, cairo_t *cairo, const fv_camera *c, const char *name)
{
    const double z = 0.08 * s->radius, x = z * c->cx / c->fx, y = z * c->cy / c->fy;
    const fv_vec3 centre = point_before(s, c, 0, 0, 0);
    const fv_vec3 corners[4] = {point_before(s, c, -x, -y, z), point_before(s, c, x, -y, z),
                                point_before(s, c, x, y, z), point_before(s, c, -x, y, z)};
    if (s->upright.on_floor) trace(s, cairo, centre, (fv_vec3){{centre.at[0], 0, centre.at[2]}});
    stroke(cairo, 1, 0.2, 1);
    for (int i = 0; i < 4; i++) {
        trace(s, cairo, centre, corners[i]);
        trace(s, cairo, corners[i], corners[(i + 1) % 4]);
    }
    stroke(cairo, 0.8, 1, 1.3);
    label(s, cairo, centre, name, 22);
}

fv_status fv_stage_create(const fv_camera *cameras, const char *const *names, size_t count,
                          fv_stage **out, fv_error *err)
{
    fv_stage *s = *out = calloc(1, sizeof *s);
    if (s) s->people = fv_people_create();
    if (!s || !s->people) return fv_fail_memory(err);
    s->upright = fv_upright_of(cameras, count);
    find_focus(s, cameras, count);
    place_onlooker(s, cameras, count);
    FV_TRY(fv_picture_create(WIDTH, HEIGHT, &s->backdrop, err));
    cairo_t *cairo = fv_canvas_begin(s->backdrop);
    cairo_set_source_rgb(cairo, 0.09, 0.1, 0.12);
    cairo_paint(cairo);
    cairo_set_font_size(cairo, 15);
    if (s->upright.on_floor) draw_floor(s, cairo);
    draw_axes(s, cairo);
    for (size_t i = 0; i < count; i++) draw_camera(s, cairo, &cameras[i], names[i]);
    return fv_canvas_end(cairo, err);
}

void fv_stage_free(fv_stage *s)
{
    if (!s) return;
    fv_picture_free(s->backdrop);
    fv_picture_free(s->picture);
    fv_people_free(s->people);
    free(s);
}

static fv_vec3 upright_point(const fv_stage *s, fv_world_point point)
{
    return fv_mat3_apply(&s->upright.turn, (double[]){point.x, point.y, point.z});
}

static fv_status draw_shadows(fv_stage *s, const fv_scene *scene, fv_error *err)
{
    const fv_skeleton_info *info = fv_skeleton_describe(fv_scene_skeleton(scene));
    cairo_t *cairo = fv_canvas_begin(s->picture);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    for (size_t person = 0; person < fv_scene_count(scene); person++) {
        const fv_world_point *body = fv_scene_parts(scene, person, FV_SET_BODY);
        if (!body) continue;
        for (const uint8_t *limb = info->limbs; limb < info->limbs + 2 * info->limb_count;
             limb += 2) {
            fv_vec3 a = upright_point(s, body[limb[0]]), b = upright_point(s, body[limb[1]]);
            a.at[1] = b.at[1] = 0;
            if (body[limb[0]].score && body[limb[1]].score) trace(s, cairo, a, b);
        }
    }
    stroke(cairo, 1, 0.14, 5);
    return fv_canvas_end(cairo, err);
}

static fv_status project_person(fv_stage *s, const fv_scene *scene, size_t person, fv_error *err)
{
    if (!fv_people_add(s->people, 1)) return fv_fail_memory(err);
    fv_people_set_id(s->people, person, fv_scene_id(scene, person));
    for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++) {
        const fv_world_point *points = fv_scene_parts(scene, person, set);
        if (!points) continue;
        fv_keypoint *flat = fv_people_edit(s->people, person, set);
        double pixel[2];
        for (int32_t i = 0; i < fv_set_part_count(fv_scene_skeleton(scene), set); i++)
            if (points[i].score && project(s, upright_point(s, points[i]), pixel))
                flat[i] = (fv_keypoint){(float)pixel[0], (float)pixel[1], 1};
    }
    return FV_OK;
}

fv_status fv_stage_draw(fv_stage *s, const fv_scene *scene, const fv_picture **picture,
                        fv_error *err)
{
    FV_TRY(fv_picture_assign(&s->picture, &s->backdrop->image, err));
    *picture = s->picture;
    if (s->upright.on_floor) FV_TRY(draw_shadows(s, scene, err));
    fv_people_reset(s->people, fv_scene_skeleton(scene));
    for (size_t person = 0; person < fv_scene_count(scene); person++)
        FV_TRY(project_person(s, scene, person, err));
    return fv_picture_draw_people(s->picture, s->people, err);
}
