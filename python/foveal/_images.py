"""Whatever a user calls an image, as an fv_image."""

import os
import sys
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from . import _abi, _depth, _yuv
from ._arrays import HOST, Place, Placed, SupportsDLPack, borrow, check_copy, to_host
from ._errors import ArgumentError, LimitError
from ._library import FilePath, choose

if TYPE_CHECKING:
    import PIL.Image

Pixels: TypeAlias = Union[FilePath, "PIL.Image.Image", NDArray[Any], SupportsDLPack]

_GREY, _RGB, _BGR, _RGBA, _BGRA, *_ = _abi.PIXELS.values()
_FORMATS = {**_abi.PIXELS, "gray": _GREY}
_BY_CHANNELS = {1: _GREY, 3: _RGB, 4: _RGBA}
_CHANNELS = {_GREY: 1, _RGB: 3, _BGR: 3, _RGBA: 4, _BGRA: 4}
_UINT8 = np.dtype(np.uint8)


@dataclass(frozen=True, eq=False)
class Frame:
    """Pixels, with what an array alone cannot say. Nothing is copied.

    Attributes:
        pixels: An image; for "nv12" and "i420" it may be a tuple of planes.
        format: "grey", "rgb", "bgr", "rgba", "bgra", "nv12", "i420" or "yuyv". By default grey, RGB
            or RGBA, by the number of channels.
        matrix: For YUV: "bt601", "bt709" or "bt2020".
        full_range: For YUV: black is 0, not 16.
        bits: For uint16: how many low bits the camera fills, 8 to 16. By default 16, with a
            warning if the high ones are empty.
        time: Seconds from the start of the video.
        source: A name for results to carry.
    """

    pixels: Pixels | tuple[Pixels, ...]
    format: str | None = None
    _: KW_ONLY
    matrix: str = "bt601"
    full_range: bool = False
    bits: int | None = None
    time: float = 0.0
    source: str | None = None

    def to_rgb(self) -> NDArray[np.uint8]:
        """A copy in host memory, of (height, width, 3)."""
        return View(self).to_rgb()

    def __repr__(self) -> str:
        return f"<foveal.Frame: {self.format or 'image'} at {self.time:g} s>"


ImageLike: TypeAlias = Pixels | Frame


def many(images: Iterable[ImageLike]) -> Iterable[ImageLike]:
    if isinstance(images, str | os.PathLike):
        raise TypeError("This takes many images, such as sorted(Path(folder).glob('*.jpg')).")
    return images


def borrow_pixels(value: Any) -> tuple[NDArray[Any], Place]:
    if type(value) is np.ndarray:
        return value, HOST
    if type(value) is Placed:
        return value
    if isinstance(value, str | os.PathLike):
        from . import _pictures

        return _pictures.read(value), HOST
    if (pillow := sys.modules.get("PIL.Image")) and isinstance(value, pillow.Image):
        from . import _pictures

        return _pictures.pixels_of(value), HOST
    if hasattr(value, "__dlpack_device__") or hasattr(value, "__array__"):
        return borrow(value)
    hint = " For several images, use map()." if isinstance(value, list | tuple) else ""
    raise TypeError(
        "An image is a path, a Pillow image, an array, a tensor or a foveal.Frame, not "
        f"{'None' if value is None else type(value).__name__}.{hint}"
    )


def _channels_last(array: NDArray[Any], format: int) -> tuple[NDArray[Any], int]:
    shape = array.shape
    if len(shape) == 2:
        array = array[..., None]
    elif len(shape) == 3 and shape[2] not in _BY_CHANNELS and shape[0] in _BY_CHANNELS:
        array = array.transpose(1, 2, 0)
    elif len(shape) != 3 or shape[2] not in _BY_CHANNELS:
        raise ArgumentError(
            f"The image's shape is {shape}. Give (height, width), or 1, 3 or 4 channels as the "
            f"last or first of three axes.{' For a batch, use map().' if len(shape) == 4 else ''}"
        )
    channels = array.shape[2]
    if format and _CHANNELS[format] != channels:
        raise ArgumentError(
            f"The image's shape is {shape}, but its format has {_CHANNELS[format]} channel(s)."
        )
    if channels > 1 and not array.strides[2]:
        return array[..., :1], _GREY
    return array, format or _BY_CHANNELS[channels]


