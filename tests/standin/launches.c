/* Modules, launches and graphs. Kernels are found by name; the fatbin is never read. */
#include "block.h"
#include "standin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGS_BYTES = 4096, DEFAULT_SHARED_BYTES = 48 * 1024 };

typedef struct function {
    struct function *next;
    const standin_kernel *kernel;
    unsigned max_shared_bytes;
    int gpu;
} function;

typedef struct module {
    function *functions;
} module;

typedef struct launch {
    const standin_kernel *kernel;
    standin_index grid, block;
    unsigned shared_bytes;
    bool early;
    int gpu;
    uintptr_t after; /* a node, or 0 */
    char args[MAX_ARGS_BYTES];
} launch;

/* A node's handle is its place here, counted from 1. */
typedef struct graph {
    launch *launches;
    size_t count;
} graph;

static fv_cu_result describe(launch *l, const function *f, const uint32_t *grid,
                             const uint32_t *block, unsigned shared_bytes, const void *args)
{
    const uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    if (threads == 0 || threads > 1024 || block[2] > 64 || !grid[0] || !grid[1] || !grid[2] ||
        grid[0] > INT32_MAX || grid[1] > 65535 || grid[2] > 65535 ||
        shared_bytes > f->max_shared_bytes || f->kernel->args_bytes > MAX_ARGS_BYTES)
        return FV_CU_INVALID_VALUE;
    if (f->gpu != standin_current_gpu()) return FV_CU_INVALID_HANDLE;
    *l = (launch){.kernel = f->kernel,
                  .gpu = f->gpu,
                  .grid = {grid[0], grid[1], grid[2]},
                  .block = {block[0], block[1], block[2]},
                  .shared_bytes = shared_bytes};
    memcpy(l->args, args, f->kernel->args_bytes);
    return FV_CU_SUCCESS;
}

static fv_cu_result run(const void *job)
{
    const launch *l = job;
    if (standin_setting("TRACE", 0))
        fprintf(stderr, "stand-in: %s <<<(%u, %u, %u), (%u, %u, %u), %u>>> on cuda:%d\n",
                l->kernel->name, l->grid.x, l->grid.y, l->grid.z, l->block.x, l->block.y,
                l->block.z, l->shared_bytes, l->gpu);
    standin_count.early_launches += l->early;
    standin_open_device_memory(l->gpu);
    char *shared = standin_shared_memory_end() - ((l->shared_bytes + 15) & ~15u);
    if (standin_run_grid(l->kernel, l->grid, l->block, shared, l->shared_bytes, l->args))
        return FV_CU_SUCCESS;
    fprintf(stderr, "stand-in: a warp of %s waits for lanes that never come\n", l->kernel->name);
    return FV_CU_LAUNCH_TIMEOUT;
}

fv_cu_result cuModuleLoadData(void **handle, const void *image)
{
    STANDIN_BEGIN(true);
    *handle = standin_create(sizeof(module));
    return FV_CU_SUCCESS;
}

fv_cu_result cuModuleUnload(void *handle)
{
    STANDIN_BEGIN(true);
    for (function *f = ((module *)handle)->functions, *next; f; f = next) {
        next = f->next;
        standin_destroy(f);
    }
    return standin_destroy(handle);
}

fv_cu_result cuModuleGetFunction(void **handle, void *module_handle, const char *name)
{
    STANDIN_BEGIN(true);
    const standin_kernel *kernel = standin_kernels;
    while (kernel && strcmp(kernel->name, name) != 0) kernel = kernel->next;
    if (!kernel) return FV_CU_NOT_FOUND;
    module *owner = module_handle;
    function *f = standin_create(sizeof *f);
    *f = (function){owner->functions, kernel, DEFAULT_SHARED_BYTES, standin_current_gpu()};
    *handle = owner->functions = f;
    return FV_CU_SUCCESS;
}

