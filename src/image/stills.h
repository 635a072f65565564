/* A job that gives a model some stills, each with its own result. */
#ifndef FV_IMAGE_STILLS_H
#define FV_IMAGE_STILLS_H

#include "device/job.h"

#include <foveal/image.h>

enum { FV_STILLS_AT_ONCE = 64 };

typedef struct fv_stills {
    const void *model;
    void (*empty)(const void *model, void *result);
    fv_status (*find)(const void *model, const fv_image *image, const atomic_bool *cancelled,
                      void *result, fv_error *err);
    const fv_image *images;
    void *const *results;
    size_t count;
    int at_once; /* up to FV_STILLS_AT_ONCE; 0 counts as 1 */
} fv_stills;

/* Empties every result, checks every image, and starts the job with copies of the two lists. */
fv_status fv_stills_submit(fv_context *context, const fv_stills *stills, fv_job **job,
                           fv_error *err);

#endif
