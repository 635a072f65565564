"""Memory that fv_orb_enqueue writes: the caller's, or ours."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from . import _abi
from ._arrays import HOST, Place, borrow, bytes_on_gpu
from ._errors import ArgumentError
from ._features import FIELDS, FLOAT32, INT32, UINT8, FeatureBuffers

_ROW = _abi.ORB_DESCRIPTOR_BYTES


class Buffers(NamedTuple):
    table: NDArray[Any]
    descriptors: NDArray[Any] | None
    counts: NDArray[Any]
    place: Place

    def for_c(self) -> _abi.fv_feature_buffers:
        addresses = (None if array is None else array.ctypes.data for array in self[:3])
        return _abi.fv_feature_buffers(*addresses, len(self.table))


def allocate(capacity: int, place: Place) -> Buffers:
    ends = _ROW * capacity, (_ROW + FIELDS * FLOAT32.itemsize) * capacity
    memory = bytes_on_gpu(ends[1] + 2 * INT32.itemsize, place.gpu)
    table = memory[ends[0] : ends[1]].view(FLOAT32).reshape(capacity, FIELDS)
    descriptors = memory[: ends[0]].reshape(capacity, _ROW)
    return Buffers(table, descriptors, memory[ends[1] :].view(INT32), place)


def borrow_buffers(given: FeatureBuffers) -> Buffers:
    if not isinstance(given, FeatureBuffers):
        raise TypeError(f"The buffers are a foveal.FeatureBuffers, not {type(given).__name__}.")
    table, place = borrow(given.keypoints)
    place = place if place.memory == _abi.MEMORY_DEVICE else HOST
    capacity = len(table) if table.ndim else 0

    def checked(name: str, dtype: Any, *shape: int) -> NDArray[Any]:
        value = getattr(given, name)
        array, at = (table, place) if name == "keypoints" else borrow(value)
        if not hasattr(value, "__dlpack__") or (array.dtype, array.shape) != (dtype, shape):
            raise ArgumentError(
                f"The buffer `{name}` is {array.dtype} of {array.shape}. Give an array or tensor "
                f"of {dtype} and {shape}."
            )
        is_beside = at[:2] == place[:2] or _abi.MEMORY_DEVICE not in (at.memory, place.memory)
        if not (is_beside and array.flags.c_contiguous and array.flags.writeable):
            raise ArgumentError(
                f"The buffer `{name}` cannot be written in place. Give contiguous, writable "
                "buffers, all on one device."
            )
        return array

    return Buffers(
        checked("keypoints", FLOAT32, capacity, FIELDS),
        None if given.descriptors is None else checked("descriptors", UINT8, capacity, _ROW),
        checked("count", INT32, 2),
        place,
    )
