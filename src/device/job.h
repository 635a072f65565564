/* Runs a blocking call on a thread of the context, behind an fv_job. */
#ifndef FV_DEVICE_JOB_H
#define FV_DEVICE_JOB_H

#include "core/region.h"
#include "device/context.h"

#include <foveal/job.h>

/* Pass `cancelled` on to fv_workspace_borrow. */
typedef fv_status fv_job_fn(void *work, const atomic_bool *cancelled, fv_error *err);

/* `memory` holds `work` and whatever it points to. The job takes it over, even on failure. */
fv_status fv_job_start(fv_context *context, fv_job_fn *run, void *work, fv_region *memory,
                       fv_job **out, fv_error *err);

/* For the context's own making and freeing. */
struct fv_runners *fv_runners_create(void);
void fv_runners_free(struct fv_runners *runners);

#endif
