/* Reads the numbers of the few nodes that make a camera, and passes over all others. */
#include "media/rig/cameras.h"

#include "core/error.h"

#include <expat.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { POSE, INTRINSICS, DISTORTION, WIDTH, HEIGHT, ON_FLOOR, VERSION, NODE_COUNT };
enum { ROOT_DEPTH = 1, NODE_DEPTH, FIELD_DEPTH, MAX_DEPTH = 64 };
enum { MAX_NUMBERS = 16, MAX_WORD = 100, MAX_SIDE = 1 << 20 };

static const char *const node_names[NODE_COUNT] = {"CameraMatrix", "Intrinsics",  "Distortion",
                                                   "ImageWidth",   "ImageHeight", "OnFloor",
                                                   "FovealVersion"};

typedef struct numbers {
    double at[MAX_NUMBERS];
    int count;
} numbers;

typedef struct parsing {
    XML_Parser parser;
    locale_t plain;
    numbers nodes[NODE_COUNT];
    int depth, node; /* NODE_COUNT outside those that matter */
    bool in_numbers;
    char word[MAX_WORD + 1];
    size_t length;
    fv_status status;
    fv_error *err;
} parsing;

static void refuse(parsing *p, const char *subject, const char *fault)
{
    if (p->status != FV_OK) return;
    p->status = fv_fail(p->err, FV_ERR_FORMAT, "line %lu: %s %s.",
                        (unsigned long)XML_GetCurrentLineNumber(p->parser), subject, fault);
    XML_StopParser(p->parser, XML_FALSE);
}

static void end_word(parsing *p)
{
    if (p->length == 0) return;
    numbers *list = &p->nodes[p->node];
    char *end;
    p->word[p->length] = '\0';
    p->length = 0;
    const double value = strtod_l(p->word, &end, p->plain);
    if (*end || !isfinite(value))
        refuse(p, node_names[p->node], "holds something other than numbers such as -1.5e-03");
    else if (list->count == MAX_NUMBERS)
        refuse(p, node_names[p->node], "has too many numbers for a camera");
    else
        list->at[list->count++] = value;
}

static void on_text(void *user, const char *text, int length)
{
    parsing *p = user;
    for (int i = 0; i < length && p->in_numbers && p->status == FV_OK; i++)
        if (strchr(" \t\r\n", text[i]))
            end_word(p);
        else if (p->length < MAX_WORD)
            p->word[p->length++] = text[i];
        else
            refuse(p, node_names[p->node], "holds a word too long for a number");
}

static void on_start(void *user, const char *name, const char **attributes)
{
    (void)attributes;
    parsing *p = user;
    end_word(p);
    p->depth++;
    if (p->depth > MAX_DEPTH) refuse(p, "the XML", "nests more than 64 deep, as no camera does");
    if (p->depth == ROOT_DEPTH && strcmp(name, "opencv_storage") != 0)
        refuse(p, "the XML", "is not an <opencv_storage>. `foveal calibrate` writes camera files");
    if (p->depth == NODE_DEPTH) {
        p->node = 0;
        while (p->node < NODE_COUNT && strcmp(name, node_names[p->node]) != 0) p->node++;
        if (p->node < NODE_COUNT && p->nodes[p->node].count > 0)
            refuse(p, name, "comes twice. Keep one camera in each file");
    }
    p->in_numbers = p->node < NODE_COUNT &&
                    (p->depth == NODE_DEPTH || (p->depth == FIELD_DEPTH && !strcmp(name, "data")));
}

static void on_end(void *user, const char *name)
{
    (void)name;
    parsing *p = user;
    end_word(p);
    p->in_numbers = false;
    p->depth--;
}

static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    refuse(user, "a DOCTYPE", "has no place in a camera file. Remove it");
}

static fv_status fail_count(int node, const numbers *nodes, const char *wanted, fv_error *err)
{
    return fv_fail(err, FV_ERR_FORMAT,
                   "%s has %d numbers, and needs %s. `foveal calibrate` writes such files.",
                   node_names[node], nodes[node].count, wanted);
}

