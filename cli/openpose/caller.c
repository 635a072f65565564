#include "openpose/caller.h"

#include "core/arith.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

fv_status op_caller_open(const op_settings *s, op_caller *caller, fv_error *err)
{
    if (s->caller.socket < 0) return FV_OK;
    /* The window's program must not hold the socket open. */
    fcntl(s->caller.socket, F_SETFD, FD_CLOEXEC);
    caller->requests = fdopen(s->caller.socket, "r");
    if (caller->requests)
        caller->replies = fdopen(fcntl(s->caller.socket, F_DUPFD_CLOEXEC, 0), "w");
    return caller->replies ? FV_OK : fv_fail(err, FV_ERR_IO, "--caller_socket: %m. Leave it out.");
}

void op_caller_interrupt(const op_caller *caller)
{
    if (caller->requests) shutdown(fileno(caller->requests), SHUT_RD);
}

void op_caller_tell(const op_caller *caller, fv_status status, const char *message)
{
    if (!caller->replies) return;
    op_wire_put(caller->replies, (op_header){"status", "i4", {1}}, &(int32_t){status});
    op_wire_put_text(caller->replies, (op_header){.name = "message"}, status ? message : "");
    op_wire_end(caller->replies);
}

void op_caller_tell_ready(const op_caller *caller, const op_settings *s)
{
    if (!caller->replies) return;
    op_wire_put(caller->replies, (op_header){"views", "i4", {1}}, &(int32_t){op_most_views(s)});
    op_caller_tell(caller, FV_OK, NULL);
}

void op_caller_close(op_caller *caller, fv_status status, const fv_error *err)
{
    if (caller->replies) {
        op_wire_put(caller->replies, (op_header){"last", "u1", {1}}, "");
        op_caller_tell(caller, status, err->message);
        fclose(caller->replies);
    }
    if (caller->requests) fclose(caller->requests);
}

fv_status op_caller_read(const op_caller *caller, op_request *r, fv_image *image, bool *ended,
                         fv_error *err)
{
    op_array *const arrays[] = {&r->name, &r->image,  &r->faces, &r->hands,
                                &r->maps, &r->camera, &r->views};
    static const char *const types[] = {"u1", "u1", "f4", "f4", "f4", "f8", "i4"};
    fv_status status = FV_OK;
    for (size_t i = 0; status == FV_OK && i < sizeof arrays / sizeof *arrays; i++)
        status = op_wire_get(caller->requests, types[i], arrays[i], err);
    /* A script that dies in the middle of a frame still gets the files of those before it. */
    *ended = status == FV_ERR_IO;
    const int32_t *dims = r->image.header.dims;
    *image = (fv_image){.width = dims[1],
                        .height = dims[0],
                        .format = dims[2] == 4   ? FV_PIXEL_BGRA
                                  : dims[2] == 3 ? FV_PIXEL_BGR
                                                 : FV_PIXEL_GREY,
                        .planes = {r->image.values}};
    return *ended ? FV_OK : status;
}

/* Rectangles are results too, so those of a Datum that comes again count only when asked for. */
static size_t count_squares(const op_detail *detail, const op_array *squares)
{
    const bool are_wanted = detail->wanted && detail->detector == FV_LOCATE_AS_GIVEN;
    return are_wanted ? (size_t)squares->header.dims[0] : 0;
}

static fv_status check_name(const char *name, const op_settings *s, fv_error *err)
{
    const size_t length = strlen(name);
    if (length >= PATH_MAX)
        return fv_fail(err, FV_ERR_LIMIT, "Datum.name has %zu bytes. Give a file's name.", length);
    if (!s->write_coco_json || (length && isdigit((unsigned char)name[length - 1]))) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "--write_coco_json takes each image_id from the digits that end Datum.name, and "
                   "'%.200s' has none. Give another name.",
                   name);
}

fv_status op_request_check(op_request *r, const op_settings *s, fv_error *err)
{
    const int32_t *dims = r->maps.header.dims;
    if (s->body == 2 && !dims[0])
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--body 2 finds people in Datum.poseNetOutput, which is empty. Set it, or "
                       "give --body 1.");
    if (s->body != 2 && dims[0])
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Datum.poseNetOutput is read only with --body 2. Give that, or None.");
    const int32_t *matrix = r->camera.header.dims;
    if (s->is_3d && matrix[0] && (matrix[0] != 3 || matrix[1] != 4 || matrix[2]))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Datum.cameraMatrix is not 3x4. Give the intrinsics times [R|t].");
    r->given = (fv_pose_given){.size = sizeof r->given,
                               .faces = r->faces.values,
                               .hands = r->hands.values,
                               .face_count = count_squares(&s->face, &r->faces),
                               .hand_pair_count = count_squares(&s->hand, &r->hands),
                               .maps = dims[0] ? r->maps.values : NULL,
                               .map_channels = dims[0],
                               .map_height = dims[1],
                               .map_width = dims[2]};
    return check_name(r->name.values, s, err);
}

int op_request_views(const op_request *r)
{
    const int32_t views = r->views.header.dims[0] ? *(const int32_t *)r->views.values : 1;
    return (int)fv_max(fv_min(views, FV_RIG_MAX_CAMERAS), 1);
}

void op_request_free(op_request *r)
{
    free(r->name.values);
    free(r->image.values);
    free(r->faces.values);
    free(r->hands.values);
    free(r->maps.values);
    free(r->camera.values);
    free(r->views.values);
}
