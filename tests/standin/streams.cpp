#include "core/clock.h"
#include "standin.h"

#include <deque>
#include <map>
#include <memory>

using namespace standin;

namespace
{

struct Stream {
};

struct Event {
    void *stream;
    std::shared_ptr<double> reached; /* 0 until then */
};

std::map<void *, std::deque<Work>> pending; /* by stream */
fv_cu_result crash;                         /* lasts, as a real one does */

/* NULL, 1 and 2 are the default streams, which hold no work here. */
bool is_default(void *stream)
{
    return reinterpret_cast<uintptr_t>(stream) <= 2;
}

void run_until(void *stream, const double *reached)
{
    const auto found = pending.find(stream);
    if (found == pending.end()) return;
    while (!found->second.empty() && !(reached && *reached > 0)) {
        const Work work = std::move(found->second.front());
        found->second.pop_front();
        if (!crash) crash = work();
    }
}

} // namespace

fv_cu_result standin::enqueue(void *stream, Work work)
{
    const auto found = pending.find(stream);
    if (found == pending.end()) return FV_CU_INVALID_HANDLE;
    found->second.push_back(std::move(work));
    return crash;
}

fv_cu_result standin::finish(void *stream)
{
    run_until(stream, nullptr);
    close_device_memory();
    return crash;
}

void standin::finish_all()
{
    for (const auto &entry : pending) finish(entry.first);
}

fv_cu_result cuStreamCreate(void **stream, unsigned)
{
    FV_BEGIN(true);
    create(stream, Stream{});
    pending[*stream];
    return FV_CU_SUCCESS;
}

fv_cu_result cuStreamDestroy_v2(void *stream)
{
    FV_BEGIN(true);
    finish(stream);
    return pending.erase(stream) ? destroy<Stream>(stream) : FV_CU_INVALID_HANDLE;
}

fv_cu_result cuStreamSynchronize(void *stream)
{
    FV_BEGIN(true);
    return finish(stream);
}

fv_cu_result cuStreamWaitEvent(void *stream, void *event, unsigned)
{
    FV_BEGIN(true);
    return enqueue(stream, [mark = *static_cast<Event *>(event)] {
        run_until(mark.stream, mark.reached.get());
        return crash;
    });
}

fv_cu_result cuEventCreate(void **event, unsigned)
{
    FV_BEGIN(true);
    return create(event, Event{});
}

fv_cu_result cuEventDestroy_v2(void *event)
{
    FV_BEGIN(true);
    return destroy<Event>(event);
}

fv_cu_result cuEventRecord(void *event, void *stream)
{
    FV_BEGIN(true);
    const auto reached = std::make_shared<double>();
    *static_cast<Event *>(event) = {stream, reached};
    if (is_default(stream)) return FV_CU_SUCCESS;
    return enqueue(stream, [reached] {
        *reached = fv_seconds();
        return FV_CU_SUCCESS;
    });
}

fv_cu_result cuEventElapsedTime(float *milliseconds, void *start, void *stop)
{
    FV_BEGIN(true);
    if (!start || !stop) return FV_CU_INVALID_HANDLE;
    const double seconds =
        *static_cast<Event *>(stop)->reached - *static_cast<Event *>(start)->reached;
    *milliseconds = float(seconds * 1e3);
    return FV_CU_SUCCESS;
}