static fv_status take_lens(const numbers *nodes, fv_camera *camera, fv_error *err)
{
    const double *k = nodes[INTRINSICS].at;
    if (nodes[INTRINSICS].count != 9) return fail_count(INTRINSICS, nodes, "3x3", err);
    if (!(k[0] > 0 && k[4] > 0) || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)
        return fv_fail(err, FV_ERR_FORMAT,
                       "Intrinsics must read fx 0 cx, 0 fy cy, 0 0 1, with fx and fy above 0. A "
                       "matrix from MATLAB may need transposing.");
    camera->fx = k[0], camera->skew = k[1], camera->cx = k[2], camera->fy = k[4], camera->cy = k[5];
    const numbers *distortion = &nodes[DISTORTION];
    if (distortion->count < 4) return fail_count(DISTORTION, nodes, "4, 5 or 8", err);
    for (int i = FV_DISTORTION_COUNT; i < distortion->count; i++)
        if (distortion->at[i] != 0)
            return fv_fail(err, FV_ERR_UNSUPPORTED,
                           "Distortion has thin-prism or tilt terms. Calibrate again with 8 "
                           "coefficients at most.");
    memcpy(camera->distortion, distortion->at, sizeof camera->distortion);
    return FV_OK;
}

static fv_status take_pose(const numbers *nodes, fv_rigid *pose, fv_error *err)
{
    if (nodes[POSE].count != 12) return fail_count(POSE, nodes, "the 3x4 pose [R|t]", err);
    for (int row = 0; row < 3; row++) {
        memcpy(pose->rotation.at + 3 * row, nodes[POSE].at + 4 * row, 3 * sizeof(double));
        pose->translation.at[row] = nodes[POSE].at[4 * row + 3];
    }
    /* A rotation is its own matrix of cofactors. The slack lets in one typed with two decimals. */
    const fv_mat3 cofactors = fv_mat3_cofactors(pose->rotation);
    bool turns = fv_dot(cofactors.at, cofactors.at, 9) > 1;
    for (int i = 0; i < 9; i++) turns &= fabs(cofactors.at[i] - pose->rotation.at[i]) < 0.03;
    if (turns) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   "CameraMatrix does not start with a rotation. It must be the pose [R|t] alone, "
                   "not multiplied by Intrinsics.");
}

static fv_status take_size(const numbers *nodes, fv_camera *camera, fv_error *err)
{
    if (nodes[WIDTH].count + nodes[HEIGHT].count == 0) return FV_OK;
    for (int node = WIDTH; node <= HEIGHT; node++) {
        const double side = nodes[node].at[0];
        if (nodes[node].count != 1 || side < 1 || side > MAX_SIDE || side != floor(side))
            return fv_fail(err, FV_ERR_FORMAT, "%s must be one whole number of pixels.",
                           node_names[node]);
    }
    camera->width = (int32_t)nodes[WIDTH].at[0], camera->height = (int32_t)nodes[HEIGHT].at[0];
    return FV_OK;
}

static fv_status gather(parsing *p, const char *text, int size)
{
    if (!p->parser || !p->plain) return fv_fail_memory(p->err);
    XML_SetUserData(p->parser, p);
    XML_SetElementHandler(p->parser, on_start, on_end);
    XML_SetCharacterDataHandler(p->parser, on_text);
    XML_SetStartDoctypeDeclHandler(p->parser, on_doctype);
    if (XML_Parse(p->parser, text, size, XML_TRUE) == XML_STATUS_OK || p->status != FV_OK)
        return p->status;
    return fv_fail(p->err, FV_ERR_FORMAT,
                   "line %lu is not XML: %s. Mend it, or make the file with `foveal calibrate`.",
                   (unsigned long)XML_GetCurrentLineNumber(p->parser),
                   XML_ErrorString(XML_GetErrorCode(p->parser)));
}

fv_status fv_camera_parse(const char *text, size_t size, fv_camera *camera, fv_error *err)
{
    if (size > FV_MAX_CAMERA_FILE_BYTES)
        return fv_fail(err, FV_ERR_LIMIT, "it has over %d MB, so it is not a camera file.",
                       FV_MAX_CAMERA_FILE_BYTES >> 20);
    parsing p = {.parser = XML_ParserCreate(NULL),
                 .plain = newlocale(LC_ALL_MASK, "C", (locale_t)0),
                 .node = NODE_COUNT,
                 .err = err};
    const fv_status status = gather(&p, text, (int)size);
    XML_ParserFree(p.parser);
    if (p.plain) freelocale(p.plain);
    FV_TRY(status);
    if (p.nodes[VERSION].at[0] > FV_CAMERA_FILE_VERSION)
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "a later release of foveal wrote it. Upgrade, or calibrate again.");
    *camera = (fv_camera){.on_floor = p.nodes[ON_FLOOR].at[0] != 0};
    FV_TRY(take_lens(p.nodes, camera, err));
    FV_TRY(take_pose(p.nodes, &camera->pose, err));
    return take_size(p.nodes, camera, err);
}
