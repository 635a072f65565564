/* A detector, and what each device does for it. orb.c checks every argument and plans the pyramid;
 * a device does the rest. Any number of threads call these at once. */
#ifndef FV_ORB_ORB_H
#define FV_ORB_ORB_H

#include "device/context.h"
#include "image/frame.h"
#include "orb/tables.h"

struct fv_orb {
    fv_context *context;
    const struct fv_orb_device *device;
    fv_orb_options options; /* checked, with each switch 0 or 1 */
    fv_orb_tables tables;
};

fv_status fv_orb_options_read(const fv_orb_options *given, fv_orb_options *options, fv_error *err);

typedef struct fv_orb_request {
    fv_frame frame;
    fv_frame mask; /* with `masked`: grey, and of the frame's size */
    bool masked, describes;
    fv_orb_pyramid pyramid; /* when finding, it ends with the last level that is searched */
} fv_orb_request;

/* Makes `features` hold `count`, to be filled through the buffers, whose `count` is NULL. It keeps
 * none of its content. */
fv_status fv_features_resize(fv_features *features, size_t count, bool described,
                             fv_feature_buffers *buffers, fv_error *err);
void fv_features_clear(fv_features *features);

/* Memory apart from the results, kept for the next call. NULL if it ran out. */
void *fv_features_scratch(fv_features *features, size_t bytes);

typedef struct fv_orb_device {
    /* requests[i] fills features[i], which is empty. `count` is 1 or more; `cancelled` may be
     * NULL. */
    fv_status (*find)(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                      const atomic_bool *cancelled, fv_features *const *features, fv_error *err);

    /* As fv_orb_enqueue says. `count` is 1 or more. */
    fv_status (*enqueue)(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                         const fv_feature_buffers *buffers, void *stream, fv_error *err);

    /* `count` is 1 or more, and the sites come in any order. Both arrays are host memory. */
    fv_status (*describe)(const fv_orb *orb, const fv_orb_request *request,
                          const fv_orb_site *sites, size_t count, uint8_t *descriptors,
                          fv_error *err);
} fv_orb_device;

extern const fv_orb_device fv_orb_cpu;
extern const fv_orb_device fv_orb_cuda;

/* The slow and obvious way, for host frames. The tests hold every device to it. */
extern const fv_orb_device fv_orb_reference;

#endif
