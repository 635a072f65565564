/* Work in flight. An fv_*_submit function starts a job and returns at once. The model, pixels,
 * tensor data and result objects that it was given must be left alone until the job has finished;
 * the structs and names that describe them are copied. */
#ifndef FOVEAL_JOB_H
#define FOVEAL_JOB_H

#include <foveal/core.h>

typedef struct fv_job fv_job;

/* Blocks until the job has finished, and gives what the blocking call would have. Repeatable. */
FV_API fv_status fv_job_wait(fv_job *job, fv_error *err);

/* 1 once the job has finished, otherwise 0. */
FV_API int32_t fv_job_poll(const fv_job *job);

/* Asks the job to stop at its next step. Unless it was already past its last one, it finishes with
 * FV_ERR_CANCELLED. */
FV_API void fv_job_cancel(fv_job *job);

/* Cancels the job if it is unfinished, and waits for it. */
FV_API void fv_job_free(fv_job *job);

#endif
