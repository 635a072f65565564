#include "device/cuda/errors.h"

#include "core/arith.h"
#include "core/error.h"
#include "device/cuda/driver.h"

#include <stdlib.h>

static const fv_cu_explanation explanations[] = {
    {{FV_CU_NO_DRIVER},
     "No NVIDIA driver was found",
     "Install the driver; in a container, start it with --gpus all.",
     NULL},
    {{FV_CU_OLD_DRIVER}, "The NVIDIA driver is too old", "Upgrade the driver.", NULL},
    {{FV_CU_OUT_OF_MEMORY},
     "the GPU is out of memory",
     "Stop other programs that use it (`nvidia-smi` lists them), or use smaller inputs.",
     NULL},
    {{FV_CU_NOT_INITIALIZED},
     "CUDA does not work in a process that was forked after its parent used it",
     "Start workers with spawn or exec, or fork before the first use of the GPU.",
     NULL},
    {{FV_CU_DEINITIALIZED},
     "the driver is shutting down",
     "Finish GPU work before the process exits.",
     NULL},
    {{FV_CU_STUB_LIBRARY},
     "the libcuda.so.1 that was found is the toolkit's stub, which is only for linking",
     "Take its `stubs` folder out of LD_LIBRARY_PATH.",
     NULL},
    {{FV_CU_DEVICE_UNAVAILABLE},
     "the GPU is reserved for another process",
     "Wait for that to end, or choose another GPU; `nvidia-smi -q -d COMPUTE` shows the mode.",
     NULL},
    {{FV_CU_NO_DEVICE},
     "the driver finds no NVIDIA GPU",
     "See whether `nvidia-smi` lists one; in a container, start it with --gpus all.",
     NULL},
    {{FV_CU_INVALID_IMAGE, FV_CU_NO_BINARY_FOR_GPU},
     "this build has no code that this GPU and driver can run",
     "Build it again for this GPU, or install a build that has code for it.",
     "Build foveal again with FOVEAL_CUDA_TARGETS left empty."},
    {{FV_CU_JIT_COMPILER_NOT_FOUND},
     "this GPU needs the driver's PTX compiler, libnvidia-ptxjitcompiler.so.1, which is missing",
     "Install the whole driver.",
     NULL},
    {{FV_CU_UNSUPPORTED_PTX_VERSION},
     "this GPU needs PTX, and the driver is older than the nvcc that wrote it",
     "Upgrade the driver, or build again with machine code for this GPU.",
     "Upgrade the driver, or name this GPU in FOVEAL_CUDA_TARGETS and build again."},
    {{FV_CU_ECC_UNCORRECTABLE},
     "the GPU's memory has a hardware fault",
     "Use another GPU; `nvidia-smi -q -d ECC` has the details.",
     NULL},
    {{FV_CU_OPERATING_SYSTEM},
     "the system refused the driver a request",
     "Check that this user and its sandbox may open /dev/nvidia*.",
     NULL},
    {{FV_CU_INVALID_HANDLE, FV_CU_INVALID_CONTEXT, FV_CU_CONTEXT_IS_DESTROYED},
     "a stream or context is no longer valid",
     "Pass only live streams of the same GPU, and do not reset the GPU while foveal uses it.",
     NULL},
    {{FV_CU_ILLEGAL_ADDRESS, FV_CU_MISALIGNED_ADDRESS, FV_CU_ILLEGAL_INSTRUCTION,
      FV_CU_LAUNCH_FAILED},
     "a kernel in this process crashed, and the GPU is unusable until the process restarts",
     "Check any device pointers, sizes and strides that you passed in; compute-sanitizer names the "
     "kernel.",
     NULL},
    {{FV_CU_LAUNCH_TIMEOUT},
     "a kernel ran longer than a GPU that drives a display allows",
     "Restart the process with smaller inputs, or on another GPU.",
     NULL},
    {{FV_CU_SYSTEM_NOT_READY},
     "the GPUs are not ready",
     "On a machine with NVSwitch, start the nvidia-fabricmanager service of the driver's version.",
     NULL},
    {{FV_CU_SYSTEM_DRIVER_MISMATCH},
     "libcuda.so.1 and the loaded kernel module are of different driver versions",
     "Reboot if the driver was just upgraded; otherwise take other copies of libcuda.so.1 off the "
     "library path.",
     NULL},
    {{FV_CU_COMPAT_NOT_SUPPORTED},
     "libcuda.so.1 comes from a cuda-compat package, which this GPU does not support",
     "Remove that package, or upgrade the host's driver.",
     NULL},
    {{FV_CU_UNKNOWN},
     "the driver failed without saying why, as it often does after a suspend or when it has lost "
     "the GPU",
     "Reload the nvidia_uvm kernel module, or reboot.",
     NULL},
};

const fv_cu_explanation *fv_cu_explain(int result)
{
    for (size_t i = 0; result && i < FV_COUNT_OF(explanations); i++)
        for (size_t k = 0; k < FV_COUNT_OF(explanations[i].results); k++)
            if (explanations[i].results[k] == result) return &explanations[i];
    return NULL;
}

static fv_cu_explanation explain_here(fv_cu_result result)
{
    if (result == FV_CU_NO_DEVICE && getenv("CUDA_VISIBLE_DEVICES"))
        return (fv_cu_explanation){.meaning = "no NVIDIA GPU is visible",
                                   .remedy = "CUDA_VISIBLE_DEVICES is set: unset it, or make it "
                                             "name a GPU that `nvidia-smi -L` lists."};
    const fv_cu_explanation *known = fv_cu_explain((int)result);
    if (known) return *known;
    return (fv_cu_explanation){.meaning = "the driver refused",
                               .remedy = "If `nvidia-smi` works, please report this as a bug."};
}

fv_status fv_cu_check(const fv_cu_driver *driver, fv_cu_result result, const char *action,
                      fv_error *err)
{
    if (result == FV_CU_SUCCESS) return FV_OK;
    const char *name = NULL;
    if (driver->cuGetErrorName) driver->cuGetErrorName(result, &name);
    const fv_cu_explanation why = explain_here(result);
    return fv_fail(err, result == FV_CU_OUT_OF_MEMORY ? FV_ERR_MEMORY : FV_ERR_DEVICE,
                   "Could not %s: %s. %s (%s %d)", action, why.meaning,
                   why.own_remedy ? why.own_remedy : why.remedy, name ? name : "CUDA error",
                   (int)result);
}
