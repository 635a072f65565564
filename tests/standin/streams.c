#include "core/clock.h"
#include "standin.h"

#include <stdlib.h>
#include <string.h>

typedef struct queued {
    struct queued *next;
    standin_work_fn *work;
    max_align_t job[];
} queued;

typedef struct stream {
    struct stream *next;
    uint64_t serial, added, started; /* the last two count work */
    queued *first, **end;
    int gpu; /* the default stream is every GPU's */
} stream;

/* A place in a stream, which may have been destroyed since. */
typedef struct mark {
    uint64_t serial, position;
} mark;

typedef struct event {
    mark mark;
    double seconds;
} event;

static stream default_stream = {.serial = 1, .end = &default_stream.first};
static stream *streams = &default_stream;
static uint64_t last_serial = 1;
static fv_cu_result crash; /* lasts, as a real one does */

/* NULL, 1 and 2 name the default streams, which are one here. */
static stream **link_to(const void *handle)
{
    if ((uintptr_t)handle <= 2) handle = &default_stream;
    stream **link = &streams;
    while (*link && *link != handle) link = &(*link)->next;
    return link;
}

static fv_cu_result reach(const void *job)
{
    const mark *goal = job;
    stream *s = streams;
    while (s && s->serial != goal->serial) s = s->next;
    while (s && s->first && s->started < goal->position) {
        queued *item = s->first;
        s->first = item->next;
        if (!s->first) s->end = &s->first;
        s->started++;
        if (!crash) crash = item->work(item->job);
        free(item);
    }
    return crash;
}

fv_cu_result standin_enqueue(void *handle, standin_work_fn *work, const void *job, size_t bytes)
{
    stream *s = *link_to(handle);
    if (!s || (s != &default_stream && s->gpu != standin_current_gpu()))
        return FV_CU_INVALID_HANDLE;
    queued *item = standin_resize(NULL, sizeof *item + bytes);
    *item = (queued){.work = work};
    memcpy(item->job, job, bytes);
    *s->end = item;
    s->end = &item->next;
    s->added++;
    return crash;
}

fv_cu_result standin_finish(void *handle)
{
    const stream *s = *link_to(handle);
    if (s) reach(&(mark){s->serial, s->added});
    standin_open_device_memory(STANDIN_NO_GPU);
    return crash;
}

void standin_finish_all(void)
{
    for (stream *s = streams; s; s = s->next) standin_finish(s);
}

fv_cu_result cuStreamCreate(void **handle, unsigned flags)
{
    STANDIN_BEGIN(true);
    stream *s = standin_create(sizeof *s);
    *s = (stream){
        .next = streams, .serial = ++last_serial, .end = &s->first, .gpu = standin_current_gpu()};
    *handle = streams = s;
    return FV_CU_SUCCESS;
}

fv_cu_result cuStreamDestroy_v2(void *handle)
{
    STANDIN_BEGIN(true);
    standin_finish(handle);
    stream **link = link_to(handle);
    if (!*link) return FV_CU_INVALID_HANDLE;
    *link = (*link)->next;
    return standin_destroy(handle);
}

fv_cu_result cuStreamSynchronize(void *handle)
{
    STANDIN_BEGIN(true);
    return standin_finish(handle);
}

fv_cu_result cuStreamQuery(void *handle)
{
    STANDIN_BEGIN(true);
    const stream *s = *link_to(handle);
    return !s ? FV_CU_INVALID_HANDLE : s->first ? FV_CU_NOT_READY : crash;
}

fv_cu_result cuStreamWaitEvent(void *handle, void *awaited, unsigned flags)
{
    STANDIN_BEGIN(true);
    return standin_enqueue(handle, reach, &((event *)awaited)->mark, sizeof(mark));
}

fv_cu_result cuEventCreate(void **handle, unsigned flags)
{
    STANDIN_BEGIN(true);
    *handle = standin_create(sizeof(event));
    return FV_CU_SUCCESS;
}

fv_cu_result cuEventDestroy_v2(void *handle)
{
    STANDIN_BEGIN(true);
    standin_finish_all(); /* queued work may point at it */
    return standin_destroy(handle);
}

static fv_cu_result note_time(const void *job)
{
    (*(event *const *)job)->seconds = fv_seconds();
    return FV_CU_SUCCESS;
}

fv_cu_result cuEventRecord(void *handle, void *stream_handle)
{
    STANDIN_BEGIN(true);
    event *recorded = handle;
    *recorded = (event){0};
    const stream *s = *link_to(stream_handle);
    if (s) recorded->mark = (mark){s->serial, s->added + 1};
    return standin_enqueue(stream_handle, note_time, (const void *)&recorded, sizeof recorded);
}

fv_cu_result cuEventElapsedTime(float *milliseconds, void *start, void *stop)
{
    STANDIN_BEGIN(true);
    if (!start || !stop) return FV_CU_INVALID_HANDLE;
    *milliseconds = (float)((((event *)stop)->seconds - ((event *)start)->seconds) * 1e3);
    return FV_CU_SUCCESS;
}