def _repeats(plane: NDArray[Any]) -> bool:
    """An fv_image takes a stride of 0 to mean packed, so it cannot describe a broadcast."""
    return any(size > 1 and not step for size, step in zip(plane.shape, plane.strides, strict=True))


class View:
    """An fv_image, and the arrays that keep its pixels alive."""

    __slots__ = ("image", "place", "planes", "source")

    def __init__(self, given: ImageLike | Placed, format: str | None = None) -> None:
        image = self.image = _abi.fv_image()
        self.source: str | None = None
        pixels: Any = given
        bits = None
        if isinstance(given, Frame):
            pixels, format, self.source = given.pixels, format or given.format, given.source
            image.yuv_matrix = choose("matrix", given.matrix, _abi.YUV_MATRICES)
            image.yuv_range, image.time, bits = bool(given.full_range), given.time, given.bits
        code = 0 if format is None else choose("format", format, _FORMATS)
        if code in _yuv.SHAPES:
            if bits not in (None, 16):
                raise ArgumentError(f"bits is {bits}, but it is for grey and RGB frames, not YUV.")
            planes = self._borrow_yuv(pixels if isinstance(pixels, tuple) else (pixels,), code)
        else:
            array, self.place = borrow_pixels(pixels)
            if array is not pixels and isinstance(pixels, str | os.PathLike):
                self.source, code = self.source or os.fsdecode(pixels), 0
            array, code = _channels_last(array, code)
            planes = [array if array.dtype == _UINT8 and bits is None else self._bytes(array, bits)]
        image.memory, _, image.stream = self.place
        image.format = code
        if bits and planes[0].itemsize == 2:
            image.format, image.sample_bits = _abi.PIXEL_GREY16, int(bits)
        height, width, _ = planes[0].shape
        # The library checks too, but only after a copy might have been made or a side cut short.
        if height * width > _abi.MAX_IMAGE_PIXELS:
            raise LimitError(
                f"The image is {width}x{height}, past the limit of {_abi.MAX_IMAGE_PIXELS} pixels. "
                "Scale it down."
            )
        image.height, image.width = height, width
        for index, plane in enumerate(planes):
            if 0 in plane.strides and _repeats(plane):
                check_copy(image.memory == _abi.MEMORY_DEVICE)
                plane = planes[index] = plane.copy()
            image.planes[index], image.row_strides[index] = plane.ctypes.data, plane.strides[0]
        if code in _CHANNELS:
            _, image.pixel_stride, channel_stride = planes[0].strides
            image.channel_stride = 0 if code == _GREY else channel_stride
        self.planes = planes

    def _bytes(self, array: NDArray[Any], bits: int | None) -> NDArray[Any]:
        on_gpu = self.place.memory == _abi.MEMORY_DEVICE
        if bits is None and not on_gpu:
            _depth.warn_if_dark(array)
        if bits is None or bits == 16:
            return _depth.high_bytes(array)
        return _depth.for_bits(array, bits, on_gpu)

    def _borrow_yuv(self, given: tuple[object, ...], format: int) -> list[NDArray[Any]]:
        borrowed = [borrow_pixels(plane) for plane in given]
        if len({place for _, place in borrowed}) != 1:
            raise ArgumentError("The image needs its planes, all on the same device.")
        self.place = borrowed[0][1]
        on_gpu = self.place.memory == _abi.MEMORY_DEVICE
        return _yuv.planes_of([_depth.high_bytes(array) for array, _ in borrowed], format, on_gpu)

    def to_rgb(self) -> NDArray[np.uint8]:
        planes = [to_host(plane, self.place) for plane in self.planes]
        format, first = self.image.format, planes[0]
        if format == _abi.PIXEL_GREY16:
            format, first = _GREY, _depth.narrowed(first, self.image.sample_bits)
        if format in _CHANNELS:
            order = [0, 0, 0] if format == _GREY else [2, 1, 0] if format in (_BGR, _BGRA) else None
            return np.array(first[..., order or slice(3)], np.uint8, order="C")
        return _yuv.to_rgb(planes, self.image)
