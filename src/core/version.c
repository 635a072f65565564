#include <foveal/core.h>

const char *fv_version(void)
{
    return FV_VERSION;
}

int32_t fv_abi_version(void)
{
    return FV_ABI_VERSION;
}

const char *fv_build_info(void)
{
    return "compiler: " FV_BUILD_COMPILER "\n"
           "cpu kernels: " FV_BUILD_CPU_KERNELS "\n"
           "gpu kernels: " FV_BUILD_GPU_KERNELS "\n";
}
