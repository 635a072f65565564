/* Fatbins and their kernels, loaded on first use and kept until the GPU is closed. */
#include "device/cuda/state.h"

#include <stdlib.h>
#include <string.h>

enum { LARGE_BLOCK_BYTES = 100 << 10 };

typedef struct loaded_kernel {
    struct loaded_kernel *next;
    fv_cuda_function function;
    uint32_t shared_bytes; /* the most that it has been allowed */
    char name[];
} loaded_kernel;

typedef struct fv_loaded_module {
    struct fv_loaded_module *next;
    const fv_cuda_module *source;
    void *handle;
    loaded_kernel *kernels;
} loaded_module;

static fv_cu_result find_module(fv_cuda *cuda, const fv_cuda_module *source, loaded_module **out)
{
    for (*out = cuda->modules; *out; *out = (*out)->next)
        if ((*out)->source == source) return FV_CU_SUCCESS;
    if (!source->image) return FV_CU_NO_BINARY_FOR_GPU;

    loaded_module *module = malloc(sizeof *module);
    if (!module) return FV_CU_OUT_OF_MEMORY;
    *module = (loaded_module){.next = cuda->modules, .source = source};
    const fv_cu_result result = cuda->driver.cuModuleLoadData(&module->handle, source->image);
    if (result)
        free(module);
    else
        *out = cuda->modules = module;
    return result;
}

static fv_cu_result find_kernel(const fv_cu_driver *driver, loaded_module *module, const char *name,
                                loaded_kernel **out)
{
    for (*out = module->kernels; *out; *out = (*out)->next)
        if (strcmp((*out)->name, name) == 0) return FV_CU_SUCCESS;

    void *handle;
    int compiled_for;
    fv_cu_result result = driver->cuModuleGetFunction(&handle, module->handle, name);
    if (!result)
        result = driver->cuFuncGetAttribute(&compiled_for, FV_CU_FUNCTION_PTX_VERSION, handle);
    if (result) return result;

    const size_t name_bytes = strlen(name) + 1;
    loaded_kernel *kernel = calloc(1, sizeof *kernel + name_bytes);
    if (!kernel) return FV_CU_OUT_OF_MEMORY;
    kernel->next = module->kernels;
    /* The GPU's own capability is not enough: it may be running an older card's PTX. */
    kernel->function = (fv_cuda_function){handle, compiled_for >= 90};
    memcpy(kernel->name, name, name_bytes);
    *out = module->kernels = kernel;
    return FV_CU_SUCCESS;
}

/* Left alone, the driver gives an idle multiprocessor just enough shared memory for a large block,
 * and the rest to its L1 cache. The next kernel could then not start beside that block. */
static fv_cu_result allow_shared(const fv_cu_driver *driver, loaded_kernel *kernel, uint32_t bytes)
{
    if (bytes <= kernel->shared_bytes) return FV_CU_SUCCESS;
    const fv_cuda_function *function = &kernel->function;
    fv_cu_result result =
        driver->cuFuncSetAttribute(function->handle, FV_CU_FUNCTION_MAX_DYNAMIC_SHARED, (int)bytes);
    if (!result && function->can_start_early && bytes > LARGE_BLOCK_BYTES)
        result = driver->cuFuncSetAttribute(function->handle, FV_CU_FUNCTION_SHARED_PERCENT, 100);
    if (!result) kernel->shared_bytes = bytes;
    return result;
}

fv_cu_result fv_cuda_find_function(fv_cuda *cuda, const fv_cuda_kernel *kernel,
                                   fv_cuda_function *function)
{
    loaded_module *module;
    loaded_kernel *loaded;
    pthread_mutex_lock(&cuda->lock);
    fv_cu_result result = find_module(cuda, kernel->module, &module);
    if (!result) result = find_kernel(&cuda->driver, module, kernel->name, &loaded);
    if (!result) result = allow_shared(&cuda->driver, loaded, kernel->shared_bytes);
    if (!result) *function = loaded->function;
    pthread_mutex_unlock(&cuda->lock);
    return result;
}

void fv_cuda_unload_modules(fv_cuda *cuda)
{
    while (cuda->modules) {
        loaded_module *module = cuda->modules;
        cuda->modules = module->next;
        while (module->kernels) {
            loaded_kernel *kernel = module->kernels;
            module->kernels = kernel->next;
            free(kernel);
        }
        cuda->driver.cuModuleUnload(module->handle);
        free(module);
    }
}