fv_cu_result cuFuncGetAttribute(int *value, int attribute, void *handle)
{
    STANDIN_BEGIN(true);
    *value = (int)standin_setting("PTX", standin_capability());
    return attribute == FV_CU_FUNCTION_PTX_VERSION ? FV_CU_SUCCESS : FV_CU_INVALID_VALUE;
}

fv_cu_result cuFuncSetAttribute(void *handle, int attribute, int value)
{
    STANDIN_BEGIN(true);
    if (attribute == FV_CU_FUNCTION_SHARED_PERCENT) return FV_CU_SUCCESS;
    if (attribute != FV_CU_FUNCTION_MAX_DYNAMIC_SHARED || value > STANDIN_MAX_SHARED_BYTES)
        return FV_CU_INVALID_VALUE;
    ((function *)handle)->max_shared_bytes = (unsigned)value;
    return FV_CU_SUCCESS;
}

fv_cu_result cuLaunchKernelEx(const fv_cu_launch *config, void *handle, const void **parameters,
                              void **extra)
{
    STANDIN_BEGIN(true);
    launch l;
    const fv_cu_result result =
        describe(&l, handle, config->grid, config->block, config->shared_bytes, parameters[0]);
    l.early = config->attribute_count && config->attributes->id == FV_CU_LAUNCH_PROGRAMMATIC;
    return result ? result : standin_enqueue(config->stream, run, &l, sizeof l);
}

fv_cu_result cuGraphCreate(void **handle, unsigned flags)
{
    STANDIN_BEGIN(true);
    *handle = standin_create(sizeof(graph));
    return FV_CU_SUCCESS;
}

fv_cu_result cuGraphDestroy(void *handle)
{
    STANDIN_BEGIN(true);
    free(((graph *)handle)->launches);
    return standin_destroy(handle);
}

static void append(graph *g, const launch *l)
{
    g->launches = standin_resize(g->launches, (g->count + 1) * sizeof *l);
    g->launches[g->count++] = *l;
}

fv_cu_result cuGraphAddKernelNode_v2(void **node, void *handle, void *const *after,
                                     size_t after_count, const fv_cu_kernel_node *kernel)
{
    STANDIN_BEGIN(true);
    graph *g = handle;
    launch l;
    const fv_cu_result result = describe(&l, kernel->function, kernel->grid, kernel->block,
                                         kernel->shared_bytes, kernel->parameters[0]);
    if (result) return result;
    if (after_count) l.after = (uintptr_t)after[0];
    append(g, &l);
    *node = (void *)g->count;
    return FV_CU_SUCCESS;
}

fv_cu_result cuGraphAddDependencies_v2(void *handle, void *const *from, void *const *to,
                                       const fv_cu_edge *edges, size_t count)
{
    STANDIN_BEGIN(true);
    if (count != 1) return FV_CU_NOT_SUPPORTED;
    launch *l = &((graph *)handle)->launches[(uintptr_t)to[0] - 1];
    l->after = (uintptr_t)from[0];
    l->early = edges && edges->type == FV_CU_EDGE_PROGRAMMATIC;
    return FV_CU_SUCCESS;
}

/* Only chains: any other graph would leave the order open. */
fv_cu_result cuGraphInstantiateWithFlags(void **executable, void *handle, unsigned long long flags)
{
    STANDIN_BEGIN(true);
    const graph *g = handle;
    for (size_t i = 0; i < g->count; i++)
        if (g->launches[i].after != i) return FV_CU_NOT_SUPPORTED;
    *executable = standin_create(sizeof(graph));
    for (size_t i = 0; i < g->count; i++) append(*executable, &g->launches[i]);
    return FV_CU_SUCCESS;
}

fv_cu_result cuGraphExecDestroy(void *executable)
{
    return cuGraphDestroy(executable);
}

fv_cu_result cuGraphLaunch(void *executable, void *stream)
{
    STANDIN_BEGIN(true);
    const graph *g = executable;
    fv_cu_result result = FV_CU_SUCCESS;
    for (size_t i = 0; i < g->count && !result; i++)
        result = standin_enqueue(stream, run, &g->launches[i], sizeof(launch));
    return result;
}
