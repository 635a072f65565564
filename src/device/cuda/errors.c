/* What the driver's results mean to someone who only wants to run a network. */
#include "core/error.h"
#include "device/cuda/driver.h"

#include <stdlib.h>

static const char *why_no_device(void)
{
    if (getenv("CUDA_VISIBLE_DEVICES"))
        return "no NVIDIA GPU is visible. CUDA_VISIBLE_DEVICES is set: unset it, or make it name a "
               "GPU that `nvidia-smi -L` lists.";
    return "the driver finds no NVIDIA GPU. See whether `nvidia-smi` lists one; in a container, "
           "start it with --gpus all.";
}

static const char *explain(fv_cu_result result)
{
    switch (result) {
    case FV_CU_OUT_OF_MEMORY:
        return "the GPU is out of memory. Stop other programs that use it (`nvidia-smi` lists "
               "them), or use smaller inputs.";
    case FV_CU_NOT_INITIALIZED:
        return "CUDA does not work in a process that was forked after its parent used it. Start "
               "workers with spawn or exec, or fork before the first use of the GPU.";
    case FV_CU_DEINITIALIZED:
        return "the driver is shutting down. Finish GPU work before the process exits.";
    case FV_CU_STUB_LIBRARY:
        return "the libcuda.so.1 that was found is the toolkit's stub, which is only for linking. "
               "Take its `stubs` folder out of LD_LIBRARY_PATH.";
    case FV_CU_DEVICE_UNAVAILABLE:
        return "the GPU is reserved for another process. Wait for that to end, or choose another "
               "GPU; `nvidia-smi -q -d COMPUTE` shows the mode.";
    case FV_CU_NO_DEVICE: return why_no_device();
    case FV_CU_INVALID_IMAGE:
    case FV_CU_NO_BINARY_FOR_GPU:
        return "this build of foveal has no code that this GPU and driver can run. Build it again "
               "with FOVEAL_CUDA_TARGETS left empty.";
    case FV_CU_JIT_COMPILER_NOT_FOUND:
        return "this GPU needs the driver's PTX compiler, libnvidia-ptxjitcompiler.so.1, which is "
               "missing. Install the whole driver.";
    case FV_CU_UNSUPPORTED_PTX_VERSION:
        return "this GPU needs PTX, and the driver is older than the nvcc that wrote it. Upgrade "
               "the driver, or name this GPU in FOVEAL_CUDA_TARGETS and build again.";
    case FV_CU_ECC_UNCORRECTABLE:
        return "the GPU's memory has a hardware fault. Use another GPU; `nvidia-smi -q -d ECC` has "
               "the details.";
    case FV_CU_OPERATING_SYSTEM:
        return "the system refused the driver a request. Check that this user and its sandbox may "
               "open /dev/nvidia*.";
    case FV_CU_INVALID_HANDLE:
    case FV_CU_INVALID_CONTEXT:
    case FV_CU_CONTEXT_IS_DESTROYED:
        return "a stream or context is no longer valid. Pass only live streams of the same GPU, "
               "and do not reset the GPU while foveal uses it.";
    case FV_CU_ILLEGAL_ADDRESS:
    case FV_CU_MISALIGNED_ADDRESS:
    case FV_CU_ILLEGAL_INSTRUCTION:
    case FV_CU_LAUNCH_FAILED:
        return "a kernel in this process crashed, and the GPU is unusable until the process "
               "restarts. Check any device pointers, sizes and strides that you passed in; "
               "compute-sanitizer names the kernel.";
    case FV_CU_LAUNCH_TIMEOUT:
        return "a kernel ran longer than a GPU that drives a display allows. Restart the process "
               "with smaller inputs, or on another GPU.";
    case FV_CU_SYSTEM_NOT_READY:
        return "the GPUs are not ready. On a machine with NVSwitch, start the "
               "nvidia-fabricmanager service of the driver's version.";
    case FV_CU_SYSTEM_DRIVER_MISMATCH:
        return "libcuda.so.1 and the loaded kernel module are of different driver versions. Reboot "
               "if the driver was just upgraded; otherwise take other copies of libcuda.so.1 off "
               "the library path.";
    case FV_CU_COMPAT_NOT_SUPPORTED:
        return "libcuda.so.1 comes from a cuda-compat package, which this GPU does not support. "
               "Remove that package, or upgrade the host's driver.";
    case FV_CU_UNKNOWN:
        return "the driver failed without saying why, as it often does after a suspend. Reload the "
               "nvidia_uvm kernel module, or reboot.";
    default: return "the driver refused. If `nvidia-smi` works, please report this as a bug.";
    }
}

fv_status fv_cu_check(const fv_cu_driver *driver, fv_cu_result result, const char *action,
                      fv_error *err)
{
    if (result == FV_CU_SUCCESS) return FV_OK;
    const char *name = NULL;
    if (driver->cuGetErrorName) driver->cuGetErrorName(result, &name);
    return fv_fail(err, result == FV_CU_OUT_OF_MEMORY ? FV_ERR_MEMORY : FV_ERR_DEVICE,
                   "Could not %s: %s (%s %d)", action, explain(result), name ? name : "CUDA error",
                   (int)result);
}
