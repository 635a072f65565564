/* Chains of launches as CUDA graphs. An fv_cuda_replay is the driver's executable graph itself. */
#include "device/cuda/state.h"

#include <assert.h>
#include <string.h>

fv_status fv_cuda_record(fv_cuda_queue *queue, fv_error *err)
{
    assert(!queue->graph);
    FV_TRY(fv_cuda_enter(queue->cuda, err));
    void *graph;
    const fv_cu_result result = queue->cuda->driver.cuGraphCreate(&graph, 0);
    if (!result) queue->graph = graph;
    return fv_cuda_leave(queue->cuda, result, "create a CUDA graph", err);
}

fv_cu_result fv_cuda_record_launch(fv_cuda_queue *queue, const fv_cu_launch *launch, void *function,
                                   const void *args, bool early)
{
    const fv_cu_driver *driver = &queue->cuda->driver;
    fv_cu_kernel_node kernel = {
        .function = function, .shared_bytes = launch->shared_bytes, .parameters = &args};
    memcpy(kernel.grid, launch->grid, sizeof kernel.grid);
    memcpy(kernel.block, launch->block, sizeof kernel.block);

    void *previous = queue->last_node, *node;
    const bool overlaps = previous && early && driver->cuGraphAddDependencies_v2;
    const bool follows = previous && !overlaps;
    const fv_cu_result result = driver->cuGraphAddKernelNode_v2(
        &node, queue->graph, follows ? &previous : NULL, follows, &kernel);
    if (result) return result;
    queue->last_node = node;
    queue->last_result.count = 0;
    if (!overlaps) return FV_CU_SUCCESS;
    const fv_cu_edge edge = {.from_port = FV_CU_PORT_PROGRAMMATIC, .type = FV_CU_EDGE_PROGRAMMATIC};
    return driver->cuGraphAddDependencies_v2(queue->graph, &previous, &node, &edge, 1);
}

fv_status fv_cuda_finish_recording(fv_cuda_queue *queue, fv_cuda_replay **out, fv_error *err)
{
    const fv_cu_driver *driver = &queue->cuda->driver;
    void *graph = queue->graph, *executable = NULL;
    assert(graph);
    queue->graph = queue->last_node = NULL;
    if (out) *out = NULL;
    FV_TRY(fv_cuda_enter(queue->cuda, err));
    const fv_cu_result result =
        out ? driver->cuGraphInstantiateWithFlags(&executable, graph, 0) : FV_CU_SUCCESS;
    if (out && !result) *out = executable;
    driver->cuGraphDestroy(graph);
    return fv_cuda_leave(queue->cuda, result, "create a CUDA graph", err);
}

fv_status fv_cuda_replay_run(fv_cuda_queue *queue, const fv_cuda_replay *replay, fv_error *err)
{
    assert(!queue->graph);
    FV_TRY(fv_cuda_enter(queue->cuda, err));
    const fv_cu_result result = queue->cuda->driver.cuGraphLaunch((void *)replay, queue->stream);
    return fv_cuda_leave(queue->cuda, result, "launch a CUDA graph", err);
}

void fv_cuda_replay_free(fv_cuda *cuda, fv_cuda_replay *replay)
{
    if (!replay || fv_cuda_enter(cuda, NULL) != FV_OK) return;
    fv_cuda_leave(cuda, cuda->driver.cuGraphExecDestroy(replay), "", NULL);
}
