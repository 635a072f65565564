"""The planes of NV12, I420 and YUYV frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._arrays import check_copy
from ._errors import ArgumentError

_NV12, _I420, _YUYV = (_abi.PIXELS[name] for name in ("nv12", "i420", "yuyv"))
SHAPES = {
    _NV12: "one array of (height * 3 / 2, width), or the planes Y and UV, with UV halved",
    _I420: "one array of (height * 3 / 2, width), or the planes Y, U and V, with U and V halved",
    _YUYV: "one array of (height, width, 2), with an even width",
}
_RED_AND_BLUE_IN_LUMA = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)


def _split(array: NDArray[Any], format: int, on_gpu: bool) -> list[NDArray[Any]]:
    """OpenCV's layout, where the chroma lies under the luma."""
    height, width = array.shape[0] * 2 // 3, array.shape[1]
    if format == _NV12:
        return [array[:height], array[height:]]
    check_copy(on_gpu and not array.flags.c_contiguous)
    return [array[:height], *array[height:].reshape(2, height // 2, width // 2)]


def planes_of(given: list[NDArray[Any]], format: int, on_gpu: bool) -> list[NDArray[Any]]:
    """Each as (rows, columns, samples)."""
    planes, first = given, given[0]
    if format != _YUYV and len(given) == 1 and first.ndim == 2:
        is_whole = first.shape[0] % 3 == first.shape[1] % 2 == 0
        planes = _split(first, format, on_gpu) if is_whole else given
    height, width = (*planes[0].shape, 0, 0)[:2]
    luma, half = (height, width, 1), ((height + 1) // 2, (width + 1) // 2)
    wanted = {
        _NV12: [luma, (*half, 2)],
        _I420: [luma, (*half, 1), (*half, 1)],
        _YUYV: [(height, width - width % 2, 2)],
    }[format]
    if len(planes) != len(wanted) or any(
        plane.shape not in (shape, (shape[0], shape[1] * shape[2]))
        for plane, shape in zip(planes, wanted, strict=True)
    ):
        shapes = " and ".join(str(plane.shape) for plane in given)
        raise ArgumentError(f"The image's shape is {shapes}. Give {SHAPES[format]}.")
    check_copy(on_gpu and not all(plane[:1].flags.c_contiguous for plane in planes))
    return [
        (plane if plane[:1].flags.c_contiguous else plane.copy()).reshape(shape)
        for plane, shape in zip(planes, wanted, strict=True)
    ]


def to_rgb(planes: list[NDArray[Any]], image: _abi.fv_image) -> NDArray[np.uint8]:
    first = planes[0]
    height, width, _ = first.shape
    if image.format == _YUYV:
        chroma = first[..., 1].reshape(height, width // 2, 2)
    else:
        chroma = np.concatenate(planes[1:], axis=2).repeat(2, axis=0)[:height]
    red, blue = _RED_AND_BLUE_IN_LUMA[image.yuv_matrix]
    green = 1 - red - blue
    black, luma_gain, gain = (0, 1, 2) if image.yuv_range else (16, 255 / 219, 510 / 224)
    from_u = [0, -(1 - blue) * blue / green, 1 - blue]
    from_v = [1 - red, -(1 - red) * red / green, 0]
    colour = (chroma.astype(np.float32) - 128) @ (np.array([from_u, from_v], np.float32) * gain)
    luma = (first[..., :1].astype(np.float32) - black) * luma_gain + 0.5
    rgb: NDArray[np.float32] = colour.repeat(2, axis=1)[:, :width] + luma
    return rgb.clip(0, 255).astype(np.uint8)
