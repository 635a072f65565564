/* Lets a kernel that starts early also read early.
 *
 * A kernel that calls fv_release_next() only after fv_wait_for_previous() is the one unfinished
 * kernel when the next one starts. So that one may read all but its result without waiting. It must
 * still wait before it writes, and before it releases another. */
#ifndef FV_DEVICE_CUDA_OVERLAP_H
#define FV_DEVICE_CUDA_OVERLAP_H

#include "device/cuda.h"

/* `count` rows of `bytes` each, which begin `pitch` bytes apart. */
typedef struct fv_cuda_rows {
    uintptr_t first;
    size_t count, bytes, pitch;
} fv_cuda_rows;

/* Says that the latest launch is such a kernel, and writes these rows alone. */
void fv_cuda_note_result(fv_cuda_queue *queue, const fv_cuda_rows *rows);

/* How many bytes at the start of each row the next launch may read without waiting. There are none
 * outside a recording, where others may have put work on the stream. */
size_t fv_cuda_settled_bytes(const fv_cuda_queue *queue, const fv_cuda_rows *rows);

#endif
