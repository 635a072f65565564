/* Modules, launches and graphs. Kernels are found by name; the fatbin is never read. */
#include "block.h"
#include "standin.h"

#include <cstdio>
#include <cstring>
#include <list>
#include <vector>

using namespace standin;

namespace
{

struct Function {
    const Kernel *kernel;
    unsigned max_shared_bytes;
};
using Module = std::list<Function>;

struct Launch {
    const Kernel *kernel;
    Index grid, block;
    unsigned shared_bytes;
    std::vector<char> args;
    bool early;
    const Launch *after;
};
using Graph = std::list<Launch>;

fv_cu_result describe(Launch &launch, void *handle, const uint32_t *grid, const uint32_t *block,
                      unsigned shared_bytes, const void *args)
{
    const Function &function = *static_cast<Function *>(handle);
    const uint64_t threads = uint64_t{block[0]} * block[1] * block[2];
    if (threads == 0 || threads > 1024 || block[2] > 64 || !grid[0] || !grid[1] || !grid[2] ||
        grid[0] > INT32_MAX || grid[1] > 65535 || grid[2] > 65535 ||
        shared_bytes > function.max_shared_bytes)
        return FV_CU_INVALID_VALUE;
    const char *bytes = static_cast<const char *>(args);
    launch.kernel = function.kernel;
    launch.grid = {grid[0], grid[1], grid[2]};
    launch.block = {block[0], block[1], block[2]};
    launch.shared_bytes = shared_bytes;
    launch.args.assign(bytes, bytes + function.kernel->args_bytes);
    return FV_CU_SUCCESS;
}

fv_cu_result run(const Launch &launch)
{
    const Index grid = launch.grid, block = launch.block;
    if (setting("TRACE", 0))
        fprintf(stderr, "stand-in: %s <<<(%u, %u, %u), (%u, %u, %u), %u>>>\n", launch.kernel->name,
                grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.shared_bytes);
    early_launches += launch.early;
    open_device_memory();
    static const Guarded room(MAX_SHARED_BYTES, 16);
    char *shared = room.data + ((MAX_SHARED_BYTES - launch.shared_bytes) & ~15u);
    if (run_grid(*launch.kernel, grid, block, shared, launch.shared_bytes, launch.args.data()))
        return FV_CU_SUCCESS;
    fprintf(stderr, "stand-in: a warp of %s waits for lanes that never come\n",
            launch.kernel->name);
    return FV_CU_LAUNCH_TIMEOUT;
}

} // namespace

fv_cu_result cuModuleLoadData(void **module, const void *)
{
    FV_BEGIN(true);
    return create(module, Module{});
}

fv_cu_result cuModuleUnload(void *module)
{
    FV_BEGIN(true);
    return destroy<Module>(module);
}

fv_cu_result cuModuleGetFunction(void **function, void *module, const char *name)
{
    FV_BEGIN(true);
    const Kernel *kernel = Kernel::first;
    while (kernel && strcmp(kernel->name, name) != 0) kernel = kernel->next;
    if (!kernel) return FV_CU_NOT_FOUND;
    *function = &static_cast<Module *>(module)->emplace_back(Function{kernel, 48 * 1024});
    return FV_CU_SUCCESS;
}

fv_cu_result cuFuncGetAttribute(int *value, int attribute, void *)
{
    FV_BEGIN(true);
    *value = int(setting("PTX", capability()));
    return attribute == FV_CU_FUNCTION_PTX_VERSION ? FV_CU_SUCCESS : FV_CU_INVALID_VALUE;
}

fv_cu_result cuFuncSetAttribute(void *function, int attribute, int value)
{
    FV_BEGIN(true);
    if (attribute != FV_CU_FUNCTION_MAX_DYNAMIC_SHARED || value > MAX_SHARED_BYTES)
        return FV_CU_INVALID_VALUE;
    static_cast<Function *>(function)->max_shared_bytes = unsigned(value);
    return FV_CU_SUCCESS;
}

fv_cu_result cuLaunchKernelEx(const fv_cu_launch *launch, void *function, const void **parameters,
                              void **)
{
    FV_BEGIN(true);
    Launch copy{};
    copy.early = launch->attribute_count && launch->attributes->id == FV_CU_LAUNCH_PROGRAMMATIC;
    const fv_cu_result result =
        describe(copy, function, launch->grid, launch->block, launch->shared_bytes, parameters[0]);
    return result ? result : enqueue(launch->stream, [copy] { return run(copy); });
}

fv_cu_result cuGraphCreate(void **graph, unsigned)
{
    FV_BEGIN(true);
    return create(graph, Graph{});
}

fv_cu_result cuGraphDestroy(void *graph)
{
    FV_BEGIN(true);
    return destroy<Graph>(graph);
}

fv_cu_result cuGraphAddKernelNode_v2(void **node, void *graph, void *const *after,
                                     size_t after_count, const fv_cu_kernel_node *kernel)
{
    FV_BEGIN(true);
    Launch launch{};
    if (after_count) launch.after = static_cast<Launch *>(after[0]);
    const fv_cu_result result = describe(launch, kernel->function, kernel->grid, kernel->block,
                                         kernel->shared_bytes, kernel->parameters[0]);
    if (!result) *node = &static_cast<Graph *>(graph)->emplace_back(launch);
    return result;
}

fv_cu_result cuGraphAddDependencies_v2(void *, void *const *from, void *const *to,
                                       const fv_cu_edge *edges, size_t count)
{
    FV_BEGIN(true);
    if (count != 1) return FV_CU_NOT_SUPPORTED;
    Launch &launch = *static_cast<Launch *>(to[0]);
    launch.after = static_cast<Launch *>(from[0]);
    launch.early = edges && edges->type == FV_CU_EDGE_PROGRAMMATIC;
    return FV_CU_SUCCESS;
}

/* Only chains: any other graph would leave the order open. */
fv_cu_result cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long)
{
    FV_BEGIN(true);
    const Launch *previous = nullptr;
    for (const Launch &launch : *static_cast<Graph *>(graph)) {
        if (launch.after != previous) return FV_CU_NOT_SUPPORTED;
        previous = &launch;
    }
    return create(executable, *static_cast<Graph *>(graph));
}

fv_cu_result cuGraphExecDestroy(void *executable)
{
    FV_BEGIN(true);
    return destroy<Graph>(executable);
}

fv_cu_result cuGraphLaunch(void *executable, void *stream)
{
    FV_BEGIN(true);
    for (const Launch &launch : *static_cast<Graph *>(executable))
        if (const fv_cu_result result = enqueue(stream, [launch] { return run(launch); }))
            return result;
    return FV_CU_SUCCESS;
}
