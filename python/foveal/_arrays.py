"""Arrays of any library, in host or GPU memory, without copies.

GPU memory is described by a NumPy array too, which is sliced and exported but never read. So both
kinds share their code, and NumPy's own C deleter, which is safe on any thread and at exit, releases
what we export.
"""

import ctypes
import functools
import sys
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi, _dlpack
from ._context import Context, Model, default_context, refuse_gpu_after_fork
from ._errors import ArgumentError
from ._library import call, create, lib


class SupportsDLPack(Protocol):
    """A tensor of PyTorch, CuPy, JAX or the like."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


class Place(NamedTuple):
    memory: int
    gpu: int = 0
    stream: int = 0  # the one that makes the data ready


HOST, PINNED = Place(_abi.MEMORY_HOST), Place(_abi.MEMORY_PINNED)


class Placed(NamedTuple):
    """What `borrow` gave, to be used again as an input."""

    array: NDArray[Any]
    place: Place


class _Memory(ctypes.Array):  # type: ignore[type-arg]
    """Longer than any array, so that one type serves all."""

    _type_, _length_ = ctypes.c_uint8, 1 << 48
    owner: object


def _bytes_before(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    return -sum(min((size - 1) * step, 0) for size, step in zip(shape, strides, strict=True))


def array_at(
    address: int | None,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    owner: object,
    strides: tuple[int, ...] | None = None,
) -> NDArray[Any]:
    """A view that keeps `owner` alive."""
    if not address:
        return np.empty(shape, dtype)
    before = _bytes_before(shape, strides) if strides else 0
    memory: Any = _Memory.from_address(address - before)
    memory.owner = owner
    return np.ndarray(shape, dtype, memory, before, strides)


def _borrow_from_gpu(value: Any, gpu: int) -> tuple[NDArray[Any], Place]:
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        stream = torch.cuda.current_stream(gpu).cuda_stream
        capsule = value.__dlpack__(stream=_dlpack.NO_STREAM)
    elif (cupy := sys.modules.get("cupy")) and isinstance(value, cupy.ndarray):
        stream = cupy.cuda.get_current_stream(gpu).ptr
        capsule = value.__dlpack__(stream=_dlpack.NO_STREAM)
    else:
        # DLPack does not tell the producer's stream, but has it make one of our choice wait for it.
        stream = 0
        capsule = value.__dlpack__(stream=_dlpack.LEGACY_STREAM)
    tensor = _dlpack.tensor_in(capsule)
    dtype, rank = _dlpack.dtype_of(tensor), tensor.ndim
    address = tensor.data and tensor.data + tensor.byte_offset
    steps = tensor.strides[:rank] if tensor.strides else None
    strides = tuple([step * dtype.itemsize for step in steps]) if steps else None
    array = array_at(address, tuple(tensor.shape[:rank]), dtype, capsule, strides)
    return array, Place(_abi.MEMORY_DEVICE, gpu, stream)


def borrow(value: Any) -> tuple[NDArray[Any], Place]:
    """A view of `value` that keeps it alive, and must not be read if it is in GPU memory."""
    if type(value) is np.ndarray:
        return value, HOST
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return np.asarray(value), HOST
    kind, index = value.__dlpack_device__()
    if kind in (_dlpack.CUDA, _dlpack.CUDA_MANAGED):
        return _borrow_from_gpu(value, index)
    if kind in (_dlpack.CPU, _dlpack.CUDA_HOST):
        return np.from_dlpack(value), HOST if kind == _dlpack.CPU else PINNED
    raise ArgumentError(
        f"The tensor is on a device of DLPack's type {int(kind)}, which is neither the CPU nor an "
        "NVIDIA GPU. Copy it to the host."
    )


def check_reach(model: Model | Context, place: Place) -> None:
    if place.memory != _abi.MEMORY_DEVICE:
        return
    device = (model if isinstance(model, Context) else model.context).device
    if device != f"cuda:{place.gpu}":
        raise ArgumentError(
            f"The tensor is on cuda:{place.gpu}, but the model runs on {device}. Move the tensor, "
            f"or open the model with device='cuda:{place.gpu}'."
        )


def to_host(array: NDArray[Any], place: Place) -> NDArray[Any]:
    if place.memory != _abi.MEMORY_DEVICE:
        return array
    if not array.size:
        return np.empty(array.shape, array.dtype)
    reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
    before = _bytes_before(array.shape, array.strides)
    span = np.empty(sum(map(abs, reaches)) + array.itemsize, np.uint8)
    context = default_context(f"cuda:{place.gpu}")._handle()
    start = array.ctypes.data - before
    call(lib.fv_context_copy, context, span.ctypes.data, start, span.size, place.stream)
    return np.ndarray(array.shape, array.dtype, span, before, array.strides)


def wait_for(place: Place) -> None:
    context = default_context(f"cuda:{place.gpu}")._handle()
    call(lib.fv_context_copy, context, None, None, 0, place.stream)


def bytes_on_gpu(size: int, gpu: int) -> NDArray[np.uint8]:
    """From a default context, because that outlives whatever it gave."""
    context = default_context(f"cuda:{gpu}")._handle()
    release = functools.partial(lib.fv_context_release, context, _abi.MEMORY_DEVICE)
    memory = create(lib.fv_context_alloc, release, context, _abi.MEMORY_DEVICE, size)
    return array_at(memory._as_parameter_, (size,), np.dtype(np.uint8), memory)


def to_gpu(packed: NDArray[Any], gpu: int) -> NDArray[Any]:
    copy = bytes_on_gpu(packed.nbytes, gpu)
    context = default_context(f"cuda:{gpu}")._handle()
    call(lib.fv_context_copy, context, copy.ctypes.data, packed.ctypes.data, copy.size, None)
    return copy.view(packed.dtype).reshape(packed.shape)


class DeviceArray:
    """A finished result in GPU memory.

    `torch.from_dlpack` and its like share that memory, foveal takes it as an input, and
    `numpy.asarray` copies it to the host. It pickles as that copy.
    """

    def __init__(self, unreadable: NDArray[Any], gpu: int) -> None:
        self._unreadable, self._gpu = unreadable, gpu

    @property
    def shape(self) -> tuple[int, ...]:
        return self._unreadable.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._unreadable.dtype

    @property
    def device(self) -> str:
        return f"cuda:{self._gpu}"

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CUDA, self._gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The data is ready, so no stream has to wait."""
        refuse_gpu_after_fork()
        if dl_device == (_dlpack.CPU, 0) and copy is not False:
            return np.asarray(self).__dlpack__()
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"The array can be shared on {self.device} or copied to the host.")
        capsule = self._unreadable.__dlpack__()
        tensor = _dlpack.tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError(f"The array is on {self.device}, so NumPy needs a copy of it.")
        return np.asarray(to_host(self._unreadable, Place(_abi.MEMORY_DEVICE, self._gpu)), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)

    def __repr__(self) -> str:
        return f"<foveal.DeviceArray: {self.dtype} {self.shape} on {self.device}>"


def check_copy(needed_on_gpu: bool) -> None:
    if needed_on_gpu:
        raise ArgumentError(
            "The image's strides cannot be read in place on the GPU. Make it contiguous."
        )
