/* A drawn 3-D view of a rig: its floor, its cameras and its people. */
#ifndef FV_MEDIA_PICTURE_STAGE_H
#define FV_MEDIA_PICTURE_STAGE_H

#include "rig/camera.h"

#include <foveal/media.h>
#include <foveal/rig.h>

typedef struct fv_stage fv_stage;

/* Keeps nothing of its arguments. Free it after a failure too. */
fv_status fv_stage_create(const fv_camera *cameras, const char *const *names, size_t count,
                          fv_stage **out, fv_error *err);
void fv_stage_free(fv_stage *stage);

/* The picture is the stage's, and valid until the next call. */
fv_status fv_stage_draw(fv_stage *stage, const fv_scene *scene, const fv_picture **picture,
                        fv_error *err);

#endif
