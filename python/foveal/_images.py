"""Whatever a user calls an image, as an fv_image."""

import os
import sys
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._arrays import HOST, Place, Placed, SupportsDLPack, borrow, to_host
from ._errors import ArgumentError, LimitError
from ._library import FilePath, choose

if TYPE_CHECKING:
    import PIL.Image

Pixels: TypeAlias = Union[FilePath, "PIL.Image.Image", NDArray[Any], SupportsDLPack]

_GREY, _RGB, _BGR, _RGBA, _BGRA, _NV12, _I420, _YUYV = _abi.PIXELS.values()
_FORMATS = {**_abi.PIXELS, "gray": _GREY}
_BY_CHANNELS = {1: _GREY, 3: _RGB, 4: _RGBA}
_CHANNELS = {_GREY: 1, _RGB: 3, _BGR: 3, _RGBA: 4, _BGRA: 4}
_YUV_SHAPES = {
    _NV12: "one array of (height * 3 / 2, width), or the planes Y and UV, with UV halved",
    _I420: "one array of (height * 3 / 2, width), or the planes Y, U and V, with U and V halved",
    _YUYV: "one array of (height, width, 2), with an even width",
}
_RED_AND_BLUE_IN_LUMA = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
_UINT8, _UINT16 = np.dtype(np.uint8), np.dtype(np.uint16)


@dataclass(frozen=True, eq=False)
class Frame:
    """Pixels, with what an array alone cannot say. Nothing is copied.

    Attributes:
        pixels: An image; for "nv12" and "i420" it may be a tuple of planes.
        format: "grey", "rgb", "bgr", "rgba", "bgra", "nv12", "i420" or "yuyv". By default grey, RGB
            or RGBA, by the number of channels.
        matrix: For YUV: "bt601", "bt709" or "bt2020".
        full_range: For YUV: black is 0, not 16.
        bits: For uint16 grey: how many low bits the camera fills, 8 to 16.
        time: Seconds from the start of the video.
        source: A name for results to carry.
    """

    pixels: Pixels | tuple[Pixels, ...]
    format: str | None = None
    _: KW_ONLY
    matrix: str = "bt601"
    full_range: bool = False
    bits: int = 16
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


