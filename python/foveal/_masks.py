"""Masks of any type, as a byte each that is zero where something is forbidden."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._arrays import Place, Placed
from ._errors import ArgumentError
from ._images import Pixels, View, borrow_pixels


def as_bytes(mask: NDArray[Any], place: Place) -> NDArray[np.uint8]:
    if mask.dtype.kind not in "biuf":
        raise ArgumentError(f"The mask's type is {mask.dtype}. Give booleans or numbers.")
    if mask.itemsize > 1 and place.memory == _abi.MEMORY_DEVICE:
        raise ArgumentError(f"The mask's type is {mask.dtype}. On the GPU give bool or uint8.")
    return (mask if mask.itemsize == 1 else mask != 0).view(np.uint8)


def mask_view(given: Pixels) -> View:
    """A colour picture allows whatever is not black."""
    mask, place = borrow_pixels(given)
    if mask.shape[2:] in ((3,), (4,)) and place.memory != _abi.MEMORY_DEVICE:
        mask = np.asarray(mask[..., :3].any(axis=2))
    if mask.ndim != 2 and not (mask.ndim == 3 and 1 in mask.shape[::2]):
        raise ArgumentError(f"The mask's shape is {mask.shape}. Give the image's (height, width).")
    return View(Placed(as_bytes(mask, place), place))


def one_each(masks: Any, count: int) -> list[Pixels | None]:
    is_stack = getattr(masks, "ndim", 0) > 2 and len(masks) == count
    if not (is_stack or isinstance(masks, list | tuple)):
        return [masks] * count
    if len(masks) != count:
        raise ArgumentError(
            f"There are {len(masks)} masks for {count} images. Give a mask or None for each image."
        )
    return list(masks)
