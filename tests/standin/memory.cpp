#include "standin.h"

#include <cstring>
#include <map>
#include <memory>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

using namespace standin;

namespace
{

struct Allocation {
    std::unique_ptr<Guarded> memory;
    bool on_device;
};

std::map<const void *, Allocation> allocations;
size_t device_bytes;
bool device_memory_is_open;

size_t page_size()
{
    return size_t(sysconf(_SC_PAGESIZE));
}

size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

size_t total_bytes()
{
    return size_t(setting("MEMORY_MIB", 4096)) << 20;
}

/* What holds `pointer`; NULL for ordinary host memory. */
const Allocation *find(const void *pointer)
{
    auto after = allocations.upper_bound(pointer);
    if (after == allocations.begin()) return nullptr;
    const Allocation &found = (--after)->second;
    return pointer < found.memory->data + found.memory->bytes ? &found : nullptr;
}

bool overruns(const void *pointer, size_t bytes)
{
    const Allocation *found = find(pointer);
    return found && bytes > size_t(found->memory->data + found->memory->bytes -
                                   static_cast<const char *>(pointer));
}

/* Opens one allocation for a copy: far cheaper than opening them all. */
struct Opened {
    explicit Opened(const void *pointer) : found(device_memory_is_open ? nullptr : find(pointer))
    {
        if (found && found->on_device) found->memory->allow(true);
    }
    ~Opened()
    {
        if (found && found->on_device) found->memory->allow(false);
    }
    const Allocation *found;
};

fv_cu_result copy(void *to, const void *from, size_t bytes)
{
    const Opened target(to), source(from);
    memcpy(to, from, bytes);
    return FV_CU_SUCCESS;
}

fv_cu_result allocate(void **pointer, size_t bytes, bool on_device)
{
    if (bytes == 0) return FV_CU_INVALID_VALUE;
    if (bytes > total_bytes() || (on_device && device_bytes + bytes > total_bytes()))
        return FV_CU_OUT_OF_MEMORY;
    auto memory = std::make_unique<Guarded>(bytes, 256);
    if (on_device) {
        memory->allow(false);
        device_bytes += bytes;
    }
    *pointer = memory->data;
    allocations[*pointer] = {std::move(memory), on_device};
    live_objects++;
    return FV_CU_SUCCESS;
}

fv_cu_result release(void *pointer, bool on_device)
{
    const auto found = allocations.find(pointer);
    if (found == allocations.end() || found->second.on_device != on_device)
        return FV_CU_INVALID_VALUE;
    finish_all();
    if (on_device) device_bytes -= found->second.memory->bytes;
    allocations.erase(found);
    live_objects--;
    return FV_CU_SUCCESS;
}

void allow_device_memory(bool access)
{
    if (device_memory_is_open == access) return;
    device_memory_is_open = access;
    for (const auto &entry : allocations)
        if (entry.second.on_device) entry.second.memory->allow(access);
}

} // namespace

Guarded::Guarded(size_t size, size_t alignment)
    : page_bytes(round_up(size, page_size())), bytes(size)
{
    void *mapped =
        mmap(nullptr, page_bytes + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    pages = static_cast<char *>(mapped) + page_size();
    data = pages + page_bytes - round_up(size, alignment);
    allow(true);
    memset(pages, 0xff, page_bytes);
}

Guarded::~Guarded()
{
    munmap(pages - page_size(), page_bytes + 2 * page_size());
}

void Guarded::allow(bool access) const
{
    mprotect(pages, page_bytes, access ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void standin::open_device_memory()
{
    allow_device_memory(true);
}

void standin::close_device_memory()
{
    allow_device_memory(false);
}

fv_cu_result cuMemGetInfo_v2(size_t *available, size_t *total)
{
    FV_BEGIN(true);
    *total = total_bytes();
    *available = *total > device_bytes ? *total - device_bytes : 0;
    return FV_CU_SUCCESS;
}

fv_cu_result cuMemAlloc_v2(void **pointer, size_t bytes)
{
    FV_BEGIN(true);
    return allocate(pointer, bytes, true);
}

fv_cu_result cuMemHostAlloc(void **pointer, size_t bytes, unsigned)
{
    FV_BEGIN(true);
    return allocate(pointer, bytes, false);
}

fv_cu_result cuMemFree_v2(void *pointer)
{
    FV_BEGIN(true);
    return release(pointer, true);
}

fv_cu_result cuMemFreeHost(void *pointer)
{
    FV_BEGIN(true);
    return release(pointer, false);
}

/* As in the driver, ordinary host memory is read before this returns, or written by then. */
fv_cu_result cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream)
{
    FV_BEGIN(true);
    if (overruns(to, bytes) || overruns(from, bytes)) return FV_CU_INVALID_VALUE;
    if (!find(to)) {
        const fv_cu_result result = finish(stream);
        return result ? result : copy(to, from, bytes);
    }
    if (find(from)) return enqueue(stream, [=] { return copy(to, from, bytes); });
    const char *first = static_cast<const char *>(from);
    return enqueue(stream, [to, staged = std::vector<char>(first, first + bytes)] {
        return copy(to, staged.data(), staged.size());
    });
}

fv_cu_result cuMemsetD8Async(void *to, unsigned char value, size_t bytes, void *stream)
{
    FV_BEGIN(true);
    if (!find(to) || overruns(to, bytes)) return FV_CU_INVALID_VALUE;
    return enqueue(stream, [=] {
        const Opened target(to);
        memset(to, value, bytes);
        return FV_CU_SUCCESS;
    });
}