def _high_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A view of the 8 bits that count of each sample."""
    if array.dtype == _UINT8:
        return array
    if array.dtype.str not in ("<u2", ">u2"):
        raise ArgumentError(
            f"The image's type is {array.dtype}, whose range foveal cannot know. Give uint8 or "
            "uint16: for values from 0 to 1, (image * 255).round().astype('uint8')."
        )
    return array[..., None].view(_UINT8)[..., int(array.dtype.str == "<u2")]


def _check_words(array: NDArray[Any], format: int, bits: int) -> None:
    if bits not in range(8, 17) or format != _GREY or array.dtype != _UINT16:
        raise ArgumentError(
            f"bits is {bits}, for {array.dtype} of {array.shape}. It is for grey uint16 frames, "
            "and is 8 to 16."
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


def _split_yuv(array: NDArray[Any], format: int, on_gpu: bool) -> list[NDArray[Any]]:
    """OpenCV's layout, where the chroma lies under the luma."""
    height, width = array.shape[0] * 2 // 3, array.shape[1]
    if format == _NV12:
        return [array[:height], array[height:]]
    _check_copy(on_gpu and not array.flags.c_contiguous)
    return [array[:height], *array[height:].reshape(2, height // 2, width // 2)]


def _yuv_planes(given: list[NDArray[Any]], format: int, on_gpu: bool) -> list[NDArray[Any]]:
    """Each as (rows, columns, samples)."""
    planes, first = given, given[0]
    if format != _YUYV and len(given) == 1 and first.ndim == 2:
        is_whole = first.shape[0] % 3 == first.shape[1] % 2 == 0
        planes = _split_yuv(first, format, on_gpu) if is_whole else given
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
        raise ArgumentError(f"The image's shape is {shapes}. Give {_YUV_SHAPES[format]}.")
    _check_copy(on_gpu and not all(plane[:1].flags.c_contiguous for plane in planes))
    return [
        (plane if plane[:1].flags.c_contiguous else plane.copy()).reshape(shape)
        for plane, shape in zip(planes, wanted, strict=True)
    ]


def _check_copy(needed_on_gpu: bool) -> None:
    if needed_on_gpu:
        raise ArgumentError(
            "The image's strides cannot be read in place on the GPU. Make it contiguous."
        )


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
        bits = 16
        if isinstance(given, Frame):
            pixels, format, self.source = given.pixels, format or given.format, given.source
            image.yuv_matrix = choose("matrix", given.matrix, _abi.YUV_MATRICES)
            image.yuv_range, image.time, bits = bool(given.full_range), given.time, given.bits
        code = 0 if format is None else choose("format", format, _FORMATS)
        if code in _YUV_SHAPES:
            planes = self._borrow_yuv(pixels if isinstance(pixels, tuple) else (pixels,), code)
        else:
            array, self.place = borrow_pixels(pixels)
            if array is not pixels and isinstance(pixels, str | os.PathLike):
                self.source, code = self.source or os.fsdecode(pixels), 0
            array, code = _channels_last(array, code)
            planes = [_high_bytes(array) if bits == 16 else array]
        image.memory, _, image.stream = self.place
        image.format = code
        if bits != 16:
            _check_words(planes[0], code, bits)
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
                _check_copy(image.memory == _abi.MEMORY_DEVICE)
                plane = planes[index] = plane.copy()
            image.planes[index], image.row_strides[index] = plane.ctypes.data, plane.strides[0]
        if code in _CHANNELS:
            _, image.pixel_stride, channel_stride = planes[0].strides
            image.channel_stride = 0 if code == _GREY else channel_stride
        self.planes = planes

    def _borrow_yuv(self, given: tuple[object, ...], format: int) -> list[NDArray[Any]]:
        borrowed = [borrow_pixels(plane) for plane in given]
        if len({place for _, place in borrowed}) != 1:
            raise ArgumentError("The image needs its planes, all on the same device.")
        self.place = borrowed[0][1]
        on_gpu = self.place.memory == _abi.MEMORY_DEVICE
        return _yuv_planes([_high_bytes(array) for array, _ in borrowed], format, on_gpu)

    def to_rgb(self) -> NDArray[np.uint8]:
        planes = [to_host(plane, self.place) for plane in self.planes]
        format, first = self.image.format, planes[0]
        if format == _abi.PIXEL_GREY16:
            format, first = _GREY, np.minimum(first >> self.image.sample_bits - 8, 255)
        if format in _CHANNELS:
            order = [0, 0, 0] if format == _GREY else [2, 1, 0] if format in (_BGR, _BGRA) else None
            return np.array(first[..., order or slice(3)], np.uint8, order="C")
        height, width, _ = first.shape
        if format == _YUYV:
            chroma = first[..., 1].reshape(height, width // 2, 2)
        else:
            chroma = np.concatenate(planes[1:], axis=2).repeat(2, axis=0)[:height]
        red, blue = _RED_AND_BLUE_IN_LUMA[self.image.yuv_matrix]
        green = 1 - red - blue
        black, luma_gain, gain = (0, 1, 2) if self.image.yuv_range else (16, 255 / 219, 510 / 224)
        from_u = [0, -(1 - blue) * blue / green, 1 - blue]
        from_v = [1 - red, -(1 - red) * red / green, 0]
        colour = (chroma.astype(np.float32) - 128) @ (np.array([from_u, from_v], np.float32) * gain)
        luma = (first[..., :1].astype(np.float32) - black) * luma_gain + 0.5
        rgb: NDArray[np.float32] = colour.repeat(2, axis=1)[:, :width] + luma
        return rgb.clip(0, 255).astype(np.uint8)
