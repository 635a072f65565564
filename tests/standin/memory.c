#include "core/arith.h"
#include "standin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 256 };
#define MOST_BYTES (UINT64_C(4) << 30) /* in one allocation, as every byte is written */

/* Poisoned memory between unmapped pages; it ends within ALIGNMENT of the second. */
typedef struct allocation {
    struct allocation *next;
    char *pages, *data;
    size_t page_bytes, bytes;
    bool on_device;
    int gpu;
} allocation;

static allocation *allocations;
static size_t device_bytes[STANDIN_MAX_GPUS];
static int open_gpu = STANDIN_NO_GPU;

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t total_bytes(void)
{
    return (size_t)standin_setting("MEMORY_MIB", 4096) << 20;
}

static void allow(const allocation *a, bool access)
{
    mprotect(a->pages, a->page_bytes, access ? PROT_READ | PROT_WRITE : PROT_NONE);
}

static allocation map_guarded(size_t bytes)
{
    allocation a = {.bytes = bytes,
                    .page_bytes = (size_t)fv_round_up((int64_t)bytes, (int64_t)page_size())};
    char *mapped =
        mmap(NULL, a.page_bytes + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) abort();
    a.pages = mapped + page_size();
    a.data = a.pages + a.page_bytes - fv_round_up((int64_t)bytes, ALIGNMENT);
    allow(&a, true);
    memset(a.pages, 0xff, a.page_bytes);
    return a;
}

char *standin_shared_memory_end(void)
{
    static allocation shared;
    if (!shared.data) shared = map_guarded(STANDIN_MAX_SHARED_BYTES);
    return shared.data + shared.bytes;
}

void standin_open_device_memory(int gpu)
{
    if (open_gpu == gpu) return;
    open_gpu = gpu;
    for (const allocation *a = allocations; a; a = a->next)
        if (a->on_device) allow(a, a->gpu == gpu);
}

/* The link to what holds `pointer`, or to NULL for ordinary host memory. */
static allocation **find(const void *pointer)
{
    allocation **link = &allocations;
    while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->data >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

static bool overruns(const void *pointer, size_t bytes)
{
    const allocation *a = *find(pointer);
    return a && bytes > (size_t)(a->data + a->bytes - (const char *)pointer);
}

static fv_cu_result allocate(void **pointer, size_t bytes, bool on_device)
{
    if (bytes == 0) return FV_CU_INVALID_VALUE;
    const int gpu = standin_current_gpu();
    if (bytes > MOST_BYTES || (on_device && device_bytes[gpu] + bytes > total_bytes()))
        return FV_CU_OUT_OF_MEMORY;
    allocation *a = standin_create(sizeof *a);
    *a = map_guarded(bytes);
    a->on_device = on_device;
    a->gpu = gpu;
    a->next = allocations;
    allocations = a;
    if (on_device) {
        allow(a, false);
        device_bytes[gpu] += bytes;
    }
    *pointer = a->data;
    return FV_CU_SUCCESS;
}

static fv_cu_result release(void *pointer, bool on_device)
{
    allocation **link = find(pointer), *a = *link;
    if (!a || a->data != pointer || a->on_device != on_device) return FV_CU_INVALID_VALUE;
    standin_finish_all();
    if (on_device) device_bytes[a->gpu] -= a->bytes;
    *link = a->next;
    munmap(a->pages - page_size(), a->page_bytes + 2 * page_size());
    return standin_destroy(a);
}

fv_cu_result cuMemGetInfo_v2(size_t *available, size_t *total)
{
    STANDIN_BEGIN(true);
    *total = total_bytes();
    const size_t used = device_bytes[standin_current_gpu()];
    *available = *total > used ? *total - used : 0;
    return FV_CU_SUCCESS;
}

fv_cu_result cuMemAlloc_v2(void **pointer, size_t bytes)
{
    STANDIN_BEGIN(true);
    return allocate(pointer, bytes, true);
}

fv_cu_result cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    STANDIN_BEGIN(true);
    return allocate(pointer, bytes, false);
}

fv_cu_result cuMemFree_v2(void *pointer)
{
    STANDIN_BEGIN(true);
    return release(pointer, true);
}

fv_cu_result cuMemFreeHost(void *pointer)
{
    STANDIN_BEGIN(true);
    return release(pointer, false);
}

/* A copy from `from`, or else of the bytes that follow, or else a fill. */
typedef struct transfer {
    void *to;
    const void *from;
    size_t bytes;
    bool staged;
    unsigned char fill, stage[];
} transfer;

/* Opens one allocation: far cheaper than opening them all. */
static void allow_at(const void *pointer, bool access)
{
    const allocation *a = *find(pointer);
    if (a && a->on_device && a->gpu != open_gpu) allow(a, access);
}

static fv_cu_result carry_out(const void *job)
{
    const transfer *t = job;
    allow_at(t->to, true);
    allow_at(t->from, true);
    if (t->staged || t->from)
        memcpy(t->to, t->staged ? t->stage : t->from, t->bytes);
    else
        memset(t->to, t->fill, t->bytes);
    allow_at(t->to, false);
    allow_at(t->from, false);
    return FV_CU_SUCCESS;
}

/* As in the driver, ordinary host memory is read before this returns, or written by then. */
fv_cu_result cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream)
{
    STANDIN_BEGIN(true);
    if (!to || !from || overruns(to, bytes) || overruns(from, bytes)) return FV_CU_INVALID_VALUE;
    const transfer direct = {.to = to, .from = from, .bytes = bytes};
    if (!*find(to)) {
        const fv_cu_result result = standin_finish(stream);
        return result ? result : carry_out(&direct);
    }
    if (*find(from)) return standin_enqueue(stream, carry_out, &direct, sizeof direct);
    transfer *staged = standin_resize(NULL, sizeof *staged + bytes);
    *staged = (transfer){.to = to, .bytes = bytes, .staged = true};
    memcpy(staged->stage, from, bytes);
    const fv_cu_result result = standin_enqueue(stream, carry_out, staged, sizeof *staged + bytes);
    free(staged);
    return result;
}

fv_cu_result cuMemsetD8Async(void *to, unsigned char value, size_t bytes, void *stream)
{
    STANDIN_BEGIN(true);
    if (!*find(to) || overruns(to, bytes)) return FV_CU_INVALID_VALUE;
    const transfer fill = {.to = to, .bytes = bytes, .fill = value};
    return standin_enqueue(stream, carry_out, &fill, sizeof fill);
}
