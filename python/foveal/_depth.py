"""Samples of 16 bits, of which 8 count."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

_UINT8 = np.dtype(np.uint8)
_WORDS = "<u2", ">u2"
_BRIGHT = 1 << 14  # no camera that leaves high bits empty fills more than 14


def high_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A view of the high 8 bits of each sample."""
    if array.dtype == _UINT8:
        return array
    if array.dtype.str not in _WORDS:
        raise ArgumentError(
            f"The image's type is {array.dtype}, whose range foveal cannot know. Give uint8 or "
            "uint16: for values from 0 to 1, (image * 255).round().astype('uint8')."
        )
    return array[..., None].view(_UINT8)[..., int(array.dtype.str == "<u2")]


def narrowed(words: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    """A copy of the highest 8 of each sample's low `bits`."""
    return np.asarray(np.minimum(words >> bits - 8, 255), _UINT8)


def for_bits(array: NDArray[Any], bits: int, on_gpu: bool) -> NDArray[Any]:
    """Grey words stay as they are, for the library to read in place. Others become bytes."""
    if bits not in range(8, 17) or array.dtype.str not in _WORDS:
        raise ArgumentError(
            f"bits is {bits}, for {array.dtype} of {array.shape}. It is for uint16 frames, and is "
            "8 to 16. Pillow reads a colour file as uint8: give its pixels as an array."
        )
    if array.shape[2] == 1 and array.dtype.str == "<u2":
        return array
    if on_gpu:
        raise ArgumentError(f"On the GPU, bits is for grey frames, not for {array.shape}.")
    return narrowed(array, int(bits))


def warn_if_dark(array: NDArray[Any]) -> None:
    # A few rows nearly always settle it.
    if array.dtype.str not in _WORDS or array[::32, :, :3].max(initial=0) >= _BRIGHT:
        return
    if 0 < (largest := int(array[..., :3].max(initial=0))) < _BRIGHT:
        bits = max(8, (largest.bit_length() + 1) // 2 * 2)
        warnings.warn(
            f"A 16-bit image fills only its low {bits} bits, so it reads as dark. Give "
            f"foveal.Frame(image, bits={bits}), or bits=16 if it is meant to be.",
            stacklevel=1,
        )
