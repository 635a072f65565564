"""Whatever a user calls a set of descriptors, as an fv_descriptors."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arrays import HOST, Place, SupportsDLPack, borrow, to_gpu, to_host, wait_for
from ._buffers import borrow_buffers
from ._errors import ArgumentError
from ._features import FLOAT32, UINT8, DeviceFeatures, FeatureBuffers, Features
from ._masks import as_bytes

Array: TypeAlias = ArrayLike | SupportsDLPack
Descriptors: TypeAlias = Features | DeviceFeatures | FeatureBuffers | NDArray[Any] | SupportsDLPack


def _on_gpu(place: Place) -> bool:
    return place.memory == _abi.MEMORY_DEVICE


def _check_rows(name: str, rows: NDArray[Any]) -> None:
    if rows.ndim == 2 and not rows.shape[1] and len(rows):
        raise ArgumentError(
            f"The {name} features have no descriptors. Call the ORB itself, not its detect()."
        )
    if rows.dtype != UINT8 or rows.shape[1:] != (_abi.ORB_DESCRIPTOR_BYTES,):
        raise ArgumentError(
            f"The {name} descriptors are {rows.dtype} of {rows.shape}. Give uint8 of (n, 32)."
        )


class DescriptorSet:
    """An fv_descriptors, and the arrays that keep its memory alive."""

    def __init__(self, name: str, given: Descriptors, points: Array | None, placed: bool) -> None:
        self.name, self.features = name, None
        self.c, self.kept = _abi.fv_descriptors(), []
        own_points: tuple[NDArray[Any], Place] | None = None
        if isinstance(given, FeatureBuffers):
            table, rows, counts, place = borrow_buffers(given)
            rows = table[:, :0] if rows is None else rows
            self.c.written, own_points = counts.ctypes.data, (table[:, :2], place)
            self.kept.append(counts)
        elif isinstance(given, Features | DeviceFeatures):
            self.features, (rows, place) = given, borrow(given.descriptors)
            own_points = borrow(given.points) if placed else None
        elif hasattr(given, "__dlpack_device__"):
            rows, place = borrow(given)
        else:
            raise TypeError(
                f"The {name} set is features, or an array or tensor of descriptors, not "
                f"{'None' if given is None else type(given).__name__}."
            )
        self.place = place if _on_gpu(place) else HOST
        self.c.memory, _, self.c.stream = self.place
        self.c.count = len(rows) if rows.ndim else 0
        if rows.shape[:1] != (0,):
            _check_rows(name, rows)
            self.c.rows = self._beside("descriptors", rows, self.place, UINT8)
        if points is not None and not placed:
            raise ArgumentError(
                f"{name}_points is for a search in a region. Give window or stereo."
            )
        if placed:
            self._place_rows(own_points if points is None else borrow(points))

    def _beside(self, what: str, array: NDArray[Any], place: Place, dtype: np.dtype[Any]) -> int:
        """The address of `array`, packed, where the descriptors are and ready when they are."""
        if _on_gpu(place) and place[:2] == self.place[:2]:
            if array.dtype != dtype or not array.flags.c_contiguous:
                raise ArgumentError(
                    f"The {self.name} {what} cannot be read in place on the GPU. Give contiguous "
                    f"{dtype}."
                )
            if place != self.place:
                wait_for(place)
        else:
            array = np.require(to_host(array, place), dtype, ["C", "A"])
            array = to_gpu(array, self.place.gpu) if _on_gpu(self.place) else array
        self.kept.append(array)
        return int(array.ctypes.data)

    def _place_rows(self, given: tuple[NDArray[Any], Place] | None) -> None:
        if given is None:
            raise ArgumentError(
                f"A search in a region needs the {self.name} set's positions. Give its features, "
                f"or {self.name}_points."
            )
        points, place = given
        if points.shape != (self.c.count, 2) and (points.size or self.c.count):
            raise ArgumentError(
                f"{self.name}_points has the shape {points.shape}. Give ({self.c.count}, 2): an x "
                "and a y for each descriptor."
            )
        if not points.size:
            return
        down, across = points.strides
        is_columns = points.dtype == FLOAT32 and across == 4 and down >= 8 and points.flags.aligned
        if is_columns and place == self.place:
            self.kept.append(points)
            self.c.positions, self.c.position_stride = points.ctypes.data, down
        else:
            self.c.positions = self._beside("points", points, place, FLOAT32)

    def mask_address(self, given: Array, train_count: int) -> int:
        mask, place = borrow(given)
        if mask.shape != (self.c.count, train_count):
            raise ArgumentError(
                f"The mask's shape is {mask.shape}. Give ({self.c.count}, {train_count}): a row "
                "for each query, and a column for each train descriptor."
            )
        return self._beside("mask", as_bytes(mask, place), place, UINT8)
