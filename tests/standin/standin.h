/* What the files of the stand-in driver share. See README.md. */
#ifndef FV_STANDIN_STANDIN_H
#define FV_STANDIN_STANDIN_H

extern "C" {
#include "device/cuda/driver.h"

/* Declared from the library's own table, so that the two cannot drift apart. */
#pragma GCC visibility push(default)
#define FV_DECLARE(symbol, parameters) fv_cu_result symbol parameters;
FV_CU_FUNCTIONS(FV_DECLARE)
FV_CU_LATER_FUNCTIONS(FV_DECLARE)
fv_cu_result cuDriverGetVersion(int *version);

/* For tests: handles and allocations not yet freed, and launches that were allowed to overlap. */
int fv_standin_live_objects(void);
int fv_standin_early_launches(void);
#pragma GCC visibility pop
}

#include <functional>
#include <mutex>

namespace standin
{

/* Every call holds this throughout, kernels included. */
inline std::mutex big_lock;
inline int live_objects, early_launches;

/* The number in $FOVEAL_STANDIN_<name>. */
long setting(const char *name, long otherwise);
int capability();
enum { MAX_SHARED_BYTES = 96 * 1024 };

/* The failure that $FOVEAL_STANDIN_FAIL asks of this function, or a missing context. */
fv_cu_result refusal(const char *function, bool needs_context);

#define FV_BEGIN(needs_context)                                 \
    const std::lock_guard<std::mutex> guard(standin::big_lock); \
    if (const fv_cu_result refused = standin::refusal(__func__, needs_context)) return refused

template <typename T> fv_cu_result create(void **handle, T value)
{
    *handle = new T(std::move(value));
    live_objects++;
    return FV_CU_SUCCESS;
}

template <typename T> fv_cu_result destroy(void *handle)
{
    delete static_cast<T *>(handle);
    live_objects--;
    return FV_CU_SUCCESS;
}

/* Work runs only when something waits for it, so that a missing wait shows. */
using Work = std::function<fv_cu_result()>;
fv_cu_result enqueue(void *stream, Work work);
fv_cu_result finish(void *stream);
void finish_all();

/* Device memory is unmapped except while the device works, so that the host cannot touch it. */
void open_device_memory();
void close_device_memory();

/* Poisoned memory between unmapped pages; it ends within `alignment` of the second. */
struct Guarded {
    Guarded(size_t size, size_t alignment);
    Guarded(const Guarded &) = delete;
    ~Guarded();
    void allow(bool access) const;
    char *pages, *data;
    size_t page_bytes, bytes;
};

} // namespace standin

#endif
